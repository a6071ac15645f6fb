"""Chooses the conversations that the judge is paid to read."""

from keptword.core.hashing import hash_value
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.grading.judging.cases import Case, case_to_judge
from keptword.grading.judging.options import Selection
from keptword.judge.criteria import criteria_of, is_open_doubt
from keptword.policy.dismissals import lasting_id
from keptword.policy.model import Policy

_DIGITS = 12


def chosen_case(
    trajectory: Trajectory, report: Report, policy: Policy, selection: Selection | None
) -> Case | None:
    is_chosen = (
        selection is None
        or _lot(trajectory) < selection.share
        or (selection.doubtful and _is_in_doubt(report, policy))
    )
    return case_to_judge(trajectory, report, policy) if is_chosen else None


def _is_in_doubt(report: Report, policy: Policy) -> bool:
    """Whether a dimension is uncertain for a reason that a judge could settle."""
    return any(
        is_open_doubt(item, criterion, policy)
        for criterion in criteria_of(policy)
        if (result := report.dimension(criterion.dimension)).verdict == "uncertain"
        for item in result.evidence
    )


def _lot(trajectory: Trajectory) -> float:
    """From 0 up to 1. A resume draws the same sample, and a larger share takes in a smaller."""
    digest = hash_value([lasting_id(trajectory.id), trajectory.arm, trajectory.trial])
    return int(digest[-_DIGITS:], 16) / (1 << 4 * _DIGITS)
