"""`tercuman eval`, against sacreBLEU."""

import random

import grpc
import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF

from tests.client.fake import FakeServer
from tests.support.client import target, tercuman

WORDS = (
    "the house is small Haus größer İstanbul дом بيت घर 房子 很 小 。 ， 家は 집은 "
    "ｆｕｌｌ 𠀀𠀁 😀 "
    "“ ” — … € ™ ⩭ ⩮ ㇀ 3 14 3.5 1,000 2-3 .5 5. ٣ . . , , - ' don't ... ( ) $ % / _ ` ~ \\ @ "
    "& &amp; &quot; &lt; &gt; &amp;lt; &amp;quot; <skipped> &am<skipped>p; e\u0301 \u200b"
).split(" ")
SPACES = [*[" "] * 12, *[""] * 10, *"\t\v\f\x1c\x1f\x85\xa0\u1680\u2000\u2009\u2028\u202f\u3000"]
SOURCE = ["The house is small.", "", "I like my old red car, and so does she.", "It is 3.5 km."]
GERMAN = [
    "Das Haus ist klein.",
    "",
    "Ich mag mein altes rotes Auto, und sie auch.",
    "Es sind 3 km.",
]


def save(path, lines):
    path.write_text("".join(line + "\n" for line in lines))
    return path


def variations(rng, lines, *noises, longest=25):
    """One random text, with a share of its words changed for each noise."""
    texts = [rng.choices(WORDS, k=rng.randint(0, longest)) for _ in range(lines)]
    texts = [[word + rng.choice(SPACES) for word in text] for text in texts]

    def changed(word, noise):
        return "".join(rng.choices(WORDS, k=rng.randint(0, 2))) if rng.random() < noise else word

    return [["".join(changed(w, noise) for w in text) for text in texts] for noise in noises]


def score(folder, translations, references, *flags, to="de"):
    files = [f"--reference={save(folder / f'ref{i}', each)}" for i, each in enumerate(references)]
    ours = save(folder / "ours", translations)
    return tercuman("eval", "--translations", ours, *files, "--to", to, "--json", *flags).json()


def expected(translations, references, tokenizer="13a"):
    metrics = {"bleu": BLEU(tokenize=tokenizer, force=True), "chrf": CHRF()}
    found = {
        key: each.corpus_score(translations, references).score for key, each in metrics.items()
    }
    return pytest.approx(found, abs=1e-9)


def scores(report):
    return {key: report[key] for key in ("bleu", "chrf")}


@pytest.mark.parametrize("references", [1, 3])
@pytest.mark.parametrize(("to", "tokenizer"), [("de", "13a"), ("zh-TW", "zh"), ("ja", "char")])
def test_random_text_scores_as_in_sacrebleu(to, tokenizer, references, tmp_path):
    ours, *theirs = variations(random.Random(references), 300, *[0.2] * (1 + references))
    report = score(tmp_path, ours, theirs, to=to)
    assert report["tokenizer"] == tokenizer
    assert 5 < report["bleu"] < 95
    assert scores(report) == expected(ours, theirs, tokenizer)


def test_tiny_sets_are_smoothed_as_in_sacrebleu(tmp_path):
    rng = random.Random(0)
    for _ in range(40):
        noises = [rng.random() / 2] * rng.randint(2, 3)
        ours, *theirs = variations(rng, rng.randint(1, 2), *noises, longest=7)
        assert scores(score(tmp_path, ours, theirs)) == expected(ours, theirs), (ours, theirs)
    for ours, theirs in ("", "a b c d"), ("a b c d", ""), ("a b c d", "w x y z"):
        assert scores(score(tmp_path, [ours], [[theirs]])) == {"bleu": 0, "chrf": 0}


def test_korean_says_that_it_is_counted_on_characters(tmp_path):
    file = save(tmp_path / "ko", ["집은 작다."])
    command = "eval", "--translations", file, "--reference", file, "--to", "ko"
    assert "MeCab" in tercuman(*command).err
    chosen = tercuman(*command, "--tokenize", "13a", "--json")
    assert (chosen.err, chosen.json()["tokenizer"]) == ("", "13a")


def test_decomposed_accents_get_a_warning(tmp_path):
    ours, theirs = save(tmp_path / "a", ["a", "ö"]), save(tmp_path / "b", ["a", "o\u0308"])
    err = tercuman("eval", "--translations", ours, "--reference", theirs, "--to", "de").err
    assert [line.partition(": warning: ")[0] for line in err.splitlines()] == [f"{theirs}:2"]


def test_the_bootstrap_agrees_with_one_over_sacrebleus_counts(tmp_path):
    reference, *systems = variations(random.Random(5), 120, 0, 0.2, 0.22)
    other = "--versus", "--translations", save(tmp_path / "other", systems[1])
    report = score(tmp_path, systems[0], [reference], *other, "--samples", 20_000)
    (versus,) = report["versus"]
    draws = np.random.default_rng(0).integers(120, size=(4000, 120))
    for key, metric in ("bleu", BLEU(force=True)), ("chrf", CHRF()):
        counts = [np.array(metric._extract_corpus_statistics(s, [reference])) for s in systems]
        first, second = (
            np.array([metric._compute_score_from_stats(c[draw].sum(0)).score for draw in draws])
            for c in counts
        )
        difference = versus[key] - report[key]
        assert versus[f"{key}_difference"] == pytest.approx(difference)
        for interval, samples in (
            (report[f"{key}_interval"], first),
            (versus[f"{key}_interval"], second),
            (versus[f"{key}_difference_interval"], second - first),
        ):
            bounds = np.percentile(samples, [2.5, 97.5])
            assert interval == pytest.approx(bounds, abs=0.2 * samples.std())
        p_value = np.mean(abs(second - first - difference) >= abs(difference))
        assert versus[f"{key}_p_value"] == pytest.approx(p_value, abs=0.03)


