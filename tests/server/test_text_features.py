"""Formats, terms, alignments and warnings, from the API and the client down to the model."""

import re

import grpc
import pytest

from tests.server.support import TINY_MARIAN, refusal, request
from tests.support.api import pb
from tests.support.client import target, tercuman

MARKUP = {
    "html": (
        '<p class="a">The <b>house</b> is\nsmall.</p><code>the door</code>',
        r'<p class="a">Das <b>Haus</b> ist\sklein.</p><code>the door</code>',
    ),
    "xml": ("<a n='the door'>The <x>house</x> is small.</a>", "<a n='the door'>Das <x>Haus</x> .*"),
    "markdown": (
        "# The **house** is small.\n\n    the door\n",
        r'# <a id="the-house-is-small"></a>Das \*\*Haus\*\* .*  the door\n',
    ),
}


@pytest.mark.parametrize("name", MARKUP)
def test_markup_is_kept(server, tmp_path, name):
    source, expected = MARKUP[name]
    (translated,) = server.translate(source, format=f"TEXT_FORMAT_{name.upper()}")
    assert re.fullmatch(expected, translated, re.DOTALL)

    file = tmp_path / f"page.{name.upper()}"
    file.write_text(source)
    command = ["translate", *target(server.address)]
    assert tercuman(*command, "--input", file).out == translated
    assert tercuman(*command, "--format", name, "--stream", stdin=source).out == translated


def test_terms_are_honoured_and_leave_nothing_in_the_cache(server, tmp_path):
    text = "The house is near the Green Door."
    plain = server.translate(text)
    glossary = [{"source": "house", "target": "Gebäude"}]
    (translated,) = server.translate(text, glossary=glossary, do_not_translate=["Green Door"])
    assert "Gebäude" in translated
    assert "Green Door" in translated
    assert server.translate(text) == plain != [translated]

    file = tmp_path / "terms.tsv"
    file.write_text("house\tGebäude\n")
    flags = ["--glossary", file, "--do-not-translate", "Green Door", "--do-not-translate", "[a, b]"]
    assert tercuman("translate", *target(server.address), *flags, text).out == translated + "\n"


def test_terms_count_towards_the_size_of_a_request(server):
    error = refusal(server.stub.Translate, request("a", do_not_translate=["x" * 256] * 8200))
    assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_alignments_are_ranges_of_bytes(server):
    source = "The café is small. The door is green."
    flags = ["--json", "--alignments", source]
    (reply,) = tercuman("translate", *target(server.address), *flags).json()["translations"]
    words = {
        reply["text"].encode()[a["target_begin"] : a["target_end"]].decode(): source.encode()[
            a["source_begin"] : a["source_end"]
        ].decode()
        for a in reply["alignments"]
    }
    assert (words["klein"], words["Tür"]) == ("small", "door")
    assert not server.stub.Translate(request(source)).translations[0].alignments


def test_faults_are_reported_counted_and_lower_the_score(start_server):
    """A model with random weights makes every kind of mistake."""
    server = start_server(model=TINY_MARIAN)
    texts = [f"The box holds {n}7 red pens for {{name}}, and it is very heavy." for n in range(8)]
    result = tercuman("translate", *target(server.address), "--json", "--review-below=0.6", *texts)
    server.wait_for_event("call")
    replies = result.json()["translations"]
    assert all(reply["text"].count("{name}") == 1 for reply in replies)
    assert all(reply["score"] <= 0.5 for reply in replies if reply["warnings"])
    assert "text 1: review: the score is 0." in result.err

    warnings = [warning for reply in replies for warning in reply["warnings"]]
    assert warnings
    for warning in set(pb.Warning.keys()):
        name = warning.removeprefix("WARNING_").lower()
        count = warnings.count(warning)
        assert result.err.count(f"warning: {name}\n") == count
        assert server.metric("tercuman_warnings_total", warning=name) == count
        assert server.metric("tercuman_doubtful_sentences_total", fault=name) == count
    assert server.metric("tercuman_repair_decodes_total") > 0
