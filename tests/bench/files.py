"""Times `tercuman translate` on each file format, against the same sentences as plain lines.

    python -m tests.bench.files newstest2014.en [--sentences 1000 10000] [--cold]

The server's cache is warm unless --cold is given, so that the client's own cost shows. With --cold
it has none, and the time is what a user waits.
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Callable
from html import escape
from pathlib import Path

from tests.support import paths
from tests.support.client import target
from tests.support.server import Server, environment

DISTINCT = 500  # Sentences. More of them repeat these.


def cues(sentences: list[str], point: str, quote: Callable[[str], str]) -> str:
    def stamp(second: int) -> str:
        return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}{point}000"

    blocks: list[str] = []
    for sentence in sentences:
        lines = textwrap.wrap(sentence, 42, break_on_hyphens=False)
        for at in range(0, len(lines), 2):
            n, text = len(blocks), quote("\n".join(lines[at : at + 2]))
            blocks.append(f"{n + 1}\n{stamp(2 * n)} --> {stamp(2 * n + 2)}\n{text}\n\n")
    return "".join(blocks)


def files_of(sentences: list[str]) -> dict[str, str]:
    def each(entry: str, quote: Callable[[str], str]) -> str:
        return "".join(entry.format(n, quote(s)) for n, s in enumerate(sentences))

    def xml(text: str) -> str:
        return escape(text, quote=False)

    def android(text: str) -> str:
        return xml(text).replace("'", "\\'").replace('"', '\\"')

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    units = each('<trans-unit id="{}">\n  <source>{}</source>\n</trans-unit>\n', xml)
    strings = each('  <string name="s{}">{}</string>\n', android)
    return {
        "txt": each("{1}\n", str),
        "html": each("<p>{1}</p>\n", xml),
        "md": each("{1}\n\n", str),
        "srt": cues(sentences, ",", str),
        "vtt": "WEBVTT\n\n" + cues(sentences, ".", xml),
        "po": each('msgctxt "{}"\nmsgid {}\nmsgstr ""\n\n', quoted),
        "xlf": f'<xliff version="1.2"><file><body>\n{units}</body></file></xliff>\n',
        "xml": f"<resources>\n{strings}</resources>\n",
        "json": json.dumps({f"s{n}": s for n, s in enumerate(sentences)}, indent=2),
    }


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
    parser.add_argument("--cold", action="store_true")
    options = parser.parse_args()
    lines = options.lines.read_text().splitlines()[:DISTINCT]
    flags = ["--cache-size", "0"] if options.cold else []
    with Server(*flags) as server, tempfile.TemporaryDirectory() as folder:

        def write(extension: str, content: str) -> Path:
            source = Path(folder, f"in.{extension}")
            source.write_text(content)
            return source

        for extension, content in ({} if options.cold else files_of(lines)).items():
            measure(server, write(extension, content), "--overwrite")
        for count in options.sentences:
            sentences = list(itertools.islice(itertools.cycle(lines), count))
            for extension, content in files_of(sentences).items():
                source = write(extension, content)
                row = f"{count} {extension:4} {len(content) / 1e6:5.2f} MB: "
                row += measure(server, source, "--overwrite")
                if extension in ("po", "xlf", "xml", "json"):
                    row += f"; again: {measure(server, source)}"
                print(row, flush=True)


if __name__ == "__main__":
    main()
