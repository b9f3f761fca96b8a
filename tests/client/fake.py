"""A stand-in server for staging failures. Its translation of a text is the text in capitals."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import grpc

from tests.support.api import pb, rpc

# Runs before each reply, with the call's number from 0. It may wait, or abort the call.
Hook = Callable[[int, Any, grpc.ServicerContext], object]


def refuse(context: grpc.ServicerContext, retry_ms: int = 1) -> None:
    context.set_trailing_metadata((("grpc-retry-pushback-ms", str(retry_ms)),))
    context.abort(grpc.StatusCode.UNAVAILABLE, "The queue is full.")


def hang(context: grpc.ServicerContext) -> None:
    """Returns when the caller leaves."""
    left = threading.Event()
    if context.add_callback(left.set):
        left.wait()


class FakeServer:
    def __init__(self) -> None:
        self.hook: Hook = lambda *_: None
        self.translate: Callable[[str], str] = str.upper
        self.doubted = "\0"  # A text that holds this gets a warning.
        self.refused_detections = 0
        self.requests: list[Any] = []
        self._lock = threading.Lock()
        self._server = grpc.server(ThreadPoolExecutor(64))
        rpc.add_TranslationServiceServicer_to_server(self, self._server)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop(0).wait()

    @property
    def texts(self) -> list[str]:
        return [text for request in self.requests for text in request.texts]

    def Translate(self, request: Any, context: grpc.ServicerContext) -> Any:
        # The load tester's check of its settings is not part of the test.
        if list(request.texts) != [""]:
            with self._lock:
                number = len(self.requests)
                self.requests.append(request)
            self.hook(number, request, context)
        return pb.TranslateResponse(
            translations=[
                {
                    "text": self.translate(text),
                    "score": 1,
                    "warnings": ["WARNING_OMISSION"] if self.doubted in text else [],
                }
                for text in request.texts
            ],
            model="fake",
            usage={"sentences": len(request.texts)},
        )

    def TranslateStream(self, request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        """Sends the first text, and then fails."""
        self.requests.append(request)
        piece = {"translation": {"text": request.texts[0].upper()}, "ends_text": True}
        yield pb.TranslateStreamResponse(piece=piece)
        refuse(context)

    def DetectLanguage(self, request: Any, context: grpc.ServicerContext) -> Any:
        if self.refused_detections > 0:
            self.refused_detections -= 1
            refuse(context)
        return pb.DetectLanguageResponse(detections=[{"language": "en"}])

    def __getattr__(self, method: str) -> Callable[..., None]:
        return lambda _, context: context.abort(grpc.StatusCode.UNIMPLEMENTED, method)
