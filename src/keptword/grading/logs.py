"""Reports on logs for a command that stores none, and the few conversations that it shows."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing

from keptword.core.errors import InputError
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.formats.files import LogFile
from keptword.formats.reading import read_trajectories, split_logs
from keptword.grading.parallel.batch_grading import GradingJob
from keptword.grading.parallel.workers import grade_batches
from keptword.grading.safely import grade_safely
from keptword.policy.model import Policy
from keptword.views.output.progress import progress

Conversations = dict[int, tuple[Trajectory, Report]]


def grade_logs(
    files: list[LogFile],
    format: str | None,
    policy: Policy,
    on_error: Callable[[InputError], object],
) -> Iterator[Report]:
    job = GradingJob(policy, return_trajectories=False)
    results = grade_batches(job, split_logs(files, format=format), None, None)
    with closing(results), progress("Verifying") as advance:
        for result in results:
            advance(1)
            if isinstance(result, InputError):
                on_error(result)
            else:
                yield result.report()


def reread(
    files: list[LogFile], format: str | None, policy: Policy, positions: Collection[int]
) -> Conversations:
    """Reading again costs less than holding every conversation for the few that are shown."""
    readable = (
        item for item in read_trajectories(files, format=format) if isinstance(item, Trajectory)
    )
    return {
        position: (trajectory, grade_safely(trajectory, policy))
        for position, trajectory in zip(range(max(positions) + 1), readable, strict=False)
        if position in positions
    }
