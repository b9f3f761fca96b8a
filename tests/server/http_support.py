"""What the tests of the HTTP gateway share."""

import contextlib
import http.client
import json
import socket
import ssl
from collections.abc import Mapping
from typing import Any

from tests.support.server import PATIENCE, Server

HTTP = "--http-listen=127.0.0.1:0"
HELLO = {"texts": ["Hello."], "source_language": "en", "target_language": "de"}


class Reply:
    def __init__(self, response: http.client.HTTPResponse) -> None:
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    @property
    def json(self) -> Any:
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body.decode())


def call(
    server: Server,
    path: str,
    body: object = None,
    headers: Mapping[str, str] | None = None,
    method: str | None = None,
    tls: ssl.SSLContext | None = None,
) -> Reply:
    """GET with no body, else POST. A dict goes as JSON."""
    data: Any = body
    if isinstance(body, dict):
        data, headers = json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
    connection = (
        http.client.HTTPSConnection(server.http_address, timeout=PATIENCE, context=tls)
        if tls
        else http.client.HTTPConnection(server.http_address, timeout=PATIENCE)
    )
    with contextlib.closing(connection):
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers or {})
        return Reply(connection.getresponse())


def connect(address: str, first_bytes: bytes = b"") -> socket.socket:
    host, port = address.split(":")
    connection = socket.create_connection((host, int(port)), PATIENCE)
    connection.sendall(first_bytes)
    return connection


def post(path: str, body: object, more_headers: str = "") -> bytes:
    """A whole request, as it goes over the wire."""
    data = json.dumps(body)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n"
    return f"{head}{more_headers}\r\n{data}".encode()


def read_reply(connection: socket.socket) -> Reply:
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response)


def read_to_end(connection: socket.socket) -> bytes:
    """What comes until the server closes the connection."""
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while part := connection.recv(1 << 16):
            received += part
    return received
