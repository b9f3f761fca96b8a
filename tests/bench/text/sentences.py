"""Sentence boundaries against the golden rules and the ersatz sets."""

import argparse
import json
import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from tests.bench.text import probe
from tests.bench.workload import read_lines


def split(texts: Sequence[str], language: str) -> list[list[str]]:
    return probe.run("split", texts, [f"--language={language}"])[0]


def golden_rules(path: Path) -> None:
    rules = [json.loads(line) for line in read_lines(path)]
    found = split([rule["text"] for rule in rules], "en")
    failed = [r["rule"] for r, f in zip(rules, found, strict=True) if f != r["sentences"]]
    print(f"{path.name}: {len(rules) - len(failed)} of {len(rules)} pass; failed: {failed}")


def boundaries(sentences: Sequence[str]) -> set[int]:
    """Where each sentence ends, counted in characters that are not white space."""
    return set(accumulate(len("".join(sentence.split())) for sentence in sentences))


def ersatz(path: Path) -> None:
    language = path.suffix[1:]
    lines = read_lines(path)
    found = boundaries(split([("" if language == "zh" else " ").join(lines)], language)[0])
    wanted = boundaries(lines)
    # A headline has no stop, so once the lines are joined little or nothing marks its end.
    stopped = {
        end
        for end, line in zip(sorted(wanted), lines, strict=True)
        if re.search(r"[.!?…。！？]\W*$", line)
    }
    for name, ours, theirs in (
        ("all boundaries", found, wanted),
        ("those with a stop", found - (wanted - stopped), stopped),
    ):
        precision, recall = len(ours & theirs) / len(ours), len(ours & theirs) / len(theirs)
        f1 = 2 * precision * recall / (precision + recall)
        print(f"{path.name}, {name}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--golden", type=Path, required=True, help="English rules as JSON lines")
    parser.add_argument("ersatz", type=Path, nargs="*", help="a sentence a line, named *.LANGUAGE")
    arguments = parser.parse_args()
    golden_rules(arguments.golden)
    for file in arguments.ersatz:
        ersatz(file)
