"""The counts as series over time, for all traffic and for each release and slice."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keptword.formats.circumstances import RELEASE, Field
from keptword.stats.rises import Counts
from keptword.trend.counting import DAY, UNDATED, Cause, Cell, TrendCounter

# Below this, a field's values name single conversations or people, and are no slices.
_FEWEST_FOR_EACH_VALUE = 5


class Group(NamedTuple):
    """None stands for every release, or for every slice."""

    release: str | None = None
    field: Field | None = None

    @property
    def where(self) -> dict[str, str]:
        where = {RELEASE: self.release} if self.release else {}
        return where | dict([self.field] if self.field else [])


class Series:
    """`releases` come oldest first. A field with one value for everybody is no slice."""

    def __init__(self, counter: TrendCounter) -> None:
        self.periods = sorted(counter.periods)
        self.period_seconds = counter.period_seconds
        self._column_of = {period: at for at, period in enumerate([UNDATED, *self.periods])}
        self._totals: dict[Cell, Counts] = {}
        self.cells: dict[Group, list[Cell]] = defaultdict(list, {Group(): []})
        for release, cells in counter.cells.items():
            for field, cell in cells.items():
                for group in {Group(None, field), Group(release, field)}:
                    self.cells[group] += [cell] if cell.conversations else []
        groups = [group for group, cells in self.cells.items() if cells]
        self.releases = sorted({group.release for group in groups if group.release}, key=self._age)
        self.fields = self._slices({group.field for group in groups if group.field}, counter)
        found = (cell.found.items() for cell in self.cells[Group()])
        self.causes = sorted({cause for items in found for cause, periods in items if periods})

    def size(self, group: Group) -> int:
        return sum(sum(cell.conversations.values()) for cell in self.cells[group])

    def count(self, group: Group, cause: Cause) -> int:
        cells = self.cells[group]
        return sum(found.count for cell in cells for found in cell.found.get(cause, {}).values())

    def first_seen(self, release: str) -> int | None:
        [cell] = self.cells[Group(release)]
        return min(cell.conversations.keys() - {UNDATED}, default=None)

    def counts(self, group: Group, cause: Cause) -> Counts:
        counts = np.zeros((3, len(self.periods) + 1))
        for cell in self.cells[group]:
            if cell not in self._totals:
                self._totals[cell] = np.zeros(len(self.periods) + 1)
                self._totals[cell][self._columns(cell.conversations)] = [
                    *cell.conversations.values()
                ]
            counts[1] += self._totals[cell]
            if found := cell.found.get(cause):
                columns = self._columns(found)
                counts[0, columns] += [item.count for item in found.values()]
                counts[2, columns] += [item.weight for item in found.values()]
        return counts[:, 1:]

    def _columns(self, periods: Iterable[int]) -> NDArray[np.int64]:
        """The first column takes the undated, and is then cut off."""
        return np.fromiter(map(self._column_of.__getitem__, periods), np.int64)

    def _age(self, release: str) -> tuple[int, list[str]]:
        """By when it began. Of those that were there from the first, v9 is older than v10."""
        name = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", release)]
        first = self.first_seen(release)
        if first is None:
            return 0, name
        opening = min(DAY, (self.periods[-1] - self.periods[0]) // 20)
        return (0 if first <= self.periods[0] + opening else first), name

    def _slices(self, fields: set[Field], counter: TrendCounter) -> list[Field]:
        sizes: dict[str, list[int]] = defaultdict(list)
        for field in fields:
            sizes[field[0]].append(self.size(Group(None, field)))
        everybody = [self.size(Group())]
        names = {
            name
            for name, values in sizes.items()
            if values != everybody and sum(values) >= _FEWEST_FOR_EACH_VALUE * len(values)
        }
        return sorted(field for field in fields if field[0] in names or field[0] in counter.by)
