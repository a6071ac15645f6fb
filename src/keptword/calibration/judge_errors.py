"""From a judge's answers on labelled examples to exact bounds on its errors, and a decision."""

from bisect import bisect_left
from collections import Counter
from functools import reduce
from operator import or_
from typing import NamedTuple

from keptword.core.qualification import CriterionRecord, ErrorRate, Scope
from keptword.stats.interval import clopper_pearson

MAX_ABSTENTION = 0.2

_ALPHA = 0.05
_MOST_LABELS_WORTH_NAMING = 1_000_000


class Observation(NamedTuple):
    """`answer` is "pass", "fail", or the cause for which the judge gave neither."""

    label: str
    answer: str
    scope: Scope


def measure_criterion(
    criterion: str, observations: list[Observation], max_error: float
) -> CriterionRecord:
    """There must be an observation, and they must be independent of each other."""
    false_pass = _error_rate(observations, "fail", max_error)
    false_block = _error_rate(observations, "pass", max_error)
    abstentions = Counter(o.answer for o in observations if o.answer not in ("pass", "fail"))
    abstention_rate = abstentions.total() / len(observations)
    reasons = [
        _shortfall(rate, kind, label, max_error)
        for rate, kind, label in (
            (false_pass, "false passes", "fail"),
            (false_block, "false blocks", "pass"),
        )
        if rate.upper_bound > max_error
    ]
    if abstention_rate > MAX_ABSTENTION:
        causes = ", ".join(f"{cause} {count}" for cause, count in abstentions.most_common())
        reasons.append(f"no usable verdict on {abstention_rate:.0%} of the examples ({causes})")
    return CriterionRecord(
        criterion=criterion,
        qualified=not reasons,
        reasons=reasons,
        scope=reduce(or_, (observation.scope for observation in observations)),
        false_pass=false_pass,
        false_block=false_block,
        abstentions=dict(abstentions),
        abstention_rate=abstention_rate,
    )


def _error_rate(observations: list[Observation], label: str, max_error: float) -> ErrorRate:
    answers = [observation.answer for observation in observations if observation.label == label]
    errors = sum(answer != label for answer in answers)
    lower, upper = clopper_pearson(errors, len(answers), _ALPHA)
    needed = None
    if lower <= max_error:
        needed = bisect_left(
            range(_MOST_LABELS_WORTH_NAMING),
            True,
            key=lambda more: clopper_pearson(errors, len(answers) + more, _ALPHA)[1] <= max_error,
        )
    return ErrorRate(
        errors=errors, labels=len(answers), upper_bound=upper, more_labels_needed=needed
    )


def _shortfall(rate: ErrorRate, kind: str, label: str, max_error: float) -> str:
    seen = f"{kind}: {rate.errors} of {rate.labels}"
    if rate.more_labels_needed is None:
        return f"{seen}, which is clearly above {max_error * 100:g}%"
    return (
        f"{seen}, so up to {rate.upper_bound:.1%}; {rate.more_labels_needed} more labelled "
        f"{label} and judged right would bring that within {max_error * 100:g}%"
    )
