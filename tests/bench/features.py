"""Times each feature and interface at four sizes, beside plain unary translation of the same words.

English to German with t5-small, default settings and no cache. It takes about four minutes on two
cores. Run nothing else on the machine meanwhile.
"""

import argparse
import fnmatch
import json
import statistics
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.bench import machine
from tests.bench.feature.rows import PLAIN, ROWS, WORK, Row, Sample, prepared
from tests.bench.workload import read_lines
from tests.support import paths

DOCUMENT = 40
# The runs of each size, of which the median is taken. Sizes rise, so each peak is its own size's.
REPEATS = {"word": 9, "sentence": 5, "document": 2, "ten documents": 1}
# The plain row is measured again after this many, so that it shares the machine's drift.
PLAIN_EVERY = 12

Inputs = dict[str, list[str]]
Samples = dict[str, list[Sample]]


def choose_inputs(path: Path) -> Inputs:
    lines = [line.strip() for line in read_lines(path) if line.strip()][: 10 * DOCUMENT]
    if len(lines) < 10 * DOCUMENT:
        sys.exit(f"{path} has {len(lines)} lines of text, and {10 * DOCUMENT} are needed.")
    sentence = sorted(lines, key=len)[len(lines) // 2]
    word = max((word for word in sentence.split() if word.isalpha()), key=len)
    return dict(zip(REPEATS, [[word], [sentence], lines[:DOCUMENT], lines], strict=True))


def measure(row: Row, inputs: Inputs) -> Samples:
    with row() as run:
        run(["Good morning."])
        return {size: [run(lines) for _ in range(REPEATS[size])] for size, lines in inputs.items()}


def figures(samples: list[Sample], plain: list[Sample]) -> dict[str, Any]:
    seconds = statistics.median(sample.seconds for sample in samples)
    own = [sample.reference_seconds for sample in samples if sample.reference_seconds]
    clients = [sample.client_megabytes for sample in samples if sample.client_megabytes]
    return {
        "seconds": seconds,
        "ratio": seconds / statistics.median(own or [sample.seconds for sample in plain]),
        "peak_megabytes": max(sample.megabytes for sample in samples),
        "client_peak_megabytes": max(clients, default=None),
        "all_seconds": [sample.seconds for sample in samples],
        **samples[0].usage,
    }


def table(rows: dict[str, dict[str, Any]]) -> str:
    def cell(each: dict[str, Any]) -> str:
        milliseconds, client = 1000 * each["seconds"], each["client_peak_megabytes"]
        memory = f"{each['peak_megabytes']:.0f}" + (f"+{client:.0f}" if client else "")
        time = f"{milliseconds:,.{1 if milliseconds < 100 else 0}f}"
        return f"{time} ms, {each['ratio']:.2f}x, {memory} MB"

    lines = [["", *rows["plain"]], ["---", *["--:"] * len(rows["plain"])]]
    lines += [[name, *map(cell, sizes.values())] for name, sizes in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--input", type=Path, required=True, help="English text, a sentence on each line")
    add("--rows", nargs="+", default=["*"], help=f"names or patterns, of: {', '.join(ROWS)}")
    add("--sizes", type=int, choices=range(1, 5), default=4, help="take only this many")
    add("--json", type=Path, default=WORK / "features.json", help="gets the figures")
    options = parser.parse_args()
    if unknown := [each for each in options.rows if not fnmatch.filter(ROWS, each)]:
        parser.error(f"There is no row {unknown[0]}.")
    names = [name for name in ROWS if any(fnmatch.fnmatch(name, each) for each in options.rows)]
    inputs = dict(list(choose_inputs(options.input).items())[: options.sizes])
    WORK.mkdir(parents=True, exist_ok=True)
    prepared(paths.MODEL)

    measured = {"plain": measure(PLAIN, inputs)}
    for count, name in enumerate(names, 1):
        measured[name] = measure(ROWS[name], inputs)
        seconds = " ".join(f"{samples[-1].seconds:.3f}" for samples in measured[name].values())
        print(f"{count} of {len(names)}: {name}: {seconds} s", file=sys.stderr)
        if count % PLAIN_EVERY == 0 or count == len(names):
            for size, samples in measure(PLAIN, inputs).items():
                measured["plain"][size] += samples

    rows = {
        name: {size: figures(samples, measured["plain"][size]) for size, samples in sizes.items()}
        for name, sizes in measured.items()
    }
    words = {size: len(" ".join(lines).split()) for size, lines in inputs.items()}
    report = {"cpu": machine.cpu_name(), "cores": machine.cores(), "words": words, "rows": rows}
    options.json.write_text(json.dumps(report, indent=2) + "\n")
    print(f"{report['cpu']}, {report['cores']} cores. Words: {list(words.values())}")
    print("Time, its ratio to plain (pivot: to its two legs), and peak memory (server+client).\n")
    print(table(rows))


if __name__ == "__main__":
    main()
