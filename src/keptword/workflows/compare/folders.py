"""Opens a folder of runs, such as the one that `serve` keeps, as one input."""

from collections.abc import Collection, Iterator
from pathlib import Path

from keptword.core.hashing import hash_file, hash_value
from keptword.core.report import Report
from keptword.formats.files import holds_logs
from keptword.grading.logs import Conversations
from keptword.grading.traffic import Traffic, runs_at
from keptword.policy.storage import restore_policy
from keptword.release.decision import Origin
from keptword.release.gate import Metric
from keptword.runs.layout import REPORTS
from keptword.runs.reader import Run, check_if_sealed, is_run
from keptword.workflows.compare.inputs import Grader, Input, input_of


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
