"""When a conversation took place, with whom and in which slices, as its metadata tells."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from keptword.formats.times import readings_of
from keptword.formats.values import Json, as_name

Field = tuple[str, str]
"""A name and a value, such as ``("plan", "enterprise")``."""

RELEASE = "release"
NAMED_SLICE = "slice"
"""The field of a slice that has a name and no value, such as `vip`."""

_TIME_KEYS = ("timestamp", "created_at")
NOT_SHARED = frozenset((*_TIME_KEYS, "user_id", "trace_id", "reward_notes"))
_NOBODY = frozenset("anonymous anon guest unknown none null undefined default n/a -".split())
_MASKED = "[masked "
_LONGEST_VALUE = 200
_DEEPEST_FIELD = 3
# From 1973 to 2286. What lies outside is a clock with no date, or a counter.
_EARLIEST, _LATEST = 1e8, 1e10


def time_of(metadata: Json) -> float | None:
    """Seconds since 1970. A date that reads two ways, such as 3/9/2025, gives none."""
    value = metadata.get(_TIME_KEYS[0]) or metadata.get(_TIME_KEYS[1])
    if value is None:
        return None
    try:
        # ISO 8601 is nearly all that is met, and a trend reads a million of them.
        moment = datetime.fromisoformat(value if value[4] == "-" else "")
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError, LookupError):
        readings = {reading for reading in readings_of(value) if reading}
        seconds = readings.pop() if len(readings) == 1 else 0
    return seconds if _EARLIEST < seconds < _LATEST else None


def customer_of(metadata: Json) -> str | None:
    """A masked id, or one such as `anonymous`, stands for many people and so for nobody."""
    user_id = as_name(metadata.get("user_id"))
    return None if not user_id or _MASKED in user_id or user_id.lower() in _NOBODY else user_id


def fields_of(metadata: Json, slices: Iterable[str] = (), arm: str | None = None) -> list[Field]:
    """Each once. A nested field is named as `customer.plan`, and a list gives each of its items."""
    fields: dict[Field, None] = {("arm", arm): None} if arm else {}
    for pair in metadata.items():
        name, value = pair
        if name in NOT_SHARED:
            continue
        if type(value) is not str:
            fields |= dict.fromkeys(_flattened(name, value, _DEEPEST_FIELD))
        elif 0 < len(value) <= _LONGEST_VALUE:
            fields[pair] = None
    for text in slices:
        name, _, value = text.partition(":")
        fields[(name, value) if name and value else (NAMED_SLICE, text)] = None
    return list(fields)


def slice_name(field: Field) -> str:
    """As a log's `slices` and a gate file write it."""
    return field[1] if field[0] == NAMED_SLICE else ":".join(field)


def _flattened(name: str, value: object, depth: int) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, item in value.items() if depth > 1 else ():
            yield from _flattened(f"{name}.{key}", item, depth - 1)
    elif isinstance(value, list):
        for item in value if depth > 1 else ():
            yield from _flattened(name, item, 1)
    elif isinstance(value, bool):
        yield name, str(value).lower()
    elif (text := as_name(value)) and len(text) <= _LONGEST_VALUE:
        yield name, text
