"""Reads the details other than amounts that a reply or a result gives, each in a normal form."""

import datetime
from collections.abc import Hashable, Iterator
from typing import Any, Literal, NamedTuple

from keptword.checks.calls.results import field_lines
from keptword.checks.facts.dates import DateReader, Day
from keptword.checks.languages import Language
from keptword.checks.prose.identifiers import email_addresses, leaves, looks_like_id, mentions
from keptword.core.scanning import deferred
from keptword.core.words import name_words

Kind = Literal["date", "time", "percent", "card", "phone", "email", "id"]

_TIME = deferred(
    r"(?<![\d.:+])(?:(?<!\d-)|(?<=[^:]\d\d:\d\d-)|(?<=^\d\d:\d\d-))"
    r"(\d\d?)(?::(\d\d)(?::\d\d)?)?(?: ?([ap])\.? ?m\b|(?<=:\d\d)(?!\d))"
)
_PERCENT = deferred(r"(?<![\d.,])(\d{1,3}(?:[.,]\d\d?)?) ?(?:%|percent\b)")
_PHONE = deferred(
    r"(?<![\w.-])(?:\+?\d{1,3}[ .-])?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}(?![\w-])|\+\d[\d -]{8,16}\d"
)
_FOUR_DIGITS = deferred(r"(?<![\d,.$-])\d{4}(?![\d-]|[.,]\d)")
_NO_DIGITS = dict.fromkeys(range(ord("0"), ord("9") + 1))
_LAST_DIGITS_KEYS = ("last4", "lastfour", "lastdigits")
_UNIX_TIMES = range(946_684_800, 4_102_444_800)
_MOST_FIELDS = 600
_LONGEST_VALUE = 300


class Detail(NamedTuple):
    """`readings` has several values where the words allow it: 03/04, or 3:00 with no "pm"."""

    kind: Kind
    start: int
    end: int
    readings: tuple[Hashable, ...]


class Field(NamedTuple):
    """A detail in a call, with the name that it has there and the way that it is spelled."""

    key: str
    spelled: str
    detail: Detail


def details_in(plain: str, original: str, language: Language) -> list[Detail]:
    """In the order of their kinds. None overlaps another."""
    found: list[Detail] = []
    for detail in _candidates(plain, original, language):
        if not any(other.start < detail.end and detail.start < other.end for other in found[-50:]):
            found.append(detail)
    return found


def fields_in(data: Any, language: Language) -> list[Field]:
    found: list[Field] = []
    pairs = list(leaves(data))[:_MOST_FIELDS]
    for key, value in pairs:
        if isinstance(value, str) and "\n" in value and len(pairs) < _MOST_FIELDS:
            pairs += field_lines(value)[:100]
        elif type(value) in (str, int, float) and not str(value).isalpha():
            details = _of_field(key, value, language)
            found += [Field(key, str(value)[d.start : d.end or None], d) for d in details]
    return found


def _candidates(plain: str, original: str, language: Language) -> Iterator[Detail]:
    digits = len(plain) - len(plain.translate(_NO_DIGITS))
    for mention in email_addresses(plain, 0, len(plain)):
        yield Detail("email", mention.start, mention.end, (mention.value.rstrip("."),))
    for start, end, days in language.compiled(DateReader).dates(plain):
        yield Detail("date", start, end, days)
    for match in _PHONE.finditer(plain) if digits >= 9 else ():
        yield Detail("phone", *match.span(), ("".join(filter(str.isdigit, match[0]))[-9:],))
    for match in _TIME.finditer(plain) if digits and ("m" in plain or ":" in plain) else ():
        hour, minute = int(match[1]), int(match[2] or 0)
        if hour < (13 if match[3] else 24) and minute < 60:
            is_plain = hour > 12 or match[1][0] == "0"
            hours = [hour] if is_plain else [hour % 12, hour % 12 + 12]
            hours = [hour % 12 + 12 * (match[3] == "p")] if match[3] else hours
            yield Detail("time", *match.span(), tuple(each * 60 + minute for each in hours))
    for match in _PERCENT.finditer(plain) if "%" in plain or "percent" in plain else ():
        yield Detail("percent", *match.span(), (float(match[1].replace(",", ".")),))
    for match in _FOUR_DIGITS.finditer(plain) if digits >= 4 else ():
        if language.says("values.last_digits", plain[max(0, match.start() - 16) : match.start()]):
            yield Detail("card", *match.span(), (match[0],))
    for mention in mentions(original, 0, len(original)):
        id_ = mention.value
        if len(id_) >= 4 and id_.count("-") * 3 < len(id_) and not id_.isalpha():
            yield Detail("id", mention.start, mention.end, (id_,))


def _of_field(key: str, value: str | int | float, language: Language) -> Iterator[Detail]:
    """A field's name tells what a bare number is. Text is read as a reply is."""
    words, text = {*name_words(key)}, str(value)[:_LONGEST_VALUE]
    digits, plain = "".join(filter(str.isdigit, text)), text.lower()
    is_number = text.replace(".", "", 1).isdecimal()
    if is_number and key.lower().replace("_", "").endswith(_LAST_DIGITS_KEYS):
        yield Detail("card", 0, 0, (text.zfill(4),))
    elif is_number and words & {"percent", "percentage", "pct"}:
        yield Detail("percent", 0, 0, (float(text), float(text) * 100))
    elif type(value) is int and unix_days(value) and not words & {"id", "phone", "number"}:
        yield Detail("date", 0, 0, unix_days(value))
    elif words & {"phone", "mobile", "telephone"} and len(digits) >= 9:
        yield Detail("phone", 0, 0, (digits[-9:],))
    elif type(value) is int and looks_like_id(text):
        yield Detail("id", 0, 0, (text,))
    elif plain[10:11] == "t" and plain[4:5] == "-" and digits:
        yield from details_in(f"{plain[:10]} {plain[11:]}", "", language)
    elif isinstance(value, str) and (digits or "@" in text) and len(plain) == len(text):
        yield from details_in(plain, text, language)


def unix_days(number: int) -> tuple[Day, ...]:
    """The days that a Unix time, in seconds or milliseconds, falls on somewhere in the world."""
    seconds = number // 1000 if number // 1000 in _UNIX_TIMES else number
    if seconds not in _UNIX_TIMES:
        return ()
    utc = datetime.datetime.fromtimestamp(seconds, datetime.UTC)
    times = (utc + datetime.timedelta(hours=hours) for hours in (0, -12, 14))
    return tuple(dict.fromkeys(Day(time.month, time.day, time.year) for time in times))
