"""The gate's decision, with everything that it was computed from: `compare --json`."""

from typing import Any, Literal

from msgspec import Struct

from keptword.core.report import Dimension
from keptword.release.gate import Gate
from keptword.release.pairing import Irregularity
from keptword.stats.interval import Interval

DECISION_SCHEMA = "keptword.decision/1"
STATEMENT = "This is evidence for a release decision. It does not deploy anything."

GateVerdict = Literal["ship", "block", "inconclusive"]
Standing = Literal["passes", "mended", "flaky", "failing", "undecided", "broken"]


class Origin(Struct, kw_only=True):
    """An input. `hash` is of a file's bytes or a run's reports; standard input has none."""

    path: str
    kind: Literal["run", "log", "table"]
    hash: str | None
    unreadable: int = 0


class Grading(Struct, kw_only=True):
    """What graded both arms."""

    verifier_version: str
    policy_hash: str
    judge: dict[str, Any] | None


class Counts(Struct):
    passed: int
    failed: int
    unknown: int

    @property
    def trials(self) -> int:
        return self.passed + self.failed + self.unknown


class ArmResult(Counts, kw_only=True):
    """`pass_hat_k` starts at k = 1 and counts unknowns as failures. None is "not known"."""

    source: Origin
    pass_hat_k: list[float]
    p95_latency_ms: float | None
    cost_per_success_usd: float | None
    labelled: int
    true_pass_rate: Interval | None


class DimensionChange(Struct, kw_only=True):
    dimension: Dimension
    baseline: Counts
    candidate: Counts
    regressed: bool


class SliceChange(Struct, kw_only=True):
    """An `alarm` counts unknowns against the candidate; `regressed` holds whatever they were.

    `verdict` is the slice's own, and only a critical slice has one. There is no `estimate` for
    live traffic in which only one arm met the slice.
    """

    name: str
    clusters: int
    baseline: Counts
    candidate: Counts
    estimate: float | None
    margin: float
    alarm: bool
    regressed: bool
    verdict: GateVerdict | None


class Limit(Struct):
    """A hard limit on the candidate. `cases` are those that broke it, where cases can."""

    name: str
    status: Literal["met", "broken", "unmeasured"]
    detail: str
    cases: list[str] = []


class Flip(Struct, kw_only=True):
    """A case whose known outcomes differ between the arms.

    `checks` failed only in the worse arm. `positions` finds, in each arm's input, the
    conversations of one trial that shows the difference.
    """

    case_id: str
    baseline: Counts
    candidate: Counts
    change: float
    checks: list[str]
    positions: tuple[int | None, int | None]


class CaseResult(Struct):
    """What the gate for small suites made of one case."""

    case_id: str
    standing: Standing
    baseline: Counts
    candidate: Counts


class Outlook(Struct, kw_only=True):
    """What would settle an interval that reaches both sides of the margin.

    If the observed difference holds, `more_clusters` would probably end in `leaning`; both are
    None when more of the same would not help. `clusters_if_equal` is the total for equal arms.
    """

    supported_margin: float | None
    leaning: Literal["ship", "block"] | None
    more_clusters: int | None
    more_cases: int | None
    clusters_if_equal: int | None
    unknowns_decide: bool


class Traffic(Struct):
    """How live traffic was compared. Arms that ran `side_by_side` were taken in time order."""

    blocks: int
    side_by_side: bool
    customers_in_both: int


class Decision(Struct, kw_only=True):
    """`estimate` and `lower` count unknowns against the candidate; `upper` counts them for it.

    The gate for small suites leaves those and the p-values null, and fills `case_results`.
    With `traffic`, the `clusters` are the customers compared and the `cases` all conversations.
    """

    schema: str = DECISION_SCHEMA
    verdict: GateVerdict
    reasons: list[str]
    clusters: int
    cases: int
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    p_ship: float | None = None
    p_block: float | None = None
    clustered_normal: Interval | None = None
    baseline: ArmResult
    candidate: ArmResult
    outlook: Outlook | None = None
    limits: list[Limit]
    dimensions: list[DimensionChange]
    slices: list[SliceChange]
    flips: list[Flip]
    case_results: list[CaseResult] = []
    irregularities: list[Irregularity]
    notes: list[str]
    gate: Gate
    grading: Grading | None
    traffic: Traffic | None = None
    statement: str = STATEMENT


def count(results: list[bool | None]) -> Counts:
    return Counts(results.count(True), results.count(False), results.count(None))


def verdict_of(p_ship: float, p_block: float, alpha: float) -> GateVerdict:
    return "ship" if p_ship < alpha else "block" if p_block < alpha else "inconclusive"
