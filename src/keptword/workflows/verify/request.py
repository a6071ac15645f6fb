"""What a `verify` is asked to do, and its outcomes, which `verify_live` hands on unstored."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from keptword.core.errors import InputError
from keptword.formats.files import LogFile
from keptword.formats.reading import split_logs
from keptword.grading.judging.options import JudgeOptions
from keptword.grading.parallel.batch_grading import GradingJob, Outcome
from keptword.grading.parallel.workers import grade_batches
from keptword.policy.model import Policy
from keptword.runs.layout import encode_line
from keptword.views.output.progress import progress, tracked
from keptword.workflows.verify.outputs import Outputs, Results, open_results

if TYPE_CHECKING:
    from keptword.grading.judging.runner import Judging

_LOCAL_BATCH = 50
_CLUSTER_BATCH = 1000


class VerifyRequest(Struct, kw_only=True):
    """`workers` and `scheduler` say where code grades, and change no report.

    The judge is always called from this process, which keeps the ledger.
    """

    files: list[LogFile]
    policy: Policy
    format: str | None
    workers: int | None
    scheduler: str | None
    judge: JudgeOptions
    show_judging: Callable[["Judging"], object]


@contextmanager
def open_outcomes(
    request: VerifyRequest,
    *,
    with_trajectories: bool,
    run_folder: Path | None = None,
    skip: int = 0,
) -> Iterator[Iterator[Outcome]]:
    """One outcome for each record of the logs after the first `skip`, in input order."""
    size = _LOCAL_BATCH if request.scheduler is None else _CLUSTER_BATCH
    batches = split_logs(request.files, format=request.format, batch_size=size, skip=skip)
    with _open_judging(request, run_folder) as judging, ExitStack() as stack:
        job = GradingJob(request.policy, with_trajectories or judging is not None)
        outcomes = grade_batches(job, batches, request.workers, request.scheduler)
        stack.enter_context(closing(outcomes))
        if judging is not None:
            outcomes = stack.enter_context(closing(_judged(outcomes, judging)))
        yield tracked(outcomes, stack.enter_context(progress("Verifying")))


@contextmanager
def _open_judging(request: VerifyRequest, run_folder: Path | None) -> Iterator["Judging | None"]:
    if request.judge.model is None:
        yield None
        return
    from keptword.grading.judging.runner import open_judging

    with open_judging(request.judge, request.policy, run_folder) as judging:
        assert judging is not None
        yield judging
        request.show_judging(judging)


def _judged(outcomes: Iterator[Outcome], judging: "Judging") -> Generator[Outcome, None, None]:
    def judge(outcome: Outcome) -> Outcome:
        if isinstance(outcome, InputError):
            return outcome
        report = judging.judge(outcome.trajectory(), outcome.report())
        return replace(outcome, report_line=encode_line(report))

    yield from judging.concurrently(judge, outcomes)


def verify_live(request: VerifyRequest, outputs: Outputs) -> Results:
    with (
        open_results(outputs, request.policy) as results,
        open_outcomes(request, with_trajectories=outputs.quote_conversations) as outcomes,
    ):
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                results.add_unreadable(outcome)
            else:
                results.add_report(outcome.report(), outcome.report_line, outcome.trajectory)
                results.add_tools(outcome.tools)
    return results
