"""Grades what has arrived in worker processes, so that requests are answered meanwhile."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack

from keptword.core.errors import InputError, KeptwordError
from keptword.core.report import Report
from keptword.core.trajectory import Source, Trajectory
from keptword.formats.reading import Batch
from keptword.formats.traces.step import iso_time
from keptword.grading.parallel.batch_grading import GradingJob, Outcome
from keptword.grading.parallel.processes import ProcessWorkers, process_workers
from keptword.grading.safely import grade_safely
from keptword.policy.model import Policy
from keptword.runs.layout import SERVED_SOURCE
from keptword.workflows.serve.inbox import Arrival


class Grader:
    """What has been acknowledged cannot be refused, so what cannot be read is stored as unread."""

    def __init__(self, policy: Policy, workers: int, on_unreadable: Callable[[], None]) -> None:
        self._policy, self._count, self._on_unreadable = policy, workers, on_unreadable
        self._job = pickle.dumps(GradingJob(policy, return_trajectories=True))
        self._running = ExitStack()
        self._workers: ProcessWorkers | None = None

    def close(self) -> None:
        self._running.close()
        self._workers = None

    def grade(
        self, arrivals: Sequence[Arrival], first_number: int
    ) -> Iterator[tuple[Trajectory, Report]]:
        try:
            outcomes = self._outcomes(self._started(), arrivals)
        except KeptwordError:
            self.close()
            outcomes = [self._alone(arrival) for arrival in arrivals]
        graded = zip(arrivals, outcomes, strict=True)
        for number, (arrival, outcome) in enumerate(graded, first_number):
            if isinstance(outcome, InputError):
                self._on_unreadable()
                log = Trajectory(id=arrival.name or "", unread=[outcome.problem])
                yield _stamped(log, grade_safely(log, self._policy), arrival, number)
            else:
                yield _stamped(outcome.trajectory(), outcome.report(), arrival, number)

    def _started(self) -> ProcessWorkers:
        if self._workers is None:
            self._workers = self._running.enter_context(process_workers(self._count))
            # If even this fails, no conversation is to blame.
            self._outcomes(self._workers, [])
        return self._workers

    def _alone(self, arrival: Arrival) -> Outcome:
        """One that kills its worker must not hold up the rest for ever."""
        workers = self._started()
        try:
            return self._outcomes(workers, [arrival])[0]
        except KeptwordError:
            self.close()
            return InputError("the process that graded it was killed, perhaps for lack of memory")

    def _outcomes(self, workers: ProcessWorkers, arrivals: Sequence[Arrival]) -> list[Outcome]:
        records = [arrival.record for arrival in arrivals]
        size = len(records) // self._count + 1
        futures = [
            workers.submit(self._job, pickle.dumps(Batch(records[start : start + size])))
            for start in range(0, len(records) or 1, size)
        ]
        return [outcome for future in futures for outcome in pickle.loads(workers.result(future))]


def _stamped(
    log: Trajectory, report: Report, arrival: Arrival, number: int
) -> tuple[Trajectory, Report]:
    log.source = report.source = Source(SERVED_SOURCE, number)
    if log.id in ("", "#0", f"{SERVED_SOURCE}#0"):
        log.id = report.trajectory_id = f"{SERVED_SOURCE}#{number}"
    if not (log.metadata.get("timestamp") or log.metadata.get("created_at")):
        arrived = {"timestamp": iso_time(arrival.began)}
        log.metadata, report.metadata = log.metadata | arrived, report.metadata | arrived
    return log, report
