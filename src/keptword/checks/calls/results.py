"""Opens a tool's result: data written out as text, and the wrappers around the real answer."""

import ast
import json
import re
import warnings
from functools import lru_cache
from typing import Any

from keptword.checks.calls.naming import VOCABULARY
from keptword.core.scanning import deferred
from keptword.core.words import name_words

_FIELD_LINE = deferred(r"^[ \t]{0,8}(?:- )?([^\W\d][\w ]{0,39}): (.{1,200})$", re.MULTILINE)
_SCALAR_FIELD = deferred(r'"(\w{1,40})": ?(true|false|"[^"]{0,200}")')
_XML_FIELD = deferred(r"<(\w{1,40})>([^<]{1,200})</\1>")
_RESPONSE = deferred(r"(?:HTTP )?([245]\d\d)(?: [A-Z][A-Za-z ]{1,30})?[:\s]{1,4}(?=[{\[])")
_OBJECT = deferred(r"[A-Z]\w{1,40}[(\[]\w{1,40}=")
_ASSIGNMENT = deferred(r"\b(\w{1,40})=([^,()\[\]{}]{1,200})")
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None, "nil": None}
_LONGEST_PARSED = 20_000
_MOST_LAYERS = 40

# Past this many keys, or with a list inside, a result is the record itself, and its "status" is
# the record's: an order can be "pending" after a change to it has gone through.
_LARGEST_RECEIPT = 6


def as_data(value: Any) -> Any:
    """JSON or Python inside text, or what can be saved of it when it is cut off or is XML."""
    if not isinstance(value, str):
        return value
    if response := _RESPONSE.match(value):
        code, body = int(response[1]), as_data(value[response.end() :])
        return body if code in (200, 201) else {"status_code": code, "body": body}
    if value.lstrip()[:1] not in ("{", "[", "<", "("):
        return value
    with warnings.catch_warnings(action="ignore"):
        for parse in (json.loads, ast.literal_eval) if len(value) < _LONGEST_PARSED else ():
            try:
                parsed = parse(value.strip())
                return json.loads(json.dumps(parsed, default=str).encode("utf-8", "replace"))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    fields = _SCALAR_FIELD.findall(value, 0, 2000) or _XML_FIELD.findall(value, 0, 2000)
    is_page = "<html" in value[:200].lower()
    return (
        {key: text.strip('"') for key, text in reversed(fields)}
        if fields and not is_page
        else value
    )


def _printed_fields(text: str) -> dict[str, Any]:
    """Those of an object as Python or Java prints it: `Booking(id=7, paid=False)`."""
    fields: dict[str, Any] = {}
    for key, spelled in _ASSIGNMENT.findall(text, 0, 2000):
        value = spelled.strip("'\" ")
        fields.setdefault(key, _CONSTANTS.get(value.lower(), value))
    return fields


def field_lines(text: str) -> list[tuple[str, str]]:
    """The `Name: value` lines of a record that is laid out as text."""
    return _FIELD_LINE.findall(text, 0, _LONGEST_PARSED)


def layers_of(data: Any) -> tuple[list[dict[str, Any]], list[str]]:
    """The objects and the prose that report on the call, from the outside in."""
    objects: list[dict[str, Any]] = []
    prose: list[str] = []
    queue = [data]
    for value in queue:
        if isinstance(value, str):
            objects += [_printed_fields(value)] if _OBJECT.match(value) else []
            prose.append(value)
        elif len(queue) > _MOST_LAYERS:
            continue
        elif isinstance(value, list):
            queue += value[:_MOST_LAYERS]
        elif isinstance(value, dict):
            objects.append(value)
            queue += _sole_part(value)
            for key, item in value.items():
                kinds = kinds_of(key)
                if kinds and ("wrapper" in kinds or "text" in kinds):
                    item = as_data(item)
                    is_text = isinstance(item, str)
                    if ("text" in kinds and is_receipt(value)) if is_text else True:
                        queue.append(item)
    return objects, prose


def _sole_part(value: dict[str, Any]) -> list[dict[str, Any]]:
    """GraphQL wraps a call's errors under its name. A record under its name is left closed."""
    parts = [item for item in value.values() if isinstance(item, dict)] if len(value) == 1 else []
    is_known = any(map(kinds_of, value))
    reports = (part for part in parts if any(_is_a_verdict(*field) for field in part.items()))
    return [] if is_known else list(reports)


def _is_a_verdict(key: str, value: Any) -> bool:
    kinds = kinds_of(key)
    return "flag" in kinds or ("error" in kinds and isinstance(value, list) and bool(value))


def is_receipt(result: Any) -> bool:
    """Whether a result only reports on its call, as against holding a whole record."""
    if not isinstance(result, dict):
        return isinstance(result, str)
    return len(result) <= _LARGEST_RECEIPT and not any(
        isinstance(value, list) and value for value in result.values()
    )


def is_a_listing(result: Any) -> bool:
    """Whether a result is a list of records that say nothing of the call."""
    records = result[:_MOST_LAYERS] if isinstance(result, list) else []
    keys = {key for record in records if isinstance(record, dict) for key in record}
    return bool(keys) and all(kinds_of(key) <= {"state"} for key in keys)


@lru_cache(maxsize=4096)
def kinds_of(key: str) -> frozenset[str]:
    """The lists of field names that hold this one: "flag" for `success`, from `flag_keys`."""
    words = name_words(key)
    spellings = {"".join(words), "".join(words[words[:1] == ("is",) :])}
    # `response_type` and `call_status` can tell of an error, as `status` does.
    is_a_kind = len(words) == 2 and words[0] in VOCABULARY["answers"]
    spellings |= {"status"} if is_a_kind and words[1] in VOCABULARY["states"] else set()
    spellings |= {"errors"} if words[-2:] == ("user", "errors") else set()
    return frozenset(
        name.removesuffix("_keys")
        for name, listed in VOCABULARY.items()
        if name.endswith("_keys") and not listed.isdisjoint(spellings)
    )
