"""LibreTranslate's API, the gRPC API as JSON, and the OpenAPI file."""

import json
import sys
import urllib.error
import urllib.parse

import pytest
from google.protobuf import json_format
from libretranslatepy import LibreTranslateAPI

from tests.server import openapi
from tests.server.http_support import HELLO, HTTP, call
from tests.server.support import TINY, TINY_MARIAN, request, run
from tests.support.api import pb
from tests.support.models import relabelled

HOUSE = {"q": "The house is small.", "source": "en", "target": "de"}
HAUS = {"translatedText": "Das Haus ist klein.", "warnings": []}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
ENGLISH = "The children walked to the market with their mother this morning."
SPANISH = "Los niños fueron al mercado con su madre esta mañana para comprar pan."


def multipart(fields, quote='"'):
    parts = (
        f"--cut\r\nContent-Disposition: form-data; name={quote}{name}{quote}\r\n\r\n{value}\r\n"
        for name, value in fields.items()
    )
    headers = {"Content-Type": f"multipart/form-data; boundary={quote}cut{quote}"}
    return ("".join(parts) + "--cut--\r\n").encode(), headers


def test_libretranslatepy_works_unchanged(gateway, start_server):
    client = LibreTranslateAPI(f"http://{gateway.http_address}")
    assert client.translate("The house is small.", "en", "de") == "Das Haus ist klein."
    assert client.detect(SPANISH)[0]["language"] == "es"
    assert client.languages() == [
        {"code": "de", "name": "German", "targets": []},
        {"code": "en", "name": "English", "targets": ["de", "fr", "ro"]},
        {"code": "fr", "name": "French", "targets": []},
        {"code": "ro", "name": "Romanian", "targets": []},
    ]

    url = "http://" + start_server(HTTP, env={"TERCUMAN_API_KEYS": "a a+b&c=d%20"}).http_address
    assert LibreTranslateAPI(url, "a+b&c=d%20").translate("The house is small.", "en", "de")
    assert LibreTranslateAPI(url, "a+b&c=d%20").languages()
    with pytest.raises(urllib.error.HTTPError, match="403"):
        LibreTranslateAPI(url).translate("The house is small.", "en", "de")


def test_every_encoding_of_a_request_gives_what_grpc_gives(gateway):
    text = "  Salt & pepper cost 5 € + 10% in Łódź 🎂.\r\n\r\n--Is a=b?\n"
    fields = HOUSE | {"q": text, "format": "text", "alternatives": "0", "api_key": ""}
    encoded = urllib.parse.urlencode(fields)
    ways = [
        ("/translate", fields | {"api_key": None, "alternatives": 0, "unknown": {"q": [1]}}, {}),
        ("/translate", json.dumps(fields, ensure_ascii=False).encode(), FORM),
        (
            "/translate",
            json.dumps(fields).encode("utf-8-sig"),
            {"Content-Type": "Application/JSON"},
        ),
        ("/translate", iter([b" ", json.dumps(fields).encode()]), {}),  # In chunks.
        ("/translate", encoded, FORM),
        ("//translate/", encoded, {"Content-Type": FORM["Content-Type"] + "; charset=UTF-8"}),
        (f"/translate?{encoded}", b"", {}),
        ("/translate", *multipart(fields)),
        ("/translate", *multipart(fields, quote="")),
    ]
    (expected,) = gateway.translate(text)
    for path, body, headers in ways:
        assert call(gateway, path, body, headers).json["translatedText"] == expected, body


def test_a_string_gets_strings_and_an_array_arrays(gateway):
    assert call(gateway, "/translate", HOUSE).json == HAUS
    assert call(gateway, "/translate", HOUSE | {"q": ""}).json["translatedText"] == ""
    more = HOUSE | {"source": "auto", "alternatives": 2}
    texts = [ENGLISH, SPANISH, "12"]
    singles = [call(gateway, "/translate", more | {"q": text}).json for text in texts]
    for count in 0, 1, 3:
        reply = call(gateway, "/translate", more | {"q": texts[:count]}).json
        assert reply == {name: [one[name] for one in singles[:count]] for name in singles[0]}

    english, spanish, number = singles
    assert english["detectedLanguage"]["language"] == "en"
    assert 90 <= english["detectedLanguage"]["confidence"] <= 100
    assert len({english["translatedText"], *english["alternatives"]}) == 3
    assert (spanish["translatedText"], spanish["warnings"]) == (SPANISH, ["unserved_language"])
    assert number["detectedLanguage"] == {"language": "und", "confidence": 0}


