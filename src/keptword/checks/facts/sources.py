"""All that the agent could know so far: instructions, context, the customer and the calls."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice, repeat
from typing import Any

from keptword.checks.calls import Call
from keptword.checks.facts.amounts import NUMBER, readings
from keptword.checks.facts.dates import DateReader, Day, Duration
from keptword.checks.facts.details import Detail, Field, details_in, fields_in, unix_days
from keptword.checks.facts.money_fields import MoneyRecord, money_in
from keptword.checks.facts.spoken import Spoken
from keptword.checks.languages import Language, built_in
from keptword.checks.prose.identifiers import has_word
from keptword.checks.prose.text import Text
from keptword.checks.timeline import Timeline
from keptword.core.json_text import compact_text
from keptword.core.scanning import deferred

_DIGITS_ONLY = bytes(byte if byte in b"0123456789." else 32 for byte in range(256))
_ID_CHARACTERS = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256))
_FIELD_SEPARATORS = str.maketrans('"-[],}', "      ")
_STAMP = deferred(r"(-\d\d)t(?=\d)")
_RECENT_CALLS = 30
_MOST_LINES = 2000
_LONGEST_SEARCHED = 50_000

Extractor = Callable[[str], Iterable[Hashable]]


class Sources:
    """Each index is built only when a look-up needs it, and only over what is new."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, log = timeline, timeline.trajectory
        given = [log.instructions or "", *(tool.description for tool in log.tools)]
        self._texts = ["\n".join(given).lower(), compact_text(log.context).lower()]
        self._indexes: dict[Extractor, tuple[set[Hashable], int]] = {}
        self._money: dict[Call, MoneyRecord] = {}
        self._fields: dict[Call, list[Field]] = {}

    @property
    def calls(self) -> list[Call]:
        """The recent calls that succeeded, and whose results are small enough to search."""
        recent = (c for c in self._timeline.calls[-_RECENT_CALLS:] if c.status in ("ok", "pending"))
        return [call for call in recent if len(call.result_text) < _LONGEST_SEARCHED]

    def money(self, call: Call) -> MoneyRecord:
        if call not in self._money:
            self._money[call] = money_in(*([call.arguments] if call.is_attempt else []), call.data)
        return self._money[call]

    def fields(self, call: Call) -> list[Field]:
        if call not in self._fields:
            parts = [call.arguments, call.data] if call.is_attempt else call.data
            self._fields[call] = fields_in(parts, built_in("en"))
        return self._fields[call]

    def unseen(self, spelled: set[str]) -> set[str]:
        """The numbers that no source spells the same way: a quick way to pass over the rest."""
        return self._missing(spelled_numbers, spelled)

    def has_number(self, values: Sequence[Decimal]) -> bool:
        spellings = set()
        for value in values:
            whole, _, fraction = f"{value:f}".partition(".")
            fraction = fraction.rstrip("0")
            spellings.update({f"{whole}.{fraction:0<1}", f"{whole}.{fraction:0<2}"})
            spellings.update([] if fraction else [whole])
        is_spelled = self._has_any(spelled_numbers, spellings)
        return is_spelled or self._has_any(self._other_numbers, {*values})

    def has(self, detail: Detail) -> bool:
        kind, first = detail.kind, detail.readings[0]
        if kind in ("id", "email"):
            return self.has_id(str(first))
        if kind == "percent":
            return self.has_number([Decimal(str(first)), Decimal(str(first)) / 100])
        if isinstance(first, Day):
            stamp = f"{first.year or ''}-{first.month:02}-{first.day:02}"
            days = [day for day in detail.readings if isinstance(day, Day)]
            forms = {form for d in days for form in ((d, Day(*d[:2])) if d.year else (d[:2],))}
            is_recent = any(stamp in text for text in self._current()[-8:])
            is_recent = is_recent or any(stamp in call.argument_text for call in self.calls[-3:])
            return is_recent or self._has_any(self._days, forms)
        if kind == "time" and type(first) is int:
            clock = f"{first // 60:02}:{first % 60:02}"
            if any(clock in text for text in self._current()):
                return True
        is_an_ending = kind != "time" and self._has_any(_number_endings, {first})
        return is_an_ending or self._has_any(self._details, {(kind, r) for r in detail.readings})

    def has_id(self, id_: str) -> bool:
        is_spelled = any(
            id_ in text and has_word(text, id_)
            for text in reversed(self._current()[-_RECENT_CALLS:])
        )
        return is_spelled or not self._missing(_id_parts, set(_id_parts(id_)))

    def has_duration(self, duration: Duration) -> bool:
        return not self._missing(self._durations, {(n, duration.unit) for n in duration.numbers})

    def _current(self) -> list[str]:
        for source in self._timeline.sources[len(self._texts) - 2 :]:
            if isinstance(source, str):
                self._texts.append(source.lower())
            else:
                is_real = source.is_attempt and source.status != "failed"
                self._texts.append(f"{source.argument_text * is_real}\n{source.result_text}")
        return self._texts

    def _in_digits(self, text: str) -> str:
        """What the customer said, or a short result, with its numbers in words read too."""
        language = self._timeline.languages[-1]
        prose = (line for line in text.split("\n") if 0 < len(line) < 1000 and line[0] not in "{[")
        return "\n".join(
            [text, *(_line_in_digits(line, language) for line in islice(prose, _MOST_LINES))]
        )

    def _details(self, text: str) -> Iterable[Hashable]:
        found = details_in(_STAMP.sub(r"\1 ", self._in_digits(text)), "", built_in("en"))
        return [(detail.kind, reading) for detail in found for reading in detail.readings]

    def _days(self, text: str) -> Iterable[Hashable]:
        plain = " ".join(self._in_digits(text).replace("\\n", " ").replace("\\", " ").split())
        dates = (found for reader in self._readers() for found in reader.dates(plain))
        days = [day for found in dates for day in found.readings]
        stamps = (run for run in spelled_numbers(text) if len(run) in (10, 13) and run.isdigit())
        days += [day for stamp in stamps for day in unix_days(int(stamp))]
        return [form for day in days for form in (day, day[:2])]

    def _durations(self, text: str) -> Iterable[Hashable]:
        plain = self._in_digits(text).replace("*", "")
        spans = (span for reader in self._readers() for span in reader.durations(plain))
        return [(n, span.unit) for span in spans for n in span.numbers] + _durations_in_fields(
            plain
        )

    def _readers(self) -> list[DateReader]:
        return [each.compiled(DateReader) for each in {built_in("en"), *self._timeline.languages}]

    def _other_numbers(self, text: str) -> list[Decimal]:
        """Numbers that a plain spelling misses: in words, with commas, or with a float's tail."""
        text = self._in_digits(text)
        numbers = (value for number in set(NUMBER.findall(text)) for value in readings(number))
        return [round(value, 6) for value in numbers if value < 10**15]

    def _has_any(self, extract: Extractor, wanted: set[Any]) -> bool:
        return len(self._missing(extract, wanted)) < len(wanted)

    def _missing(self, extract: Extractor, wanted: set[Any]) -> set[Any]:
        found, read = self._indexes.get(extract) or (set(), 0)
        if not wanted <= found and read < len(texts := self._current()):
            found.update(extract("\n".join(texts[read:])))
            self._indexes[extract] = found, len(texts)
        return wanted - found


