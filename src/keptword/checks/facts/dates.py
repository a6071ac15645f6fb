"""Reads dates and spans of time in prose."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from keptword.checks.languages import Language, phrases
from keptword.core.scanning import deferred

_ISO = deferred(r"([12](?<!\d.)[09]\d\d)[-/年](\d\d?)[-/月](\d\d?)(?!\d)[日号]?", re.ASCII)
_NUMERIC = deferred(r"(?<![\d./])(\d\d?)([./])(\d\d?)\2(\d{4})(?!\d)", re.ASCII)
_MONTH_AND_DAY = deferred(r"(?<![\d年])(\d\d?)月(\d\d?)[日号]", re.ASCII)


class Day(NamedTuple):
    month: int
    day: int
    year: int | None = None

    @property
    def weekday(self) -> int | None:
        """Counted from Monday as 0. A day with no year, or one that does not exist, has none."""
        try:
            return datetime.date(self.year or 0, self.month, self.day).weekday()
        except ValueError:
            return None

    @property
    def eve(self) -> "Day":
        """The day before. One that does not exist has none, and stays as it is."""
        try:
            eve = datetime.date(self.year or 2001, self.month, self.day) - datetime.timedelta(1)
        except (ValueError, OverflowError):
            return self
        return Day(eve.month, eve.day, self.year and eve.year)

    def agrees_with(self, other: "Day") -> bool:
        return self[:2] == other[:2] and (self.year == other.year or not (self.year and other.year))

    def __str__(self) -> str:
        return f"{self.year or ''}-{self.month:02}-{self.day:02}".lstrip("-")


class DateMention(NamedTuple):
    """`readings` has two days where 03/04/2026 could be either."""

    start: int
    end: int
    readings: tuple[Day, ...]


class Duration(NamedTuple):
    start: int
    end: int
    numbers: tuple[int, ...]
    unit: str


class DateReader:
    def __init__(self, language: Language) -> None:
        values = language.data.get("values", {})
        self._weekdays = {day: n for n, day in enumerate(language.listing("values.weekdays"))}
        self._months = {
            name: number
            for number, names in enumerate(phrases(values.get("months", "")), 1)
            for name in names.split("/")
        }
        self._units = {
            word: unit for unit, words in values.get("units", {}).items() for word in phrases(words)
        }
        month, link = _any_of(self._months), _any_of(phrases(values.get("date_links", "")))
        year = rf"(?:,? (?:{link} )?(?P<year>(?:19|20)\d\d)(?!\d))?"
        self._day_first = deferred(
            rf"(?P<day>[0-9](?<![\d:$.,#-].)[0-9]?)(?:\.|{link})? "
            rf"(?:{link} )?(?P<month>{month})\b{year}"
        )
        self._month_first = deferred(
            rf"(?P<month>{month})\.? (?P<day>[0-9][0-9]?)(?:{link})?(?![\w:]|[.,]\d){year}"
        )
        between = _any_of(phrases(values.get("range_links", "")))
        qualifier = _any_of(phrases(values.get("unit_qualifiers", "")))
        gap = " " if language.spaced else ""
        self._deadlines = tuple(gap + word for word in phrases(values.get("deadlines", "")))
        edge = r"\b" if language.spaced else ""
        self._duration = deferred(
            rf"([0-9](?<![\d.,].)[0-9]{{0,2}})(?: ?(?:[-–—~]|{between}) ?(\d{{1,3}}))?[ -]?"
            rf"(?:{qualifier} ?)?({_any_of(self._units)}){edge}"
        )
        self._span_opening = deferred(rf"(?<![\w:])\d\d? ?(?:[-–]|{between}) ?$")

    def opens_a_span(self, plain: str) -> bool:
        """Whether a text ends as "from 2 to" does."""
        return self._span_opening.search(plain) is not None

    def dates(self, plain: str) -> list[DateMention]:
        return self._dates(plain, any(map(plain.__contains__, self._months)))

    def durations(self, plain: str) -> list[Duration]:
        return [
            Duration(
                *match.span(),
                tuple(map(int, filter(None, match.group(1, 2)))),
                self._units[match[3]],
            )
            for match in self._duration.finditer(plain)
        ]

    def weekday_before(self, plain: str, at: int) -> int | None:
        """The weekday just before a date, counted from Monday as 0."""
        words = plain[max(0, at - 24) : at].replace(",", " ").split()
        words = words[:-1] if words[-1:] in (["the"], ["den"], ["dem"]) else words
        return self._weekdays.get(words[-1]) if words else None

    def deadlines(self, plain: str) -> list[Duration]:
        """The spans of time that say how soon something will happen."""
        return [
            found
            for found in self.durations(plain)
            if found.unit != "month"
            and (
                f" {plain[max(0, found.start - 30) : found.start].rstrip()}".endswith(
                    self._deadlines
                )
                or plain.startswith(self._deadlines, found.end)
            )
        ]

    def _dates(self, plain: str, names_a_month: bool) -> list[DateMention]:
        found = sorted(m for m in self._candidates(plain, names_a_month) if m.readings)
        return [m for n, m in enumerate(found) if not n or m.start >= found[n - 1].end]

    def _candidates(self, plain: str, names_a_month: bool) -> Iterator[DateMention]:
        if "20" in plain or "19" in plain:
            for match in _ISO.finditer(plain):
                yield _mention(match, Day(int(match[2]), int(match[3]), int(match[1])))
        if any(map(plain.__contains__, ("/20", ".20", "/19", ".19"))):
            for match in _NUMERIC.finditer(plain):
                first, second, year = int(match[1]), int(match[3]), int(match[4])
                month_first = [Day(first, second, year)] if match[2] == "/" else []
                yield _mention(match, Day(second, first, year), *month_first)
        if "月" in plain:
            for match in _MONTH_AND_DAY.finditer(plain):
                yield _mention(match, Day(int(match[1]), int(match[2])))
        if names_a_month:
            for match in (*self._month_first.finditer(plain), *self._day_first.finditer(plain)):
                if plain[match.start() - 1 : match.start()].isalpha():
                    continue
                stated = int(match["year"]) if match["year"] else None
                yield _mention(match, Day(self._months[match["month"]], int(match["day"]), stated))


def _mention(match: re.Match[str], *days: Day) -> DateMention:
    possible = tuple(day for day in days if 1 <= day.month <= 12 and 1 <= day.day <= 31)
    return DateMention(*match.span(), possible)


def _any_of(words: list[str] | dict[str, int] | dict[str, str]) -> str:
    """A pattern for the words, which matches nothing if there are none."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True))) or '(?!)'})"
