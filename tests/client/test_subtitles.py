"""SRT and WebVTT files."""

import random
import re

import pysubs2
import pytest

from tests.client.files import SAMPLES


def srt(*texts, pause=0):
    def time(seconds):
        return f"00:{seconds // 60:02}:{seconds % 60:02},000"

    step = 2 + pause
    cues = (
        f"{i + 1}\n{time(i * step)} --> {time(i * step + 2)}\n{t}\n" for i, t in enumerate(texts)
    )
    return "\n".join(cues)


def texts_of(output):
    return [block.split("\n", 2)[2] for block in output.strip().split("\n\n")]


@pytest.mark.parametrize("name", ["film.srt", "talk.vtt"])
def test_pysubs2_reads_the_same_cues_in_german(real, name):
    output = real.translate(name)
    source, result = pysubs2.load(SAMPLES / name), pysubs2.load(real.output(name))
    assert [(cue.start, cue.end) for cue in result] == [(cue.start, cue.end) for cue in source]
    assert all(cue.plaintext.strip() for cue in result)
    assert "Haus" in output
    for kept in ".*-->.*", r"<[^<>]*>|\{[^{}]*\}":
        assert set(re.findall(kept, output)) == set(re.findall(kept, (SAMPLES / name).read_text()))


def test_only_the_words_of_webvtt_change(loud):
    output = loud.translate("talk.vtt")
    source = (SAMPLES / "talk.vtt").read_text().replace("Language: en", "Language: de")
    assert output.lower() == source.lower()
    assert output.split("opening")[0] == source.split("opening")[0]
    assert "NOTE Another speaker." in output
    assert "<v Anna>WE SELL BREAD &amp; MILK IN THE CAFÉ\n" in output


@pytest.mark.parametrize(
    ("cues", "sentences"),
    [
        (["When we came,", "it was\nlate."], ["When we came, it was late."]),
        (["Yes. Ask Mr.", "Smith. Now."], ["Yes.", "Ask Mr. Smith.", "Now."]),
        (["I think...", "...it is late."], ["I think it is late."]),
        (["I think...", "It is late."], ["I think...", "It is late."]),
        (["- Yes.\n- No, but", "it is late."], ["Yes.", "No, but it is late."]),
        (["It is", "- Wait!\n- Why?"], ["It is", "Wait!", "Why?"]),
        (["<i>It is</i>\n<i>very</i>", "<i>late.</i>"], ["It is very late."]),
        (["{\\an8}Paris", "it is late."], ["Paris", "it is late."]),
        (["THE NEXT DAY", "Good morning."], ["THE NEXT DAY", "Good morning."]),
        (["♪ my old friend ♪", "♪ here again ♪"], ["my old friend", "here again"]),
        (["[door closes]\nwho is it?"], ["[door closes]", "who is it?"]),
        (["a"] * 8, ["a a a a a a", "a a"]),
    ],
)
def test_sentences_go_whole_and_signs_stay(loud, fake, cues, sentences):
    output = loud.translate("a.srt", srt(*cues))
    assert fake.texts == sentences
    assert [re.sub(r"</i>\n<i>|\s", " ", text).lower() for text in texts_of(output)] == [
        re.sub(r"</i>\n<i>|\s", " ", text).lower() for text in cues
    ]


def test_substations_line_break_is_one_but_a_path_is_not(loud, fake):
    loud.translate("a.srt", srt("We sent it\\Nto you.", "Open C:\\New."))
    assert fake.texts == ["We sent it to you.", "Open C:\\New."]


def test_a_long_pause_ends_a_sentence(loud, fake):
    loud.translate("a.srt", srt("when we came", "it was late", pause=5))
    assert fake.texts == ["when we came", "it was late"]


@pytest.mark.parametrize(
    ("translation", "shares"),
    [
        ("Als wir kamen, war es schon sehr spät.", ["Als wir kamen,", "war es schon sehr spät."]),
        ("Spät.", ["Spät.", "Spät."]),
        ("我们到的时候，已经很晚了。", ["我们到的时候，", "已经很晚了。"]),
    ],
)
def test_a_sentence_is_shared_at_punctuation_and_no_cue_is_empty(loud, fake, translation, shares):
    fake.translate = lambda _: translation
    assert texts_of(loud.translate("a.srt", srt("When we came", "it was late."))) == shares


def test_an_empty_translation_leaves_the_source(loud, fake):
    fake.translate = lambda _: " "
    assert loud.attempt("a.srt", srt("Yes.")).err.endswith("a.srt:3: warning: untranslated\n")
    assert loud.output("a.srt").read_text() == srt("Yes.")


def test_a_pair_that_moves_across_cues_is_closed_in_each(loud, fake):
    fake.translate = lambda _: "aaa <g1>bbb ccc</g1> ddd."
    output = loud.translate("a.srt", srt("one <b>two</b>", "is late"))
    assert texts_of(output) == ["aaa <b>bbb</b>", "<b>ccc</b> ddd."]


def test_long_lines_are_wrapped_and_speakers_keep_their_lines(loud, fake):
    fake.translate = lambda _: "Das ist ein ziemlich langer Satz für eine einzige Zeile."
    single, dialogue = texts_of(loud.translate("a.srt", srt("<i>Long.</i>", "- Yes.\n- No.")))
    assert single == "<i>Das ist ein ziemlich langer\nSatz für eine einzige Zeile.</i>"
    assert [line[:5] for line in dialogue.split("\n")] == ["- Das", "- Das"]


def test_a_translation_cannot_become_webvtt_syntax(loud, fake):
    fake.translate = lambda _: "a --&gt; b &lt;c &amp; d"
    output = loud.translate("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nYes.\n")
    assert output.endswith("\na --&gt; b &lt;c &amp; d\n")


def test_untidy_srt(loud):
    source = "00:00:01.5-->00:00:02.000\nYes.\n2\n\n0:00:03,000 --> 0:00:04,000\n\n\n3\n"
    source += "00:00:05,000 --> 00:00:06,000\n42\n \n4\n00:00:07,000 --> 00:00:08,000\nNo."
    assert loud.translate("a.srt", source) == source.upper()


def test_random_cues_keep_their_words_in_order(loud):
    pick = random.Random(1).choice
    words = ["one", "two,", "Three.", "<i>four</i>", "<b>five six</b>", "seven?", "eight..."]
    starts = ["", "", "", "- ", "{\\an8}", "<u>"]

    def line():
        return pick(starts) + " ".join(pick(words) for _ in range(pick([1, 2, 7])))

    cues = ["\n".join(line() for _ in range(pick([1, 2]))) for _ in range(500)]
    results = texts_of(loud.translate("a.srt", srt(*cues)))

    def words_of(text):
        return re.findall(r"[A-Z]+", re.sub(r"<.*?>|\{.*?\}", "", text).upper())

    assert len(results) == len(cues)
    assert words_of(" ".join(results)) == words_of(" ".join(cues))
    for result in results:
        assert words_of(result)
        assert result.count("\n") <= 1
        assert [result.count(f"<{t}>") for t in "ib"] == [result.count(f"</{t}>") for t in "ib"]