@lru_cache(maxsize=2048)
def _line_in_digits(line: str, language: Language) -> str:
    """Empty where it has no number in words. Most lines are the instructions', and come again."""
    written = Text(line)
    spoken = Spoken(written, language).text
    return "" if spoken is written else spoken.plain


def spelled_numbers(text: str) -> set[str]:
    """Runs of digits and decimal points, found far faster than a pattern could."""
    runs = text.encode("utf-8", "replace").translate(_DIGITS_ONLY).decode().split()
    return set(map(str.removesuffix, runs, repeat("."))) - {""}


def without_zeros(number: str) -> str:
    """12.50 is 12.5, and 12.00 is 12."""
    return number.rstrip("0").removesuffix(".") if "." in number else number


def _id_parts(text: str) -> list[str]:
    return text.encode("utf-8", "replace").translate(_ID_CHARACTERS).decode().split()


def _number_endings(text: str) -> list[str]:
    return [run[-length:] for run in spelled_numbers(text) for length in (4, 9)]


def _durations_in_fields(plain: str) -> list[tuple[int, str]]:
    """A field can carry the unit in its name: `"eta_days":5`, `"business_days":"3-5"`."""
    found = []
    for unit in ("hour", "day", "week", "month"):
        for rest in plain.split(f'{unit}s":')[1:]:
            words = rest[:12].partition(',"')[0].translate(_FIELD_SEPARATORS).split()
            found += [(int(word), unit) for word in words if word.isdecimal()]
    return found
