"""API keys, TLS and mutual TLS."""

import shutil
import ssl

import grpc
import pytest

from tests.server.http_support import HELLO, HTTP, call
from tests.server.support import (
    SERVING,
    TINY,
    check_health,
    failed_start,
    http_status,
    refusal,
    request,
    run,
)
from tests.support.api import pb, rpc

Code = grpc.StatusCode
SHOP, CHAT = "shop-0123456789", "chat-0123456789"


def bearer(key):
    return [("authorization", f"Bearer {key}")]


@pytest.fixture
def keys(tmp_path):
    path = tmp_path / "keys"
    path.write_text(f"# Teams\r\nshop {SHOP} bulk\r\n\r\nchat {CHAT}", encoding="utf-8-sig")
    return path


def test_every_method_needs_a_key_but_the_probes_do_not(start_server, keys):
    server = start_server("--api-keys-file", keys, model=TINY)
    calls = [
        (server.stub.Translate, request("Hello.")),
        (server.stub.TranslateStream, request("Hello.")),
        (server.stub.ListModels, pb.ListModelsRequest()),
    ]
    for method, message in calls:
        for metadata in ([], bearer(""), bearer(SHOP[:-1]), bearer("shop")):
            assert refusal(method, message, metadata=metadata).code() == Code.UNAUTHENTICATED
    assert server.stub.Translate(request("Hello."), metadata=bearer(SHOP)).translations
    assert check_health(server.channel) == SERVING
    assert http_status(server.metrics_address, "/readyz") == 200
    page = server.metrics_page()
    server.stop()
    assert "0123456" not in server.log + page


def test_the_gateway_takes_a_key_in_the_body_or_a_header(start_server, keys):
    server = start_server(HTTP, "--api-keys-file", keys, model=TINY)
    form = {"q": "Hello.", "source": "en", "target": "de"}
    guarded = {"/translate": form, "/detect": form, "/v1/translate": HELLO, "/v1/models": None}
    for path, body in guarded.items():
        assert call(server, path, body).status == 403
        assert call(server, path, body, headers=dict(bearer(SHOP[:-1]))).status == 403
        assert call(server, path, body, headers=dict(bearer(SHOP))).status == 200
    for key, status in (None, 403), ("", 403), ("shop", 403), (CHAT, 200):
        assert call(server, "/translate", form | {"api_key": key}).status == status
    for path in "/", "/languages", "/health":
        assert call(server, path, headers={"Host": "mt.example"}).status == 200
    assert call(server, "/frontend/settings").json["keyRequired"]
    assert call(server, f"/translate?api_key={CHAT}", form).status == 200
    server.wait_for_event("call", 17)
    assert server.metric("tercuman_requests_total", method="/translate", key="chat") == 2
    server.stop()
    assert "0123456" not in server.log
    assert "Hello" not in server.log


def test_a_key_has_a_name_a_priority_and_a_cache_of_its_own(start_server, keys):
    env = {"TERCUMAN_API_KEYS": "one one-0123456789,two two-0123456789 interactive"}
    server = start_server("--api-keys-file", keys, model=TINY, env=env)
    message = request("Hello.", priority=pb.PRIORITY_INTERACTIVE)
    order = (SHOP, CHAT, SHOP, "two-0123456789")
    replies = [server.stub.Translate(message, metadata=bearer(key)) for key in order]
    assert [reply.usage.cached_sentences for reply in replies] == [0, 0, 1, 0]
    server.wait_for_event("call", 4)
    assert server.metric("tercuman_requests_total", key="shop", priority="bulk") == 2
    assert server.metric("tercuman_requests_total", key="chat", priority="interactive") == 1
    assert {event["key"] for event in server.events("call")} == {"shop", "chat", "two"}


def test_keys_follow_their_file_and_survive_a_broken_one(start_server, keys):
    server = start_server("--api-keys-file", keys, model=TINY)
    translate, message = server.stub.Translate, request("Hello.")
    keys.write_text("shop new-0123456789\n")
    assert refusal(translate, message, metadata=bearer(SHOP)).code() == Code.UNAUTHENTICATED
    assert translate(message, metadata=bearer("new-0123456789")).translations
    keys.write_text("")
    assert refusal(translate, message).code() == Code.UNAUTHENTICATED
    assert translate(message, metadata=bearer("new-0123456789")).translations
    assert "holds no API key" in server.wait_for_event("reload_failed")["message"]


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "0:0"])
def test_an_open_address_needs_keys_or_consent(address):
    assert "--allow-anonymous" in failed_start("--listen", address)
    assert "--allow-anonymous" in failed_start("--http-listen", address)


