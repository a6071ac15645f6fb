"""Lenient access to decoded JSON, whose types no log can be trusted to keep."""

import math
from typing import Any

from keptword.core.words import name_words
from keptword.formats.decoding import json_text, parse_embedded
from keptword.privacy.masking import mask_unread

Json = dict[str, Any]

EMPTY: tuple[Any, ...] = (None, "", [], {})
_UNSET = ("", "false", "no", "none", "null", "0")


def as_dict(value: Any) -> Json:
    if isinstance(value, str):
        value = parse_embedded(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """A list as it is, and a lone object as a list of one."""
    if isinstance(value, str):
        value = parse_embedded(value)
    if isinstance(value, list):
        return value
    return [value] if isinstance(value, dict) else []


def objects(value: Any) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json_text(value)


def as_name(value: Any) -> str | None:
    """An id or a name, which logs write as text or as a number."""
    if isinstance(value, str):
        return value or None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (int, float) else None


def as_number(value: Any) -> float | None:
    if not isinstance(value, (int, float, str)):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_integer(value: Any) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and number.is_integer() else None


def first_of(record: Json, *keys: str) -> Any:
    """The value of the first of `keys` that is present and not null."""
    for key in keys:
        value = record.get(key)
        if value is not None:
            return value
    return None


def first_filled(record: Json, *keys: str) -> Any:
    """As `first_of`, but an empty value gives way to a later one that is not."""
    for key in keys:
        if key in record and record[key] not in EMPTY:
            return record[key]
    return first_of(record, *keys)


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = as_dict(value).get(key)
    return value


def member(value: Any, *path: str) -> Any:
    """As `dig`, for camelCase names that a vendor's Python SDK writes in snake_case."""
    for key in path:
        value = first_of(as_dict(value), key, "_".join(name_words(key)))
    return value


def renamed(record: Json, names: dict[str, str]) -> Json:
    return {names.get(key, key): value for key, value in record.items()}


def overlaid(record: Json, fields: Json) -> Json:
    """`record` with those of `fields` that are known."""
    return record | {key: value for key, value in fields.items() if value is not None}


def is_set(flag: Any) -> bool:
    """A flag or an error's text; a table spells false as a word."""
    return flag.strip().lower() not in _UNSET if isinstance(flag, str) else bool(flag)


def without_nulls(record: Json) -> Json:
    return {key: value for key, value in record.items() if value not in EMPTY}


def quoted(name: Any) -> str:
    """A key, role or type from a log, made short and harmless enough for a message."""
    return ascii(mask_unread(name)[:40]) if isinstance(name, str) else type(name).__name__
