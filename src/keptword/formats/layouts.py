"""Tells how a file is laid out, and cuts it into records."""

import re
from collections.abc import Iterator
from io import BytesIO

from keptword.core.errors import InputError
from keptword.formats.csv_layout import csv_records, is_csv_log
from keptword.formats.cursor import Cursor
from keptword.formats.files import LogFile
from keptword.formats.json_layouts import has_json_lines, json_records
from keptword.formats.otlp_layout import is_otlp, otlp_records
from keptword.formats.react_layout import is_react_text, react_records
from keptword.formats.records import Record, as_input_error, located
from keptword.formats.registry import supported
from keptword.formats.streams import ZIP_MAGIC, Chunks, as_utf8, chunks_of, open_binary, peek

_JSON_OPENINGS = (b"{", b"[", b'"{', b'"[', b"\x1e")
_JSON_AFTER_A_LINE = re.compile(rb"(?:[^\n]*+\n){1,5}?[{\[]\r?\n")


def file_records(
    file: LogFile, format: str | None, content: bytes | None = None
) -> Iterator[Record | InputError]:
    """A file's records in order, and an error in the place of each that cannot be cut out.

    With `content`, the file only lends its name.
    """
    index = 0
    try:
        if file.refusal:
            raise InputError(file.refusal[0], remedy=file.refusal[1])
        with open_binary(file.location) if content is None else BytesIO(content) as stream:
            for item in _records(as_utf8(chunks_of(stream)), file, format):
                if isinstance(item, Record):
                    item.file, item.index = file, index
                    yield item
                else:
                    yield located(item, file)
                index += 1
        if index == 0:
            raise InputError("there are no conversations in it: it is empty")
    except Exception as error:
        yield located(as_input_error(error), file)


def _records(chunks: Chunks, file: LogFile, format: str | None) -> Iterator[Record | InputError]:
    head, chunks = peek(chunks)
    if head.startswith(ZIP_MAGIC):
        from keptword.formats.archive_layout import archive_records

        return archive_records(chunks)
    if is_otlp(head):
        return otlp_records(chunks)
    opening = head.lstrip()
    if not opening or opening.startswith(_JSON_OPENINGS):
        return json_records(Cursor(chunks))
    if is_react_text(head):
        return react_records(chunks)
    if format == "csv" or file.label.lower().endswith((".csv", ".tsv")):
        return csv_records(chunks)
    if has_json_lines(head):
        return json_records(Cursor(chunks))
    if _JSON_AFTER_A_LINE.match(head):
        raise InputError("there is other text before the JSON", "line 1", "Remove it.")
    if is_csv_log(head):
        return csv_records(chunks)
    seen = "binary data" if b"\0" in head[:1024] else "text that is neither JSON nor a CSV log"
    raise InputError(f"not a log in a known format: found {seen}", remedy=supported())
