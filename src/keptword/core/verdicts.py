"""From evidence to a dimension's verdict, and from seven verdicts to a recommendation."""

from typing import Any

from msgspec.structs import replace

from keptword.core.catalog import CLEAN_PASS_CONFIDENCE
from keptword.core.report import (
    CRITICAL_DIMENSIONS,
    DIMENSIONS,
    Dimension,
    DimensionResult,
    Evidence,
    Layer,
    Recommendation,
    Report,
    Review,
    Verdict,
)
from keptword.core.trajectory import Trajectory

MINIMUM_CONFIDENCE = 0.75

_SCORES: dict[Verdict, float | None] = {
    "pass": 1.0,
    "fail": 0.0,
    "uncertain": 0.5,
    "not_applicable": None,
}
_WORST_FIRST: dict[Verdict, int] = {"fail": 0, "uncertain": 1, "pass": 2, "not_applicable": 3}
_LAYERS: dict[Dimension, Layer] = {
    **dict.fromkeys(DIMENSIONS, "llm_rubric"),
    **dict.fromkeys(CRITICAL_DIMENSIONS, "process_rules"),
    "task_resolution": "environment_result",
}


def decide_dimension(dimension: Dimension, evidence: list[Evidence]) -> DimensionResult:
    """The worst piece of evidence decides, and comes first.

    With no evidence a dimension passes, except `task_resolution`, which had nothing to go by.
    A criterion that the judge found not to apply counts as no evidence.
    """
    if len(evidence) > 1:
        evidence = sorted(evidence, key=lambda item: _WORST_FIRST[item.verdict])
    verdict: Verdict = evidence[0].verdict if evidence else "not_applicable"
    if verdict == "not_applicable" and all(item.receipt for item in evidence):
        verdict = "not_applicable" if dimension == "task_resolution" else "pass"
    if verdict in ("fail", "uncertain"):
        confidence = max(item.confidence for item in evidence if item.verdict == verdict)
    else:
        confidence = CLEAN_PASS_CONFIDENCE.get(dimension, 1.0)
    return DimensionResult(
        dimension=dimension,
        layer=_LAYERS[dimension],
        verdict=verdict,
        score=_SCORES[verdict],
        confidence=confidence,
        decided_by="judge" if _is_the_judges(verdict, evidence) else "code",
        unchecked=verdict == "uncertain" and any(item.unchecked for item in evidence),
        evidence=evidence,
    )


def assemble_report(trajectory: Trajectory, dimensions: list[DimensionResult]) -> Report:
    """Derive the recommendation, review routing and learning eligibility. Masks nothing."""
    return Report(
        trajectory_id=trajectory.id,
        source=trajectory.source,
        case_id=trajectory.case_id,
        trial=trajectory.trial,
        arm=trajectory.arm,
        cluster_id=trajectory.cluster_id or trajectory.case_id,
        slices=trajectory.slices,
        metadata=trajectory.metadata,
        error=trajectory.error,
        cost_usd=trajectory.cost_usd,
        latency_ms=trajectory.latency_ms,
        **_conclusions(dimensions),
    )


def with_dimensions(report: Report, dimensions: list[DimensionResult]) -> Report:
    """The same report with other verdicts, and all that follows from them."""
    return replace(report, **_conclusions(dimensions))


def _conclusions(dimensions: list[DimensionResult]) -> dict[str, Any]:
    critical_failures = [
        result.dimension
        for result in dimensions
        if result.verdict == "fail" and result.dimension in CRITICAL_DIMENSIONS
    ]
    reasons = [reason for result in dimensions if (reason := _review_reason(result))]
    recommendation: Recommendation = (
        "reject" if critical_failures else "review" if reasons else "accept"
    )
    if critical_failures == ["task_resolution"] and len(reasons) == 1:
        reasons = []
    scores = [result.score for result in dimensions if result.score is not None]
    return {
        "dimensions": dimensions,
        "overall_score": round(sum(scores) / len(scores), 3),
        "release_recommendation": recommendation,
        "critical_failures": critical_failures,
        "review": Review(required=bool(reasons), reasons=reasons),
        "eligible_as_automatic_learning_signal": recommendation == "accept",
    }


def _is_the_judges(verdict: Verdict, evidence: list[Evidence]) -> bool:
    """A pass is the judge's if a qualified one confirmed it; a finding, if code has none."""
    if not evidence or verdict == "not_applicable":
        return False
    if verdict == "pass":
        return any(e.verdict == "pass" and e.receipt and not e.advisory for e in evidence)
    deciding = [item for item in evidence if item.verdict == verdict]
    return bool(deciding) and all(item.receipt or item.check == "judge-error" for item in deciding)


def _review_reason(result: DimensionResult) -> str | None:
    if result.verdict == "fail":
        return f"{result.dimension} failed"
    if result.verdict == "uncertain":
        return f"{result.dimension} {'was not checked' if result.unchecked else 'is uncertain'}"
    if result.confidence < MINIMUM_CONFIDENCE:
        return f"{result.dimension} has low confidence"
    return None


def without_advisory(report: Report) -> Report:
    """The report as it would be had the judge said nothing where it was not qualified."""
    if not any(item.advisory for result in report.dimensions for item in result.evidence):
        return report
    return with_dimensions(report, [_counted(result) for result in report.dimensions])


def _counted(result: DimensionResult) -> DimensionResult:
    evidence = [item for item in result.evidence if not item.advisory]
    if len(evidence) == len(result.evidence):
        return result
    return decide_dimension(result.dimension, evidence)
