"""Ten minutes of mixed traffic with cancellations."""

import re
import subprocess
import sys

import pytest

from tests.fixtures.sentences import english_sentences
from tests.support import paths


@pytest.mark.full
def test_no_call_fails_and_memory_stays_flat(tmp_path):
    lines = tmp_path / "lines.txt"
    lines.write_text("\n".join(english_sentences(1000, seed=1)))
    soak = paths.ROOT / "tests/bench/operations.py", "--figures=soak", "--input", lines
    out = subprocess.check_output([sys.executable, *soak], text=True)
    assert len(re.findall(r"calls: [1-9]\d* ok, [1-9]\d* cancelled, 0 failed", out)) == 2, out
    megabytes = [float(each) for each in re.search(r"tenth of \d+ s: (.*)", out)[1].split()]
    # The first tenths fill the cache and the workers' pools.
    assert max(megabytes[5:]) < 1.05 * max(megabytes[:5]), out
