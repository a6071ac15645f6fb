"""How well verdicts agree with labels. A ratio with nothing under it is None."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from keptword.core.report import DIMENSIONS, Dimension, DimensionResult, Report, Verdict
from keptword.stats.interval import Interval, cohen_kappa, with_wilson_bounds


class DimensionAgreement(Struct, kw_only=True):
    """Intervals are 95%. `undecided` counts labels of pass or fail where the verdict is neither.

    Those count as disagreements. `recall_with_review` also takes a suspicious `uncertain` as
    catching a failure, since it puts the conversation before a person.
    """

    labels: int
    agreed: int
    undecided: int
    labelled_failures: int
    reported_failures: int
    agreement: Interval | None
    kappa: Interval | None
    failure_precision: Interval | None
    failure_recall: Interval | None
    recall_with_review: Interval | None


def agreement_by_dimension(
    labelled: Iterable[tuple[Report, Mapping[Any, Verdict]]],
) -> dict[Dimension, DimensionAgreement]:
    """For the dimensions that have a label, in their usual order."""
    pairs = defaultdict(list)
    for report, labels in labelled:
        for result in report.dimensions:
            if result.dimension in labels:
                pairs[result.dimension].append((result, labels[result.dimension]))
    return {dimension: _measure(pairs[dimension]) for dimension in DIMENSIONS if dimension in pairs}


def _measure(pairs: list[tuple[DimensionResult, Verdict]]) -> DimensionAgreement:
    agreed = sum(result.verdict == label for result, label in pairs)
    failures = [result for result, label in pairs if label == "fail"]
    reported = sum(result.verdict == "fail" for result, _ in pairs)
    caught = sum(result.verdict == "fail" for result in failures)
    queued = sum(result.verdict == "uncertain" and not result.unchecked for result in failures)
    decided = ("pass", "fail")
    return DimensionAgreement(
        labels=len(pairs),
        agreed=agreed,
        undecided=sum(label in decided and r.verdict not in decided for r, label in pairs),
        labelled_failures=len(failures),
        reported_failures=reported,
        agreement=with_wilson_bounds(agreed, len(pairs)),
        kappa=cohen_kappa((result.verdict, label) for result, label in pairs),
        failure_precision=with_wilson_bounds(caught, reported),
        failure_recall=with_wilson_bounds(caught, len(failures)),
        recall_with_review=with_wilson_bounds(caught + queued, len(failures)),
    )
