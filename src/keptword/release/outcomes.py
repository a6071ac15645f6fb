"""What the gate knows about one trial, and how a report answers each metric."""

from collections.abc import Iterator
from typing import Literal, get_args

from msgspec import Struct

from keptword.core.report import (
    CRITICAL_DIMENSIONS,
    DIMENSIONS,
    Dimension,
    DimensionResult,
    Report,
)
from keptword.core.verdicts import without_advisory
from keptword.formats.circumstances import Field, customer_of, fields_of, time_of
from keptword.release.gate import Metric

ArmName = Literal["baseline", "candidate"]
ARMS: tuple[ArmName, ...] = get_args(ArmName)


class Outcome(Struct, kw_only=True):
    """One trial. `passed` is None when it is unknown, as is each entry of `dimensions`.

    A row of an outcome table has no `dimensions`. `failed` holds (dimension, check) for each
    failure. `unsettled` names the dimensions that were not wholly examined, and the checks that
    were uncertain or only advisory. `position` finds the conversation in its input. `label` is a
    person's answer, for a trial in the random sample. `time` and `fields` are for live traffic.
    """

    case_id: str
    passed: bool | None
    trial: int | None = None
    arm: str | None = None
    cluster_id: str | None = None
    user_id: str | None = None
    slices: tuple[str, ...] = ()
    dimensions: tuple[bool | None, ...] = ()
    failed: tuple[tuple[Dimension, str], ...] = ()
    unsettled: tuple[str, ...] = ()
    cost_usd: float | None = None
    latency_ms: float | None = None
    position: int | None = None
    label: bool | None = None
    time: float | None = None
    fields: tuple[Field, ...] = ()


def dimensions_of(metric: Metric) -> tuple[Dimension, ...]:
    """The dimensions whose failure fails the metric."""
    if metric == "verified_success":
        return CRITICAL_DIMENSIONS
    return DIMENSIONS if metric == "accepted" else (metric,)


def outcome_of(report: Report, metric: Metric, position: int | None = None) -> Outcome:
    """A conversation without a case id is its own case, under its own id."""
    unsettled = tuple(dict.fromkeys(_unsettled(report)))
    report = without_advisory(report)
    failures = (
        (result.dimension, item.check)
        for result in report.dimensions
        for item in result.evidence
        if item.verdict == "fail"
    )
    return Outcome(
        case_id=report.case_id or report.trajectory_id,
        passed=_passed(report, metric),
        trial=report.trial,
        arm=report.arm,
        cluster_id=None if report.cluster_id == report.case_id else report.cluster_id,
        user_id=customer_of(report.metadata),
        slices=tuple(report.slices),
        dimensions=tuple(_dimension_passed(report, result) for result in report.dimensions),
        failed=tuple(dict.fromkeys(failures)),
        unsettled=unsettled,
        cost_usd=report.cost_usd,
        latency_ms=report.latency_ms,
        position=position,
        time=time_of(report.metadata),
        fields=tuple(fields_of(report.metadata, report.slices, report.arm)),
    )


def _unsettled(report: Report) -> Iterator[str]:
    for result in report.dimensions:
        for item in result.evidence:
            if item.verdict == "uncertain" or item.advisory:
                yield item.check
            if item.unchecked and not item.advisory:
                yield result.dimension


def _passed(report: Report, metric: Metric) -> bool | None:
    if metric not in ("verified_success", "accepted"):
        return _dimension_passed(report, report.dimension(metric))
    results = [report.dimension(name) for name in dimensions_of(metric)]
    if any(result.verdict == "fail" for result in results):
        return False
    if report.error is not None or any(result.unchecked for result in results):
        return None
    return metric == "verified_success" or report.release_recommendation == "accept"


def _dimension_passed(report: Report, result: DimensionResult) -> bool | None:
    if result.verdict == "fail":
        return False
    unknown = report.error is not None or result.unchecked or result.verdict == "not_applicable"
    return None if unknown else True
