"""Measures detection on NTREX-128: lines named rightly, false splits, and mixed texts."""

import argparse
import itertools
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.support.api import pb
from tests.support.server import Server

LANGUAGES = {
    "arb": "ar",
    "deu": "de",
    "eng": "en",
    "fra": "fr",
    "jpn": "ja",
    "ron": "ro",
    "rus": "ru",
    "spa": "es",
    "tur": "tr",
    "zho-CN": "zh",
}


Documents = dict[str, list[list[str]]]  # By language, the lines of each.


def read_documents(folder: Path) -> Documents:
    names = (folder / "document_ids.tsv").read_text().splitlines()
    documents = {}
    for name, language in LANGUAGES.items():
        lines = zip(names, (folder / f"ntrex.{name}.txt").read_text().splitlines(), strict=True)
        groups = itertools.groupby(lines, lambda pair: pair[0])
        documents[language] = [[line for _, line in group] for _, group in groups]
    return documents


def find_parts(server: Server, texts: list[str]) -> list[Any]:
    """The translations do not matter, so they stop at their first token."""
    decoding = {"beam_size": 1, "max_tokens": 1}
    request = pb.TranslateRequest(texts=texts, target_language="de", decoding=decoding)
    return [translation.parts for translation in server.stub.Translate(request).translations]


def name_lines(server: Server, documents: Documents) -> None:
    all_right = all_lines = 0
    for language, own in documents.items():
        lines = list(itertools.chain(*own))
        found = server.stub.DetectLanguage(pb.DetectLanguageRequest(texts=lines)).detections
        right = sum(detection.language == language for detection in found)
        print(f"{language}: {right / len(lines):.1%}")
        all_right += right
        all_lines += len(lines)
    print(f"all: {all_right / all_lines:.1%} of {all_lines} lines are named rightly")


def count_false_splits(server: Server, documents: Documents) -> None:
    everything = list(itertools.chain(*documents.values()))
    shapes = {
        "lines": list(itertools.chain(*everything)),
        "documents as one paragraph": [" ".join(lines) for lines in everything],
        "documents with a paragraph a line": ["\n\n".join(lines) for lines in everything],
    }
    for shape, texts in shapes.items():
        batches = (texts[i : i + 1000] for i in range(0, len(texts), 1000))
        split = sum(bool(parts) for batch in batches for parts in find_parts(server, batch))
        print(f"{split} of {len(texts)} {shape} are split")


def count_mixed_texts(server: Server, documents: Documents, lines: int, gap: str) -> None:
    """The last lines of a document are set in the middle of its translation."""
    texts, expected = [], []
    for i, (outer, inner) in enumerate(itertools.permutations(documents, 2)):
        for own, other in list(zip(documents[outer], documents[inner], strict=True))[i % 4 :: 4]:
            thirds = [own[: len(own) // 2], other[-lines:], own[len(own) // 2 :]]
            texts.append(gap.join(" ".join(third) for third in thirds))
            expected.append([outer, inner, outer])
    batches = (texts[i : i + 200] for i in range(0, len(texts), 200))
    found = [[p.language for p in parts] for one in batches for parts in find_parts(server, one)]
    right = sum(a == b for a, b in zip(found, expected, strict=True))
    print(f"{right / len(texts):.1%} of {len(texts)} texts with {lines} foreign line(s)", end=" ")
    print(f"between {gap!r} get their three parts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has ntrex.deu.txt and the like")
    documents = read_documents(parser.parse_args().folder)
    with Server() as server:
        name_lines(server, documents)
        count_false_splits(server, documents)
        for lines, gap in (3, "\n\n"), (1, "\n\n"), (1, " "):
            count_mixed_texts(server, documents, lines, gap)


if __name__ == "__main__":
    main()
