"""Cuts a CSV log into records: a message, a conversation or an observation a row."""

from collections.abc import Iterator
from itertools import chain, islice

import msgspec

from keptword.core.errors import InputError
from keptword.formats.fields import ROW_CONVERSATION_KEYS
from keptword.formats.records import Record
from keptword.formats.streams import Chunks
from keptword.formats.tables import Row, Table

_ROLE_COLUMNS = ("role", "speaker", "sender", "from", "author")
_CONTENT_COLUMNS = ("content", "text", "message", "utterance", "body", "value")
_WHOLE_RECORD_COLUMNS = ("messages", "conversations", "input", "request")
_REQUIRED = ((*_ROLE_COLUMNS, *_WHOLE_RECORD_COLUMNS), (*_CONTENT_COLUMNS, *_WHOLE_RECORD_COLUMNS))
_ROWS_SAMPLED = 1000


def is_csv_log(head: bytes) -> bool:
    try:
        Table(iter([head]), "", _REQUIRED)
    except InputError:
        return False
    return True


def csv_records(chunks: Chunks) -> Iterator[Record | InputError]:
    table = Table(chunks, "", _REQUIRED)
    rows = table.rows_and_errors()
    opening = list(islice(rows, _ROWS_SAMPLED))
    names = _message_columns(table.columns, [row for row in opening if isinstance(row, Row)])
    conversation = ""
    for row in chain(opening, rows):
        if isinstance(row, InputError):
            yield row
            continue
        cells = {column: cell for column, cell in row.cells.items() if cell}
        if names:
            cells = {column: cell for column, cell in cells.items() if column not in names.values()}
            cells |= {name: row.cells[column] for name, column in names.items()}
            # Merged cells are saved with their value in the first row alone, and 7 may be "7.0".
            conversation = cells.get("conversation_id", "").removesuffix(".0") or conversation
            cells["conversation_id"] = conversation
        yield Record(msgspec.json.encode(cells), row.line)


def _message_columns(columns: list[str], sample: list[Row]) -> dict[str, str]:
    """The columns that make a message, by their usual names; empty if a row is no message."""
    ids = [row.cells.get("id") for row in sample]
    # A column `id` names the conversation if it repeats, and otherwise the message.
    shared_id = ("id",) if len(set(ids)) < len(ids) else ()
    choices = {
        "role": _ROLE_COLUMNS,
        "content": _CONTENT_COLUMNS,
        "conversation_id": (*ROW_CONVERSATION_KEYS, *shared_id, "trace_id"),
    }
    found = {
        name: column
        for name, candidates in choices.items()
        for column in reversed(candidates)
        if column in columns
    }
    return found if "role" in found and "content" in found else {}
