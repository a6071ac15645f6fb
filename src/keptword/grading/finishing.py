"""Completes any run: its summary, its page and its seal."""

from functools import partial

import msgspec

from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.grading.safely import mask_as_read
from keptword.llm.costs import read_costs
from keptword.policy.model import Policy
from keptword.results.summary import SummaryBuilder
from keptword.runs.layout import PAGE, SUMMARY
from keptword.runs.reader import Run
from keptword.runs.seal import Seal
from keptword.runs.writer import RunWriter
from keptword.views.output.progress import progress


def finish_run(writer: RunWriter, policy: Policy, *, unreadable: int = 0) -> Seal:
    """Call it once every conversation is appended, and any ledger is closed."""
    from keptword.views.conversation.fixes import Fixer, fixer_for
    from keptword.views.run.page import about_run, write_report

    run = Run(writer.path, as_it_stands=True)

    def masked(position: int) -> Trajectory:
        return mask_as_read(run.trajectory(position), policy)

    builder = SummaryBuilder()
    for position, report in enumerate(run.reports()):
        builder.add(report, partial(masked, position))
    summary = builder.summary(unreadable)
    costs = read_costs(writer.path, reconciled=False)
    writer.write_json(SUMMARY, msgspec.to_builtins(summary) | {"costs": costs})
    with writer.changing(), progress(f"Writing {PAGE}") as advance:

        def load(position: int) -> tuple[Trajectory, Report]:
            advance(1)
            return masked(position), run.report(position)

        def fixer_at(position: int) -> Fixer | None:
            return fixer_for(run.trajectory(position), policy)

        about = about_run(run, policy)
        write_report(writer.path / PAGE, summary, run.reports(), load, costs, about, fixer_at)
    return writer.seal()
