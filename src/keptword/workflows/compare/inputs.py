"""Opens what `compare` is given as outcomes: a run, a folder of runs, a log or an outcome table."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from keptword.core.errors import InputError
from keptword.core.hashing import hash_file, hash_value
from keptword.core.report import Report
from keptword.core.text import counted
from keptword.core.version import VERSION
from keptword.formats.files import LogFile, holds_logs, log_files
from keptword.grading.logs import Conversations, grade_logs, reread
from keptword.grading.pinned_logs import pinned_logs
from keptword.grading.regrader import Regrader
from keptword.grading.traffic import Traffic, runs_at
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy
from keptword.release.decision import Origin
from keptword.release.gate import Metric
from keptword.release.labels import apply_blind_labels
from keptword.release.outcome_table import is_outcome_table, read_outcome_table
from keptword.release.outcomes import Outcome, outcome_of
from keptword.runs import layout
from keptword.runs.labels import LabelStore
from keptword.runs.layout import REPORTS
from keptword.runs.reader import Run, check_if_sealed, is_run, judge_of
from keptword.views.naming import AgentNames, Facts, run_facts
from keptword.views.output.progress import progress

_TABLE_SUFFIXES = (".csv", ".tsv")


class Grader(Struct):
    """How an input's conversations were graded. `load` gives those at some positions, unmasked."""

    verifier_version: str
    policy: Policy
    judge: dict[str, Any] | None
    load: Callable[[Collection[int]], Conversations]


class Input(Struct):
    """`grader` is None for an outcome table. `facts` name its agents, for the page."""

    source: Origin
    outcomes: list[Outcome]
    grader: Grader | None
    notes: list[str] = []
    errors: list[InputError] = []
    facts: Facts = []
    without_case: int = 0


class _Counted(Struct):
    unreadable: int = 0


def open_run(run: Run, metric: Metric, *, regrade: bool = False) -> Input:
    """`regrade` grades the run's conversations again, unless this version made its reports."""
    digest = hash_file(run.path / layout.REPORTS)
    summarised = (run.path / layout.SUMMARY).exists()
    unreadable = run.read_json(layout.SUMMARY, _Counted).unreadable if summarised else 0
    source = Origin(path=str(run.path), kind="run", hash=digest, unreadable=unreadable)
    version, policy = run.manifest.verifier_version, restore_policy(run.stored_policy())
    regrader = Regrader(run, policy) if regrade and version != VERSION else None
    grader = Grader(
        VERSION if regrader else version,
        policy,
        judge_of(run),
        partial(_load, run, regrader),
    )
    reports = _regraded(run, regrader) if regrader else run.reports()
    opened = input_of(source, reports, metric, grader)
    opened.facts[:0] = run_facts(run)
    if regrader:
        opened.notes.append(
            f"{run.path} was made by keptword {version}, and has been regraded by {VERSION}."
        )
    labels = LabelStore(run.path).sample().values()
    if unsettled := apply_blind_labels(opened.outcomes, labels, metric):
        opened.notes.append(
            f"The true pass rate leaves out {counted(unsettled, 'sampled conversation')} of "
            f"{run.path} that blind labels do not settle."
        )
    return opened


def open_file(
    path: str, policy: Policy, format: str | None, metric: Metric, cleanup: ExitStack
) -> Input:
    """A table, a log or a folder of logs. Piped input can be reread until `cleanup` closes."""
    files, hashes = cleanup.enter_context(pinned_logs(log_files([path])))
    digest = hashes[files[0].path] if len(files) == 1 else hash_value(list(hashes.values()))
    first = files[0]
    if len(files) == 1 and format is None and is_outcome_table(Path(first.location)):
        return _from_table(Origin(path=path, kind="table", hash=digest), first)
    source = Origin(path=path, kind="log", hash=digest)
    errors: list[InputError] = []
    grader = Grader(VERSION, policy, None, partial(reread, files, format, policy))
    opened = input_of(source, grade_logs(files, format, policy, errors.append), metric, grader)
    if not opened.outcomes and format is None and path.lower().endswith(_TABLE_SUFFIXES):
        return _from_table(source, first)  # Raises, naming the column that it lacks.
    opened.errors, source.unreadable = errors, len(errors)
    return opened


def _from_table(source: Origin, file: LogFile) -> Input:
    rows = list(read_outcome_table(Path(file.location)))
    errors = [row for row in rows if isinstance(row, InputError)]
    source.unreadable = len(errors)
    return Input(source, [row for row in rows if isinstance(row, Outcome)], None, errors=errors)


def input_of(source: Origin, reports: Iterable[Report], metric: Metric, grader: Grader) -> Input:
    opened = Input(source, [], grader)
    without_truth = 0
    agents = AgentNames()
    for position, report in enumerate(reports):
        opened.outcomes.append(outcome_of(report, metric, position))
        agents.add(report)
        opened.without_case += report.case_id is None
        without_truth += report.dimension("task_resolution").verdict == "not_applicable"
    opened.facts = agents.facts()
    if without_truth and metric in ("verified_success", "accepted", "task_resolution"):
        effect = "are unknown" if metric == "task_resolution" else "can pass with the task undone"
        which = f"conversations with no expected outcome ({without_truth:,})"
        opened.notes.append(f"In {source.path}, {which} {effect}.")
    return opened


def _regraded(run: Run, regrader: Regrader) -> Iterator[Report]:
    with progress("Regrading", len(run)) as advance:
        for trajectory, stored in run.pairs():
            advance(1)
            yield regrader.regrade(trajectory, stored)


def _load(run: Run, regrader: Regrader | None, positions: Collection[int]) -> Conversations:
    stored = {at: (run.trajectory(at), run.report(at)) for at in positions}
    if regrader is None:
        return stored
    return {at: (pair[0], regrader.regrade(*pair)) for at, pair in stored.items()}


def runs_without_logs(path: str) -> list[Run]:
    """A folder that has logs stands for those, and the runs beside them were made of them."""
    folder = Path(path)
    is_plain = not path or not folder.is_dir() or is_run(folder) or holds_logs(folder)
    return [] if is_plain else list(runs_at(path))


def open_folder(path: str, runs: list[Run], metric: Metric) -> Input:
    """The stored verdicts count, as they do for `trend`."""
    policy = restore_policy(runs[-1].stored_policy())
    traffic = Traffic(runs, [], policy, None, lambda error: None)
    places: list[tuple[Run, int]] = []

    def reports() -> Iterator[Report]:
        for report, name, position in traffic.distinct():
            places.append((traffic.runs[str(name)], position))
            yield report

    def load(positions: Collection[int]) -> Conversations:
        wanted = {number: places[number] for number in positions}
        for folder in {run.path for run, _ in wanted.values()}:
            check_if_sealed(folder)
        return {n: (run.trajectory(at), run.report(at)) for n, (run, at) in wanted.items()}

    digest = hash_value([hash_file(run.path / REPORTS) for run in runs])
    source = Origin(path=path, kind="run", hash=digest, unreadable=traffic.lost_by_runs())
    grader = Grader(runs[-1].manifest.verifier_version, policy, traffic.judge, load)
    opened = input_of(source, reports(), metric, grader)
    opened.notes += traffic.notes()
    return opened
