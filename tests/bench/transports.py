"""Compares HTTP's throughput with gRPC's. Run nothing else on the machine meanwhile.

One load generator drives every transport: a thread and a connection for each client, which sends
one sentence at a time, from the same lines in the same order.
"""

import argparse
import contextlib
import functools
import http.client
import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.bench import machine
from tests.bench.workload import read_lines
from tests.server.http_support import HTTP, connect, post
from tests.server.support import new_channel, request
from tests.support import paths
from tests.support.api import rpc
from tests.support.server import Server

Client = Callable[[str], str]
Transport = Callable[[Server, contextlib.ExitStack], Client]


def grpc_client(server: Server, stack: contextlib.ExitStack) -> Client:
    stub = rpc.TranslationServiceStub(stack.enter_context(new_channel(server)))
    return lambda text: str(stub.Translate(request(text)).translations[0].text)


def http_client(server: Server, stack: contextlib.ExitStack, v1: bool = False) -> Client:
    connection = http.client.HTTPConnection(server.http_address)
    stack.callback(connection.close)

    def translate(text: str) -> str:
        if v1:
            path = "/v1/translate"
            body = json.dumps({"texts": [text], "sourceLanguage": "en", "targetLanguage": "de"})
        else:
            path, body = "/translate", json.dumps({"q": text, "source": "en", "target": "de"})
        connection.request("POST", path, body.encode(), {"Content-Type": "application/json"})
        reply = json.load(connection.getresponse())
        return str(reply["translations"][0]["text"] if v1 else reply["translatedText"])

    return translate


def crowded_http_client(server: Server, stack: contextlib.ExitStack) -> Client:
    """Beside it are 15 connections that are silent, or stop within their head or their body."""
    for start in [b"", b"POST /trans", post("/translate", {"q": "Hello."})[:-5]] * 5:
        stack.enter_context(connect(server.http_address, start))
    return http_client(server, stack)


TRANSPORTS: dict[str, Transport] = {
    "gRPC": grpc_client,
    "/translate": http_client,
    "/v1/translate": functools.partial(http_client, v1=True),
    "/translate, crowded": crowded_http_client,
}


def drive(
    server: Server, transport: Transport, lines: list[str], clients: int
) -> tuple[float, list[str]]:
    """The seconds that all the lines take, and their translations."""
    numbers = itertools.count()
    translations = [""] * len(lines)

    def work(translate: Client) -> None:
        while (number := next(numbers)) < len(lines):
            translations[number] = translate(lines[number])

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(clients) as pool:
        connected = [transport(server, stack) for _ in range(clients)]
        start = time.monotonic()
        list(pool.map(work, connected))
        return time.monotonic() - start, translations


def compare(options: argparse.Namespace) -> Iterator[str]:
    lines = read_lines(options.input)[: options.lines]
    rates: dict[str, list[float]] = {name: [] for name in TRANSPORTS}
    results = set()
    with Server(HTTP, "--cache-size=0", "--log-calls=false", model=options.model) as server:
        drive(server, grpc_client, lines[: options.clients], options.clients)
        for _, (name, transport) in itertools.product(range(options.rounds), TRANSPORTS.items()):
            seconds, translations = drive(server, transport, lines, options.clients)
            rates[name].append(len(lines) / seconds)
            results.add(tuple(translations))
    assert len(results) == 1, "The transports gave different translations."
    for name, runs in rates.items():
        rate = statistics.median(runs)
        each = " ".join(f"{run:.1f}" for run in runs)
        share = rate / statistics.median(rates["gRPC"])
        yield f"{name}: {rate:.1f} calls/s, {share:.0%} of gRPC (runs: {each})"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--input", type=Path, required=True, help="English text, a sentence on each line")
    add("--model", default=paths.MODEL, help="as the server takes it")
    add("--clients", type=int, default=64, help="at once")
    add("--lines", type=int, default=800, help="of the input, in each run")
    add("--rounds", type=int, default=3, help="runs of each transport, taken in turn")
    options = parser.parse_args()
    print(f"{machine.cpu_name()}, {machine.cores()} cores")
    print("\n".join(compare(options)))


if __name__ == "__main__":
    main()
