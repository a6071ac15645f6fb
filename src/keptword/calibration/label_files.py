"""Reads labels from a table, from JSON, from a log's `expert_labels` or from a review."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from msgspec import Struct

from keptword.core.errors import InputError
from keptword.core.report import VERDICTS, Verdict
from keptword.formats.files import LogFile, log_files
from keptword.formats.layouts import file_records
from keptword.formats.records import Record
from keptword.formats.streams import as_utf8, chunks_of, open_binary, peek
from keptword.formats.tables import Row, read_table, truth_of
from keptword.formats.values import as_dict, as_integer, as_name, first_of, quoted
from keptword.runs.label_sheet import COLUMNS, LABEL_ID_PREFIX, SAW_VERDICT, unguarded
from keptword.runs.labels import LabelStore, read_labels
from keptword.runs.reader import Run, is_run

_ID_FIELDS = ("trajectory_id", "conversation_id", "id")
_NAME_FIELDS = ("dimension", "criterion")
_VERDICT_FIELDS = ("label", "verdict")
_NESTED_FIELDS = ("expert_labels", "labels", "verdicts")
_NOTE_FIELDS = ("note", "notes", "comment", "comments")
_OWN_COLUMNS = (*COLUMNS, "trial", "label_id")
_KNOWN_COLUMNS = (*_OWN_COLUMNS, *_ID_FIELDS, *_NAME_FIELDS, *_VERDICT_FIELDS, *_NOTE_FIELDS)
_MISSPELLING_LIKENESS = 0.85
_VERDICT_WORDS: dict[str, Verdict] = {
    **{verdict: verdict for verdict in VERDICTS},
    "not applicable": "not_applicable",
    "n/a": "not_applicable",
}

_LOG = logging.getLogger("keptword")


class LabelRow(Struct, kw_only=True):
    """Verdicts on one conversation, by dimension or criterion.

    `position`, `arm` and `trial` tell apart conversations that share an id. `empty` names the
    cells that a table has and this row leaves blank. For a conversation in the blind sample,
    `blind_verdicts` holds those that count there.
    """

    where: str
    trajectory_id: str
    verdicts: dict[str, Verdict]
    position: int | None = None
    arm: str | None = None
    trial: int | None = None
    reviewer: str | None = None
    note: str = ""
    time: str | None = None
    label_id: str | None = None
    blind_verdicts: dict[str, Verdict] | None = None
    from_table: bool = False
    empty: list[str] = []


def read_label_rows(path: Path, names: Sequence[str]) -> Iterator[LabelRow | InputError]:
    """The labels on these dimensions or criteria, and an error in place of each bad row."""
    if is_run(path):
        yield from _reviewed(LabelStore(Run(path).path))
    elif path.is_dir():
        yield from labels_in_logs(log_files([path]), names)
    elif b'"keptword.label/' in (opening := _opening(path)):
        yield from _reviewed(read_labels(path))
    elif opening.startswith((b"{", b"[")):
        yield from _json_rows(log_files([path])[0], names)
    else:
        yield from _table_rows(path, names)


def labels_in_logs(
    files: Sequence[LogFile], names: Sequence[str]
) -> Iterator[LabelRow | InputError]:
    """The `expert_labels` of these logs. Whoever reads the logs reports what is unreadable."""
    for file in files:
        for item in file_records(file, None):
            if isinstance(item, Record) and b'"expert_labels"' in item.data:
                yield from _json_row(item, names)


def _opening(path: Path) -> bytes:
    try:
        with open_binary(str(path)) as file:
            return peek(as_utf8(chunks_of(file)))[0].lstrip()[:40]
    except InputError as error:
        raise InputError(error.problem, str(path), error.remedy) from None


def _reviewed(store: LabelStore) -> Iterator[LabelRow]:
    for position, labels in sorted(store.current().items()):
        for label in labels:
            record = store.record(position, label.reviewer)
            voted = record.blind_vote.verdicts if record.blind_vote else {}
            yield LabelRow(
                where=str(store.path),
                trajectory_id=label.trajectory_id,
                verdicts={**label.verdicts},
                position=position,
                reviewer=label.reviewer,
                note=label.note,
                time=label.time,
                label_id=label.id,
                blind_verdicts={**voted} if record.sampled else None,
            )


def _table_rows(path: Path, names: Sequence[str]) -> Iterator[LabelRow | InputError]:
    table = read_table(path, [_ID_FIELDS])
    rows = list(table.rows_and_errors())
    filled = {name for row in rows if isinstance(row, Row) for name in _given(row.cells)}
    yield from _column_errors(table.columns, filled, names, str(path))
    by_column = {_plain(name): name for name in [*names, "note", "time"]}
    for row in rows:
        if isinstance(row, InputError):
            yield row
            continue
        cells = {column: unguarded(cell) for column, cell in row.cells.items()}
        try:
            label = _row(cells, names, table.where(row))
        except InputError as error:
            yield InputError(error.problem, table.where(row), error.remedy)
        else:
            label.from_table = True
            label.empty = [name for column, name in by_column.items() if cells.get(column) == ""]
            yield label


def _column_errors(
    columns: list[str], filled: set[str], names: Sequence[str], where: str
) -> Iterator[InputError]:
    """A misspelt dimension costs its own labels. A misspelt reviewer or arm would misplace all."""
    labelled = [_plain(name) for name in names]
    absent = [name for name in (*labelled, *_OWN_COLUMNS) if name not in columns]
    usable = not {*labelled, *_NAME_FIELDS}.isdisjoint(columns)
    for column in columns:
        if column in filled and column not in (*labelled, *_KNOWN_COLUMNS):
            problem = f"the column {quoted(column)} is not read"
            if meant := get_close_matches(column, absent, 1, _MISSPELLING_LIKENESS):
                error = InputError(problem, where, f"Rename it to {meant[0]}, or remove it.")
                if meant[0] in _OWN_COLUMNS or not usable:
                    raise error
                yield error
            else:
                _LOG.warning("%s: %s", where, problem)
    if not usable:
        raise InputError("no column holds labels", where, f"Name one {', or '.join(names)}.")


def _json_rows(file: LogFile, names: Sequence[str]) -> Iterator[LabelRow | InputError]:
    for item in file_records(file, None):
        yield from _json_row(item, names) if isinstance(item, Record) else [item]


def _json_row(record: Record, names: Sequence[str]) -> Iterator[LabelRow | InputError]:
    try:
        fields = as_dict(record.decode())
        if "expert_labels" in fields and first_of(fields, *_ID_FIELDS) is None:
            fields["id"] = record.default_id
        if "messages" not in fields or fields.get("expert_labels"):
            yield _row(fields, names, record.locate(InputError("")).where or "")
    except InputError as error:
        yield record.locate(error)


def _row(fields: dict[str, Any], names: Sequence[str], where: str) -> LabelRow:
    given = _given(fields)
    # An empty trajectory_id is not made good by a column `id` that only numbers the rows.
    trajectory_id = as_name(first_of(fields, *_ID_FIELDS))
    if trajectory_id is None:
        raise InputError("the label names no conversation", remedy="Give it a trajectory_id.")
    verdicts = _verdicts(given, {_plain(name): name for name in names})
    label_id = as_name(given.get("label_id"))
    return LabelRow(
        where=where,
        trajectory_id=trajectory_id,
        verdicts=verdicts,
        position=as_integer(given.get("position")),
        arm=as_name(given.get("arm")),
        trial=as_integer(given.get("trial")),
        reviewer=as_name(given.get("reviewer")),
        note=as_name(first_of(given, *_NOTE_FIELDS)) or "",
        time=as_name(given.get("time")),
        label_id=label_id and label_id.lower().removeprefix(LABEL_ID_PREFIX),
        blind_verdicts=_blind_verdicts(str(given.get("blind", "")), verdicts),
    )


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value != ""}


def _blind_verdicts(cell: str, verdicts: dict[str, Verdict]) -> dict[str, Verdict] | None:
    if cell.lower() == SAW_VERDICT:
        return {}
    try:
        return verdicts if truth_of(cell) and verdicts else None
    except ValueError:
        raise InputError(f"blind is {quoted(cell)}", remedy="Write yes or no.") from None


def _verdicts(fields: dict[str, Any], names: dict[str, str]) -> dict[str, Verdict]:
    """From a column for each name, from a name beside its label, or from an object of labels."""
    if (name := first_of(fields, *_NAME_FIELDS)) is not None:
        stated = {str(name): first_of(fields, *_VERDICT_FIELDS)}
    elif not (stated := as_dict(first_of(fields, *_NESTED_FIELDS))):
        stated = {name: value for name, value in fields.items() if _plain(name) in names}
    verdicts = {}
    for name, value in stated.items():
        if _plain(name) not in names:
            known = ", ".join(names.values())
            raise InputError(f"{quoted(name)} cannot be labelled", remedy=f"Use one of {known}.")
        if verdict := _verdict(name, value):
            verdicts[names[_plain(name)]] = verdict
    return verdicts


def _verdict(name: str, value: Any) -> Verdict | None:
    word = "" if value is None else " ".join(str(value).lower().split())
    if word in _VERDICT_WORDS:
        return _VERDICT_WORDS[word]
    # Some people mark with an x what passed, and as many what failed.
    if word != "x":
        with suppress(ValueError):
            passed = truth_of(word)
            return None if passed is None else "pass" if passed else "fail"
    remedy = "Write pass, fail or not_applicable, or leave it empty."
    raise InputError(f"{name} is labelled {quoted(value)}", remedy=remedy)


def _plain(name: str) -> str:
    """A name as a table spells its column."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).strip("_").lower()
