"""What a spreadsheet makes of a cell that nobody edited: 0042 becomes 42, and times are recast."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

_DIGITS_KEPT = 15
_NUMBER = re.compile(r"[+-]?[0-9]{1,60}([.,][0-9]{1,60})?(e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_VALUE_WORDS = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m|true|false|(?<=\d)[etz]",
    re.IGNORECASE,
)
_DATES = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y")
_SECONDS_BY_CLOCK = {" %H %M %S": 1, " %I %M %S %p": 1, " %H %M": 60, " %I %M %p": 60, "": 86_400}


class Period(NamedTuple):
    start: datetime
    end: datetime


def number_in(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def numbers_behind(cell: str) -> tuple[Decimal, Decimal] | None:
    """The least and the greatest number that a spreadsheet may have saved as this cell."""
    number = number_in(cell)
    if number is None or re.match(r"\+|-?0\d", cell):
        return None
    lost = Decimal(10) ** (number.adjusted() + 1 - _DIGITS_KEPT)
    if "e" in cell.lower():
        lost = max(lost, Decimal(10) ** int(number.as_tuple().exponent))
    elif lost <= 1 or len(cell.rstrip("0")) > _DIGITS_KEPT:
        return number, number
    return number - lost, number + lost


def may_have_become(text: str, cell: str) -> bool:
    """Whether the cell can be this text, as a number or date or in an encoding that lacks it."""
    text, cell = (" ".join(normalize("NFC", words).split()) for words in (text, cell))
    number, behind = number_in(text), numbers_behind(cell)
    if number is not None and behind:
        return behind[0] <= number <= behind[1]
    if text == cell or (_is_a_value(text) and _is_a_value(cell)):
        return True
    # Windows-1252 has a question mark for each character that it lacks, or two.
    narrowed = text.encode("cp1252", "replace").decode("cp1252")
    return narrowed != text and re.sub(r"\?+", "?", narrowed) == re.sub(r"\?+", "?", cell)


def periods_in(cell: str) -> list[Period]:
    """Each second, minute or day in UTC that the cell can mean; 1/2/2026 gives two."""
    with suppress(ValueError, OverflowError):
        if (moment := datetime.fromisoformat(cell)).tzinfo:
            return [Period(moment, moment + timedelta(seconds=1))]
    parts = " ".join(re.findall(r"\d+|[AP]M", cell.upper()))
    periods = []
    for date, (clock, seconds) in product(_DATES, _SECONDS_BY_CLOCK.items()):
        with suppress(ValueError, OverflowError):
            start = datetime.strptime(parts, date + clock).replace(tzinfo=UTC)
            periods.append(Period(start, start + timedelta(seconds=seconds)))
    return periods


def _is_a_value(text: str) -> bool:
    """A number, date, time, amount or truth value, as opposed to words."""
    rest = _VALUE_WORDS.sub("0", text)
    return any(map(str.isdigit, rest)) and not any(map(str.isalpha, rest))
