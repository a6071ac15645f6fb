"""Makes the transcripts of a run's page, which is most of the work of writing it."""

import pickle
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from keptword.core.errors import RunError
from keptword.grading.parallel.processes import process_workers
from keptword.grading.parallel.workers import in_order, usable_cores
from keptword.grading.safely import mask_as_read
from keptword.policy.dismissals import can_be_dismissed
from keptword.policy.model import Policy
from keptword.results.causes import findings
from keptword.runs.reader import Run
from keptword.views.conversation.fixes import fixer_for, may_have_fixes
from keptword.views.conversation.transcript import conversation_view
from keptword.views.naming import titles_under
from keptword.views.output.pages import embedded_json
from keptword.views.run.page import Transcript

# Trying lines of policy means grading again, so it is done for the first conversations alone.
_MOST_WITH_FIXES = 200
_BYTES_WITH_FIXES = 3_000_000
_BATCH = 20
_FEWEST_FOR_A_PROCESS = 100

# Each position, and whether fixes are tried for it.
_Batch = list[tuple[int, bool]]


def transcripts_at(
    run: Run, policy: Policy, positions: Iterable[int], processes: int | None
) -> Generator[Transcript, None, None]:
    """In the order given. Close it to end the processes."""
    processes = min(processes or usable_cores(), len(run) // _FEWEST_FOR_A_PROCESS)
    batches = _batches(run, iter(positions))
    if processes > 1:
        with process_workers(processes, _make_remotely) as workers:
            for made in in_order(workers, pickle.dumps((run, policy)), batches):
                if isinstance(made, RunError):
                    raise made
                yield made
    else:
        for batch in batches:
            yield from _make(run, policy, batch)


def _batches(run: Run, positions: Iterator[int]) -> Iterator[_Batch]:
    first, size = [], 0
    for position in islice(positions, _MOST_WITH_FIXES):
        first.append((position, size < _BYTES_WITH_FIXES))
        size += run.size_of(position)
    marked = iter([*first, *((position, False) for position in positions)])
    while batch := list(islice(marked, _BATCH)):
        yield batch


def _make(run: Run, policy: Policy, batch: _Batch) -> Iterator[Transcript]:
    titles = titles_under(policy)
    for position, with_fixes in batch:
        log, report = run.trajectory(position), run.report(position)
        is_faulted = any(can_be_dismissed(item) for _, item in findings(report))
        is_tried = with_fixes and is_faulted and may_have_fixes(log, report, policy)
        fixer = fixer_for(log, policy) if is_tried else None
        view = conversation_view(mask_as_read(log, policy), report, titles, fixer)
        text = embedded_json(view | {"untried": True} if is_faulted and not with_fixes else view)
        yield Transcript(position, report.release_recommendation, str(text))


def _make_remotely(pickled_job: bytes, pickled_batch: bytes) -> bytes:
    run, policy = _job_of(pickled_job)
    try:
        return pickle.dumps(list(_make(run, policy, pickle.loads(pickled_batch))))
    except RunError as error:
        return pickle.dumps([error])


@lru_cache(maxsize=1)
def _job_of(pickled: bytes) -> tuple[Run, Policy]:
    job: tuple[Run, Policy] = pickle.loads(pickled)
    return job
