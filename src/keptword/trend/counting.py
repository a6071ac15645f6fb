"""Counts conversations by time, release, slice and cause, in any order and in bounded memory."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from keptword.core.report import CRITICAL_DIMENSIONS, Evidence, Report
from keptword.core.verdicts import without_advisory
from keptword.formats.circumstances import RELEASE, Field, customer_of, fields_of, time_of
from keptword.formats.traces.step import iso_time
from keptword.trend.result import Example

DAY = 86_400
UNDATED = 0
"""The period of conversations that have no time."""

MOST_VALUES = 50
MOST_FIELDS = 40
OTHER = "(other)"

# Each is a multiple of the one before, so that periods merge exactly as they become too many.
_PERIOD_SECONDS = (1, 10, 60, 300, 900, 3600, 10_800, 21_600, DAY)
_MOST_PERIODS = 1000
_MOST_CHOSEN_VALUES = 500
_MOST_REMEMBERED_FAULTS = 100_000
_LONGEST_QUOTE = 200


class Cause(NamedTuple):
    status: str
    check: str


REJECTED = Cause("reject", "any-failure")
UNCHECKED = Cause("unknown", "any-unchecked")


class Found(Struct, gc=False):
    """`weight` grows faster than `count` when one customer meets the cause again on one day."""

    count: int
    weight: int
    example: Example | None


class Cell:
    """What was counted for one release and one slice, by the start of each period."""

    def __init__(self) -> None:
        self.conversations: defaultdict[int, int] = defaultdict(int)
        self.found: defaultdict[Cause, dict[int, Found]] = defaultdict(dict)

    def count(
        self, cause: Cause, period: int, count: int, weight: int, example: Example | None
    ) -> None:
        if found := self.found[cause].get(period):
            found.count += count
            found.weight += weight
            found.example = found.example or example
        else:
            self.found[cause][period] = Found(count, weight, example)

    def discount(self, cause: Cause, period: int, weight: int, position: int | None) -> None:
        if found := self.found[cause].get(period):
            found.count -= 1
            found.weight = max(found.weight - weight, found.count)
            if found.example and found.example.position == position:
                found.example = None
            if not found.count:
                del self.found[cause][period]


class TrendCounter:
    """Give it each conversation once. It is not safe to use from two threads at a time.

    A metadata field is a slice for as long as it has few values, and always if it is in `by`.
    Without `content`, no other metadata is used and examples quote nothing.
    """

    def __init__(self, by: Collection[str] = (), *, content: bool = True) -> None:
        self.by = by
        self.cells: dict[str | None, dict[Field | None, Cell]] = {}
        self.values: dict[str, set[str]] = {}
        self.too_varied: set[str] = set()
        self.has_more_fields = False
        self.periods: set[int] = set()
        self.period_seconds = _PERIOD_SECONDS[0]
        self._content = content
        self._chosen_keys = {RELEASE, *by, *(name.partition(".")[0] for name in by)}
        self._faults: dict[int, int] = {}

    def add(self, report: Report, run: str | None = None, position: int | None = None) -> None:
        """`run` and `position` are kept with examples, to find the conversation again."""
        time = time_of(report.metadata)
        period = self._period_of(time)
        cells = self._cells_of(report)
        for cell in cells:
            cell.conversations[period] += 1
        for cause, evidence in causes_of(report).items():
            example = self._example(report, evidence, time, run, position)
            weight = self._weight(customer_of(report.metadata), cause, period, 1)
            for cell in cells:
                cell.count(cause, period, 1, weight, example)
        if period != UNDATED and period not in self.periods:
            self.periods.add(period)
            while len(self.periods) > _MOST_PERIODS and self.period_seconds < DAY:
                self._lengthen_periods()

    def remove(self, report: Report, position: int | None = None) -> None:
        """Undoes `add`, and drops a period, release or slice that has nothing left."""
        period = self._period_of(time_of(report.metadata))
        cells = self._cells_holding(report, period)
        for cause in causes_of(report):
            weight = self._weight(customer_of(report.metadata), cause, period, -1)
            for cell in cells:
                cell.discount(cause, period, weight, position)
        for cell in cells:
            cell.conversations[period] -= 1
            if not cell.conversations[period]:
                del cell.conversations[period]
        if not any(period in own[None].conversations for own in self.cells.values()):
            self.periods.discard(period)
        if not (cells and all(cell.conversations for cell in cells)):
            self._drop_empty_cells()

    def _period_of(self, time: float | None) -> int:
        return UNDATED if time is None else int(time) - int(time) % self.period_seconds

    def _drop_empty_cells(self) -> None:
        self.cells = {
            release: {field: cell for field, cell in own.items() if cell.conversations}
            for release, own in self.cells.items()
            if own[None].conversations
        }
        used = {(RELEASE, release) for release in self.cells if release}
        used |= {field for own in self.cells.values() for field in own if field}
        for name, values in self.values.items():
            values -= {value for value in values if (name, value) not in used}

    def _fields_of(self, report: Report) -> Sequence[tuple[str, str]]:
        metadata = report.metadata
        if not self._content:
            metadata = {key: metadata[key] for key in metadata if key in self._chosen_keys}
        return fields_of(metadata, report.slices, report.arm)

    def _cells_holding(self, report: Report, period: int) -> list[Cell]:
        """A value that found no room was counted as other, even if there is room for it now."""
        fields = self._fields_of(report)
        release = dict(reversed(fields)).get(RELEASE)
        known = self.cells.get(release) or self.cells.get(OTHER, {})

        def holds(field: tuple[str, str] | None) -> bool:
            return field in known and period in known[field].conversations

        own = {field if holds(field) else (field[0], OTHER) for field in fields}
        return [known[field] for field in (None, *own) if holds(field)]

    def _cells_of(self, report: Report) -> list[Cell]:
        fields = self._fields_of(report)
        release = dict(reversed(fields)).get(RELEASE)
        if release not in self.cells:
            release = release if release is None else self._admit(RELEASE, release)
            self.cells.setdefault(release, {None: Cell()})
        known = self.cells[release]
        cells = [known[None]]
        for field in fields:
            if cell := known.get(field):
                cells.append(cell)
            elif field[0] != RELEASE and (value := self._admit(*field)):
                cell = known.setdefault((field[0], value), Cell())
                cells += [] if cell in cells else [cell]
        return cells

    def _admit(self, name: str, value: str) -> str | None:
        """The value under which to count it, if its field is a slice."""
        if name in self.too_varied:
            return None
        chosen = name == RELEASE or name in self.by
        is_full = len(self.values) + len(self.too_varied) >= MOST_FIELDS
        if is_full and name not in self.values and not chosen:
            self.has_more_fields = True
            return None
        values = self.values.setdefault(name, set())
        if value in values or len(values) < (_MOST_CHOSEN_VALUES if chosen else MOST_VALUES):
            values.add(value)
            return value
        if chosen:
            return OTHER
        self.too_varied.add(name)
        for old in self.values.pop(name):
            for cells in self.cells.values():
                cells.pop((name, old), None)
        return None

    def _weight(self, customer: str | None, cause: Cause, period: int, step: int) -> int:
        """The weights of a customer's k faults of one day add up to k²."""
        if customer is None:
            return 1
        if len(self._faults) >= _MOST_REMEMBERED_FAULTS:
            self._faults.clear()
        key = hash((customer, cause, period // DAY))
        before = self._faults.get(key, 0)
        self._faults[key] = max(before + step, 0)
        return abs(self._faults[key] ** 2 - before**2)

    def _example(
        self,
        report: Report,
        evidence: Evidence | None,
        time: float | None,
        run: str | None,
        position: int | None,
    ) -> Example:
        quote = evidence.quote if evidence and self._content else None
        timestamp = None if time is None else iso_time(int(time))
        return Example(
            report.trajectory_id, timestamp, quote and quote[:_LONGEST_QUOTE], run, position
        )

    def _lengthen_periods(self) -> None:
        seconds = _PERIOD_SECONDS[_PERIOD_SECONDS.index(self.period_seconds) + 1]
        longer = {period: period - period % seconds for period in (UNDATED, *self.periods)}
        self.period_seconds, self.periods = seconds, set(longer.values()) - {UNDATED}
        for cell in self._every_cell():
            conversations, found = cell.conversations, cell.found
            cell.conversations, cell.found = defaultdict(int), defaultdict(dict)
            for period, count in conversations.items():
                cell.conversations[longer[period]] += count
            for cause, periods in found.items():
                for period, item in periods.items():
                    cell.count(cause, longer[period], item.count, item.weight, item.example)

    def _every_cell(self) -> Iterator[Cell]:
        return (cell for cells in self.cells.values() for cell in cells.values())


def causes_of(report: Report) -> dict[Cause, Evidence | None]:
    """What a conversation counts towards, each with the first evidence of it."""
    if report.release_recommendation == "accept":
        return {}
    report = without_advisory(report)
    causes: dict[Cause, Evidence | None] = {}
    for result in report.dimensions:
        for item in result.evidence:
            if item.verdict == "fail":
                causes.setdefault(Cause("fail", item.check), item)
                if result.dimension in CRITICAL_DIMENSIONS:
                    causes.setdefault(REJECTED, item)
            elif item.verdict == "uncertain":
                status = "unchecked" if item.unchecked else "suspicious"
                causes.setdefault(Cause(status, item.check), item)
    critical = report.dimensions[: len(CRITICAL_DIMENSIONS)]
    if REJECTED not in causes and (report.error or any(result.unchecked for result in critical)):
        causes[UNCHECKED] = None
    return causes
