"""The model and the first token that `--pair` takes, as docs/routing.md lists them."""

import contextlib
import json
import re

import pytest

from tests.server.mock_hub import MockHub
from tests.server.support import failed_start
from tests.support import paths
from tests.support.api import pb
from tests.support.models import relabelled
from tests.support.server import Server

MANUAL = (paths.ROOT / "docs/routing.md").read_text()
MULTI = paths.FIXTURES / "marian-multi"


def test_the_manuals_irregular_names_are_those_asked_for(tmp_path):
    rows = re.findall(r"^\| (\w+) \| `(opus-[^`]+)`.*\| `(opus-[^`]+)`", MANUAL, re.MULTILINE)
    assert len(rows) >= 7
    for language, out, back in rows:
        for pair, name in (f"en-{language}", out), (f"{language}-en", back):
            flags = "--pair", pair, "--offline", "--cache-dir", tmp_path
            assert f"Helsinki-NLP/{name}@" in failed_start(*flags)


def score(server, target):
    languages = {"source_language": "en", "target_language": target}
    question = pb.ScoreRequest(texts=["The house."], translations=["Das Haus."], **languages)
    return server.stub.Score(question).scores[0].log_probability


@pytest.fixture(scope="module")
def original():
    with Server("--precision=float32", model=MULTI) as server:
        yield server


# The wanted token, and the published ones that are nearest to it.
@pytest.mark.parametrize(
    ("target", "name", "tokens"),
    [
        ("ar", "opus-mt-en-ar", "ara ara_Latn arz acm"),
        ("pl", "opus-mt-en-zlw", "pol ces csb_Latn hsb"),
        ("pt", "opus-mt-tc-big-en-pt", "por pob"),
        ("pt_BR", "opus-mt-tc-big-en-pt", "pob por"),
        ("vi", "opus-mt-en-vi", "vie vie_Hani"),
        ("zh", "opus-mt-en-zh", "cmn_Hans cmn cmn_Hant yue_Hans"),
        ("zh_TW", "opus-mt-en-zh", "cmn_Hant cmn cmn_Hans yue_Hant"),
    ],
)
def test_a_model_with_several_targets_gets_the_right_token(
    target, name, tokens, original, start_server, tmp_path
):
    assert f"| en-{target} | `>>{tokens.split()[0]}<<` |" in MANUAL
    # The wanted token takes the place of >>deu<<, so it must score as German did.
    renamed = dict(zip(["deu", "fra", "kor", "cmn_Hant"], tokens.split(), strict=False))
    vocabulary = json.dumps(json.loads((MULTI / "vocab.json").read_text()))
    folder = relabelled(MULTI, tmp_path / "model", "eng", "mul")
    (folder / "as-safetensors").unlink()
    (folder / "vocab.json").unlink()
    (folder / "vocab.json").write_text(
        re.sub(r">>(\w+)<<", lambda old: f">>{renamed.get(old[1], old[1])}<<", vocabulary)
    )
    with contextlib.closing(MockHub(folder)) as hub:
        hub.name = f"Helsinki-NLP/{name}"
        flags = "--pair", f"en-{target}", "--precision=float32", "--cache-dir", tmp_path / "cache"
        server = start_server(*flags, model=None, env=hub.env)
    assert score(server, target) == score(original, "de") != score(original, "fr")
