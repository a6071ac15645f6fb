"""Finds ids in prose and in data, and tells whether two look like ids of one kind."""

import re
import string
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

# Words and short numbers are passed over inside the pattern, which is quicker than one by one.
_ORDINARY_WORDS = r"(?:(?:[A-Z]?[a-z]*+|(?<!#)[0-9]{1,4}+)-?[^A-Za-z0-9_-]+){0,50}"
_CANDIDATE = re.compile(rf"{_ORDINARY_WORDS}([A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*)?")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}")
_MEASURE = re.compile(
    r"\d{1,4}-?[A-Za-z]{1,7}|\d\d?h\d\d|\d{4}-\d\d-\d\d.*|\d{1,2}-\d{1,2}(?:-\d+)?"
)
_SHAPES = str.maketrans(string.ascii_lowercase + string.digits, "a" * 26 + "9" * 10)
_MONEY_SIGNS = "$€£¥₹"


class Mention(Struct, gc=False):
    """An id in a message: `value` is its comparable form, and `label` the words before it."""

    value: str
    start: int
    end: int
    label: str


def normal_form(value: object) -> str:
    return str(value).strip().lstrip("#").lower()


def looks_like_id(word: str) -> bool:
    """Letters with digits, a long number, or a code in capitals; not a date or a measure."""
    if word.isalpha():
        return len(word) == 6 and word.isupper()
    if word.isdigit():
        return len(word) >= 5
    if not 3 <= len(word) <= 64 or not any(map(str.isdigit, word)):
        return False
    is_code = len(word) >= 6 and word.isalnum() and word.isupper()
    return is_code or not _MEASURE.fullmatch(word)


def mentions(text: str, start: int, end: int) -> list[Mention]:
    """The ids in part of a message. A short number counts only after `#`."""
    found: list[Mention] = []
    for match in _CANDIDATE.finditer(text, start, end):
        word, at = match[1], match.start(1)
        if word is None:
            continue
        before = text[at - 1 : at]
        if before and before in _MONEY_SIGNS:
            continue
        if looks_like_id(word) or (before == "#" and word.isdigit() and len(word) > 1):
            found.append(Mention(word.lower(), at, match.end(), _label(text, start, at)))
    return found


def email_addresses(text: str, start: int, end: int) -> list[Mention]:
    matches = _EMAIL.finditer(text, start, end) if text.find("@", start, end) >= 0 else ()
    return [Mention(m[0].lower(), *m.span(), _label(text, start, m.start())) for m in matches]


def _label(text: str, start: int, at: int) -> str:
    return " ".join(text[max(start, at - 24) : at].split()[-2:])


def same_shape(first: str, second: str) -> bool:
    """Whether two ids, in normal form, could be issued by the same system for the same thing."""
    if "@" in first or "@" in second:
        return "@" in first and "@" in second
    if first.isdigit() or second.isdigit():
        return first.isdigit() and second.isdigit() and len(first) == len(second)
    prefix, other_prefix = first.rstrip("0123456789"), second.rstrip("0123456789")
    if prefix == other_prefix or first.rpartition("_")[0] == second.rpartition("_")[0] != "":
        return True
    if _is_record_locator(first) and _is_record_locator(second):
        return True
    return len(first) >= 12 and first[:3] == second[:3] and len(first) == len(second)


def same_pattern(first: str, second: str) -> bool:
    """Letters and digits in the same places, as in A-100 and B-200: a weaker likeness."""
    return first.translate(_SHAPES) == second.translate(_SHAPES)


def _is_record_locator(value: str) -> bool:
    """Six letters and digits in any mix, unless it reads as a prefix and a serial number."""
    shape = value.translate(_SHAPES)
    return len(value) == 6 and value.isalnum() and shape not in ("aaa999", "aa9999", "a99999")


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each scalar in parsed JSON with the key that holds it, in order."""
    stack = [(key, value)]
    while stack:
        key, value = stack.pop()
        if isinstance(value, dict):
            stack.extend(reversed(value.items()))
        elif isinstance(value, list):
            stack.extend((key, item) for item in reversed(value))
        else:
            yield key, value


def has_word(text: str, word: str) -> bool:
    """`A-104` is not in `A-1042`."""
    at = text.find(word)
    while at >= 0:
        end = at + len(word)
        if not text[at - 1 : at].isalnum() and not text[end : end + 1].isalnum():
            return True
        at = text.find(word, at + 1)
    return False
