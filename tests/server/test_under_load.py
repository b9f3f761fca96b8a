"""Priorities, overload, cancellation and bounded memory."""

import contextlib
import socket

import grpc
import psutil
import pytest

from tests.server.support import (
    SERVING,
    TINY,
    check_health,
    endless,
    http_status,
    new_channel,
    refusal,
    request,
    sentences,
    wait_until_busy,
    wait_until_idle,
)
from tests.support import paths
from tests.support.api import pb, rpc
from tests.support.server import PATIENCE
from tests.support.waiting import eventually

Code = grpc.StatusCode
BULK = pb.PRIORITY_BULK


def test_a_short_request_and_the_probes_overtake_a_big_job(server):
    job = server.stub.Translate.future(endless())
    try:
        wait_until_busy(server)
        assert "Fenster" in server.translate("Please open the window for the painter.")[0]
        assert check_health(server.channel) == check_health(server.channel, "liveness") == SERVING
        assert http_status(server.metrics_address, "/readyz") == 200
        assert server.metric("tercuman_queue_sentences", priority="bulk") > 1000
    finally:
        job.cancel()
    wait_until_idle(server)


def test_a_call_that_would_expire_in_the_queue_is_refused_at_once(server):
    slow = {"min_tokens": 200, "max_tokens": 200}
    first = server.stub.Translate.future(request(*sentences(64, 70_000), decoding=slow))
    wait_until_busy(server)
    job = server.stub.Translate.future(endless(4000))
    try:
        first.result()
        late = request("Please close the door.", priority=BULK)
        eventually(lambda: server.metric("tercuman_requests_in_flight", priority="bulk") == 1)
        error = refusal(server.stub.Translate, late, timeout=2)
        assert error.code() == Code.UNAVAILABLE
        assert "too long for this deadline" in error.details()
        assert "grpc-retry-pushback-ms" in dict(error.trailing_metadata())
    finally:
        job.cancel()
    wait_until_idle(server)


@pytest.mark.parametrize("ending", ["cancel", "cancel_stream", "disconnect", "deadline"])
def test_work_stops_when_its_caller_leaves(server, ending):
    code = "DEADLINE_EXCEEDED" if ending == "deadline" else "CANCELLED"
    before = server.metric("tercuman_requests_total", code=code)
    steps = server.metric("tercuman_batch_rows_count")
    with new_channel(server) as channel:
        stub = rpc.TranslationServiceStub(channel)
        start = stub.TranslateStream if ending == "cancel_stream" else stub.Translate.future
        call = start(endless(), timeout=1 if ending == "deadline" else None)
        if ending == "deadline":
            assert call.exception().code() == Code.DEADLINE_EXCEEDED
        else:
            wait_until_busy(server)
            channel.close() if ending == "disconnect" else call.cancel()
        eventually(lambda: server.metric("tercuman_requests_total", code=code) == before + 1)
        wait_until_idle(server)
    # Finishing even one of the sentences would take 400 steps.
    assert server.metric("tercuman_batch_rows_count") - steps < 400


def test_a_full_bulk_queue_refuses_bulk_work_only_and_the_retry_config_gets_through(start_server):
    server = start_server("--bulk-queue", 100)
    job = server.stub.Translate.future(endless(100))
    wait_until_busy(server)
    for method in (server.stub.Translate, server.stub.TranslateStream):
        error = refusal(method, request("Good night.", priority=BULK))
        assert error.code() == Code.UNAVAILABLE
        assert 1000 <= int(dict(error.trailing_metadata())["grpc-retry-pushback-ms"]) <= 15_000
    assert refusal(server.stub.Translate, endless(101)).code() == Code.RESOURCE_EXHAUSTED
    assert server.translate("The house is small.") == ["Das Haus ist klein."]
    assert http_status(server.metrics_address, "/readyz") == 200
    assert http_status(server.metrics_address, "/livez") == 200

    config = (paths.ROOT / "proto/service_config.json").read_text()
    with new_channel(server, ("grpc.service_config", config)) as channel:
        translate = rpc.TranslationServiceStub(channel).Translate
        retried = translate.future(request("The house is small.", priority=BULK))
        eventually(lambda: server.metric("tercuman_requests_total", code="UNAVAILABLE") >= 3)
        job.cancel()
        assert retried.result().translations[0].text == "Das Haus ist klein."


