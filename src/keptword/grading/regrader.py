"""Grades a run's conversations again, with its policy and judgments and no model call."""

from collections.abc import Collection

from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.core.verdicts import decide_dimension, with_dimensions
from keptword.core.version import VERSION
from keptword.grading.judging.cases import case_to_judge
from keptword.grading.safely import grade_safely, grading_failure
from keptword.judge.criteria import criteria_of
from keptword.judge.judgments import JUDGMENTS_FILE, read_judgments
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy
from keptword.policy.validation import require_packages
from keptword.runs.reader import Run


class Regrader:
    """Findings that cannot be made again are taken from the stored report.

    The judge's answers are left out under a policy that has other criteria than the run's.
    """

    def __init__(self, run: Run, policy: Policy, *, with_judge: bool = True) -> None:
        require_packages(policy)
        self.is_same_version = run.manifest.verifier_version == VERSION
        self._policy = policy
        self._judgments = {}
        if with_judge and (run.path / JUDGMENTS_FILE).is_file():
            asked = criteria_of(restore_policy(run.stored_policy()))
            self._judgments = read_judgments(run.path) if asked == criteria_of(policy) else {}

    def regrade(self, trajectory: Trajectory, stored: Report) -> Report:
        policy = self._policy
        report = grade_safely(trajectory, policy)
        if policy.custom and not policy.code_allowed and not grading_failure(report):
            report = _keeping(report, stored, {check.id for check in policy.custom})
        case = case_to_judge(trajectory, report, policy) if self._judgments else None
        if case is None:
            return report
        if case.key in self._judgments:
            return case.judged(report, policy, self._judgments[case.key])
        if self.is_same_version:
            return report
        # The judge saw this conversation, but as the other version masked it and read its calls.
        return _keeping(report, stored, {"judge-error", *(c.check for c in criteria_of(policy))})


def is_judged(report: Report) -> bool:
    evidence = (item for result in report.dimensions for item in result.evidence)
    return any(item.receipt or item.check == "judge-error" for item in evidence)


def _keeping(report: Report, stored: Report, checks: Collection[str]) -> Report:
    dimensions = [
        decide_dimension(
            new.dimension,
            [item for item in new.evidence if item.check not in checks]
            + [item for item in old.evidence if item.check in checks],
        )
        for new, old in zip(report.dimensions, stored.dimensions, strict=False)
    ]
    return with_dimensions(report, dimensions or report.dimensions)
