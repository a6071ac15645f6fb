"""Reads a run folder, in order or by position, without holding it in memory."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from keptword.core.errors import RunError
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory, as_stored
from keptword.runs import layout
from keptword.runs.journal import Offsets, count_entries, offsets_after
from keptword.runs.layout import T
from keptword.runs.manifest import read_manifest
from keptword.runs.notes import read_notes
from keptword.runs.seal import read_seal, require_unaltered
from keptword.runs.trials import read_trials

_MANIFEST_OPENING = 4096
_JUDGE_IDENTITY = ("model", "configuration", "qualifications", "selection")


def is_run(path: Path) -> bool:
    """Whether this is a run folder, finished or not, intact or not."""
    marks = (layout.MANIFEST, layout.SEAL, layout.INDEX, layout.REPORTS, layout.EVIDENCE)
    try:
        if sum((path / name).exists() for name in marks) >= 3:
            return True
        with (path / layout.MANIFEST).open("rb") as manifest:
            return b'"keptword.run/' in manifest.read(_MANIFEST_OPENING)
    except OSError:
        return False


def check_if_sealed(folder: Path) -> None:
    """For reading a ledger, which is of use in an unfinished run too."""
    if (folder / layout.SEAL).exists():
        Run(folder)


def not_a_run(path: Path) -> RunError:
    problem = f"is not a run: it has no {layout.MANIFEST}" if path.exists() else "no such run"
    remedy = "Make one with `keptword verify LOG --out RUN`."
    if (served := path / layout.SERVED_RUNS).is_dir():
        remedy = f"If this is a server's folder, name one of the runs in {served}."
    return RunError(problem, str(path), remedy)


class Run:
    """A stored run. Its trajectories hold secrets: mask them before they are shown.

    Opening it checks that it is finished and as it was sealed. Only its writer and the audit,
    which know the state of its files, take it `as_it_stands`. With `reports_only`, its
    conversations, which are most of its size, are not checked.
    """

    def __init__(
        self, path: Path, *, as_it_stands: bool = False, reports_only: bool = False
    ) -> None:
        if not (path / layout.MANIFEST).is_file():
            raise not_a_run(path)
        self.path = path
        self.manifest = read_manifest(path)
        if (path / layout.SEAL).exists():
            self._count = read_seal(path).conversations
            if not as_it_stands:
                require_unaltered(path, [layout.TRAJECTORIES] if reports_only else [])
        elif as_it_stands:
            self._count = count_entries(path)
        else:
            remedy = "Repeat the command that started it, to finish it."
            raise RunError(f"is not finished: it has no {layout.SEAL}", str(path), remedy)

    def __len__(self) -> int:
        return self._count

    def stored_policy(self) -> bytes:
        """The JSON that `restore_policy` takes."""
        return layout.encode_line(self.manifest.policy)

    def as_log(self) -> Path:
        """The file of its conversations, for a command that takes the run as its input."""
        if unread := sum(note.problem is not None for note in read_notes(self.path)):
            logging.getLogger("keptword").warning(
                "%s lacks the records that could not be read when it was made (%d in all)",
                self.path,
                unread,
            )
        return self.path / layout.TRAJECTORIES

    def reports(self) -> Iterator[Report]:
        return self._records(layout.REPORTS, Report)

    def trajectories(self) -> Iterator[Trajectory]:
        return map(as_stored, self._records(layout.TRAJECTORIES, Trajectory))

    def pairs(self) -> Iterator[tuple[Trajectory, Report]]:
        return zip(self.trajectories(), self.reports(), strict=True)

    def report_lines(self) -> Iterator[bytes]:
        """The reports as they are stored, each with its line break."""
        return self._lines(layout.REPORTS)

    def trajectory_lines(self) -> Iterator[bytes]:
        return self._lines(layout.TRAJECTORIES)

    def report(self, position: int) -> Report:
        return self._record_at(layout.REPORTS, self._start_of(position).report, position, Report)

    def trajectory(self, position: int) -> Trajectory:
        offset = self._start_of(position).trajectory
        return as_stored(self._record_at(layout.TRAJECTORIES, offset, position, Trajectory))

    def size_of(self, position: int) -> int:
        """The bytes in which a conversation is stored."""
        start = self._start_of(position).trajectory
        return offsets_after(self.path, position + 1).trajectory - start

    def trials(self) -> Iterator[Trajectory]:
        return read_trials(self.path)

    def read_json(self, name: str, kind: type[T]) -> T:
        return layout.read_document(self.path / name, kind)

    def _start_of(self, position: int) -> Offsets:
        if not 0 <= position < self._count:
            raise IndexError(f"no conversation {position} in a run of {self._count}")
        return offsets_after(self.path, position)

    def _record_at(self, name: str, offset: int, position: int, kind: type[T]) -> T:
        with self._open(name) as file:
            file.seek(offset)
            return layout.decode(file.readline(), kind, f"{self.path / name}, line {position + 1}")

    def _records(self, name: str, kind: type[T]) -> Iterator[T]:
        path = str(self.path / name)
        for number, line in enumerate(self._lines(name), start=1):
            yield layout.decode(line, kind, f"{path}, line {number}")

    def _lines(self, name: str) -> Iterator[bytes]:
        found = 0
        with self._open(name) as file:
            for line in islice(file, self._count):
                found += 1
                yield line
        if found < self._count:
            raise layout.damaged(str(self.path / name), f"it holds {found} of {self._count} lines")

    def _open(self, name: str) -> BinaryIO:
        try:
            return (self.path / name).open("rb", buffering=1 << 16)
        except OSError as error:
            raise layout.unreadable(self.path / name, error) from None


def judge_of(run: Run) -> dict[str, Any] | None:
    judge = run.manifest.settings.get("judge")
    return {key: judge[key] for key in _JUDGE_IDENTITY if key in judge} if judge else None
