"""How often lines of plain text are joined, where they should be and where they should not."""

import argparse
import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from tests.bench.text import probe
from tests.bench.workload import read_lines


def joined(texts: Sequence[str], language: str) -> list[set[int]]:
    """For each text, the byte offsets of the line feeds that lie inside a sentence."""
    records, _ = probe.run("wraps", texts, [f"--language={language}"])
    return [{int(offset) for offset in record if offset} for record in records]


def apart(lines: Sequence[str], language: str) -> str:
    """Each two neighbours are a text, so that no other line can show that they are not wrapped."""
    pairs = [f"{a}\n{b}" for a, b in pairwise(lines)]
    whole, *found = joined(["\n".join(lines), *pairs], language)
    return f"{len(whole)} / {sum(map(len, found))}"


def wrapped(lines: Sequence[str], language: str) -> str:
    """Paragraphs of three sentences, wrapped at 60, 72 and 80 columns in turn."""
    sentences = [" ".join(line.split()) for line in lines if re.search(r"[.!?]\W?$", line)]
    texts, wanted = [], []
    for index in range(len(sentences) // 3):
        three = sentences[3 * index : 3 * index + 3]
        rows = textwrap.wrap(
            " ".join(three), (60, 72, 80)[index % 3], break_long_words=False, break_on_hyphens=False
        )
        texts.append("\n".join(rows))
        ends = {len(" ".join(three[:count]).encode()) for count in (1, 2)}
        wanted.append({m.start() for m in re.finditer(b"\n", texts[-1].encode())} - ends)
    return share(wanted, joined(texts, language))


def share(wanted: Sequence[set[int]], found: Sequence[set[int]]) -> str:
    total = sum(map(len, wanted))
    hits = sum(len(ours & theirs) for ours, theirs in zip(found, wanted, strict=True))
    return f"{hits} of {total} ({hits / max(total, 1):.1%})"


def prose(paths: Sequence[Path]) -> None:
    """A line end between a letter or comma and a word is taken to lie inside a sentence."""
    texts = [path.read_text() for path in paths]
    inside = re.compile(rb"[A-Za-z,] *(\n)[ \t]*[A-Za-z]{2}")
    wanted = [{m.start(1) for m in inside.finditer(text.encode())} for text in texts]
    print(f"Wrapped prose: {share(wanted, joined(texts, 'en'))} joined")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="*", help="a sentence a line, named *.LANGUAGE")
    parser.add_argument("--prose", type=Path, nargs="+", default=[], help="hard-wrapped English")
    arguments = parser.parse_args()
    print("| Set | Lines | Wrongly joined, whole / in pairs | As chat | Joined once wrapped |")
    for file in arguments.sets:
        given, code = read_lines(file), file.suffix[1:]
        chat = [re.sub(r"[^\w\s']", "", line.lower()) for line in given]
        cells = [file.name, len(given), apart(given, code), apart(chat, code), wrapped(given, code)]
        print("|", " | ".join(map(str, cells)), "|")
    prose(arguments.prose)
