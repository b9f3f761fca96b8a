"""Waiting for a condition, and for programs that neither take port 0 nor say they are ready."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tests.support.server import PATIENCE

T = TypeVar("T")


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def eventually(attempt: Callable[[], T], process: subprocess.Popen[Any] | None = None) -> T:
    """The first true result. An OSError counts as a false one. Raises if `process` ends first."""
    give_up = time.monotonic() + PATIENCE
    while time.monotonic() < give_up:
        with contextlib.suppress(OSError):
            if result := attempt():
                return result
        if process is not None and process.poll() is not None:
            raise RuntimeError(f"{process.args!r} exited with {process.returncode}")
        time.sleep(0.05)
    raise TimeoutError(f"{attempt} never came true")


@contextlib.contextmanager
def running(*command: object) -> Iterator[subprocess.Popen[bytes]]:
    """Runs the command beside the block, and kills it at the end."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()
