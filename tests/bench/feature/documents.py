"""The same lines as a document of each format. Markup adds no words."""

import html
import json
import re
from collections.abc import Callable

Writer = Callable[[list[str]], str]


def _marked(lines: list[str], escape: Callable[[str], str], bold: str, link: str) -> list[str]:
    """Of every three lines, one has two words in bold, and one has them as a link."""
    marked = []
    for line, form in zip(lines, [bold, link, "{}"] * len(lines), strict=False):
        words = escape(line).split(" ")
        middle = slice(len(words) // 2, len(words) // 2 + 2)
        words[middle] = [form.format(" ".join(words[middle]))]
        marked.append(" ".join(words))
    return marked


def _xml(text: str) -> str:
    return html.escape(text, quote=False)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def page(lines: list[str]) -> str:
    marked = _marked(lines, _xml, "<b>{}</b>", '<a href="/more">{}</a>')
    return text([f"<p>{line}</p>" for line in marked])


def markdown(lines: list[str]) -> str:
    marked = _marked(lines, lambda s: re.sub(r"[][*_`<\\]", r"\\\g<0>", s), "**{}**", "[{}](/more)")
    return "\n\n".join(marked) + "\n"


def _cues(lines: list[str], point: str) -> str:
    def clock(second: int) -> str:
        return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}{point}000"

    return "".join(
        f"{i + 1}\n{clock(5 * i)} --> {clock(5 * i + 4)}\n{line}\n\n"
        for i, line in enumerate(lines)
    )


def srt(lines: list[str]) -> str:
    return _cues(lines, ",")


def vtt(lines: list[str]) -> str:
    return "WEBVTT\n\n" + _cues([_xml(line) for line in lines], ".")


def po(lines: list[str]) -> str:
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    entries = [f'\nmsgctxt "{i}"\nmsgid {_quoted(s)}\nmsgstr ""' for i, s in enumerate(lines)]
    return header + text(entries)


def xliff(lines: list[str]) -> str:
    units = [
        f'<trans-unit id="{i}"><source>{_xml(line)}</source></trans-unit>'
        for i, line in enumerate(lines)
    ]
    opening = (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        '<file original="news" datatype="plaintext" source-language="en"><body>'
    )
    return text([opening, *units, "</body></file></xliff>"])


def android(lines: list[str]) -> str:
    escaped = [re.sub(r"""['"\\]""", r"\\\g<0>", _xml(line)) for line in lines]
    strings = [f'<string name="line_{i}">{line}</string>' for i, line in enumerate(escaped)]
    return text(["<resources>", *strings, "</resources>"])


def bundle(lines: list[str]) -> str:
    messages = {f"line_{i}": line for i, line in enumerate(lines)}
    return json.dumps(messages, ensure_ascii=False, indent=2) + "\n"


# By row: a file's name, from which the client tells its format, and its writer.
FILES: dict[str, tuple[str, Writer]] = {
    "text": ("news.txt", text),
    "html": ("news.html", page),
    "markdown": ("news.md", markdown),
    "srt": ("news.srt", srt),
    "vtt": ("news.vtt", vtt),
    "po": ("news.po", po),
    "xliff": ("news.xlf", xliff),
    "android": ("strings.xml", android),
    "json": ("news.json", bundle),
}
