"""Prints styled lines without Rich, whose import alone is a fifth of a small `verify`."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from keptword.core.text import clean

_SGR_CODES = {
    "pass": "32",
    "fail": "1;31",
    "uncertain": "33",
    "unchecked": "36",
    "muted": "2",
    "heading": "1",
    "mark": "1;4;31",
}
_WORD = re.compile(r" *[^ ]+| +")

Span = tuple[str, str]


class Line(NamedTuple):
    """Spans of text and style. With an `indent`, a terminal gets it wrapped to that column."""

    spans: list[Span]
    indent: int | None = None


def line(*parts: str | Span, indent: int | None = None) -> Line:
    return Line([(part, "") if isinstance(part, str) else part for part in parts], indent)


def print_lines(lines: Iterable[Line]) -> None:
    """A pipe gets each line whole and plain, so that it can be searched."""
    width = terminal_width()
    coloured = _wants_colour()
    for item in lines:
        spans = [(clean(text), style) for text, style in item.spans if text]
        if width and item.indent is not None:
            spans = list(_wrapped(spans, width, item.indent))
        print("".join(_painted(text, style) if coloured else text for text, style in spans))


def terminal_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    understood = "WT_SESSION" in os.environ if os.name == "nt" else os.environ.get("TERM") != "dumb"
    return understood and sys.stdout.isatty()


def _painted(text: str, style: str) -> str:
    return f"\x1b[{_SGR_CODES[style]}m{text}\x1b[0m" if style else text


def _wrapped(spans: list[Span], width: int, indent: int) -> Iterator[Span]:
    column = 0
    for text, style in spans:
        for word in _WORD.findall(text):
            if column > indent and column + len(word) > width:
                yield "\n" + " " * indent, ""
                word, column = word.lstrip(), indent
            yield word, style
            column += len(word)
