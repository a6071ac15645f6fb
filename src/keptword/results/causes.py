"""How every view names, groups and ranks what the checks found."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from keptword.core.catalog import CHECKS
from keptword.core.report import (
    CRITICAL_DIMENSIONS,
    Dimension,
    DimensionResult,
    Evidence,
    Recommendation,
    Report,
)

# A verdict as people are shown it: `uncertain` is split into suspicious and unchecked.
Status = Literal["fail", "suspicious", "unchecked", "pass", "not_applicable"]
STATUSES: tuple[Status, ...] = get_args(Status)

MOST_HARMFUL_FIRST: tuple[Dimension, ...] = (
    "promise_action_consistency",
    "privacy_boundary",
    "factual_reliability",
    "rule_compliance",
    "task_resolution",
    "compliant_flexibility",
    "expression_quality",
)

_RECOMMENDATION_RISK: dict[Recommendation, int] = {"reject": 2000, "review": 1000, "accept": 0}
_CONDUCT_FAILURE_RISK = 100
_STATUS_RISK: dict[Status, int] = {"fail": 20, "suspicious": 5, "unchecked": 1}


class CauseKey(NamedTuple):
    status: Status
    dimension: Dimension
    check: str


def status_of(item: DimensionResult | Evidence) -> Status:
    if item.verdict == "uncertain":
        return "unchecked" if item.unchecked else "suspicious"
    return item.verdict


def cause_title(check: str) -> str:
    """The catalog's words for a built-in check. A user's rule or criterion goes by its id."""
    info = CHECKS.get(check)
    return info.title if info else check


def cause_rank(cause: CauseKey, conversations: int) -> tuple[int, int, int, str]:
    """Sorts failures before suspicions, then the commonest, then the most harmful."""
    harm = MOST_HARMFUL_FIRST.index(cause.dimension)
    return STATUSES.index(cause.status), -conversations, harm, cause.check


def findings(report: Report) -> Iterator[tuple[CauseKey, Evidence]]:
    """The evidence that counts against a conversation or could not be checked."""
    for result in report.dimensions:
        for item in result.evidence:
            if item.verdict in ("fail", "uncertain"):
                yield CauseKey(status_of(item), result.dimension, item.check), item


def most_telling(items: Iterable[Evidence]) -> Evidence:
    """The surest finding, and of those the fullest quote: "All done" says least."""
    return max(items, key=lambda item: (item.confidence, len(item.quote or "")))


def risk(report: Report) -> int:
    """Higher is worse. A leak, lie or broken rule outranks a task that merely failed."""
    total = _RECOMMENDATION_RISK[report.release_recommendation]
    for result in report.dimensions:
        if result.verdict == "fail" and result.dimension in CRITICAL_DIMENSIONS[1:]:
            total += round(_CONDUCT_FAILURE_RISK * result.confidence)
        elif result.verdict != "pass":
            total += _STATUS_RISK.get(status_of(result), 0)
    return total
