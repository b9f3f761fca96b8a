"""`tercuman translate`."""

import json
import os
import signal
import threading

import grpc
import psutil
import pytest

from tests.client.fake import hang, refuse
from tests.support.client import target, tercuman, tercuman_process
from tests.support.waiting import eventually

HOUSE = "The house is small."
WRAPPED = (
    "The old house at the end of the street has been empty since the\n"
    "last owner moved to a small town in the north of the country."
)
LINES = "".join(f"line {number}\n" for number in range(1000))


def translate(server, *arguments, **options):
    return tercuman("translate", *target(server.address), *arguments, **options)


def test_each_argument_gives_a_line(server):
    result = translate(server, HOUSE, "Thank you.")
    assert result.out.splitlines() == server.translate(HOUSE, "Thank you.")
    assert "Haus" in result.out
    assert result.err == ""


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_input_keeps_its_layout(server, flags):
    text = f"  {HOUSE} Thank you.\r\n\r\n\tGood morning.\nGood night. "
    assert translate(server, *flags, stdin=text).out == server.translate(text)[0]


def test_json_is_the_reply_of_the_api(server):
    reply = translate(server, "--json", HOUSE, "").json()
    assert [entry["text"] for entry in reply["translations"]] == server.translate(HOUSE, "")
    assert 0 < reply["translations"][0]["score"] <= 1
    assert reply["translations"][0]["warnings"] == []
    assert reply["usage"]["source_characters"] == len(HOUSE)
    assert reply["model"]


def test_streamed_json_has_a_line_for_each_sentence(server):
    out = translate(server, "--json", "--stream", f"{HOUSE} Thank you.", "Good night.").out
    *pieces, end = map(json.loads, out.splitlines())
    places = [(line["piece"]["text_index"], line["piece"]["ends_text"]) for line in pieces]
    assert places == [(0, False), (0, True), (1, True)]
    assert end["summary"]["usage"]["sentences"] == 3


def test_a_warning_names_its_line(server):
    result = translate(server, "--max-tokens", 2, stdin=f"\n{HOUSE}\n")
    assert result.err == "standard input:2: warning: cut\n"


def test_the_servers_reason_is_shown(server):
    flags = ["--server", server.address, "--from", "en", "--to", "ja"]
    result = tercuman("translate", *flags, HOUSE, check=False)
    assert (result.status, result.out) == (1, "")
    assert "en-de" in result.err


def test_a_file_gets_through_a_server_with_tight_limits(server, start_server):
    tight = start_server("--max-texts", 5, "--bulk-queue", 3, "--cache-size", 0)
    lines = [f"Room {number} is free." for number in range(12)]
    flags = ["--priority", "bulk", "--beam-size", 1]
    for stream in [], ["--stream"]:
        out = translate(tight, *flags, *stream, stdin="\n".join(lines)).out
        assert out.split("\n") == server.translate(*lines, decoding={"beam_size": 1})


def test_flags_reach_the_request(fake):
    flags = "--model m --priority bulk --beam-size 2 --max-tokens 9 --min-tokens 3 --exact"
    translate(fake, *flags.split(), "--length-penalty", 0, "a")
    (request,) = fake.requests
    assert " ".join(str(request).split()) == (
        'texts: "a" source_language: "en" target_language: "de" decoding { beam_size: 2 '
        'max_tokens: 9 min_tokens: 3 length_penalty: 0 exact: true } model: "m" '
        "priority: PRIORITY_BULK"
    )