def test_a_caller_with_no_deadline_leaves_room_for_others(start_server):
    server = start_server("--interactive-queue", 64)
    greedy = [server.stub.Translate.future(endless(4, 4 * i)) for i in range(20)]
    eventually(lambda: sum(call.done() for call in greedy) == 6)
    assert all("for this caller" in call.details() for call in greedy if call.done())
    with new_channel(server) as channel:
        other = rpc.TranslationServiceStub(channel).Translate.future(endless(4, 100))
        eventually(lambda: other.done() or server.metric("tercuman_queue_sentences") == 60)
        assert not other.done()


def test_bulk_callers_share_the_workers(start_server):
    server = start_server("--threads", 1)
    job = server.stub.Translate.future(request(*sentences(4000)))
    wait_until_busy(server)
    with new_channel(server) as channel:
        rpc.TranslationServiceStub(channel).Translate(request("Good night.", priority=BULK))
    assert server.metric("tercuman_queue_sentences", priority="bulk") > 2000
    job.cancel()


def stall_a_stream(server, channel):
    """Starts a stream whose reply outgrows the connection's window, and reads none of it."""
    texts = [f"Box {i}." + " " * 1000 for i in range(1000)]
    message = request(*texts, decoding={"beam_size": 1, "max_tokens": 2})
    stream = rpc.TranslationServiceStub(channel).TranslateStream(message)
    eventually(lambda: server.metric("tercuman_batch_sentences_sum") > 1000)
    eventually(lambda: server.metric("tercuman_queue_sentences") == 0)
    return stream


def test_a_slow_reader_holds_no_worker_and_is_charged_for_its_memory(start_server):
    server = start_server("--threads", 1, "--max-held-bytes", "1MiB", model=TINY)
    with new_channel(server, ("grpc.http2.bdp_probe", 0)) as channel:
        stream = stall_a_stream(server, channel)
        assert server.metric("tercuman_held_bytes", priority="bulk") > 1e6
        assert server.translate("Good night.")
        error = refusal(server.stub.Translate, request("Good night.", priority=BULK))
        assert error.code() == Code.UNAVAILABLE
        assert sum(message.piece.ends_text for message in stream) == 1000
    eventually(lambda: server.metric("tercuman_held_bytes") == 0)


def test_a_reader_that_never_reads_is_dropped(start_server):
    server = start_server("--send-timeout", "200ms", model=TINY)
    with new_channel(server, ("grpc.http2.bdp_probe", 0)) as channel:
        stream = stall_a_stream(server, channel)
        assert server.wait_for_event("call")["code"] == "CANCELLED"
        with pytest.raises(grpc.RpcError):
            list(stream)


def test_memory_is_flat_over_many_different_requests(start_server):
    server = start_server("--cache-size", "1MiB", "--log-calls=false", model=TINY)
    translate = server.stub.Translate
    decoding = {"beam_size": 2, "max_tokens": 3}

    def resident_after(first, count):
        for start in range(first, first + count, 50):
            messages = (request(text, decoding=decoding) for text in sentences(50, start))
            for call in [translate.future(message) for message in messages]:
                call.result()
        return psutil.Process(server.process.pid).memory_info().rss

    settled = resident_after(0, 6000)  # The cache is full by now.
    assert resident_after(6000, 14_000) - settled < 2 << 20


def test_connections_past_the_limit_are_refused_until_one_closes(start_server):
    server = start_server("--max-connections", 1, model=TINY)
    assert server.translate("Good night.")
    with new_channel(server) as channel:
        translate = rpc.TranslationServiceStub(channel).Translate
        assert refusal(translate, request("Good night.")).code() == Code.UNAVAILABLE
        server.channel.close()
        assert translate(request("Good night."), wait_for_ready=True, timeout=PATIENCE).translations


def test_old_connections_are_replaced_without_failing_a_call(start_server):
    server = start_server("--max-connection-age", "100ms", model=TINY)
    with new_channel(server) as channel:
        translate = rpc.TranslationServiceStub(channel).Translate

        def peers():
            translate(request("Good night."))
            return {event["peer"] for event in server.events("call")}

        eventually(lambda: len(peers()) >= 3)


def test_silent_connections_do_not_lock_the_probes_out(server):
    host, port = server.metrics_address.split(":")
    with contextlib.ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(socket.create_connection((host, int(port)))).send(b"GET /li")
        assert http_status(server.metrics_address, "/livez") == 200
