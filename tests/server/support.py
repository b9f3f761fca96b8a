"""What the server's end-to-end tests share."""

import subprocess
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support import paths
from tests.support.api import pb
from tests.support.server import PATIENCE, Server
from tests.support.waiting import eventually

# Generated models: quick to load and to run, and their translations are nonsense.
TINY = paths.FIXTURES / "t5-gated"
TINY_MARIAN = paths.FIXTURES / "marian"

SERVING = health_pb2.HealthCheckResponse.SERVING
NOT_SERVING = health_pb2.HealthCheckResponse.NOT_SERVING


def request(*texts: str, **fields: Any) -> Any:
    fields = {"source_language": "en", "target_language": "de"} | fields
    return pb.TranslateRequest(texts=texts, **fields)


def sentences(count: int, first: int = 0) -> list[str]:
    """All different, so that the cache answers none."""
    return [f"The box holds {first + i} red pens." for i in range(count)]


def endless(count: int = 2000, first: int = 0, **fields: Any) -> Any:
    """A request that keeps t5-small busy for many minutes."""
    decoding = {"beam_size": 8, "min_tokens": 400, "max_tokens": 400, "exact": True}
    return request(*sentences(count, first), decoding=decoding, **fields)


def refusal(method: Callable[..., Any], message: Any, **options: Any) -> Any:
    """The error that a call must end with."""
    try:
        reply = method(message, **({"timeout": PATIENCE} | options))
        if isinstance(reply, grpc.Future):
            list(reply)
    except grpc.RpcError as error:
        return error
    raise AssertionError("The call succeeded.")


def wait_until_busy(server: Server) -> None:
    """Until bulk work has reached the workers."""
    eventually(lambda: server.metric("tercuman_running_sentences", priority="bulk") > 0)


def wait_until_idle(server: Server) -> None:
    gauges = ("requests_in_flight", "queue_sentences", "waiting_sentences", "running_sentences")
    eventually(lambda: not any(server.metric(f"tercuman_{gauge}") for gauge in gauges))


def failed_start(*flags: object, model: Path | str = TINY, **options: Any) -> str:
    """What a server that must not start has to say."""
    with Server(*flags, model=model, wait=False, **options) as server:
        eventually(lambda: server.process.poll() is not None or server.events("ready"))
    assert server.process.returncode > 0, server.log
    return "".join(event["message"] for event in server.events("fatal")) or server.log


def http_status(address: str, path: str) -> int:
    try:
        with urllib.request.urlopen(f"http://{address}{path}", timeout=PATIENCE) as reply:
            return int(reply.status)
    except urllib.error.HTTPError as error:
        return error.code


def check_health(channel: grpc.Channel, service: str = "") -> int:
    question = health_pb2.HealthCheckRequest(service=service)
    return int(health_pb2_grpc.HealthStub(channel).Check(question, timeout=PATIENCE).status)


def watch_health(channel: grpc.Channel) -> Any:
    return health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())


def new_channel(server: Server, *options: tuple[str, object]) -> grpc.Channel:
    """A connection that no other channel shares."""
    return grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1), *options])


def run(*command: object, **options: Any) -> str:
    """Standard output of a command that must succeed."""
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=PATIENCE, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return str(done.stdout)
