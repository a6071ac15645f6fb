"""Reads labels from a table, from JSON, from a log's `expert_labels` or from a review."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from keptword.core.errors import InputError
from keptword.core.report import VERDICTS, Verdict
from keptword.core.words import name_words
from keptword.formats.files import LogFile, log_files
from keptword.formats.layouts import file_records
from keptword.formats.records import Record
from keptword.formats.streams import as_utf8, chunks_of, open_binary, peek
from keptword.formats.tables import read_table, truth_of
from keptword.formats.values import as_dict, as_integer, as_name, first_of, quoted
from keptword.runs.label_sheet import unguarded
from keptword.runs.labels import LabelStore, read_labels
from keptword.runs.reader import Run, is_run

_ID_FIELDS = ("trajectory_id", "conversation_id", "id")
_NAME_FIELDS = ("dimension", "criterion")
_VERDICT_FIELDS = ("label", "verdict")
_NESTED_FIELDS = ("expert_labels", "labels", "verdicts")
_VERDICT_WORDS: dict[str, Verdict] = {
    **{verdict: verdict for verdict in VERDICTS},
    "not applicable": "not_applicable",
    "n/a": "not_applicable",
}


class LabelRow(Struct, kw_only=True):
    """Verdicts on one conversation, by dimension or criterion.

    `position`, `arm` and `trial` tell apart conversations that share an id.
    """

    where: str
    trajectory_id: str
    verdicts: dict[str, Verdict]
    position: int | None = None
    arm: str | None = None
    trial: int | None = None
    reviewer: str | None = None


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
            yield LabelRow(
                where=str(store.path),
                trajectory_id=label.trajectory_id,
                verdicts={str(name): verdict for name, verdict in label.verdicts.items()},
                position=position,
                reviewer=label.reviewer,
            )


def _table_rows(path: Path, names: Sequence[str]) -> Iterator[LabelRow | InputError]:
    columns = tuple(_plain(name) for name in names)
    table = read_table(path, [_ID_FIELDS, (*columns, *_NAME_FIELDS)])
    for row in table.rows_and_errors():
        if isinstance(row, InputError):
            yield row
            continue
        cells = {column: unguarded(cell) for column, cell in row.cells.items()}
        try:
            yield _row(cells, names, table.where(row))
        except InputError as error:
            yield InputError(error.problem, table.where(row), error.remedy)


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


def _row(fields: Mapping[str, Any], names: Sequence[str], where: str) -> LabelRow:
    given = {name: value for name, value in fields.items() if value != ""}
    trajectory_id = as_name(first_of(given, *_ID_FIELDS))
    if trajectory_id is None:
        raise InputError("the label names no conversation", remedy="Give it a trajectory_id.")
    return LabelRow(
        where=where,
        trajectory_id=trajectory_id,
        verdicts=_verdicts(given, {_plain(name): name for name in names}),
        position=as_integer(given.get("position")),
        arm=as_name(given.get("arm")),
        trial=as_integer(given.get("trial")),
        reviewer=as_name(given.get("reviewer")),
    )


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
    word = "" if value is None else str(value).strip().lower()
    if word in _VERDICT_WORDS:
        return _VERDICT_WORDS[word]
    try:
        passed = truth_of(word)
    except ValueError:
        remedy = "Write pass, fail, uncertain or not_applicable, or leave it empty."
        raise InputError(f"{name} is labelled {quoted(value)}", remedy=remedy) from None
    return None if passed is None else "pass" if passed else "fail"


def _plain(name: str) -> str:
    return "_".join(name_words(name))
