"""Grades batches here, on every core or on a cluster, and gives the outcomes in input order."""

import math
import os
import pickle
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from keptword.formats.reading import Batch
from keptword.grading.parallel.batch_grading import GradingJob, Outcome, grade_batch

# Fewer batches than this are graded sooner than processes can be started.
_BATCHES_WORTH_PROCESSES = 4
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


class Workers(Protocol):
    """Somewhere to run `grade_remotely`."""

    @property
    def capacity(self) -> int:
        """How many batches can be graded at once."""

    def submit(self, job: bytes, batch: bytes) -> Any:
        """Start on a batch, and return a future."""

    def result(self, future: Any) -> bytes: ...


def grade_batches(
    job: GradingJob, batches: Iterator[Batch], processes: int | None, scheduler: str | None
) -> Generator[Outcome, None, None]:
    """With no number of processes given, a large input gets one for each core."""
    if scheduler is None and processes is None:
        first = list(islice(batches, _BATCHES_WORTH_PROCESSES))
        processes = usable_cores() if len(first) == _BATCHES_WORTH_PROCESSES else 1
        batches = chain(first, batches)
    if scheduler is None and processes == 1:
        for batch in batches:
            yield from grade_batch(job, batch)
        return
    with _open_workers(processes or 1, scheduler) as workers:
        yield from in_order(workers, pickle.dumps(job), batches)


def usable_cores() -> int:
    """A container sees all of its host's cores, but may use only its quota of them."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def _open_workers(processes: int, scheduler: str | None) -> AbstractContextManager[Workers]:
    if scheduler is not None:
        from keptword.grading.parallel.cluster import cluster_workers

        return cluster_workers(scheduler)
    from keptword.grading.parallel.processes import process_workers

    return process_workers(processes)


def in_order(workers: Workers, job: bytes, batches: Iterable[object]) -> Iterator[Any]:
    """Only two batches a worker are in flight, so memory does not grow with the input."""
    in_flight: deque[Any] = deque()
    for batch in batches:
        in_flight.append(workers.submit(job, pickle.dumps(batch)))
        while len(in_flight) > 2 * workers.capacity:
            yield from pickle.loads(workers.result(in_flight.popleft()))
    while in_flight:
        yield from pickle.loads(workers.result(in_flight.popleft()))