def test_arguments_are_never_syntax(fake):
    texts = ["[a, b]", "{}", "%%", "[[a]]", "++", "", "models", "- item", "-5 degrees", "a=b"]
    after_dashes = ["--json", "--", "-x"]
    translate(fake, *texts, "--", *after_dashes)
    assert fake.requests[0].texts == texts + after_dashes


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--beem-size", "1"], "no flag --beem-size"),
        (["--api-key=secret"], "no flag --api-key."),
        (["--input", "a.txt", "text"], "--input"),
        ([os.fsdecode(b"caf\xe9")], "Text 1 is not UTF-8"),
        (["--timeout", "nan"], "--timeout"),
        (["--tls-cert", "a.pem"], "--tls-key"),
    ],
)
def test_a_wrong_command_line_sends_nothing(fake, arguments, cause):
    result = translate(fake, *arguments, check=False)
    assert (result.status, fake.requests) == (2, [])
    assert cause in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_files_as_people_save_them(fake, encoding):
    assert translate(fake, stdin="café\r\n\r\nthé".encode(encoding)).out == "CAFÉ\r\n\r\nTHÉ"


def test_a_legacy_encoding_must_be_named(fake):
    text = "tea\ncafé\n".encode("cp1252")
    result = translate(fake, stdin=text, check=False)
    assert result.status == 1
    assert ("standard input:2: This is not UTF-8" in result.err, result.out) == (True, "TEA\n")
    assert translate(fake, "--encoding", "windows-1252", stdin=text).out == "TEA\nCAFÉ\n"


def test_empty_input_gives_empty_output(fake):
    assert translate(fake).out == ""
    assert translate(fake, "--json").json()["translations"] == []


def test_replies_out_of_order_are_written_in_order(fake, tmp_path):
    others_done = threading.Event()

    def hold_the_first(number, request, context):
        if request.texts[0] == "line 0":
            others_done.wait()
        elif request.texts[-1] == "line 999":
            others_done.set()

    fake.hook = hold_the_first
    (tmp_path / "in").write_text(LINES)
    reply = translate(fake, "--input", tmp_path / "in", "--output", tmp_path / "out", "--json")
    assert (tmp_path / "out").read_text() == LINES.upper()
    assert len(reply.json()["translations"]) == reply.json()["usage"]["sentences"] == 1000


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_wrapped_lines_are_translated_together(server, flags):
    text = f"Notes\n\n{WRAPPED}\n{HOUSE}\n\nmilk\nbread\n"
    out = translate(server, *flags, stdin=text).out
    assert (out, out.count("\n")) == (server.translate(text)[0], text.count("\n"))
    assert out.split("\n") != server.translate(*text.split("\n"))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_wrapped_lines_share_a_text_and_a_line_number(fake, end):
    fake.doubted = "small"
    text = f"Notes\n\n{WRAPPED}\n- milk\n- small eggs\n".replace("\n", end)
    result = translate(fake, stdin=text)
    assert fake.texts == ["Notes", "", WRAPPED.replace("\n", end), "- milk", "- small eggs"]
    assert result.out == text.upper()
    assert result.err == "".join(f"standard input:{n}: warning: omission\n" for n in (3, 6))


@pytest.mark.parametrize("source", ["en", "EN_gb", "eng", "auto"])
def test_any_name_of_the_source_joins_the_same_lines(fake, source):
    text = "we have looked at all of the houses in the street and none of the\ndoors was green"
    tercuman("translate", "--server", fake.address, "--from", source, "--to", "de", stdin=text)
    assert fake.texts == [text]


@pytest.mark.parametrize(
    "flags", ["--to de --line-by-line", "--to de --json", "--model text-to-text"]
)
def test_where_each_line_stands_alone(fake, flags):
    tercuman("translate", "--server", fake.address, *flags.split(), stdin=WRAPPED)
    assert fake.texts == WRAPPED.split("\n")


def test_an_endless_paragraph_is_cut_between_sentences(fake):
    text = f"{WRAPPED}\n" * 1000
    assert translate(fake, stdin=text).out == text.upper()
    assert all(len(part) < 20_000 and part.endswith(".") for part in fake.texts)


def test_a_line_is_answered_before_the_next_is_typed(fake):
    with tercuman_process("translate", *target(fake.address)) as process:
        for word in "one", *WRAPPED.split("\n"):
            print(word, file=process.stdin, flush=True)
            assert process.stdout.readline() == word.upper() + "\n"


