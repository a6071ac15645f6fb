"""Labels as spreadsheet rows: one for each reviewer and conversation."""

import csv
import io
import re

from keptword.core.report import DIMENSIONS
from keptword.runs.labels import Label, LabelStore, Record
from keptword.runs.reader import Run

COLUMNS = ("position", "trajectory_id", "arm", "reviewer", "time", "blind", "note")
# With this in front, no spreadsheet takes a label's id for a number.
LABEL_ID_PREFIX = "label-"
# Under `blind`: in the sample, but these verdicts were given by someone who knew the verifier's.
SAW_VERDICT = "saw verdict"

# A spreadsheet runs a cell that starts like a formula. An apostrophe in front makes it text.
_FORMULA_START = r"'*[\s\x00]*[=+\-@＝＋－＠]"
_NEEDS_GUARD = re.compile(_FORMULA_START)
_GUARDED = re.compile("'" + _FORMULA_START)


def label_sheet(run: Run, store: LabelStore) -> bytes:
    """The standing labels as CSV, with the byte order mark by which Excel knows UTF-8."""
    labels = [label for _, group in sorted(store.current().items()) for label in group]
    names = dict.fromkeys([*DIMENSIONS, *(name for label in labels for name in label.verdicts)])
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_guarded, [*COLUMNS, *names, "label_id"]))
    for label in labels:
        arm = run.report(label.position).arm or ""
        blind = _blindness(label, store.record(label.position, label.reviewer))
        cells = [label.trajectory_id, arm, label.reviewer, label.time, blind, label.note]
        cells += [label.verdicts.get(name, "") for name in names]
        writer.writerow([label.position, *map(_guarded, cells), LABEL_ID_PREFIX + label.id])
    return sheet.getvalue().encode("utf-8-sig")


def unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell


def _blindness(label: Label, record: Record) -> str:
    if record.blind_vote and record.blind_vote.verdicts == label.verdicts:
        return "yes"
    return SAW_VERDICT if record.sampled else "no"


def _guarded(cell: str) -> str:
    return f"'{cell}" if _NEEDS_GUARD.match(cell) else cell
