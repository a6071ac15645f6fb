"""A server's runs. Each is named after the time at which it began and its first number."""

import logging
import multiprocessing
import re
import shutil
import threading
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from keptword.core.errors import KeptwordError
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.grading.finishing import finish_run
from keptword.grading.parallel.processes import follow_parent
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy, store_policy
from keptword.runs import layout
from keptword.runs.reader import Run
from keptword.runs.replaced import mark_replaced, read_replaced
from keptword.runs.rewriting import finish_rewriting, rewriting
from keptword.runs.writer import RunWriter

RUN_SECONDS = 3600
MOST_IN_A_RUN = 5000

_NAME = re.compile(r"(\d{4}-\d\d-\d\d-\d{4})-(\d+)")
_TIME = "%Y-%m-%d-%H%M"
_DELETED = ".deleted"
_LOG = logging.getLogger("keptword")


class Shelved(NamedTuple):
    first: int
    began: float
    path: Path

    @property
    def is_sealed(self) -> bool:
        return (self.path / layout.SEAL).exists()


class Archive:
    """Only `find` may be called from another thread, or without the turn to change the runs."""

    def __init__(self, folder: Path) -> None:
        self.runs: list[Shelved] = []
        self._folder = folder
        self._writer: RunWriter | None = None
        self._held = ExitStack()
        self._sealer: BaseProcess | None = None
        self._moving = threading.Lock()

    def recover(self, last_number: int | None) -> int:
        """Drops what was stored after the inbox last settled, and returns the last number."""
        shutil.rmtree(self._folder / _DELETED, ignore_errors=True)
        for run in self._listed():
            finish_rewriting(run.path)
            if not (run.is_sealed or _cut_back(run.path, last_number)):
                shutil.rmtree(run.path)
        self.runs = self._listed()
        # An inbox that was lost, or came from a backup, is behind the runs.
        return max([last_number or 0, *map(_last_number, self.runs[-1:])])

    def is_as_left(self) -> bool:
        """Whether nobody has moved a run in or out."""
        return self._listed() == self.runs

    def store(self, pairs: list[tuple[Trajectory, Report]], policy: Policy, now: float) -> None:
        """They are on the disk when this returns."""
        if self._writer is None:
            moment = datetime.fromtimestamp(now, UTC)
            path = self._folder / f"{moment:{_TIME}}-{pairs[0][1].source.index}"
            writer = RunWriter(path, kind="verify", settings={}, policy=store_policy(policy))
            self._writer = self._held.enter_context(writer)
            self.runs = self._listed()
        for log, report in pairs:
            self._writer.append(log, report)
        self._writer.sync()

    def replace(
        self, later_by_earlier: Mapping[int, int], damaged: Container[Path]
    ) -> dict[int, Report]:
        """Returns the earlier reports that had counted until now, by their numbers."""
        by_run: defaultdict[Path, dict[int, int]] = defaultdict(dict)
        for earlier, later in later_by_earlier.items():
            if path := self._path_of(earlier):
                by_run[path][earlier] = later
        reports = {}
        for path, replacements in by_run.items():
            if path not in damaged:
                run = Run(path, as_it_stands=True)
                for position in positions_of(run, replacements.keys() - read_replaced(path).keys()):
                    report = run.report(position)
                    reports[report.source.index] = report
            mark_replaced(path, replacements)
        return reports

    def find(self, number: int) -> tuple[Run, Trajectory, Report] | None:
        """The conversation that was stored under this number, in its latest copy."""
        with self._moving:
            while (path := self._path_of(number)) and number in (later := read_replaced(path)):
                number = later[number]
            run = Run(path, as_it_stands=True) if path else None
            if run is None or not (found := positions_of(run, [number])):
                return None
            log, report = run.trajectory(found[0]), run.report(found[0])
        # `forget` may have moved it between the two readings.
        return (run, log, report) if log.source.index == report.source.index == number else None

    def rotate(self, now: float) -> None:
        """Closes the open run once it is full or old."""
        if self._writer is not None and (
            len(self._writer) >= MOST_IN_A_RUN or now - self.runs[-1].began >= RUN_SECONDS
        ):
            self._close_run()

    def seal_meanwhile(self) -> None:
        """Has another process seal the closed runs, since their pages take seconds to write."""
        is_busy = self._sealer and self._sealer.is_alive()
        if not is_busy and (paths := self._tidied()):
            spawn = multiprocessing.get_context("spawn")
            self._sealer = spawn.Process(target=_seal_as_child, args=(paths,))
            self._sealer.start()

    def seal(self) -> None:
        """Seals every run, the open one included."""
        self.close()
        _seal(self._tidied())

    def close(self) -> None:
        self._close_run()
        if self._sealer:
            self._sealer.join()

    def older_than(self, time: float) -> list[Shelved]:
        return [run for run in self.runs if run.began < time]

    def delete(self, run: Shelved) -> None:
        if not run.is_sealed:
            self.close()
        with self._moving:
            run.path.rename(self._folder / _DELETED)
            self.runs = self._listed()
        shutil.rmtree(self._folder / _DELETED)

    def _close_run(self) -> None:
        self._held.close()
        self._writer = None

    def _tidied(self) -> list[Path]:
        """The closed runs that await their seal, rid of the copies that have been replaced."""
        closed = self.runs if self._writer is None else self.runs[:-1]
        paths = [run.path for run in closed if not run.is_sealed]
        for path in paths:
            run = Run(path, as_it_stands=True)
            if stale := set(positions_of(run, read_replaced(path))):
                with self._moving, rewriting(run, stale):
                    pass
        return paths

    def _path_of(self, number: int) -> Path | None:
        runs = self.runs
        after = bisect_right(runs, number, key=lambda run: run.first)
        return runs[after - 1].path if after and runs[after - 1].path.exists() else None

    def _listed(self) -> list[Shelved]:
        names = filter(None, (_NAME.fullmatch(path.name) for path in self._folder.iterdir()))
        return sorted(
            Shelved(int(name[2]), _seconds(name[1]), self._folder / name[0]) for name in names
        )


