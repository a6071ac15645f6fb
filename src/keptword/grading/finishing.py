"""Completes any run: its summary, its page and its seal."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial

import msgspec

from keptword.core.trajectory import Trajectory
from keptword.grading.safely import mask_as_read
from keptword.llm.costs import read_costs
from keptword.policy.model import Policy
from keptword.results.summary import SummaryBuilder
from keptword.runs.layout import PAGE, SUMMARY
from keptword.runs.reader import Run
from keptword.runs.seal import Seal
from keptword.runs.writer import RunWriter
from keptword.views.output.progress import progress, tracked


def finish_run(
    writer: RunWriter, policy: Policy, *, unreadable: int = 0, workers: int | None = 1
) -> Seal:
    """Call it once every conversation is appended, and any ledger is closed.

    The page is the same with any number of `workers`. With None, a large run uses every core.
    """
    from keptword.grading.transcripts import transcripts_at
    from keptword.views.run.page import Transcript, about_run, write_report

    run = Run(writer.path, as_it_stands=True)

    def masked(position: int) -> Trajectory:
        return mask_as_read(run.trajectory(position), policy)

    builder = SummaryBuilder()
    for position, report in enumerate(run.reports()):
        builder.add(report, partial(masked, position))
    summary = builder.summary(unreadable)
    costs = read_costs(writer.path, reconciled=False)
    writer.write_json(SUMMARY, msgspec.to_builtins(summary) | {"costs": costs})
    with writer.changing(), progress(f"Writing {PAGE}") as advance, ExitStack() as stack:

        def transcripts(positions: Iterable[int]) -> Iterator[Transcript]:
            made = stack.enter_context(closing(transcripts_at(run, policy, positions, workers)))
            return tracked(made, advance)

        about = about_run(run, policy)
        write_report(writer.path / PAGE, summary, run.reports(), transcripts, costs, about)
    return writer.seal()
