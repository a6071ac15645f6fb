"""Tells a sheet's edit from a cell that has gone out of date since the sheet was made."""

from itertools import pairwise

from keptword.calibration.label_files import LabelRow
from keptword.calibration.respelling import periods_in
from keptword.runs.labels import Label, SheetRow, Step

NOTE = "note"

Cells = dict[str, str]
"""A label's verdicts and its note, by column. A cell that it lacks is empty."""


class SheetHistory:
    """A reviewer's labels on one conversation, set against the row that would change them."""

    def __init__(self, steps: list[Step], row: LabelRow, file: str) -> None:
        self._steps = steps
        self._cells = [{}, *(cells_of(step.standing) for step in steps)]
        self.current = self._cells[-1]
        self.exported = next((step.line for step in steps if step.line.id == row.label_id), None)
        self.is_dated = bool(row.time or (self.exported and "time" not in row.empty))
        self._known = _steps_known(steps, self.exported, row.time or "") if self.is_dated else 0
        self.is_edit = bool(self.exported or self._known)
        base = steps[self._known - 1].line.id if self._known else row.time or ""
        self.origin = SheetRow(file, base)

    def has_moved_on(self, name: str, stated: str) -> bool:
        """Whether the cell was changed elsewhere after the row was made, or last imported."""
        changes = [
            (number, self._steps[number].line.sheet, after.get(name, ""))
            for number, (before, after) in enumerate(pairwise(self._cells))
            if before.get(name) != after.get(name)
        ]
        if not self.is_dated:
            imported = [value for _, sheet, value in changes if sheet == self.origin]
            return imported[-1:] == [stated]
        if not changes:
            return False
        number, sheet, _ = changes[-1]
        if number < self._known or sheet == self.origin:
            return False
        # Another copy of the same sheet may edit the cell again, but not put back what it held.
        is_copy = self._known and sheet and sheet.base == self.origin.base
        return not is_copy or self._cells[self._known].get(name, "") == stated


def cells_of(label: Label | LabelRow | None) -> Cells:
    return {**label.verdicts, **({NOTE: label.note} if label.note else {})} if label else {}


def _steps_known(steps: list[Step], exported: Label | None, time: str) -> int:
    """How many of the steps the row's author had seen. In doubt, the fewer."""
    if exported:
        return [step.line for step in steps].index(exported) + 1
    periods = periods_in(time)
    moments = [period.start for step in steps for period in periods_in(step.line.time)[:1]]
    for number, moment in enumerate(moments, 1):
        if any(period.start <= moment < period.end for period in periods):
            return number
    return sum(moment < min(periods).start for moment in moments) if periods else 0
