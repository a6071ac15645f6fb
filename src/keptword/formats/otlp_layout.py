"""Turns an OTLP export of spans or logs from protobuf into its JSON form.

The few messages involved have had the same field numbers since OTLP 1.0, and reading them here
spares users a compiled dependency whose version their own tracer pins.
"""

import math
import struct
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from keptword.core.errors import InputError
from keptword.formats import limits
from keptword.formats.records import Record
from keptword.formats.streams import Chunks
from keptword.formats.values import Json

_VARINT, _FIXED_64, _SIZED, _FIXED_32 = 0, 1, 2, 5
_WIDTHS = {_FIXED_64: 8, _FIXED_32: 4}
_FIRST_FIELD = 1 << 3 | _SIZED


def _text(data: memoryview) -> str:
    return str(data, "utf-8", "replace")


def _integer(data: memoryview | int) -> int:
    number = data if isinstance(data, int) else int.from_bytes(data, "little")
    return number - (1 << 64) if number >> 63 else number


def _double(data: memoryview) -> float | None:
    (number,) = struct.unpack("<d", data)
    return number if math.isfinite(number) else None


# Each field is a name with a decoder, or with the name of a message; `[]` marks a list.
_MESSAGES: dict[str, dict[int, tuple[str, str | Callable[[Any], Any]]]] = {
    "Traces": {1: ("resourceSpans[]", "ResourceSpans")},
    "ResourceSpans": {1: ("resource", "Resource"), 2: ("scopeSpans[]", "ScopeSpans")},
    "ScopeSpans": {2: ("spans[]", "Span")},
    "Span": {
        1: ("traceId", memoryview.hex),
        2: ("spanId", memoryview.hex),
        4: ("parentSpanId", memoryview.hex),
        5: ("name", _text),
        7: ("startTimeUnixNano", _integer),
        8: ("endTimeUnixNano", _integer),
        9: ("attributes[]", "KeyValue"),
        11: ("events[]", "Event"),
        15: ("status", "Status"),
    },
    "Event": {2: ("name", _text), 3: ("attributes[]", "KeyValue")},
    "Status": {2: ("message", _text), 3: ("code", _integer)},
    "Logs": {1: ("resourceLogs[]", "ResourceLogs")},
    "ResourceLogs": {1: ("resource", "Resource"), 2: ("scopeLogs[]", "ScopeLogs")},
    "ScopeLogs": {2: ("logRecords[]", "LogRecord")},
    "LogRecord": {
        5: ("body", "AnyValue"),
        6: ("attributes[]", "KeyValue"),
        9: ("traceId", memoryview.hex),
        10: ("spanId", memoryview.hex),
        12: ("eventName", _text),
    },
    "Resource": {1: ("attributes[]", "KeyValue")},
    "KeyValue": {1: ("key", _text), 2: ("value", "AnyValue")},
    "AnyValue": {
        1: ("stringValue", _text),
        2: ("boolValue", bool),
        3: ("intValue", _integer),
        4: ("doubleValue", _double),
        5: ("arrayValue", "Array"),
        6: ("kvlistValue", "KeyValues"),
        7: ("bytesValue", _text),
    },
    "Array": {1: ("values[]", "AnyValue")},
    "KeyValues": {1: ("values[]", "KeyValue")},
}


def is_otlp(head: bytes) -> bool:
    """An export opens with nested messages, and has a control character that text does not."""
    position = 0
    try:
        for tags in ((_FIRST_FIELD,), (_FIRST_FIELD, 2 << 3 | _SIZED)):
            if head[position] not in tags:
                return False
            _, position = _varint(memoryview(head), position + 1)
    except (IndexError, ValueError):
        return False
    return b"\x12" in head


def otlp_records(chunks: Chunks) -> Iterator[Record]:
    """Exports that were written one after another make one export, so each resource is a record."""
    pending = b""
    for chunk in chunks:
        pending += chunk
        start = 0
        while (end := _end_of_resource(pending, start)) is not None:
            yield Record(msgspec.json.encode(decode_otlp(pending[start:end])))
            start = end
        pending = pending[start:]
    if pending:
        raise InputError("the OTLP protobuf is cut short")


def _end_of_resource(data: bytes, start: int) -> int | None:
    try:
        size, position = _varint(memoryview(data), start + 1)
    except IndexError:
        return None
    except ValueError:
        raise _damaged() from None
    if size > limits.MAX_RECORD_BYTES:
        raise limits.record_too_large()
    return position + size if position + size <= len(data) else None


def decode_otlp(data: bytes) -> Json:
    """Nothing says whether an export holds spans or logs, but a span opens with its trace's id."""
    for signal in ("Traces", "Logs"):
        try:
            return _decode(memoryview(data), signal, 0)
        except (IndexError, TypeError, ValueError, struct.error):
            continue
    raise _damaged()


def _damaged() -> InputError:
    return InputError("the OTLP protobuf is damaged", remedy="Save each request's body unchanged.")


def _decode(data: memoryview, message: str, depth: int) -> Json:
    if depth > limits.MAX_DEPTH:
        raise limits.nested_too_deeply()
    decoded: Json = {}
    for number, raw in _fields(data):
        if field := _MESSAGES[message].get(number):
            name, kind = field
            value = _decode(raw, kind, depth + 1) if isinstance(kind, str) else kind(raw)
            if name.endswith("[]"):
                decoded.setdefault(name[:-2], []).append(value)
            else:
                decoded[name] = value
    if message == "Span" and len(decoded.get("traceId", "")) != 32:
        raise ValueError("not a span")
    return decoded


def _fields(data: memoryview) -> Iterator[tuple[int, Any]]:
    position = 0
    while position < len(data):
        tag, position = _varint(data, position)
        if tag & 7 == _VARINT:
            number, position = _varint(data, position)
            yield tag >> 3, number
            continue
        size, position = (
            _varint(data, position) if tag & 7 == _SIZED else (_WIDTHS.get(tag & 7, -1), position)
        )
        if not 0 <= size <= len(data) - position:
            raise ValueError("not a field")
        yield tag >> 3, data[position : position + size]
        position += size


def _varint(data: memoryview, position: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        number |= (data[position] & 0x7F) << shift
        position += 1
        if data[position - 1] < 0x80:
            return number, position
    raise ValueError("not a number")
