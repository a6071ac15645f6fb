"""An experiment as JUnit XML, in which a test fails only where the exit code says so too."""

from functools import partial
from pathlib import Path

from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.grading.safely import mask_as_read
from keptword.policy.storage import restore_policy
from keptword.release.decision import Decision
from keptword.results.no_content import without_content
from keptword.runs.reader import Run
from keptword.views.run.junit import JunitWriter


def write_trials(
    junit: JunitWriter, folder: Path, decision: Decision | None, *, content: bool
) -> None:
    """With a decision, only the candidate's trials are tests, and so is the gate itself."""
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