def test_samples_are_paired_and_seeded(tmp_path):
    reference, good, bad = variations(random.Random(1), 100, 0, 0.1, 0.5)
    flags = "--versus", "--translations", tmp_path / "ours"
    flags += "--versus", "--translations", save(tmp_path / "bad", bad)
    report = score(tmp_path, good, [reference], *flags)
    same, worse = report["versus"]
    assert (same["bleu_difference_interval"], same["bleu_p_value"]) == ([0, 0], 1)
    assert worse["chrf_difference_interval"][1] < 0
    assert worse["chrf_p_value"] == 1 / 1001
    assert score(tmp_path, good, [reference], *flags) == report
    reseeded = score(tmp_path, good, [reference], "--seed", 2)
    assert scores(reseeded) == scores(report)
    assert reseeded["bleu_interval"] != report["bleu_interval"]


@pytest.fixture
def test_set(tmp_path):
    source, german = save(tmp_path / "en", SOURCE), save(tmp_path / "de", GERMAN)
    return ["eval", "--input", source, "--reference", german]


def test_a_server_is_scored_and_its_output_saved(server, test_set, tmp_path):
    translations = server.translate(*SOURCE)
    command = [*test_set, *target(server.address), "--output", tmp_path / "out"]
    result = tercuman(*command, "--json")
    report = result.json()
    assert (tmp_path / "out").read_text().splitlines() == translations
    assert scores(report) == expected(translations, [GERMAN])
    assert (report["lines"], report["sentences"], report["cached_sentences"]) == (4, 3, 3)
    assert report["lines_per_second"] == pytest.approx(4 / report["seconds"])
    assert report["target_tokens_per_second"] > report["lines_per_second"]
    assert "cache answered 3 of 3" in result.err

    table = tercuman(*command, "--versus", "--translations", tmp_path / "de").out
    rows = [line.split() for line in table.splitlines()]
    assert rows[1][:2] == [report["model"], f"{report['bleu']:.2f}"]
    assert rows[2][:2] == [str(tmp_path / "de"), "100.00"]
    assert rows[5][:2] == [str(tmp_path / "de"), f"{100 - report['bleu']:+.2f}"]


def test_each_system_changes_a_copy_of_the_first(fake, test_set, tmp_path):
    glossary = save(tmp_path / "terms.tsv", ["house\tHeim"])
    with FakeServer() as other, FakeServer() as unused:
        report = tercuman(
            *(*test_set, *target(fake.address), "--beam-size=2", "--output", tmp_path / "out"),
            *("--versus", "--model", "big", "--glossary", glossary),
            *("--versus", "--server", other.address, "--beam-size=1", "--json"),
            env={"TERCUMAN_SERVER": unused.address},
        ).json()
    sent = [
        (r.model, r.decoding.beam_size, len(r.glossary)) for r in fake.requests + other.requests
    ]
    assert sent == [("", 2, 0), ("big", 2, 1), ("", 1, 0)]
    assert (len(other.requests), len(unused.requests)) == (1, 0)
    assert report["versus"][0]["name"] == f"--model big --glossary {glossary}"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\r", 1).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: (text + "\n \n").encode(),
    ],
    ids=["bom", "utf16-crlf", "cr", "stray-cr", "no-final-newline", "blank-lines-at-end"],
)
@pytest.mark.parametrize("name", ["en", "de"])
def test_files_as_people_save_them(name, saved, fake, test_set, tmp_path):
    (tmp_path / name).write_bytes(saved((tmp_path / name).read_text()))
    report = tercuman(*test_set, *target(fake.address), "--json").json()
    assert list(fake.requests[0].texts) == SOURCE
    assert scores(report) == expected([line.upper() for line in SOURCE], [GERMAN])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Eins\nZwei\n", "{en} has 4 lines (1 blank), but {de} has 2 lines."),
        (b"1\n2\n3\n4\n5", "{de} has 5 lines, but {en} has 4 lines (1 blank)."),
        (b"", "{de} is empty."),
        (b"1\ngr\xf6\xdfer\n3\n4\n", "{de}:2: This is not UTF-8"),
    ],
)
def test_bad_files_are_refused_before_any_call(content, message, fake, test_set, tmp_path):
    (tmp_path / "de").write_bytes(content)
    result = tercuman(*test_set, *target(fake.address), check=False)
    assert (result.status, result.out, fake.requests) == (1, "", [])
    assert message.format(en=tmp_path / "en", de=tmp_path / "de") in result.err


def test_no_file_is_lost(fake, test_set, tmp_path):
    command = [*test_set, *target(fake.address), "--output"]
    (tmp_path / "link").symlink_to(tmp_path / "de")
    out = save(tmp_path / "out", ["old"])
    for flags in [tmp_path / "en"], [tmp_path / "link"], [out, "--versus", "--output", out]:
        assert "would replace" in tercuman(*command, *flags, check=False).err
    fake.hook = lambda _, __, context: context.abort(grpc.StatusCode.NOT_FOUND, "No model.")
    assert "No model." in tercuman(*command, out, check=False).err
    assert [(tmp_path / name).read_text().splitlines() for name in ("en", "de", "out")] == [
        SOURCE,
        GERMAN,
        ["old"],
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--input a --to de", "--reference is required"),
        ("--reference a --translations b --to de --versus", "--input is required"),
        ("--reference a --translations b --output c --to de", "excludes"),
        ("--reference a --input b --to de --versus --bean-size 1", "--bean-size"),
    ],
)
def test_wrong_flags(flags, message, fake):
    result = tercuman("eval", "--server", fake.address, *flags.split(), check=False)
    assert result.status == 2
    assert message in result.err
