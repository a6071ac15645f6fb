"""People's verdicts on a run: an append-only file beside the sealed evidence."""

import io
import os
import unicodedata
import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from keptword.core.errors import InputError, RunError, schema_remedy
from keptword.runs.layout import ANNOTATIONS, OWNER_ONLY

LABEL_SCHEMA = "keptword.label/2"
LABELS_FILE = f"{ANNOTATIONS}/labels.jsonl"
_SCHEMAS_READ = ("keptword.label/1", LABEL_SCHEMA)
_LINE_START = b'{"schema":"keptword.label/'

LabelVerdict = Literal["pass", "fail", "not_applicable"]


class SheetRow(Struct):
    """Where an imported label came from. `base` names the label that the row was made from."""

    file: str
    base: str


class Label(Struct, kw_only=True):
    """All that one reviewer now says of the conversation at `position`, or the undoing of a label.

    `verdicts` is by dimension or criterion. `blind` says that the conversation was drawn at random
    and shown without its report, and `saw_verdict` that the reviewer knew the report all the same.
    """

    schema: str = LABEL_SCHEMA
    id: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)
    position: Annotated[int, Meta(ge=0)]
    trajectory_id: str
    reviewer: str
    time: str = msgspec.field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    blind: bool = False
    saw_verdict: bool = False
    verdicts: dict[str, LabelVerdict] = {}
    note: str = ""
    undoes: str | None = None
    sheet: SheetRow | None = None


class Step(NamedTuple):
    """A line of the file, and the label of its reviewer that stood after it."""

    line: Label
    standing: Label | None


class Record(Struct):
    """What one reviewer has said of one conversation.

    `sampled` says that the blind sample handed it to them. `blind_vote` is their latest label
    there from before they `saw_verdict`: only that counts in the sample's figures.
    """

    steps: list[Step]
    sampled: bool
    saw_verdict: bool
    blind_vote: Label | None

    @property
    def label(self) -> Label | None:
        return self.steps[-1].standing if self.steps else None


class Resolution(Struct):
    """What the reviewers of one conversation have settled, and what waits for another."""

    position: int
    verdicts: dict[str, LabelVerdict]
    waiting: list[str]
    reviewers: list[str]

    def failed(self, dimensions: Iterable[str]) -> bool | None:
        """Whether any of these dimensions failed; None while one is unlabelled or in dispute."""
        verdicts = [self.verdicts.get(dimension) for dimension in dimensions]
        if "fail" in verdicts:
            return True
        return None if None in verdicts else False


class LabelStore:
    """The labels of one run. Several processes may add to it at once, and each sees the rest."""

    def __init__(self, run_folder: Path, file_name: str = LABELS_FILE) -> None:
        self.path = run_folder / file_name
        self._offset = 0
        self._lines = 0
        self._by_id: dict[str, Label] = {}
        self._withdrawn: set[str] = set()
        self._records: dict[int, dict[str, Record]] = defaultdict(dict)
        self._current: dict[int, list[Label]] = {}
        self._resolved: dict[int, Resolution] = {}
        self._sample: dict[int, Resolution] = {}

    def add(
        self,
        position: int,
        trajectory_id: str,
        reviewer: str,
        verdicts: Mapping[str, LabelVerdict],
        note: str = "",
        blind: bool = False,
        *,
        edits: str | None = None,
    ) -> Label:
        """Save a label, on disk before this returns. The reviewer's other verdicts stay.

        So does their earlier note, unless `edits` is the id of the label that holds it.
        """
        record = self.record(position, reviewer)
        earlier = record.label
        if earlier and earlier.id != edits and earlier.note not in note:
            note = f"{earlier.note}\n{note}".strip()
        label = Label(
            position=position,
            trajectory_id=trajectory_id,
            reviewer=reviewer,
            verdicts={**(earlier.verdicts if earlier else {}), **verdicts},
            note=note,
            blind=blind,
            saw_verdict=blind and record.saw_verdict,
        )
        self.append([label])
        return label

    def undo(self, reviewer: str, among: Collection[str] | None = None) -> Label | None:
        """Withdraw the reviewer's latest label, of all or of those whose ids are `among`."""
        self._catch_up()
        for label in reversed(self._by_id.values()):
            stands = label.undoes is None and label.id not in self._withdrawn
            wanted = among is None or label.id in among
            if stands and wanted and person(label.reviewer) == person(reviewer):
                undoing = Label(
                    position=label.position,
                    trajectory_id=label.trajectory_id,
                    reviewer=reviewer,
                    undoes=label.id,
                )
                self.append([undoing])
                return label
        return None

    def append(self, labels: Iterable[Label]) -> None:
        lines = b"".join(msgspec.json.encode(label) + b"\n" for label in labels)
        try:
            self.path.parent.mkdir(exist_ok=True)
            with open(self.path, "a+b", opener=_open_private) as file:
                if file.seek(0, os.SEEK_END):
                    file.seek(-1, os.SEEK_END)
                    # A write that a crash cut short must not swallow this one.
                    lines = lines if file.read(1) == b"\n" else b"\n" + lines
                file.write(lines)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise RunError(f"cannot save the label: {error.strerror}", str(self.path)) from error

    def lines(self) -> list[Label]:
        """Every label and undoing, in the order in which they were made."""
        self._catch_up()
        return list(self._by_id.values())

    def current(self) -> dict[int, list[Label]]:
        """Each reviewer's latest standing label, by position."""
        self._catch_up()
        return dict(self._current)

    def at(self, position: int) -> list[Label]:
        self._catch_up()
        return self._current.get(position, [])

    def by_id(self, label_id: str) -> Label | None:
        """The label with this id, even if it has been replaced or withdrawn."""
        self._catch_up()
        return self._by_id.get(label_id)

    def record(self, position: int, reviewer: str) -> Record:
        self._catch_up()
        return self._records.get(position, {}).get(person(reviewer)) or _replayed([])

    def resolved(self) -> dict[int, Resolution]:
        self._catch_up()
        return dict(self._resolved)

    def sample(self) -> dict[int, Resolution]:
        """The blind sample so far, by blind votes alone. One with no `reviewers` has none yet."""
        self._catch_up()
        return dict(self._sample)

    def _catch_up(self) -> None:
        for line in self._new_labels():
            if line.id not in self._by_id:
                subject = self._by_id.get(line.undoes or "", line)
                self._by_id[line.id] = line
                self._withdrawn.update([line.undoes] if line.undoes else [])
                records, who = self._records[subject.position], person(subject.reviewer)
                earlier = [step.line for step in records[who].steps] if who in records else []
                records[who] = _replayed([*earlier, line])
                self._settle(subject.position)

    def _settle(self, position: int) -> None:
        records = self._records[position].values()
        if labels := [record.label for record in records if record.label]:
            self._current[position], self._resolved[position] = labels, _resolve(position, labels)
        else:
            self._current.pop(position, None)
            self._resolved.pop(position, None)
        if any(record.sampled for record in records):
            self._sample[position] = _resolve(position, _blind_votes(records))
        else:
            self._sample.pop(position, None)

    def _new_labels(self) -> Iterator[Label]:
        if not self.path.exists():
            return
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                # In one read: line by line, a label that is being written could come in halves.
                lines = io.BytesIO(file.read()).readlines()
        except OSError as error:
            raise RunError(f"cannot read the labels: {error.strerror}", str(self.path)) from error
        for line in lines:
            label = _decode(line, f"{self.path}:{self._lines + 1}")
            if label:
                yield label
            if line.endswith(b"\n"):
                self._offset += len(line)
                self._lines += 1


