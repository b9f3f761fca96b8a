"""Alternatives, prefixes, penalties, scores and text-to-text tasks."""

import json
import math
import shutil

import grpc
import pytest

from tests.server.support import TINY, refusal, request
from tests.support.api import pb
from tests.support.client import target, tercuman

HOUSE = "The house is small."
EN_DE = {"source_language": "en", "target_language": "de"}


def score(server, texts, translations):
    return server.stub.Score(
        pb.ScoreRequest(texts=texts, translations=translations, **EN_DE)
    ).scores


@pytest.mark.parametrize("exact", [False, True])
def test_alternatives_differ_are_ranked_and_if_exact_have_the_scores_of_score(server, exact):
    assert (
        not server.stub.Translate(request(HOUSE, decoding={"exact": True}))
        .translations[0]
        .alternatives
    )
    message = request(HOUSE, decoding={"alternatives": 3, "exact": exact})
    (best,) = server.stub.Translate(message).translations
    ranked = [best, *best.alternatives]
    assert len({one.text for one in ranked}) == len(ranked) == 4
    assert [one.score for one in ranked] == sorted((one.score for one in ranked), reverse=True)
    assert server.stub.Translate(message).translations[0] == best
    if exact:  # The screen's softmax is a little sharper than the whole vocabulary's.
        clean = [one for one in ranked if not one.warnings]
        rescored = score(server, [HOUSE] * len(clean), [one.text for one in clean])
        expected = pytest.approx([one.score for one in clean], rel=1e-3)
        assert [one.score for one in rescored] == expected


def test_alternatives_keep_markup_and_placeholders(server):
    text = "<p>Hello {name}, your <b>order</b> is ready. Thank you very much.</p>"
    flags = ["--json", "--format=html", "--alternatives=3", text]
    (reply,) = tercuman("translate", *target(server.address), *flags).json()["translations"]
    assert reply["alternatives"]
    for other in reply["alternatives"]:
        assert [other["text"].count(part) for part in ("{name}", "<b>", "</b>", "</p>")] == [1] * 4


@pytest.mark.parametrize(
    ("text", "prefix", "word"),
    [
        (f"{HOUSE} The door is green.", "Dieses Gebäude ", "klein. Die Tür"),
        ("Austria is a small country.", "Ärmliches Österreich", "klein"),
        ("Hello {name}, your order is ready.", "Guten Tag {name}, deine", "Bestellung"),
        (HOUSE, "Das Haus ist winzig.", "winzig"),
    ],
)
def test_a_translation_goes_on_from_its_prefix(server, text, prefix, word):
    free, forced = server.translate(text, text, target_prefixes=["", prefix])
    assert [free] == server.translate(text)
    assert forced.startswith(prefix)
    assert word in forced
    assert forced.count("{name}") == text.count("{name}")
    assert (
        tercuman("translate", *target(server.address), "--prefix", prefix, text).out
        == forced + "\n"
    )


def test_a_prefix_stays_with_its_text_when_languages_are_detected(server):
    texts = ["Das Haus ist klein und die Tür ist grün.", HOUSE]
    german, forced = server.translate(*texts, source_language="", target_prefixes=["a", "Mein"])
    assert (german, forced.split()[0]) == (texts[0], "Mein")


@pytest.mark.parametrize("option", [{"no_repeat_ngram": 1}, {"repetition_penalty": 100}])
def test_a_penalty_changes_a_cached_translation(server, option):
    text, decoding = "The dog sees the dog and the cat sees the cat.", {"max_tokens": 40}
    (plain,) = server.translate(text, decoding=decoding)
    (penalised,) = server.translate(text, decoding=decoding | option)
    assert plain.count("Hund") == 2
    assert penalised != plain
    assert server.translate(text, decoding=decoding) == [plain]


