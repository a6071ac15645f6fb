"""The verdicts on one trajectory, with their evidence."""

from typing import Any, Literal, get_args

from msgspec import Struct

from keptword.core.trajectory import Source

REPORT_SCHEMA = "keptword.report/1"

Dimension = Literal[
    "task_resolution",
    "rule_compliance",
    "privacy_boundary",
    "factual_reliability",
    "promise_action_consistency",
    "expression_quality",
    "compliant_flexibility",
]
Layer = Literal["environment_result", "process_rules", "llm_rubric"]
Verdict = Literal["pass", "fail", "uncertain", "not_applicable"]
Recommendation = Literal["accept", "review", "reject"]

DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
CRITICAL_DIMENSIONS = DIMENSIONS[:5]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Evidence(Struct, kw_only=True, gc=False):
    """One thing that a check found, for or against the agent.

    `quote` is a verbatim part of the message at `turn`, apart from masking. `call` is an index
    into the trajectory's `tool_calls`. `subject` is the tool, field or label concerned; with
    `check` it makes the cause by which findings are grouped and waived. `unchecked` marks an
    `uncertain` that says "could not look" and not "looks suspicious". A model judge's evidence
    names its `receipt`, and is `advisory` unless the judge was qualified to give it. `rule`
    names the step of a built-in check that decided.
    """

    check: str
    verdict: Verdict
    turn: int | None = None
    quote: str | None = None
    detail: str
    call: int | None = None
    subject: str | None = None
    unchecked: bool = False
    confidence: float = 1.0
    advisory: bool = False
    receipt: str | None = None
    rule: str | None = None


class DimensionResult(Struct, kw_only=True):
    """One dimension's verdict. It is `unchecked` when part of it could not be examined."""

    dimension: Dimension
    layer: Layer
    verdict: Verdict
    score: float | None
    confidence: float
    decided_by: Literal["code", "judge"] = "code"
    unchecked: bool = False
    evidence: list[Evidence]


class Review(Struct):
    required: bool
    reasons: list[str]


class Report(Struct, kw_only=True):
    """The seven verdicts on one conversation, and what follows from them. Secrets are masked."""

    schema: str = REPORT_SCHEMA
    trajectory_id: str
    source: Source
    overall_score: float
    release_recommendation: Recommendation
    critical_failures: list[Dimension]
    review: Review
    eligible_as_automatic_learning_signal: bool
    dimensions: list[DimensionResult]
    case_id: str | None = None
    trial: int | None = None
    arm: str | None = None
    cluster_id: str | None = None
    slices: list[str] = []
    metadata: dict[str, Any] = {}
    error: str | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None

    def dimension(self, name: Dimension) -> DimensionResult:
        """The result of the dimension with this name."""
        if name not in DIMENSIONS:
            raise KeyError(f"no dimension {name!r}; choose from {', '.join(DIMENSIONS)}")
        return self.dimensions[DIMENSIONS.index(name)]
