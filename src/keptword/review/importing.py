"""Takes labels back from a spreadsheet, a cell at a time, so that none overwrites a newer one."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from keptword.calibration.label_files import LabelRow, read_label_rows
from keptword.calibration.matching import Finder, Identity
from keptword.calibration.respelling import may_have_become
from keptword.core.errors import InputError
from keptword.core.report import DIMENSIONS
from keptword.core.text import one_line
from keptword.policy.storage import restore_policy
from keptword.review.sheet_history import NOTE, SheetHistory, cells_of
from keptword.runs.labels import Label, LabelStore, LabelVerdict, person
from keptword.runs.reader import Run


class Imported(Struct):
    """`left_out` explains each cell that was not taken, and `replaced` each that overwrote one.

    `outdated` counts the rows with a cell that their reviewer has changed since the sheet was made.
    """

    added: int = 0
    unchanged: int = 0
    outdated: int = 0
    reviewers: list[str] = []
    left_out: list[str] = []
    replaced: list[str] = []
    errors: list[InputError] = []


def import_labels(run: Run, path: Path, default_reviewer: str) -> Imported:
    """Add what each row says anew. A bad row is reported and costs no other row."""
    store, result = LabelStore(run.path), Imported()
    file = str(path.resolve()).encode(errors="replace").decode()
    new = []
    for position, row in _rows_by_reviewer(run, path, store, default_reviewer, result):
        history = SheetHistory(store.record(position, row.reviewer or "").steps, row, file)
        if label := _merged(position, row, history, result):
            new.append(label)
    if new:
        store.append(new)
    result.added = len(new)
    result.reviewers = list({person(label.reviewer): label.reviewer for label in new}.values())
    return result


def _rows_by_reviewer(
    run: Run, path: Path, store: LabelStore, default_reviewer: str, result: Imported
) -> Iterator[tuple[int, LabelRow]]:
    """One row for each conversation and reviewer, with the conversation's position."""
    names = [*DIMENSIONS, *(item.id for item in restore_policy(run.stored_policy()).criteria)]
    conversations = [Identity(r.trajectory_id, r.arm, r.trial) for r in run.reports()]
    rows = list(read_label_rows(path, names))
    finder = Finder(conversations, rows)
    found: dict[tuple[int, str], LabelRow] = {}
    for row in rows:
        if isinstance(row, InputError):
            result.errors.append(row)
            continue
        try:
            row = _as_exported(row, store.by_id(row.label_id or ""), finder)
            position = _position(row, finder)
        except InputError as error:
            result.errors.append(error)
            continue
        row.trajectory_id = conversations[position].trajectory_id
        row.reviewer = row.reviewer or default_reviewer
        key = position, person(row.reviewer)
        found[key] = _joined(found[key], row, result) if key in found else row
    return ((position, row) for (position, _), row in found.items())


def _as_exported(row: LabelRow, exported: Label | None, finder: Finder) -> LabelRow:
    """Undoes what a spreadsheet did to the cells of a row that was exported from this run."""
    if exported is None or not may_have_become(exported.trajectory_id, row.trajectory_id):
        return row
    if not finder.knows(row.trajectory_id):
        row.trajectory_id = exported.trajectory_id
    if row.position is None:
        row.position = exported.position
    for identity in finder.conversations[exported.position : exported.position + 1]:
        if identity.arm and row.arm and may_have_become(identity.arm, row.arm):
            row.arm = identity.arm
    if row.reviewer and may_have_become(exported.reviewer, row.reviewer):
        row.reviewer = exported.reviewer
    if may_have_become(exported.note, row.note):
        row.note = exported.note
    return row


def _position(row: LabelRow, finder: Finder) -> int:
    for name, verdict in row.verdicts.items():
        if verdict == "uncertain":
            remedy = "Write pass, fail or not_applicable, or leave it empty."
            raise InputError(f"{name} is labelled 'uncertain'", row.where, remedy)
    if (position := finder.position(row)) is None:
        problem = f"the run has no conversation {row.trajectory_id[:80]!r}"
        problem += f" in the arm {row.arm[:80]!r}" if row.arm else ""
        problem += "" if row.trial is None else f" with the trial {row.trial}"
        raise InputError(problem, row.where, "Use the trajectory_id of its report.")
    return position


def _joined(first: LabelRow, second: LabelRow, result: Imported) -> LabelRow:
    for name, verdict in first.verdicts.items():
        if second.verdicts.get(name, verdict) != verdict:
            what = _cell_name(first, name)
            result.left_out.append(f"{first.where}: {what} is labelled again, and the last counts")
    notes = dict.fromkeys(filter(None, [first.note, second.note]))
    both_blind = bool(first.blind_verdicts and second.blind_verdicts)
    verdicts = first.verdicts | second.verdicts
    in_sample = first.blind_verdicts is not None or second.blind_verdicts is not None
    return replace(
        second,
        verdicts=verdicts,
        note="\n".join(notes),
        blind_verdicts=verdicts if both_blind else {} if in_sample else None,
    )


def _merged(position: int, row: LabelRow, history: SheetHistory, result: Imported) -> Label | None:
    """The reviewer's label with the row's edits, if it has any."""
    stated = cells_of(row)
    if history.exported and row.verdicts:
        stated = {name: "" for name in row.empty if name in cells_of(history.exported)} | stated
    cells, outdated = dict(history.current), False
    for name, value in stated.items():
        old = cells.get(name, "")
        if value.split() == old.split():
            continue
        what = f"{row.where}: {_cell_name(row, name)}"
        if history.has_moved_on(name, value):
            outdated = True
            force = "empty the row's time" if row.time else "change it in the app"
            result.left_out.append(
                f"{what} has since been changed to {_shown(old)}, which is kept. "
                f"To force {_shown(value)}, {force}."
            )
            continue
        cells[name] = value
        if old:
            result.replaced.append(f"{what} was {_shown(old)}, and is now {_shown(value)}.")
    result.outdated += outdated
    if cells == history.current:
        result.unchanged += not outdated
        return None
    # An exported row says that the label was blind as it stood, and not that its edit is.
    blind = row.blind_verdicts is not None and not history.is_edit
    return Label(
        position=position,
        trajectory_id=row.trajectory_id,
        reviewer=row.reviewer or "",
        blind=blind,
        saw_verdict=blind and row.blind_verdicts != row.verdicts,
        note=cells.pop(NOTE, ""),
        verdicts={name: cast(LabelVerdict, value) for name, value in cells.items() if value},
        sheet=history.origin,
    )


def _cell_name(row: LabelRow, name: str) -> str:
    return f"{one_line(row.reviewer or '', 80)}'s {name} on {row.trajectory_id[:80]!r}"


def _shown(value: str) -> str:
    return repr(one_line(value, 60)) if value else "nothing"
