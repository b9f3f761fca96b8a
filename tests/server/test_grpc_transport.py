"""The flags that act on gRPC's connections, seen from a bare HTTP/2 client."""

import select

import h2.connection
import psutil
import pytest
from h2.events import PingReceived, RemoteSettingsChanged, StreamReset

from tests.server.http_support import connect, read_to_end
from tests.server.support import TINY, endless, new_channel, request
from tests.support.api import rpc
from tests.support.server import PATIENCE
from tests.support.waiting import eventually


class Peer:
    def __init__(self, server):
        self.socket = connect(server.address)
        self.h2 = h2.connection.H2Connection()
        self.h2.initiate_connection()
        self.events = []
        self.wait_for(RemoteSettingsChanged)

    def exchange(self, patience=None):
        """Sends what is due, answers to pings included, and takes in what has come."""
        self.socket.sendall(self.h2.data_to_send())
        if select.select([self.socket], [], [], patience)[0]:
            data = self.socket.recv(1 << 16)
            assert data, "The server closed the connection."
            self.events += self.h2.receive_data(data)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def wait_for(self, kind, count=1):
        eventually(lambda: self.exchange(1) or len(self.seen(kind)) >= count)

    def send_all_but_the_last_byte(self, size):
        """Of a request of that size. It stops early if the server resets the call."""
        stream = self.h2.get_next_available_stream_id()
        path = "/tercuman.v1.TranslationService/Translate"
        headers = {":method": "POST", ":scheme": "http", ":authority": "localhost", ":path": path}
        headers |= {"content-type": "application/grpc", "te": "trailers"}
        self.h2.send_headers(stream, list(headers.items()))
        left = memoryview(b"\0" + size.to_bytes(4) + bytes(size - 1))
        while left and stream not in (reset.stream_id for reset in self.seen(StreamReset)):
            room = min(self.h2.local_flow_control_window(stream), self.h2.max_outbound_frame_size)
            if room > 0:
                self.h2.send_data(stream, bytes(left[:room]))
                left = left[room:]
            self.exchange(0 if room > 0 else 1)


def test_a_silent_connection_is_pinged_and_kept_only_while_it_answers(start_server):
    server = start_server("--keepalive-time=100ms", "--keepalive-timeout=1s", model=TINY)
    peer = Peer(server)
    with peer.socket:
        peer.wait_for(PingReceived, 15)
        peer.socket.settimeout(15)  # Less than the default --keepalive-timeout.
        assert b"timeout" in read_to_end(peer.socket)


def test_a_call_past_the_stream_limit_waits_for_another_to_end(start_server):
    server = start_server("--max-streams", 2)
    jobs = [server.stub.Translate.future(endless(20, first)) for first in (0, 20)]
    eventually(lambda: server.metric("tercuman_requests_in_flight") == 2)
    third = server.stub.Translate.future(request("Good night."))
    # A later call on another connection gets through, and the third has still not arrived.
    with new_channel(server) as channel:
        rpc.TranslationServiceStub(channel).Translate(request("Good night."))
    assert not third.done()
    jobs[0].cancel()
    assert third.result().usage.cached_sentences == 1
    jobs[1].cancel()


@pytest.mark.parametrize(("memory", "drops"), [("16MiB", True), ("1GiB", False)])
def test_unfinished_requests_are_dropped_past_grpcs_memory(start_server, memory, drops):
    server = start_server("--grpc-memory", memory, model=TINY)
    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss
    peer = Peer(server)
    with peer.socket:
        for _ in range(64):
            peer.send_all_but_the_last_byte(2 << 20)
        grown = process.memory_info().rss - before
        assert bool(peer.seen(StreamReset)) == drops
        assert (grown < 64 << 20) == drops
    assert server.stub.Translate(request("Good night."), wait_for_ready=True, timeout=PATIENCE)
