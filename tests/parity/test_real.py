"""Real weights equal transformers in float32: t5-small, or any T5 in TERCUMAN_TEST_MODEL."""

import pytest
from huggingface_hub import hf_hub_download

from tests.bench.workload import read_lines, spread
from tests.fixtures.sentences import english_sentences
from tests.parity import probe
from tests.parity.reference import Reference
from tests.parity.texts import AWKWARD_TEXTS
from tests.support import paths

SENTENCES = 200
MAX_TOKENS = 160


@pytest.fixture(scope="module")
def reference():
    return Reference(paths.MODEL)


@pytest.fixture(scope="module")
def lines(request):
    path = request.config.getoption("--parity-text", default=None)
    return read_lines(path) if path else english_sentences(SENTENCES, seed=7)


@pytest.mark.parametrize("languages", [("en", "de"), ("en", "fr"), ("en", "ro"), None])
def test_token_ids(reference, lines, languages):
    reference.select(languages)
    texts = AWKWARD_TEXTS + lines
    assert probe.encode(paths.MODEL, texts, languages) == reference.encode(texts)


def test_token_ids_from_tokenizer_json_alone(reference, lines, tmp_path):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(paths.MODEL.resolve() / name)
    # The server downloads only the first tokenizer that a model has.
    (tmp_path / "tokenizer.json").symlink_to(
        hf_hub_download("google-t5/t5-small", "tokenizer.json", cache_dir=paths.CACHE / "hub")
    )
    reference.select(None)
    texts = AWKWARD_TEXTS + lines
    assert probe.encode(tmp_path, texts, None) == reference.encode(texts)


def test_greedy_outputs(reference, lines):
    reference.select(("en", "de"))
    sources = reference.encode(spread(lines, SENTENCES))
    expected = reference.search(sources, 1, MAX_TOKENS)
    ours = probe.search(paths.MODEL, sources, 1, MAX_TOKENS)
    same = sum(a["tokens"] == tokens for a, (tokens, _) in zip(ours, expected, strict=True))
    print(f"{same} of {len(sources)} greedy outputs are identical")
    assert same >= 0.99 * len(sources)


@pytest.fixture(scope="module")
def int8(reference, lines):
    """The size of the weights, and pairs of searches. One run has both: preparing takes long."""
    sources = []
    for target in "de", "fr", "ro":
        reference.select(("en", target))
        sources += reference.encode(spread(lines, 100))
    questions = [{"source": ids, "exact": exact} for ids in sources for exact in (True, False)]
    size, *answers = probe.ask(paths.MODEL, [{}, *questions], "int8")
    return size, list(zip(answers[::2], answers[1::2], strict=True))


def test_the_screen_keeps_the_top_token(int8):
    _, pairs = int8
    # The softmax of a shortlist is a little sharper, which shows that there is a screen.
    assert any(dense["log_probability"] < screened["log_probability"] for dense, screened in pairs)
    missed = sum(dense["tokens"] != screened["tokens"] for dense, screened in pairs)
    assert missed <= 0.001 * sum(len(dense["tokens"]) for dense, _ in pairs)


def test_the_estimate_of_memory_is_close(int8):
    size, _ = int8
    assert size["estimate"] == pytest.approx(size["bytes"], rel=0.15)
