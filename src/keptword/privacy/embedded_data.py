"""Finds the fields that a text holds: JSON, XML, tables, and lines of `name: value`."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from keptword.core.scanning import deferred

_JSON_OPENING = deferred(r'\{\s{0,40}"')
_MOST_FALSE_OPENINGS = 50
_LONGEST_PYTHON_VALUE = 100_000
_DEEPEST = 100

_XML_PIECE = deferred(
    r"<(?P<closing>/?)(?:[\w.-]{1,40}:)?(?P<name>[\w.-]{1,80})(?P<attributes>[\s/][^<>]{0,2000})?>"
    r"|(?:<!\[CDATA\[)?(?P<text>[^<]+)"
)
_ATTRIBUTE = deferred(r"""(?<![\w.-])([\w.-]{1,80})=["']([^"']*)["']""")
_COLUMN = r'[ "*]*+[\w.-]{0,40}+(?: [\w.-]{1,20}+){0,2}+[ "*]*+'
_HEADER = deferred(
    rf"(?m)^{_COLUMN}(?P<delimiter>[,;\t|]){_COLUMN}(?:(?P=delimiter){_COLUMN})*+(?=\r?\n)"
)
_NEXT_LINE = deferred(r"\r?\n([^\r\n]*)")
_FIELD = deferred(
    r"(?:^|[\n,;{(|])[ \t\"'*-]{0,8}(?P<key>[^\W\d][\w -]{1,40}?)[\"'*]{0,2} ?[:=] ?"
    r"(?:\"(?P<double>[^\"\n]{1,500})\"|'(?P<single>[^'\n]{1,500})'|(?P<bare>[^\n,;|{}]{1,500}))"
)
_HEADING = deferred(r"(?m)^[ \t-]*+([\w -]{1,41}+): ?\r?$")
_OUTLINE_ROW = deferred(r"([ \t-]*)(?:([^\W\d][\w -]{0,40}):(?: |$))?(.*)")


def embedded_data(text: str, matters: Callable[[str], bool]) -> Iterator[Any]:
    """Each as JSON-like data. A field may come twice, and not at all unless its name `matters`."""
    yield from _json_in(text)
    yield from _python_in(text)
    if "</" in text or "/>" in text:
        yield _xml_in(text)
    if "\n" in text:
        yield from _rows_in(text)
        yield from _outline_in(text, matters)
    for match in _FIELD.finditer(text.replace('\\"', '"')):
        if not matters(match["key"]):
            continue
        value = match["double"] or match["single"] or match["bare"].strip(" .)")
        # What follows "Reset your password:" is no password.
        if not value.startswith(("http://", "https://")) or "password" not in match["key"].lower():
            yield {match["key"]: value}


def _json_in(text: str) -> Iterator[Any]:
    if text.startswith(('"{', '"[')):
        with suppress(ValueError):
            text = json.loads(text)
    at = failures = 0
    while failures < _MOST_FALSE_OPENINGS and (opening := _JSON_OPENING.search(text, at)):
        try:
            data, at = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            at, failures = opening.start() + 1, failures + 1
        else:
            yield data


def _python_in(text: str) -> Iterator[Any]:
    # An unknown escape would make the parser print a warning.
    if text.startswith(("{'", "[{'")) and len(text) < _LONGEST_PYTHON_VALUE and "\\" not in text:
        from ast import literal_eval

        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            yield literal_eval(text)


def _xml_in(text: str) -> list[Any]:
    """Only a closed element counts: `<password>` alone is a gap to fill in."""
    from html import unescape

    found: list[Any] = []
    unclosed: list[tuple[str, int]] = []
    for piece in _XML_PIECE.finditer(text):
        name, attributes = piece["name"], piece["attributes"] or ""
        if name is None:
            found.append(unescape(piece["text"].replace("]]>", "").strip()))
        elif not piece["closing"]:
            found += [{name: {k: unescape(v)}} for k, v in _ATTRIBUTE.findall(attributes)]
            if not attributes.endswith("/"):
                unclosed = [*unclosed[-_DEEPEST:], (name, len(found))]
        elif any(opened == name for opened, _ in unclosed):
            while (element := unclosed.pop())[0] != name:
                continue
            found[element[1] :] = [{name: found[element[1] :]}]
    return [item for item in found if isinstance(item, dict)]


def _outline_in(text: str, matters: Callable[[str], bool]) -> Iterator[Any]:
    """What is indented under a name, as in YAML."""
    if not any(map(matters, _HEADING.findall(text))):
        return
    above: list[tuple[int, str]] = []
    for row in filter(None, map(_OUTLINE_ROW.match, text.splitlines())):
        depth, key, value = len(row[1]), row[2], row[3].strip(" '\"")
        above = [parent for parent in above[-_DEEPEST:] if parent[0] < depth]
        if key and not value:
            above.append((depth, key))
        elif above and value:
            data: Any = {key: value} if key else value
            # A step under "To reset your password:" is no password.
            for _, parent in reversed(above):
                data = {parent: data} if parent.count(" ") < 2 else data
            yield data


def _rows_in(text: str) -> Iterator[dict[str, str]]:
    at = 0
    while header := _HEADER.search(text, at):
        at, delimiter = header.end(), header["delimiter"]
        columns = _cells(header[0], delimiter)
        if delimiter in ",;" and f"{delimiter} " in header[0] and " " in "".join(columns):
            continue
        while (row := _NEXT_LINE.match(text, at)) and (cells := _cells(row[1], delimiter)):
            if len(cells) != len(columns):
                break
            at = row.end()
            if row[1].strip("|-: "):
                yield dict(zip(columns, cells, strict=True))


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            return [re.sub(r"^\*\*(.+)\*\*$", r"\1", cell.strip()) for cell in cells]
    return []
