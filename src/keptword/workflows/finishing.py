"""Completes any run: its summary, its page and its seal."""

from functools import partial

import msgspec

from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.llm.costs import read_costs
from keptword.policy.model import Policy
from keptword.runs.layout import PAGE, SUMMARY
from keptword.runs.reader import Run
from keptword.runs.seal import Seal
from keptword.runs.writer import RunWriter
from keptword.views.progress import progress
from keptword.views.reasons import as_read
from keptword.views.summary import SummaryBuilder
from keptword.workflows.safe_grading import mask_safely


def finish_run(writer: RunWriter, policy: Policy, *, unreadable: int = 0) -> Seal:
    """Call it once every conversation is appended, and any ledger is closed."""
    from keptword.views.fixes import Fixer, fixer_for
    from keptword.views.html import about_run, write_report

    run = Run(writer.path, as_it_stands=True)

    def masked(position: int) -> Trajectory:
        trajectory = run.trajectory(position)
        return as_read(mask_safely(trajectory, policy), trajectory, policy)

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
