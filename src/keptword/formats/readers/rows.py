"""One message a row, in CSV or JSON Lines, grouped by a conversation id."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from keptword.core.trajectory import Trajectory
from keptword.core.words import name_words
from keptword.formats.assembly import assemble
from keptword.formats.fields import OPTIONAL_KEYS, ROW_CONVERSATION_KEYS
from keptword.formats.format import Format, Fragment, Joining
from keptword.formats.messages.dialects import is_message, read_messages, role_of
from keptword.formats.messages.entry import unread
from keptword.formats.tables import check_id
from keptword.formats.times import readings_of
from keptword.formats.values import Json, as_name, as_number, as_text, first_of, quoted

_TURN_KEYS = ("turn", "turn_index", "turn_idx", "message_index", "sequence", "seq", "position")
_TIME_KEYS = ("timestamp", "created_at", "createdAt", "sent_at", "datetime", "time", "date")
_DAY = 86_400
_PARTS_OF_A_CONVERSATION = frozenset("turn run request response trace span invocation".split())
_TOOL_KEYS = ("tool_name", "tool", "function_name", "function")
_ARGUMENT_KEYS = ("arguments", "tool_arguments", "tool_args", "args", "tool_input")
_RESULT_KEYS = ("result", "tool_result", "tool_output", "tool_response", "output")
_CALL_KEYS = ("tool_call_id", "call_id", "is_error", "error", "success")
_CALL_COLUMNS = frozenset((*_TOOL_KEYS, *_ARGUMENT_KEYS, *_RESULT_KEYS))
# On a row, these describe its one message.
_OWN_KEYS = ("usage", "cost_usd", "latency_ms", "error")
_FIELD_KEYS = frozenset((*OPTIONAL_KEYS, "instructions", "tools")) - frozenset(_OWN_KEYS)


def _fragments(row: Json) -> Iterator[Fragment]:
    conversation = next(
        filter(None, (as_name(row.get(key)) for key in ROW_CONVERSATION_KEYS)), None
    )
    group = as_text([conversation, *(row.get(key) for key in ("case_id", "trial", "arm"))])
    yield Fragment(group if conversation is None else conversation, row, conversation)


def _convert(joined: Json) -> Trajectory:
    check_id(joined["conversation"] or "")
    ordered = _in_order(joined["fragments"])
    rows = ordered or joined["fragments"]
    entries = read_messages([_as_message(row) for row in rows])
    # In a list that has the newest first, the agent's last word comes first.
    if ordered is None and entries and entries[0].role not in ("user", "system"):
        entries.append(unread("the times of the rows", "write them as 2025-03-09 10:01"))
    if joined["conversation"] is None and (key := _parting_column(rows)):
        what = f"the column {quoted(key)}, which seems to part several conversations"
        entries.append(unread(what, "name it `conversation_id`"))
    for key in ("arm", "trial"):
        if len({as_name(row.get(key)) for row in rows} - {None}) > 1:
            what = f"rows that share a conversation's id and differ in `{key}`"
            entries.append(unread(what, f"give each {key} its own `conversation_id`"))
    fields = {
        k: v for row in rows[::-1] for k, v in row.items() if k in _FIELD_KEYS and v is not None
    }
    return assemble(entries, fields | {"id": joined["conversation"]})


def _in_order(rows: list[Json]) -> list[Json] | None:
    """By turn or by time, since people sort their sheets. None if the times cannot be read."""
    turns = [as_number(first_of(row, *_TURN_KEYS)) for row in rows]
    if None not in turns:
        return _sorted(rows, turns)
    times = [_time_of(row) for row in rows]
    orders = [
        _sorted(rows, list(moments))
        for moments in zip(*map(readings_of, times), strict=True)
        if moments.count(None) == times.count(None)
    ]
    return orders[0] if orders and orders[0] == orders[-1] else None


def _time_of(row: Json) -> Any:
    if isinstance(row.get("date"), str) and ":" in as_text(row.get("time")):
        return f"{row['date']} {row['time']}"
    return first_of(row, *_TIME_KEYS) or None


def _sorted(rows: list[Json], keys: list[float | None]) -> list[Json]:
    """Where the newest is first, rows that share a minute are the wrong way round too."""
    known = [key for key in keys if key is not None]
    crosses_midnight = bool(known) and max(known) < _DAY and max(known) - min(known) > _DAY / 2
    if crosses_midnight:
        return rows
    if known and known[0] > known[-1] and known == sorted(known, reverse=True):
        return rows[::-1]
    if len(known) < len(keys):
        return rows
    return [row for _, row in sorted(zip(known, rows, strict=True), key=lambda pair: pair[0])]


def _parting_column(rows: list[Json]) -> str | None:
    """An id whose every value covers one stretch of rows, in which the customer speaks."""
    for key in rows[0]:
        words = name_words(key)
        if words[-1:] == ("id",) and _PARTS_OF_A_CONVERSATION.isdisjoint(words):
            ids = [as_name(row.get(key)) for row in rows]
            spoken = {(id, role_of(_role(row))) for id, row in zip(ids, rows, strict=True)}
            is_parted = 1 < len(list(groupby(ids))) == len(set(ids))
            if is_parted and all({(id, "user"), (id, "assistant")} <= spoken for id in ids):
                return key
    return None


def _role(row: Json) -> Any:
    return first_of(row, "role", "speaker", "sender")


def _as_message(row: Json) -> Json:
    """A call may have a row and its result another, or both may share one."""
    is_result = role_of(_role(row)) == "tool"
    arguments, result = first_of(row, *_ARGUMENT_KEYS), first_of(row, *_RESULT_KEYS)
    named = row.get("name") if is_result or arguments is not None else None
    name = as_name(first_of(row, *_TOOL_KEYS) or named)
    if is_result and "type" not in row:
        answer = {} if result is None else {"content": result}
        return row | answer | {"name": name, "arguments": arguments, "id": None}
    if "type" in row or (name is None and arguments is None):
        return row
    call = {key: row.get(key) for key in _CALL_KEYS} | {"name": name, "arguments": arguments}
    words = {key: value for key, value in row.items() if key not in _CALL_COLUMNS}
    return words | {"role": "assistant", "tool_calls": [call | {"result": result}]}


FORMAT = Format(
    "csv",
    is_message,
    _convert,
    dialects=("pydantic-ai",),
    joining=Joining(lambda: _fragments, across_files=False),
    accounted=("*",),
)
