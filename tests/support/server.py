"""A tercuman-server process on ephemeral loopback ports."""

import functools
import json
import os
import signal
import subprocess
import threading
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import grpc

from tests.support import paths
from tests.support.api import pb, rpc

# Long enough to prepare a model on a busy machine. Only a hang reaches it.
PATIENCE = 600


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's environment, without the variables that the programs take as flags."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("TERCUMAN_")}
    return kept | dict(extra or {})


class Server:
    """Runs the server with `flags`, and stops it at the end of a `with` block.

    `--model`, `--listen`, `--metrics-listen` and `--cache-dir` get test values unless `flags` has
    them; `model=None` gives no model. `wrapper` goes before the program, as in `taskset -c 0`.
    The constructor returns once the server is ready, unless `wait` is false.
    """

    def __init__(
        self,
        *flags: object,
        model: Path | str | None = paths.MODEL,
        env: Mapping[str, str] | None = None,
        wrapper: Sequence[str] = (),
        program: Path = paths.SERVER,
        wait: bool = True,
    ) -> None:
        arguments = [str(flag) for flag in flags]
        given = {argument.partition("=")[0] for argument in arguments}
        defaults = {
            "--model": model,
            "--listen": "127.0.0.1:0",
            "--metrics-listen": "127.0.0.1:0",
            "--cache-dir": paths.CACHE,
        }
        for flag, value in defaults.items():
            if value is not None and flag not in given:
                arguments += [flag, str(value)]

        self.address = ""
        self.metrics_address = ""
        self.http_address = ""
        self._lines: list[str] = []
        self._ended = False
        self._changed = threading.Condition()
        self.process = subprocess.Popen(
            [*wrapper, program, *arguments],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment(env),
            errors="replace",
        )
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        if wait:
            try:
                self.wait_until_ready()
            except BaseException:
                self.stop(signal.SIGKILL)
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _read_log(self) -> None:
        assert self.process.stderr is not None
        with self.process.stderr as stream:
            for line in stream:
                with self._changed:
                    self._lines.append(line)
                    self._changed.notify_all()
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    @property
    def log(self) -> str:
        """Standard error so far."""
        return "".join(self._lines)

    def events(self, name: str) -> list[dict[str, Any]]:
        """The log's records so far whose "event" is `name`."""
        records = (json.loads(line) for line in self._lines if line.startswith("{"))
        return [record for record in records if record.get("event") == name]

    def wait_for_event(self, name: str, count: int = 1) -> dict[str, Any]:
        """The `count`th record of that name. Raises, with the log, if the server ends first."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or len(self.events(name)) >= count, PATIENCE)
            found = self.events(name)
        if len(found) < count:
            raise RuntimeError(f"The server did not log {name!r}:\n{self.log}")
        return found[count - 1]

    def wait_until_ready(self) -> None:
        ready = self.wait_for_event("ready")
        self.address = ready["listen"]
        self.metrics_address = ready["metrics_listen"]
        self.http_address = ready.get("http_listen", "")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signals the server if it still runs, and returns its exit status."""
        if channel := self.__dict__.pop("channel", None):
            channel.close()
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()

    @functools.cached_property
    def channel(self) -> grpc.Channel:
        """A connection without TLS or retries."""
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_retries", 0)]
        return grpc.insecure_channel(self.address, options)

    @property
    def stub(self) -> Any:
        return rpc.TranslationServiceStub(self.channel)

    def translate(self, *texts: str, **fields: Any) -> list[str]:
        """The translations, English to German unless `fields` of the request say otherwise."""
        fields = {"source_language": "en", "target_language": "de"} | fields
        reply = self.stub.Translate(pb.TranslateRequest(texts=texts, **fields), timeout=PATIENCE)
        return [translation.text for translation in reply.translations]

    def metrics_page(self) -> str:
        with urllib.request.urlopen(f"http://{self.metrics_address}/metrics") as reply:
            return reply.read().decode()

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series of that name that have these labels."""
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        samples = (line.rpartition(" ") for line in self.metrics_page().splitlines())
        return sum(
            float(value)
            for series, _, value in samples
            if series.partition("{")[0] == name and all(label in series for label in wanted)
        )