def test_a_missing_or_empty_set_of_keys_is_fatal(tmp_path):
    path = tmp_path / "keys"
    assert f"Cannot read {path}" in failed_start("--api-keys-file", path)
    path.write_text("# None yet\n")
    assert f"{path} holds no API key" in failed_start("--api-keys-file", path)
    assert "holds no API key" in failed_start(env={"TERCUMAN_API_KEYS": ""})
    assert "the path is empty" in failed_start("--api-keys-file", "")


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """Two authorities, a and b, each with certificates for a server and two clients."""
    folder = tmp_path_factory.mktemp("pki")

    def make(name, *more):
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
        files = ("-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}")
        run("openssl", "req", "-x509", *key, *files, *more, cwd=folder)

    for ca in "ab":
        make(ca)
        signed = ("-CA", f"{ca}.pem", "-CAkey", f"{ca}.key")
        for holder in ("server", "client", "other"):
            make(f"{ca}-{holder}", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    return folder


def call_over_tls(server, pki, trusted, identity=None):
    """The reply, or None if no connection could be made."""
    mine = [(pki / f"{identity}.{kind}").read_bytes() for kind in ("key", "pem") if identity]
    credentials = grpc.ssl_channel_credentials((pki / f"{trusted}.pem").read_bytes(), *mine)
    with grpc.secure_channel(server.address, credentials) as channel:
        ended = rpc.TranslationServiceStub(channel).Translate.future(request("Hello."))
        assert ended.code() in (Code.OK, Code.UNAVAILABLE)
        reply = ended.result() if ended.code() == Code.OK else None

    # The gateway must agree, and must know the caller whose sentence has just been cached.
    context = ssl.create_default_context(cafile=pki / f"{trusted}.pem")
    if identity:
        context.load_cert_chain(pki / f"{identity}.pem", pki / f"{identity}.key")
    try:
        assert call(server, "/v1/translate", HELLO, tls=context).json["usage"]["cachedSentences"]
    except OSError:
        assert reply is None
    else:
        assert reply is not None
    return reply


def test_certificates_follow_their_files(start_server, pki, tmp_path):
    cert = shutil.copy(pki / "a-server.pem", tmp_path)
    key = shutil.copy(pki / "a-server.key", tmp_path)
    server = start_server(HTTP, "--tls-cert", cert, "--tls-key", key, model=TINY)
    assert refusal(server.stub.Translate, request("Hello.")).code() == Code.UNAVAILABLE
    assert call_over_tls(server, pki, "a")
    assert not call_over_tls(server, pki, "b")
    shutil.copy(pki / "b-server.pem", cert)  # Halfway through a renewal.
    assert call_over_tls(server, pki, "a")
    shutil.copy(pki / "b-server.key", key)
    assert call_over_tls(server, pki, "b")
    assert not call_over_tls(server, pki, "a")


def test_mutual_tls_admits_only_its_authority_and_keeps_clients_apart(start_server, pki, tmp_path):
    authority = shutil.copy(pki / "a.pem", tmp_path)
    tls = ("--tls-cert", pki / "a-server.pem", "--tls-key", pki / "a-server.key")
    server = start_server(HTTP, *tls, "--tls-client-ca", authority, model=TINY)
    assert not call_over_tls(server, pki, "a")
    assert not call_over_tls(server, pki, "a", "b-client")
    replies = [call_over_tls(server, pki, "a", who) for who in ("a-client", "a-other", "a-client")]
    assert [reply.usage.cached_sentences for reply in replies] == [0, 0, 1]
    assert http_status(server.metrics_address, "/readyz") == 200
    shutil.copy(pki / "b.pem", authority)
    assert call_over_tls(server, pki, "a", "b-client")
    assert not call_over_tls(server, pki, "a", "a-client")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"cert": "a-server.pem"}, "--tls-key"),
        ({"key": "a-server.key"}, "--tls-cert"),
        ({"client-ca": "a.pem"}, "--tls-cert"),
        ({"cert": "a-server.pem", "key": "b-server.key"}, "b-server.key is not the key of"),
        ({"cert": "a-server.key", "key": "a-server.key"}, "holds no certificate"),
        ({"cert": "a-server.pem", "key": "a-server.pem"}, "holds no unencrypted private key"),
        ({"cert": "a-server.pem", "key": "a-server.key", "client-ca": "a.key"}, "a.key holds no"),
    ],
)
def test_half_a_tls_setup_is_fatal(pki, files, cause):
    assert cause in failed_start(*(f"--tls-{flag}={pki / name}" for flag, name in files.items()))
