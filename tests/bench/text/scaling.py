"""The layer's CPU time on large and hostile texts, with a stand-in for the model."""

import sys
from collections.abc import Callable

from tests.bench.text import probe

Shape = Callable[[int], str]


def repeated(unit: str, before: str = "", after: str = "") -> Shape:
    return lambda size: before + unit * (size // len(unit.encode())) + after


def nested(opening: str, closing: str) -> Shape:
    def make(size: int) -> str:
        depth = size // len(opening + closing)
        return f"Read {opening * depth}this text{closing * depth} now."

    return make


PROSE = "The shop at No. 4 opens at 9 a.m. and sells {count} kinds of tea for $3 each. "
SHAPES: list[tuple[str, str, Shape]] = [
    ("plain", "prose", repeated(PROSE)),
    ("html", "prose", repeated(f"<p>{PROSE}<a href='#'>See <b>all</b> of them</a>.</p>\n")),
    ("markdown", "prose", repeated(f"- {PROSE}[See **all** of them](/tea).\n")),
    ("plain", "wrapped prose", repeated(f"{PROSE[:-7]} and the\nrest. ")),
    ("plain", "one endless wrapped sentence", repeated("red pens and " * 5 + "\n")),
    ("plain", "one endless word", repeated("a")),
    ("plain", "one endless sentence", repeated("red pens and ")),
    ("plain", "abbreviations", repeated("e.g. ")),
    ("plain", "dotted word", repeated("a.")),
    ("plain", "combining marks", repeated("\u0301\u0323", "a")),
    ("plain", "emoji", repeated("a 🎂")),
    ("plain", "endless path", repeated("a/")),
    ("plain", "open formulas", repeated("$a_ ")),
    ("plain", "open tags", repeated("<a> b ")),
    ("plain", "open braces", repeated("{")),
    ("plain", "open messages", repeated("{n, plural, one {")),
    ("plain", "deep messages", nested("{n, plural, other {a ", "}}")),
    ("html", "deep nesting", nested("<b>", "</b>")),
    ("xml", "deep nesting", nested("<g>", "</g>")),
    ("html", "tags in one sentence", repeated("<i></i>", "Read this", " text now.")),
    ("html", "a tag on each word", repeated("<b>tea</b> ")),
    ("html", "unclosed tags", repeated("<a b='")),
    ("html", "stray end tags", repeated("</i>", "Read this", " text now.")),
    ("html", "unclosed code", repeated("<code>a ")),
    ("html", "open languages", repeated("<b lang=en>tea ")),
    ("xml", "CDATA", repeated("<![CDATA[<p>Green tea</p>]]>")),
    ("markdown", "one heading many times", repeated("# Tea\n")),
    ("markdown", "shortcut links", repeated("[tea] ", "[tea]: /t\n\n")),
    ("markdown", "an endless title", repeated('Say "tea". ', "---\ntitle: ", "\n---\n")),
    ("markdown", "open brackets", repeated("[a](")),
    ("markdown", "deep emphasis", nested("*_", "_*")),
    ("markdown", "deep lists", repeated("> - ")),
    ("markdown", "backticks", repeated("`a ``b ```")),
]

if __name__ == "__main__":
    print("| Format | Shape | Seconds at 250 KB | At 1 MB |\n|---|---|--:|--:|")
    for text_format, name, shape in SHAPES:
        cells = []
        for size in (250_000, 1_000_000):
            flags = [*sys.argv[1:], f"--format={text_format}", "--max_tokens=512"]
            outputs, totals = probe.translate([shape(size)], flags, "echo")
            refused = " (refused)" if "refused" in outputs[0].warnings else ""
            cells.append(f"{totals['cpu_seconds']:.2f}{refused}")
        print(f"| {text_format} | {name} | {' | '.join(cells)} |", flush=True)
