"""Measures the client's own time and memory on large files of each format.

    python -m tests.bench.files newstest2014.en [--sentences 1000 10000]

The server's cache answers everything. For what a user waits, see the file rows of features.py.
"""

import argparse
import itertools
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.feature.documents import FILES
from tests.support import paths
from tests.support.client import target
from tests.support.server import Server, environment

DISTINCT = 498  # Sentences. More of them repeat these, with markup that has a period of three.


def measure(server: Server, source: Path, *flags: str) -> str:
    """Seconds, the client's CPU seconds, and its peak memory."""
    files = ["--input", str(source), "--output", str(source.with_stem("out")), *flags]
    start = time.perf_counter()
    process = subprocess.Popen(
        [paths.CLIENT, "translate", *target(server.address), *files],
        env=environment(),
        stderr=subprocess.DEVNULL,
    )
    peak = 0
    # The peak that wait4 reports would include this process's, from before the exec.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = int(line.split()[1])
        time.sleep(0.005)
    seconds = time.perf_counter() - start
    if ended[1] != 0:
        raise RuntimeError(f"{source} failed")
    return (
        f"{seconds:.2f} s, {ended[2].ru_utime + ended[2].ru_stime:.2f} s CPU, {peak / 1e3:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=Path)
    parser.add_argument("--sentences", type=int, nargs="+", default=[1000, 10_000])
    options = parser.parse_args()
    lines = options.lines.read_text().splitlines()[:DISTINCT]
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        for kind, (name, write) in FILES.items():
            source = Path(folder, name)
            source.write_text(write(lines))
            measure(server, source, "--overwrite")  # Fills the cache.
            for count in options.sentences:
                source.write_text(write(list(itertools.islice(itertools.cycle(lines), count))))
                row = f"{count} {kind:8} {source.stat().st_size / 1e6:5.2f} MB: "
                row += measure(server, source, "--overwrite")
                if kind in ("po", "xliff", "android", "json"):
                    row += f"; again: {measure(server, source)}"
                print(row, flush=True)


if __name__ == "__main__":
    main()
