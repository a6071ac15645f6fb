"""The reports on live traffic, from any mix of logs, runs and folders of them, as a stream."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from keptword.checks.policies import open_policy
from keptword.core.errors import ConfigError, InputError
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.core.version import VERSION
from keptword.formats.files import LogFile, log_files
from keptword.formats.registry import formats_named
from keptword.grading.logs import grade_logs, reread
from keptword.grading.pinned_logs import pinned_logs
from keptword.grading.safely import mask_as_read
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy, store_policy
from keptword.policy.validation import require_packages
from keptword.runs import layout
from keptword.runs.notes import read_notes
from keptword.runs.reader import Run, check_if_sealed, is_run, judge_of
from keptword.runs.replaced import read_replaced
from keptword.views.output.progress import progress, tracked

Place = tuple[str | None, int | None]
"""A run and a position in it, or None and a position among the conversations of the logs."""


class Traffic:
    """Runs give their stored reports. Logs are graded under `policy`."""

    def __init__(
        self,
        runs: list[Run],
        files: list[LogFile],
        policy: Policy,
        format: str | None,
        show_error: Callable[[InputError], object],
    ) -> None:
        self.runs = {str(run.path): run for run in runs}
        self.policy = policy
        self.unreadable = self._repeats = 0
        self._files, self._format, self._show_error = files, format, show_error

    @property
    def judge(self) -> dict[str, Any] | None:
        """The judge, if the same one worked on all of it."""
        judges = [judge_of(run) for run in self.runs.values()] + [None] * len(self._files)
        return judges[0] if judges.count(judges[0]) == len(judges) else None

    def __iter__(self) -> Iterator[tuple[Report, str | None, int]]:
        """Each report with its place."""
        with progress("Reading", sum(map(len, self.runs.values()))) as advance:
            for name, run in self.runs.items():
                replaced = read_replaced(run.path)
                for position, report in enumerate(tracked(run.reports(), advance)):
                    if report.source.index not in replaced:
                        yield report, name, position
        if self._files:
            reports = grade_logs(self._files, self._format, self.policy, self._add_error)
            for position, report in enumerate(reports):
                yield report, None, position

    def distinct(self) -> Iterator[tuple[Report, str | None, int]]:
        """Exports overlap, so conversations with the same id, time and customer count once."""
        seen: set[int] = set()
        for report, run, position in self:
            field = report.metadata.get
            time = field("timestamp") or field("created_at")
            about = f"{time} {field('user_id')} {field('release')}"
            key = hash((report.trajectory_id, report.arm, report.trial, about))
            if time and key in seen:
                self._repeats += 1
            else:
                seen.add(key)
                yield report, run, position

    def masked(self, places: Collection[Place]) -> dict[Place, tuple[Trajectory, Report]]:
        found: dict[Place, tuple[Trajectory, Report]] = {}
        if in_logs := {at for run, at in places if run is None and at is not None}:
            for at, (log, report) in reread(
                self._files, self._format, self.policy, in_logs
            ).items():
                found[None, at] = mask_as_read(log, self.policy), report
        for name, run in self.runs.items():
            if positions := [at for of, at in places if of == name and at is not None]:
                check_if_sealed(run.path)
                policy = restore_policy(run.stored_policy())
                for at in positions:
                    found[name, at] = mask_as_read(run.trajectory(at), policy), run.report(at)
        return found

    def lost_by_runs(self) -> int:
        """The inputs that could not be read when the runs were made."""
        notes = (note for run in self.runs.values() for note in read_notes(run.path))
        return sum(note.problem is not None for note in notes)

    def notes(self) -> Iterator[str]:
        if unread := self.unreadable + self.lost_by_runs():
            yield f"Inputs that could not be read ({unread:,}) are not counted."
        graders = {_grader(run) for run in self.runs.values()}
        graders |= {(VERSION, store_policy(self.policy), False)} if self._files else set()
        if len(graders) > 1:
            yield (
                "The inputs were graded by different policies, judges or versions of keptword, "
                "which can move a rate by itself."
            )
        if self._repeats:
            yield f"Repeats of a conversation ({self._repeats:,}) are left out."

    def _add_error(self, error: InputError) -> None:
        self.unreadable += 1
        self._show_error(error)


@contextmanager
def open_traffic(
    paths: Sequence[str],
    policy_file: Path | None,
    format: str | None,
    show_error: Callable[[InputError], object],
) -> Iterator[Traffic]:
    """With no policy given, logs are graded as the last run was."""
    formats_named(format)
    runs: dict[Path, Run] = {}
    for path in paths:
        runs |= {run.path.resolve(): run for run in runs_at(path)}
    files = log_files(path for path in paths if not (path and is_run(Path(path))))
    # A folder without logs is listed so that it is reported, which is wrong if it has runs.
    holding_runs = {parent for run in runs for parent in run.parents}
    files = [file for file in files if Path(file.location).resolve() not in holding_runs]
    if policy_file and runs and not files:
        problem = "--policy is for logs, and runs keep the verdicts that they were stored with"
        raise ConfigError(problem, remedy="Drop it, or verify the runs again with that policy.")
    policy = open_policy(policy_file)
    if runs and not policy_file:
        policy = restore_policy([*runs.values()][-1].stored_policy())
    if files:
        require_packages(policy)
    with pinned_logs(files) as pinned:
        yield Traffic([*runs.values()], pinned.files, policy, format, show_error)


def runs_at(path: str) -> Iterator[Run]:
    """A run that lies in a folder may still be growing, and is read as far as it has got."""
    for folder, children, _ in os.walk(path):
        children[:] = sorted(name for name in children if not name.startswith("."))
        if is_run(Path(folder)):
            children.clear()
            if folder == path or Path(folder, layout.SEAL).exists():
                yield Run(Path(folder), reports_only=True)
            elif Path(folder, layout.INDEX).exists():
                yield Run(Path(folder), as_it_stands=True)


def _grader(run: Run) -> tuple[str, bytes, bool]:
    policy = store_policy(restore_policy(run.stored_policy()))
    return run.manifest.verifier_version, policy, bool(run.manifest.settings.get("judge"))
