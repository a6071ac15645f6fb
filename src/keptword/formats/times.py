"""Times as people and spreadsheets write them, read well enough to put rows in order."""

import re
from datetime import UTC, datetime
from typing import Any

from keptword.core.scanning import deferred
from keptword.formats.traces.step import seconds_of
from keptword.formats.values import as_number, as_text

_CLOCK = deferred(
    r"(?P<before>上午|下午)? ?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s?(?P<after>[ap](?=\.? ?m\b))?(?:\.? ?m\b\.?)? ?(?:utc|gmt)?(?P<offset>[+-]\d\d:?\d\d)?"
)
_MONTH_NAMES = "jan,ene feb mar,mär,mrz apr,abr may,mai jun jul aug,ago sep oct,okt nov dec,dez,dic"
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES.split(), 1) for name in names.split(",")}
_LONGEST_TIME = 60


def readings_of(time: Any) -> tuple[float | None, float | None]:
    """Seconds with the month first, and with the day first; None where that cannot be meant."""
    text = as_text(time).strip().lower()
    if (number := as_number(text.replace(",", "."))) is not None:
        return (seconds_of(number),) * 2
    if seconds := seconds_of(time):
        return seconds, seconds
    if not text or len(text) > _LONGEST_TIME:
        return None, None
    clock = _CLOCK.search(text)
    date = text.replace(clock[0], " ") if clock else text
    seconds = _seconds_into_the_day(clock) if clock else 0
    numbers = [int(digits) for digits in re.findall(r"\d+", date)]
    if clock and not numbers:
        return seconds, seconds
    month_first, day_first = (_midnight(*each) for each in _dates(date, numbers))
    return month_first and month_first + seconds, day_first and day_first + seconds


def _seconds_into_the_day(clock: re.Match[str]) -> float:
    hour, half = int(clock["hour"]), clock["before"] or clock["after"]
    if half:
        hour = hour % 12 + 12 * (half in ("p", "下午"))
    offset = (clock["offset"] or "+0000").replace(":", "")
    ahead = int(offset[0] + "1") * (int(offset[1:3]) * 60 + int(offset[3:]))
    second = float((clock["second"] or "0").replace(",", "."))
    return (hour * 60 + int(clock["minute"]) - ahead) * 60 + second


def _dates(date: str, numbers: list[int]) -> list[tuple[int, int, int]]:
    """Both readings as year, month and day."""
    named = [_MONTHS[word[:3]] for word in re.findall(r"[^\W\d]+", date) if word[:3] in _MONTHS]
    if named and len(numbers) == 2:
        day, year = numbers[::-1] if numbers[0] > 31 else numbers
        return [(year, named[-1], day)] * 2
    first, second, third = numbers if len(numbers) == 3 else (0, 0, 0)
    if first > 31:
        return [(first, second, third)] * 2
    if re.search(r"\d\.\d", date):
        return [(third, second, first)] * 2
    return [(third, first, second), (third, second, first)]


def _midnight(year: int, month: int, day: int) -> float | None:
    try:
        return datetime(year + 2000 * (year < 100), month, day, tzinfo=UTC).timestamp()
    except (ValueError, OverflowError):
        return None