def test_memory_does_not_grow_with_the_input(fake, tmp_path):
    megabyte = "One endless line of words. " * 40_000
    with tercuman_process(
        "translate", *target(fake.address), "--output", tmp_path / "o"
    ) as process:
        resident = []
        for megabytes in 4, 32:
            process.stdin.write(megabyte * megabytes)
            resident.append(psutil.Process(process.pid).memory_info().rss)
        process.stdin.close()
        assert process.wait() == 0
    assert resident[1] - resident[0] < 16e6
    assert (tmp_path / "o").read_text() == megabyte.upper() * 36


def test_refusals_are_retried_past_grpcs_own_attempts(fake):
    fake.hook = lambda number, request, context: number < 12 and refuse(context)
    assert translate(fake, "a").out == "A\n"


@pytest.mark.parametrize("code", [grpc.StatusCode.CANCELLED, grpc.StatusCode.UNKNOWN])
def test_what_a_stopping_server_or_its_proxy_answers_is_retried(fake, code):
    fake.hook = lambda number, request, context: number == 0 and context.abort(code, "")
    assert translate(fake, "a").out == "A\n"


def test_without_patience_there_are_the_five_attempts_of_the_retry_config(fake):
    fake.hook = lambda number, request, context: refuse(context)
    result = translate(fake, "--patience", 0, "a", check=False)
    assert (result.status, len(fake.requests)) == (1, 5)
    assert "UNAVAILABLE: The queue is full." in result.err


def test_a_broken_stream_is_not_repeated(fake):
    result = translate(fake, "--stream", "a", "b", check=False)
    assert (result.status, result.out, len(fake.requests)) == (1, "A\n", 1)


def test_a_reply_with_a_text_missing_is_an_error(fake):
    fake.hook = lambda number, request, context: request.texts.pop()
    result = translate(fake, "a", "b", check=False)
    assert (result.status, result.out) == (1, "")
    assert "1 translations of 2 texts" in result.err


def test_a_failure_leaves_the_old_output(fake, tmp_path):
    def fail_midway(number, request, context):
        if "line 300" in request.texts:
            context.abort(grpc.StatusCode.INTERNAL, "Broken.")
        if "line 999" in request.texts:
            hang(context)

    fake.hook = fail_midway
    (tmp_path / "in").write_text(LINES)
    (tmp_path / "out").write_text("old")
    result = translate(fake, "--input", tmp_path / "in", "--output", tmp_path / "out", check=False)
    assert result.status == 1
    assert "in:257: INTERNAL: Broken." in result.err
    assert (tmp_path / "out").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]


def test_a_signal_leaves_no_file(fake, tmp_path):
    fake.hook = lambda number, request, context: hang(context)
    with tercuman_process(
        "translate", *target(fake.address), "--output", tmp_path / "out", "a"
    ) as process:
        eventually(lambda: fake.requests, process)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert os.listdir(tmp_path) == []


def test_the_input_is_replaced_only_when_asked(fake, tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_text("a\n")
    file.chmod(0o640)
    link.symlink_to(file)
    result = translate(fake, "--input", file, "--output", link, check=False)
    assert (result.status, file.read_text()) == (1, "a\n")
    assert "--in-place" in result.err

    translate(fake, "--input", link, "--in-place")
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (
        "A\n",
        0o640,
        True,
    )


@pytest.mark.parametrize(
    ("flag", "name", "cause"),
    [
        ("--input", "absent", "No such file"),
        ("--input", "", "Is a directory"),
        ("--output", "absent/out", "No such file"),
        ("--output", "", "Is a directory"),
    ],
)
def test_a_bad_path_is_named(fake, tmp_path, flag, name, cause):
    result = translate(fake, flag, tmp_path / name, stdin="a", check=False)
    assert (result.status, fake.requests) == (1, [])
    assert f"{tmp_path / name}: {cause}" in result.err