def is_shelved(run: Path, folder: Path) -> bool:
    """Whether a server made this run, and so has numbered its conversations."""
    return run.resolve().parent == folder.resolve() and bool(_NAME.fullmatch(run.resolve().name))


def counted_reports(path: Path) -> Iterator[Report]:
    """All but the copies that have been replaced."""
    run = Run(path, as_it_stands=not (path / layout.SEAL).exists(), reports_only=True)
    replaced = read_replaced(path)
    return (report for report in run.reports() if report.source.index not in replaced)


def positions_of(run: Run, numbers: Iterable[int]) -> list[int]:
    """Numbers rise within a run, with gaps where conversations have been taken out."""
    places = ((_count_before(run, number), number) for number in numbers)
    return [at for at, number in places if at < len(run) and _number_at(run, at) == number]


def _count_before(run: Run, number: int) -> int:
    return bisect_left(range(len(run)), number, key=lambda position: _number_at(run, position))


def _number_at(run: Run, position: int) -> int:
    return run.report(position).source.index


def _last_number(shelved: Shelved) -> int:
    with suppress(KeptwordError, IndexError):  # It is damaged, or has been emptied.
        run = Run(shelved.path, as_it_stands=True)
        return _number_at(run, len(run) - 1)
    return shelved.first


def _cut_back(path: Path, last_number: int | None) -> int:
    """Returns how many conversations the unfinished run keeps."""
    if not (path / layout.MANIFEST).exists():
        return 0
    with RunWriter.reopened(path) as writer:
        if last_number is not None:
            writer.drop_conversations(_count_before(Run(path, as_it_stands=True), last_number + 1))
        return len(writer)


def _seal_as_child(paths: list[Path]) -> None:
    follow_parent()
    _seal(paths)


def _seal(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            with RunWriter.reopened(path) as writer:
                finish_run(writer, restore_policy(layout.encode_line(writer.manifest.policy)))
        except KeptwordError as error:
            _LOG.warning("a run could not be sealed, and will be tried again: %s", error)


def _seconds(time: str) -> float:
    return datetime.strptime(time, _TIME).replace(tzinfo=UTC).timestamp()
