"""The gateway's connections: other sites, limits, slow clients, cancellation and stopping."""

import contextlib
import re
import select
import socket

import psutil
import pytest
from google.protobuf import json_format

from tests.server.http_support import HELLO, HTTP, call, connect, post, read_reply, read_to_end
from tests.server.support import TINY, endless, sentences, wait_until_busy, wait_until_idle
from tests.support.server import PATIENCE
from tests.support.waiting import eventually

SHOP = "https://shop.example"
GET = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


def start_endless(server, count=2000):
    body = json_format.MessageToDict(endless(count))
    connection = connect(server.http_address, post("/v1/translate", body))
    wait_until_busy(server)
    return connection


def test_other_sites_are_refused(gateway):
    def status(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        reply = call(gateway, "/translate", b"q=1&source=en&target=de", named)
        assert "Access-Control-Allow-Origin" not in reply.headers
        return reply.status

    own = f"http://{gateway.http_address}"
    for origin in SHOP, "null", "http://127.0.0.1:1", own + ".example":
        assert status(Origin=origin) == 403
    assert status(Sec_Fetch_Site="cross-site") == 403
    assert status(Origin=own) == 200
    assert status(Origin=SHOP, Sec_Fetch_Site="same-origin") == 200  # Behind a proxy.
    for host in (
        "shop.example",
        "127.0.0.1.example",
        "localhost.example",
        "notlocalhost",
        "a@localhost",
    ):
        assert status(Host=host, Origin=f"http://{host}") == 403
    for host in "localhost:5000", "LOCALHOST", "mt.localhost.", "[::1]:80":
        assert status(Host=host) == 200
    assert call(gateway, "/translate", headers={"Origin": SHOP}, method="OPTIONS").status == 403
    assert call(gateway, "/", headers={"Sec-Fetch-Site": "cross-site"}).status == 200  # A link.


def test_flags_let_an_origin_and_a_host_in(start_server):
    flags = (
        "--http-allow-origin=https://Shop.example:443/",
        "--http-allow-host=a.example,b.example",
    )
    server = start_server(HTTP, *flags, model=TINY)
    preflight = call(server, "/v1/translate", headers={"Origin": SHOP}, method="OPTIONS")
    assert preflight.status == 204
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    for reply in preflight, call(server, "/v1/translate", {}, {"Origin": SHOP}):
        assert reply.headers["Access-Control-Allow-Origin"] == SHOP
    assert call(server, "/v1/translate", HELLO, {"Origin": SHOP, "Host": "b.example"}).status == 200
    assert call(server, "/v1/translate", HELLO, {"Origin": SHOP + ":8443"}).status == 403
    assert call(server, "/v1/translate", HELLO, {"Host": "c.example"}).status == 403


def test_a_whole_url_may_stand_for_the_path_and_its_host_is_the_one_checked(gateway):
    query = "/translate?q=1&source=en&target=de"
    reply = call(gateway, f"HTTP://localhost:5000{query}", b"", {"Host": "shop.example"})
    assert reply.json["translatedText"] == "1"
    assert call(gateway, f"http://shop.example{query}", b"", {"Host": "localhost"}).status == 403
    assert call(gateway, "http://localhost?a=/b").body == call(gateway, "/").body


def test_requests_on_one_connection_are_answered_in_order(gateway):
    posts = [post("/v1/translate", HELLO, f"X-Request-Id: call-{i}\r\n") for i in range(300)]
    last = b"\r\nHEAD /health HTTP/1.0\r\n\r\n"
    with connect(gateway.http_address, b"".join(posts) + last) as connection:
        replies = read_to_end(connection)
    assert re.findall(rb"call-(\d+)", replies) == [b"%d" % i for i in range(300)]
    assert replies.count(b"HTTP/1.1 200 OK") == 301
    assert replies.endswith(b"\r\n\r\n")


def test_a_client_that_asks_first_is_told_to_continue(gateway):
    head, blank, body = post("/v1/translate", HELLO, "Expect: 100-continue\r\n").partition(
        b"\r\n\r\n"
    )
    with connect(gateway.http_address, head + blank) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body)
        assert read_reply(connection).status == 200


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 99999999\r\nExpect: 100-continue\r\n\r\n", 413),
        (b"Content-Length: 9000000\r\n\r\n" + b"a" * 9_000_000, 413),
        (b"Transfer-Encoding: chunked\r\n\r\n" + (b"1000\r\n" + b"a" * 4096 + b"\r\n") * 2000, 413),
        (b"Cookie: " + b"a" * 40_000, 431),
        (b"a:\r\n" * 129 + b"\r\n", 431),
        (b"Transfer-Encoding: chunked\r\n\r\n1;" + b"a" * 40_000, 400),
        (b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n" + GET, 400),
        (b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n" + GET, 400),
        (b"Transfer-Encoding: gzip\r\n\r\n" + GET, 400),
        (b"\x00\xff\r\n\r\n", 400),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_a_malformed_or_oversized_request_ends_its_connection(gateway, rest, status):
    with connect(gateway.http_address, b"POST /translate HTTP/1.1\r\n" + rest) as connection:
        reply = read_reply(connection)
        assert (reply.status, list(reply.json)) == (status, ["error"])
        assert read_to_end(connection) == b""


def test_slow_and_idle_connections_block_no_other(start_server):
    server = start_server(HTTP, "--max-connections", 50)
    with start_endless(server), contextlib.ExitStack() as stack:
        for start in [b"", b"POST /trans", post("/v1/translate", HELLO)[:-5]] * 100:
            stack.enter_context(connect(server.http_address, start))
        assert call(server, "/v1/translate", HELLO).status == 200
        assert server.metric("tercuman_requests_in_flight", priority="bulk") == 1


@pytest.mark.parametrize(
    "rest",
    [
        b"a:\r\n" * 8000,
        b"Content-Length: 7000000\r\n\r\na",
    ],
    ids=["headers", "length"],
)
def test_a_stalled_request_holds_little_memory(start_server, rest):
    server = start_server(HTTP, model=TINY)
    memory = psutil.Process(server.process.pid).memory_info
    before = memory().data  # Reserved, whether it is touched or not.
    with contextlib.ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(connect(server.http_address, b"POST / HTTP/1.1\r\n" + rest))
            assert call(server, "/health").status == 200
        assert memory().data - before < 64 << 20


def test_slow_and_idle_connections_time_out(start_server):
    server = start_server(HTTP, "--http-timeout", "500ms")
    with start_endless(server) as working:
        for start, answer in (b"", b""), (GET, b"200"), (post("/translate", HELLO)[:-5], b"408"):
            with connect(server.http_address, start) as connection:
                assert read_to_end(connection)[9:12] == answer
        assert not select.select([working], [], [], 0)[0]


def test_the_largest_unfinished_body_makes_way(start_server):
    server = start_server(HTTP, "--http-memory", "8MiB", model=TINY)
    padded = [post("/detect", {"q": "1", "padding": "a" * size}) for size in (7_000_000, 2_000_000)]
    with (
        connect(server.http_address, padded[0][:-1]) as slow,
        connect(server.http_address) as other,
    ):

        def slow_one_is_answered():
            other.sendall(padded[1])
            assert read_reply(other).status == 200
            return select.select([slow], [], [], 0)[0]

        eventually(slow_one_is_answered)
        assert read_reply(slow).status == 429


def test_a_reader_that_never_reads_is_dropped(start_server):
    server = start_server(HTTP, "--send-timeout", "200ms", model=TINY)
    escapes = HELLO | {"texts": ["\x01" * 1_100_000], "target_language": "en"}
    with connect(server.http_address) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.sendall(post("/v1/translate", escapes))
        assert server.wait_for_event("call")["code"] == "CANCELLED"
    assert server.metric("tercuman_held_bytes") == 0


def test_an_old_connection_is_asked_to_close(start_server):
    server = start_server(HTTP, "--max-connection-age", "100ms", model=TINY)
    with connect(server.http_address) as connection:

        def is_last():
            connection.sendall(GET)
            return read_reply(connection).headers["Connection"] == "close"

        eventually(is_last)
        assert read_to_end(connection) == b""


@pytest.mark.parametrize("count", [20, 2000])  # A large body is read on another thread.
def test_work_stops_when_its_client_leaves(gateway, count):
    labels = {"method": "/v1/translate", "code": "CANCELLED"}
    before = gateway.metric("tercuman_requests_total", **labels)
    start_endless(gateway, count).close()
    eventually(lambda: gateway.metric("tercuman_requests_total", **labels) == before + 1)
    wait_until_idle(gateway)


def test_the_queue_is_shared_with_grpc_and_a_full_one_gives_429(start_server):
    server = start_server(HTTP, "--bulk-queue", 100)
    job = server.stub.Translate.future(endless(100))
    wait_until_busy(server)
    reply = call(server, "/translate", {"q": sentences(99), "source": "en", "target": "de"})
    assert reply.status == 429
    assert 1 <= int(reply.headers["Retry-After"]) <= 15
    assert call(server, "/health").status == 200
    job.cancel()


def test_stopping_finishes_requests_and_waits_for_no_idle_connection(start_server):
    server = start_server(HTTP, "--grace-period", "1h", "--http-timeout", "1h", model=TINY)
    head, blank, body = post("/v1/translate", HELLO, "Expect: 100-continue\r\n").partition(
        b"\r\n\r\n"
    )
    with connect(server.http_address) as idle, connect(server.http_address, head + blank) as busy:
        assert b"Continue" in busy.recv(100)
        server.process.terminate()
        assert read_to_end(idle) == b""
        with pytest.raises(ConnectionRefusedError):
            connect(server.http_address)
        busy.sendall(body)
        reply = read_reply(busy)
        assert (reply.status, reply.headers["Connection"]) == (200, "close")
        assert server.process.wait(PATIENCE) == 0
    assert not server.events("calls_cut_off")


def test_stopping_turns_unready_and_cuts_off_what_outlasts_the_grace_period(start_server):
    server = start_server(HTTP, "--drain-delay", "2s", "--grace-period", "100ms")
    with start_endless(server) as connection:
        server.process.terminate()
        server.wait_for_event("draining")
        assert call(server, "/health").status == 503
        assert read_reply(connection).status == 503
    assert server.process.wait(PATIENCE) == 0
    server.wait_for_event("calls_cut_off")


def test_the_gateway_is_off_unless_it_is_asked_for(server):
    assert not server.http_address
