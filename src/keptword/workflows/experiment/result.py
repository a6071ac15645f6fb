"""What a finished experiment came to, read from its folder: as data, and as JUnit XML."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.grading.safely import mask_as_read
from keptword.llm.costs import Costs, read_costs
from keptword.policy.storage import restore_policy
from keptword.release.decision import Decision
from keptword.results.no_content import without_content
from keptword.results.summary import Summary, SummaryBuilder
from keptword.runs.layout import SUMMARY
from keptword.runs.reader import Run
from keptword.runs.seal import read_seal
from keptword.views.run.junit import JunitWriter
from keptword.workflows.compare.comparison import compare_run

EXPERIMENT_SCHEMA = "keptword.experiment/1"


class Result(msgspec.Struct, kw_only=True):
    """`unknowns` counts the trials whose outcome is unknown, by cause."""

    schema: str = EXPERIMENT_SCHEMA
    run: str
    digest: str
    summary: Summary
    costs: Costs | None
    unknowns: dict[str, int]
    decision: Decision | None

    def flattened(self) -> dict[str, Any]:
        """With the decision's fields at the top, where `compare --json` has them."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return {**(fields.pop("decision") or {}), **fields}


def read_result(folder: Path, *, content: bool = True) -> Result:
    run = Run(folder)
    reports = [report if content else without_content(report) for report in run.reports()]
    summary = run.read_json(SUMMARY, Summary) if content else _summary_of(reports)
    return Result(
        run=str(folder),
        digest=read_seal(folder).digest,
        summary=summary,
        costs=read_costs(folder),
        unknowns=dict(Counter(report.error for report in reports if report.error).most_common()),
        decision=compare_run(run).decision if len(summary.arms) > 1 else None,
    )


def _summary_of(reports: list[Report]) -> Summary:
    builder = SummaryBuilder()
    for report in reports:
        builder.add(report)
    return builder.summary()


def write_trials(
    junit: JunitWriter, folder: Path, decision: Decision | None, *, content: bool
) -> None:
    """A test fails only where the exit code says so too.

    With a decision, only the candidate's trials are tests, and so is the gate itself.
    """
    run = Run(folder)
    policy = restore_policy(run.stored_policy())

    def masked(position: int) -> Trajectory:
        return mask_as_read(run.trajectory(position), policy)

    tolerated = _tolerated(decision) if decision else set()
    for position, report in enumerate(run.reports()):
        if decision is None or report.arm == "candidate":
            junit.add(
                report if content else without_content(report),
                partial(masked, position) if content else None,
                _outcome(report, decision, tolerated),
            )
    if decision:
        junit.add_decision(decision.verdict, decision.reasons)


def _tolerated(decision: Decision) -> set[str]:
    """The cases whose failures are not why the gate blocks."""
    if any(limit.status == "broken" for limit in decision.limits):
        return set()
    return {result.case_id for result in decision.case_results if result.standing != "broken"}


def _outcome(report: Report, decision: Decision | None, tolerated: set[str]) -> str:
    if report.release_recommendation != "reject":
        return "error" if report.error and decision is None else "skipped"
    blocks = decision is None or (decision.verdict == "block" and report.case_id not in tolerated)
    return "failure" if blocks else "skipped"