def read_labels(path: Path) -> LabelStore:
    """The labels in a file of this format that has been moved or renamed."""
    return LabelStore(path.parent, path.name)


def person(reviewer: str) -> str:
    """What tells reviewers apart: not the case, spacing, last full stop or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", reviewer).casefold().split()).rstrip(".")


def _replayed(lines: list[Label]) -> Record:
    """Withdrawing a label does not unsee the report that it was given beside."""
    steps, given_blind = [], set()
    standing: dict[str, Label] = {}
    saw_verdict = False
    for line in lines:
        if line.undoes is None:
            standing[line.id] = line
            saw_verdict = saw_verdict or line.saw_verdict or not line.blind
            if not saw_verdict:
                given_blind.add(line.id)
        else:
            standing.pop(line.undoes, None)
        steps.append(Step(line, next(reversed(standing.values()), None)))
    sampled = any(label.blind for label in standing.values())
    votes = [label for label in standing.values() if label.id in given_blind]
    return Record(steps, sampled, saw_verdict, votes[-1] if votes else None)


def _blind_votes(records: Iterable[Record]) -> list[Label]:
    return [record.blind_vote for record in records if record.blind_vote]


def _resolve(position: int, labels: list[Label]) -> Resolution:
    """One reviewer settles a dimension; several settle it by a strict majority."""
    resolution = Resolution(position, {}, [], [label.reviewer for label in labels])
    for name in dict.fromkeys(name for label in labels for name in label.verdicts):
        votes = Counter(label.verdicts[name] for label in labels if name in label.verdicts)
        [(verdict, count)] = votes.most_common(1)
        if 2 * count > votes.total():
            resolution.verdicts[name] = verdict
        else:
            resolution.waiting.append(name)
    return resolution


def _decode(line: bytes, where: str) -> Label | None:
    """None for a blank line, and for one that a crash cut short before it was acknowledged."""
    try:
        fields = msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if _LINE_START.startswith(line.strip()[: len(_LINE_START)]):
            return None
        raise InputError("this line is not a label", where, "Remove or mend it.") from error
    schema = fields.get("schema") if isinstance(fields, dict) else None
    if schema not in _SCHEMAS_READ:
        problem = f"the format is {schema!r}, and this version reads {LABEL_SCHEMA}"
        raise InputError(problem, where, schema_remedy(schema, LABEL_SCHEMA))
    try:
        return msgspec.convert(fields, Label)
    except msgspec.ValidationError as error:
        raise InputError(f"this label is not valid: {error}", where, "Mend it.") from error


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, OWNER_ONLY)
