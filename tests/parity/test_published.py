"""Models above t5-small, which take too long for CI."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures.sentences import english_sentences
from tests.support import paths
from tests.support.client import tercuman

TO_GERMAN = "--prefix=translate English to German: "


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("google-t5/t5-base", TO_GERMAN),
        ("google/flan-t5-base", TO_GERMAN),
        ("facebook/bart-large-cnn", "--join=4"),
    ],
)
def test_it_agrees_with_transformers(name, flag, tmp_path):
    log = tercuman("pull", name, "--cache-dir", paths.CACHE, "--json", timeout=3600).out
    folder = json.loads(log.splitlines()[-1])["folder"]
    source = tmp_path / "source.txt"
    source.write_text("\n".join(english_sentences(200, seed=7)))
    check = Path(__file__).with_name("published.py")
    command = [sys.executable, check, folder, flag, "--source", source, "--work", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
