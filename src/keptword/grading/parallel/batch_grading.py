"""The work that a worker does: a batch of raw records in, encoded reports out. It is pure."""

import pickle
from functools import lru_cache

import msgspec
from msgspec import Struct

from keptword.core.errors import ConfigError, InputError
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.core.version import VERSION
from keptword.formats.reading import Batch, read_batch
from keptword.grading.safely import grade_safely
from keptword.policy.model import Policy
from keptword.runs.layout import encode_line


class GradingJob(Struct):
    """Trajectories are sent back only if something will store, judge or quote them."""

    policy: Policy
    return_trajectories: bool
    verifier_version: str = VERSION


class Graded(Struct):
    """Lines of JSON, which cost far less to send between processes than the objects would."""

    report_line: bytes
    trajectory_line: bytes
    tools: set[str]

    def report(self) -> Report:
        return msgspec.json.decode(self.report_line, type=Report)

    def trajectory(self) -> Trajectory:
        return msgspec.json.decode(self.trajectory_line, type=Trajectory)


Outcome = Graded | InputError


def grade_batch(job: GradingJob, batch: Batch) -> list[Outcome]:
    items = list(read_batch(batch))
    trajectories = [item for item in items if isinstance(item, Trajectory)]
    # Encoded first, so that what is stored is what was graded, even if a custom check edits it.
    lines = [encode_line(each) if job.return_trajectories else b"" for each in trajectories]
    reports = (encode_line(grade_safely(each, job.policy)) for each in trajectories)
    graded = map(Graded, reports, lines, map(_tool_names, trajectories))
    return [item if isinstance(item, InputError) else next(graded) for item in items]


def grade_remotely(pickled_job: bytes, pickled_batch: bytes) -> bytes:
    """`grade_batch` for another process. Bytes pass through a scheduler without being opened."""
    return pickle.dumps(grade_batch(_job_of(pickled_job), pickle.loads(pickled_batch)))


def _tool_names(trajectory: Trajectory) -> set[str]:
    return {call.name for call in trajectory.tool_calls} | {tool.name for tool in trajectory.tools}


@lru_cache(maxsize=1)
def _job_of(pickled: bytes) -> GradingJob:
    """One policy object for all batches, so that its expressions are compiled once."""
    job: GradingJob = pickle.loads(pickled)
    if job.verifier_version != VERSION:
        problem = f"a worker has keptword {VERSION}, and this command {job.verifier_version}"
        raise ConfigError(problem, remedy="Install the same version on every machine.")
    return job
