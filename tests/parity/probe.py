"""Our side of each comparison: the engine, below the text layer, through parity_probe.cc."""

import json
import subprocess
from pathlib import Path
from typing import Any

from tests.support import paths

Languages = tuple[str, str] | None  # None is the text-to-text task.


def ask(folder: Path, questions: list[dict[str, Any]], mode: str) -> list[Any]:
    """`mode` is "tokens" or a precision."""
    lines = "".join(json.dumps(question) + "\n" for question in questions)
    output = subprocess.check_output(
        [paths.BIN / "parity_probe", folder, mode], input=lines.encode()
    )
    answers = [json.loads(line) for line in output.splitlines()]
    assert len(answers) == len(questions)
    return answers


def frame(folder: Path, texts: list[str], languages: Languages) -> list[Any]:
    pair = {"from": languages[0], "to": languages[1]} if languages else {}
    return ask(folder, [{"text": text, **pair} for text in texts], "tokens")


def encode(folder: Path, texts: list[str], languages: Languages) -> list[list[int]]:
    return [answer["source"] for answer in frame(folder, texts, languages)]


def decode(folder: Path, targets: list[list[int]]) -> list[str]:
    answers = ask(folder, [{"ids": ids} for ids in targets], "tokens")
    return [answer["text"] for answer in answers]


def top_tokens(folder: Path, sources: list[list[int]], targets: list[list[int]]) -> list[list[int]]:
    """In int8, after the start token and after each of a target's."""
    questions = [
        {"source": s, "target": t, "top": True} for s, t in zip(sources, targets, strict=True)
    ]
    return [answer["top"] for answer in ask(folder, questions, "int8")]


def search(
    folder: Path,
    sources: list[list[int]],
    beam_size: int,
    max_tokens: int,
    precision: str = "float32",
    **more: Any,
) -> list[Any]:
    options = {"beam_size": beam_size, "max_tokens": max_tokens, "min_tokens": 0, "exact": True}
    return ask(folder, [{"source": source, **options, **more} for source in sources], precision)