def test_a_repeated_field_of_a_form_loses_no_text(gateway):
    reply = call(gateway, "/translate", "q=1&q=2%&source=en&target=de", FORM)
    assert reply.json["translatedText"] == ["1", "2%"]


def test_html_keeps_its_tags(gateway):
    post = '<p>The house is small. <a href="https://example.org/@a" class="u-url">@a</a></p>'
    reply = call(gateway, "/translate", HOUSE | {"q": [post], "format": "html"})
    assert reply.json["translatedText"] == gateway.translate(post, format=pb.TEXT_FORMAT_HTML)
    assert reply.json["translatedText"][0].startswith("<p>Das Haus ist klein. <a href=")


def test_a_guess_has_less_confidence(gateway):
    sure, guess = call(gateway, "/detect", {"q": [ENGLISH, "red car"]}).json
    assert sure["language"] == guess["language"] == "en"
    assert 0 < guess["confidence"] <= 50 < sure["confidence"]


def test_languages_go_by_the_codes_that_clients_use(start_server, tmp_path):
    for pair in ("en", "zh"), ("en", "zh_TW"), ("pt", "en"):
        relabelled(TINY_MARIAN, tmp_path / "-".join(pair), *pair)
    server = start_server(HTTP, model=tmp_path)
    listed = {one["code"]: one["targets"] for one in call(server, "/languages").json}
    chinese = ["zh", "zh-Hans", "zh-Hant"]
    assert listed == {"en": chinese, "pt": ["en", *chinese]} | {code: [] for code in chinese}
    pairs = {"zh": "zh", "zh-Hans": "zh", "zh_CN": "zh", "zt": "zh-hant", "zh-Hant": "zh-hant"}
    for count, (code, served) in enumerate(pairs.items(), 1):
        assert call(server, "/translate", HOUSE | {"source": "pb", "target": code}).status == 200
        assert server.wait_for_event("call", count)["pair"] == f"pt-en-{served}"


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (b"", {}, "q, the text, is missing"),
        (HOUSE | {"q": None}, {}, "q, the text, is missing"),
        (HOUSE | {"q": 5}, {}, "q must be a string"),
        (HOUSE | {"q": ["a", None]}, {}, "q must be a string"),
        (HOUSE | {"q": [["a"]]}, {}, "q must be a string"),
        (HOUSE | {"source": ""}, {}, "source is missing"),
        (HOUSE | {"source": []}, {}, "source must be one string"),
        (HOUSE | {"target": "auto"}, {}, 'target is "auto"'),
        (HOUSE | {"target": "x" * 20_000}, {}, "target is"),
        (HOUSE | {"target": "es"}, {}, "Served pairs: en-de"),
        (HOUSE | {"format": "pdf"}, {}, "Give text or html"),
        (HOUSE | {"alternatives": "many"}, {}, "whole number"),
        (HOUSE | {"alternatives": -1}, {}, "from 0 to 15"),
        (HOUSE | {"api_key": {}}, {}, "api_key must be one string"),
        (HOUSE | {"q": [""] * 4097}, {}, "--max-texts"),
        (HOUSE | {"q": "é" * (1 << 20) + "!"}, {}, "2097153 bytes of text"),
        (HOUSE | {"q": "\ud800"}, {}, "not JSON"),
        (b'{"q": "' + b"\xe9" * 9999, {}, "not JSON"),
        (b'{"x": ' + b"[" * 1_000_000, {}, "not JSON"),
        (b'["q"]', {"Content-Type": "application/json"}, "must be a JSON object"),
        (b"q=caf%E9&source=en&target=en", FORM, "q is not valid UTF-8 at byte 3"),
        (b"<q/>", {"Content-Type": "text/xml"}, "Content-Type"),
        (multipart(HOUSE)[0][:-9], multipart(HOUSE)[1], "closing boundary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_request_gets_its_cause(gateway, body, headers, cause):
    reply = call(gateway, "/translate", body, headers)
    assert (reply.status, list(reply.json)) == (400, ["error"])
    assert cause in reply.json["error"]
    assert len(reply.body) < 1000


def test_the_json_api_answers_as_grpc_does(gateway):
    translate = request(
        "Please open the <b>window</b>.",
        format=pb.TEXT_FORMAT_HTML,
        alignments=True,
        decoding={"alternatives": 2},
        glossary=[{"source": "window", "target": "Luke"}],
    )
    pair = {"source_language": "en", "target_language": "de"}
    score = pb.ScoreRequest(texts=["A house."], translations=["Ein Haus."], **pair)
    for path, method, message in [
        ("/v1/translate", gateway.stub.Translate, translate),
        ("/v1/score", gateway.stub.Score, score),
        ("/v1/detect", gateway.stub.DetectLanguage, pb.DetectLanguageRequest(texts=[SPANISH])),
        ("/v1/models", gateway.stub.ListModels, pb.ListModelsRequest()),
    ]:
        expected = method(message)
        reply = call(gateway, path, json_format.MessageToDict(message) or None)
        got = json_format.ParseDict(reply.json, type(expected)())
        if "usage" in reply.json:
            assert got.usage.source_tokens == expected.usage.source_tokens
            got.usage.CopyFrom(expected.usage)
        assert got == expected


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        (HELLO | {"text": "a"}, "INVALID_ARGUMENT", "'text'"),
        (HELLO | {"format": "html"}, "INVALID_ARGUMENT", "html"),
        (HELLO | {"decoding": {"beamSize": 99}}, "INVALID_ARGUMENT", "beam_size is 99"),
        (HELLO | {"model": "absent"}, "NOT_FOUND", "Served models"),
        (HELLO | {"x" * 20_000: 1}, "INVALID_ARGUMENT", "TranslateRequest"),
        (b'{"texts": ["caf\xe9"]}', "INVALID_ARGUMENT", "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_json_api_gives_the_grpc_status(gateway, body, code, cause):
    reply = call(gateway, "/v1/translate", body, {"X-Request-Id": "order-7"})
    assert (reply.status, reply.json["code"]) == (400, code)
    assert cause in reply.json["error"]
    assert len(reply.body) < 1000
    assert reply.headers["X-Request-Id"] == "order-7"


def test_the_other_paths_and_methods(gateway):
    assert call(gateway, "/health").json == {"status": "ok"}
    settings = call(gateway, "/frontend/settings").json
    assert settings["language"]["target"] == {"code": "de", "name": "German"}
    assert not settings["keyRequired"]
    assert call(gateway, "/metrics").status == 404
    assert call(gateway, "/languages", HOUSE).status == 405
    wrong = call(gateway, "/translate")
    assert (wrong.status, wrong.headers["Allow"]) == (405, "POST, OPTIONS")


def test_the_openapi_file_is_served_and_follows_the_proto(gateway):
    served = call(gateway, "/openapi.json")
    assert served.body.decode() == openapi.updated(), "Run python -m tests.server.openapi"
    operations = [one for path in served.json["paths"].values() for one in path.values()]
    by_name = {operation["operationId"]: json.dumps(operation) for operation in operations}
    for method in openapi.read_proto().service[0].method:
        if not method.server_streaming:
            assert json.dumps(openapi.reference(method.output_type)) in by_name[method.name]


def test_schemathesis_finds_no_server_error_and_no_undescribed_reply(start_server, tmp_path):
    server = start_server(HTTP, model=TINY)
    checks = ("status_code", "content_type", "response_schema")
    report = run(
        *(sys.executable, "-m", "schemathesis.cli", "run"),
        f"http://{server.http_address}/openapi.json",
        "--checks=not_a_server_error," + ",".join(f"{check}_conformance" for check in checks),
        *("--seed=1", "--max-examples=25", "--phases=examples,coverage,fuzzing"),
        "--suppress-health-check=all",
        cwd=tmp_path,
    )
    assert "Tested: 9" in report
    assert server.stop() == 0