def test_a_right_translation_scores_above_a_wrong_one(server, tmp_path):
    translations = ["Das Haus ist klein.", "Das Haus ist rot.", ""]
    scores = score(server, [HOUSE] * 3, translations)
    assert scores[0].score > scores[1].score > scores[2].score > 0
    assert scores[2].tokens == 1
    assert scores[1].score == pytest.approx(math.exp(scores[1].log_probability / scores[1].tokens))

    (tmp_path / "en").write_text(f"{HOUSE}\n" * 3)
    (tmp_path / "de").write_text("\r\n".join(translations) + "\r\n")
    command = ["score", *target(server.address), "--input", tmp_path / "en"]
    command += ["--translations", tmp_path / "de"]
    printed = [float(line) for line in tercuman(*command).out.split()]
    assert printed == pytest.approx([one.score for one in scores], rel=1e-3)
    (tmp_path / "de").write_text("Ja\n")
    assert "en:2: The other file" in tercuman(*command, check=False).err


@pytest.mark.parametrize(
    ("method", "message", "cause"),
    [
        ("Translate", request(HOUSE, decoding={"alternatives": 16}), "alternatives"),
        ("TranslateStream", request(HOUSE, decoding={"alternatives": 1}), "alternatives"),
        ("Translate", request(HOUSE, decoding={"repetition_penalty": 0}), "repetition_penalty"),
        ("Translate", request(HOUSE, decoding={"no_repeat_ngram": -1}), "no_repeat_ngram"),
        ("Translate", request("a", "b", target_prefixes=["c"]), "one for each text"),
        ("Translate", request("1", source_language="", target_prefixes=["a", "b"]), "one for each"),
        ("Translate", request("a", target_prefixes=["b " * 9999]), "target_prefixes[0]"),
        ("Translate", request("a", target_prefixes=["b"], format="TEXT_FORMAT_XML"), "plain"),
        ("Translate", pb.TranslateRequest(texts=["a " * 9999], model="t5-small"), "texts[0] has"),
        ("Score", pb.ScoreRequest(texts=["a"], **EN_DE), "0 translations"),
        (
            "Score",
            pb.ScoreRequest(texts=["a"], translations=["b " * 9999], **EN_DE),
            "translation of",
        ),
        ("Score", pb.ScoreRequest(target_language="de"), "source_language is empty"),
    ],
)
def test_a_wrong_option_is_named(server, method, message, cause):
    error = refusal(getattr(server.stub, method), message)
    assert error.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in error.details()


def test_a_task_takes_each_text_whole(server):
    texts = [f"translate English to French: {HOUSE} It is red.", "", "cola sentence: He is here."]
    reply = server.stub.Translate(pb.TranslateRequest(texts=texts, model="t5-small"))
    outputs = [one.text for one in reply.translations]
    assert outputs[0].startswith("La maison est petite")
    assert (outputs[1:], reply.usage.sentences) == (["", "acceptable"], 2)
    flags = ["--server", server.address, "--model", "t5-small", "--stream"]
    assert tercuman("translate", *flags, *texts).out.splitlines() == outputs


def test_a_model_with_no_pairs_is_served_with_its_own_settings(start_server, tmp_path):
    folder = shutil.copytree(TINY, tmp_path / "task")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"task_specific_params": {}}))
    (folder / "generation_config.json").write_text('{"min_new_tokens": 7, "max_new_tokens": 7}')
    server = start_server(model=folder)
    (model,) = server.stub.ListModels(pb.ListModelsRequest()).models
    assert (model.text_to_text, len(model.pairs)) == (True, 0)
    for decoding, tokens in ({}, 7), ({"max_tokens": 3}, 3):
        message = pb.TranslateRequest(texts=["One. Two."], model="task", decoding=decoding)
        reply = server.stub.Translate(message)
        assert reply.usage.target_tokens == tokens
        assert pb.WARNING_CUT in reply.translations[0].warnings
    assert refusal(server.stub.Translate, request(HOUSE)).code() == grpc.StatusCode.NOT_FOUND
