"""Cuts JSON into records: one a line, one array, or an array within an object."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

from keptword.core.errors import InputError
from keptword.formats import limits
from keptword.formats.cursor import Cursor
from keptword.formats.decoding import decode_json
from keptword.formats.fields import ROW_CONVERSATION_KEYS
from keptword.formats.format import Envelope, Format
from keptword.formats.messages.dialects import is_message
from keptword.formats.messages.leftovers import field_kind
from keptword.formats.records import Record, at_line
from keptword.formats.registry import FORMATS, detect

# Exports wrap their list of conversations or spans in an object, under one of these keys.
_LIST_KEYS = frozenset(
    """trajectories conversations samples sessions traces spans resourceSpans resource_spans
    batches data results records rows items logs examples""".split()
)
_ENVELOPES = {known.envelope.key: known.envelope for known in FORMATS if known.envelope}
_LINES_SAMPLED = 20
_HELD_IN_MEMORY = 16 * limits.MEGABYTE


def json_records(cursor: Cursor) -> Iterator[Record | InputError]:
    lines_hold_lists = False
    try:
        if not _opens_with_a_broken_line(cursor.head()):
            for item in _opening_documents(cursor):
                lines_hold_lists = isinstance(item, Record) and item.in_array
                yield item
        for item in _lines(cursor):
            if lines_hold_lists and isinstance(item, Record):
                yield from _listed_on_line(item)
            else:
                yield item
    except InputError as error:
        yield error if error.where else at_line(error, cursor.line)


def _opening_documents(cursor: Cursor) -> Iterator[Record | InputError]:
    """A flaw ends the reading, unless JSON Lines follow the line that has it."""
    try:
        yield from _documents(cursor)
    except InputError as error:
        line = cursor.line
        cursor.take_line()
        following = next(_lines(cursor), None)
        if following and not (isinstance(following, Record) and _is_container(following.data)):
            problem = f"{error.problem}, and what follows was not read"
            raise InputError(problem, f"line {line}", error.remedy) from None
        yield at_line(error, line)
        if following:
            yield following


def has_json_lines(head: bytes) -> bool:
    lines = head.split(b"\n", _LINES_SAMPLED)[:_LINES_SAMPLED]
    return any(line.startswith((b"{", b"[")) and _is_container(line) for line in lines)


def _is_container(line: bytes) -> bool:
    return line.rstrip().endswith((b"}", b"]")) and bool(_decoded(line))


def _decoded(data: bytes | None) -> Any:
    with suppress(InputError):
        return None if data is None else decode_json(data)
    return None


def _opens_with_a_broken_line(head: bytes) -> bool:
    """Whether this is JSON Lines though its first line is not JSON, rather than one document."""
    if not head.startswith((b"{", b"[")):
        return True
    first, _, rest = head.partition(b"\n")
    if first.strip() == b"[" or not has_json_lines(rest):
        return False
    if _is_container(first):
        return False
    text = head.decode("utf-8", "replace")
    try:
        end = json.JSONDecoder().raw_decode(text)[1]
    except json.JSONDecodeError as error:
        ran_out = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        return not (ran_out and text.count("\n") > 2)
    except (RecursionError, ValueError):
        return True
    return end < len(first) and not text[end:].lstrip().startswith(("{", "[", ","))


def _documents(cursor: Cursor) -> Iterator[Record]:
    """Reads whole values, until one that fills a line shows that the rest are JSON Lines."""
    while (opening := cursor.peek()) in (b"{", b"["):
        line = cursor.line
        yield from _array(cursor) if opening == b"[" else _object(cursor)
        last_line = cursor.line
        cursor.accept(b",")
        if last_line == line and cursor.peek() and cursor.line > line:
            return


def _lines(cursor: Cursor) -> Iterator[Record | InputError]:
    while cursor.peek():
        line, data = cursor.line, cursor.take_line()
        if data is None:
            yield at_line(limits.record_too_large(), line)
        else:
            yield Record(data.rstrip(b", \t\r"), line)


def _listed_on_line(line: Record) -> Iterator[Record | InputError]:
    """Collectors and paged exports write a list of records on each line."""
    if not line.data.startswith((b"{", b"[")):
        yield line
        return
    try:
        for record in _documents(Cursor(iter([line.data]))):
            record.line = line.line
            yield record
    except InputError as error:
        yield at_line(error, line.line or 1)


def _array(cursor: Cursor) -> Iterator[Record]:
    element = cursor.first_element()
    first = _decoded(element)
    if element is None or (is_message(first) and not _names_its_conversation(first)):
        line = cursor.line
        yield Record(cursor.take_value(), line)
    else:
        yield from _elements(cursor)


def _elements(cursor: Cursor) -> Iterator[Record]:
    return (Record(data, line, in_array=True) for line, data in cursor.elements())


def _object(cursor: Cursor) -> Iterator[Record]:
    """The records that an object lists, or else the object itself."""
    line, size = cursor.line, 0
    members: dict[str, tuple[bytes, bytes]] = {}
    held: tuple[Envelope, Iterator[Record]] | None = None
    is_wrapper, listed = False, None
    with ExitStack() as stack:
        for quoted_key in cursor.members():
            key = decode_json(quoted_key)
            is_list = cursor.peek() == b"[" and "messages" not in members
            if is_list and (envelope := _ENVELOPES.get(key)):
                is_wrapper = True
                if members.keys() >= set(envelope.needs):
                    yield from _annotated(_elements(cursor), envelope, members)
                else:
                    held = envelope, _set_aside(_elements(cursor), stack)
            elif is_list and key in _LIST_KEYS and _lists_records(cursor):
                is_wrapper, listed = True, _format_listed(cursor)
                yield from _elements(cursor)
            else:
                members[key] = quoted_key, cursor.take_value()
                if (size := size + len(members[key][1])) > limits.MAX_RECORD_BYTES:
                    raise limits.record_too_large()
        if held:
            yield from _annotated(held[1], held[0], members)
    if is_wrapper and "messages" not in members:
        yield from _other_lists(members, listed)
    else:
        yield Record(b"{%b}" % b",".join(map(b":".join, members.values())), line)


def _other_lists(
    members: dict[str, tuple[bytes, bytes]], listed: Format | None
) -> Iterator[Record]:
    """Beside one list of conversations there may be another of its format, under any name."""
    for key, (_, value) in members.items():
        cursor = Cursor(iter([value]))
        is_candidate = listed and cursor.peek() == b"[" and field_kind(key) != "foreign"
        if is_candidate and _format_listed(cursor) is listed:
            yield from (Record(data, in_array=True) for _, data in cursor.elements())


def _format_listed(cursor: Cursor) -> Format | None:
    first = _decoded(cursor.first_element())
    return detect(first) if isinstance(first, dict) else None


def _lists_records(cursor: Cursor) -> bool:
    first = _decoded(cursor.first_element())
    if is_message(first):
        return _names_its_conversation(first)
    if isinstance(first, list):
        return bool(first) and is_message(first[0])
    return isinstance(first, dict) and detect(first) is not None


def _names_its_conversation(message: Any) -> bool:
    return any(key in message for key in ROW_CONVERSATION_KEYS)


def _annotated(
    records: Iterable[Record], envelope: Envelope, members: dict[str, tuple[bytes, bytes]]
) -> Iterator[Record]:
    header = {key: decode_json(members[key][1]) for key in envelope.needs if key in members}
    annotate = envelope.annotator(header)
    del header
    for record in records:
        record.extra = annotate(record.data)
        yield record


def _set_aside(records: Iterable[Record], stack: ExitStack) -> Iterator[Record]:
    """Keeps records on disk until the facts that they need, later in the file, have been read."""
    import pickle
    from tempfile import SpooledTemporaryFile

    file, count = stack.enter_context(SpooledTemporaryFile(_HELD_IN_MEMORY)), 0  # noqa: SIM115
    for record in records:
        pickle.dump(record, file)
        count += 1
    file.seek(0)
    return (pickle.load(file) for _ in range(count))
