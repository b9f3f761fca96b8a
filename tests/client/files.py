"""What the tests of file formats share."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.client import Result, tercuman

SAMPLES = Path(__file__).parent / "samples"
_CODE = re.compile(r"(<[^<>]*>|&#?\w+;|\{[^{}]*\}|\[\w+\]: #)")


def lock_of(output: Path) -> Path:
    return output.with_name(f".{output.name}.tercuman-lock")


def resources(body: str, doctype: str = "") -> str:
    return f"{doctype}<resources>\n{body}\n</resources>\n"


def shout(text: str) -> str:
    """A translation for the fake server: capitals, but for tags, entities and placeholders."""
    return "".join(p if i % 2 else p.upper() for i, p in enumerate(_CODE.split(text)))


@dataclass
class Workshop:
    """Translates files in a folder of its own."""

    address: str
    folder: Path

    def run(self, *flags: object, to: str = "de", **options: Any) -> Result:
        route = ["--server", self.address, "--from", "en", "--to", to]
        return tercuman("translate", *route, *flags, **options)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def output(self, name: str) -> Path:
        return self.folder / f"out{Path(name).suffix}"

    def attempt(
        self,
        name: str,
        content: str | bytes | None = None,
        *flags: object,
        existing: str | None = None,
        to: str = "de",
    ) -> Result:
        """Without `content`, the input is the sample of that name."""
        source = SAMPLES / name if content is None else self.write(name, content)
        output = self.output(name)
        output.unlink(missing_ok=True)
        lock_of(output).unlink(missing_ok=True)
        if existing is not None:
            self.write(output.name, existing)
        return self.run("--input", source, "--output", output, *flags, to=to, check=False)

    def translate(self, name: str, *arguments: Any, **options: Any) -> str:
        """Takes the arguments of `attempt`, and expects neither an error nor a warning."""
        result = self.attempt(name, *arguments, **options)
        assert (result.status, result.err) == (0, "")
        return self.output(name).read_bytes().decode()
