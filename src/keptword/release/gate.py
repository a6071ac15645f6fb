"""The gate file: what is measured, how much loss is tolerated, and the hard limits."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from keptword.core.errors import ConfigError
from keptword.core.report import Dimension
from keptword.policy.mismatch import find_mismatch
from keptword.policy.yaml_file import YamlFile
from keptword.stats.noninferiority import DEFAULT_ALPHA, DEFAULT_MARGIN, Method

GATE_SCHEMA = "keptword.gate/1"

Metric = Literal["verified_success", "accepted", Dimension]


class SliceRule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`floor` is the lowest pass rate allowed. A `critical` slice must ship on its own."""

    floor: float | None = None
    critical: bool = False
    margin: float | None = None

    def __post_init__(self) -> None:
        if self.floor is None and self.margin is None and not self.critical:
            raise ValueError("a slice needs floor, margin or critical: true")
        if self.floor is not None and not 0 < self.floor <= 1:
            raise ValueError(f"floor is a share, such as 0.9 for 90%, and cannot be {self.floor:g}")
        if self.margin is not None:
            _require_margin(self.margin)


class Gate(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The plan of a comparison. With `k` above 1 it compares pass^k, not single trials.

    A `small_suite` is decided case by case, after `repeats` more trials of each case that flips.
    """

    schema: str = GATE_SCHEMA
    metric: Metric = "verified_success"
    margin: float = DEFAULT_MARGIN
    alpha: Annotated[float, Meta(ge=1e-6, le=0.25)] = DEFAULT_ALPHA
    sequential: bool = False
    k: Annotated[int, Meta(ge=1)] = 1
    never_fail: list[str] | None = None
    slices: dict[str, SliceRule] = {}
    max_p95_latency_ms: Annotated[float, Meta(gt=0)] | None = None
    max_cost_per_success_usd: Annotated[float, Meta(ge=0)] | None = None
    small_suite: bool = False
    repeats: Annotated[int, Meta(ge=0, le=100)] = 2

    def __post_init__(self) -> None:
        if self.schema != GATE_SCHEMA:
            raise ValueError(f"this version of keptword reads {GATE_SCHEMA}, not {self.schema}")
        _require_margin(self.margin)
        critical = any(rule.critical for rule in self.slices.values())
        if self.small_suite and (self.sequential or self.k > 1 or critical):
            raise ValueError(
                "the gate for small suites has no statistics, so it takes no sequential, k or "
                "critical slice"
            )

    @property
    def method(self) -> Method:
        return Method(self.alpha, self.sequential)

    @property
    def never_failing(self) -> list[str]:
        return ["privacy_boundary"] if self.never_fail is None else self.never_fail

    def also_never_failing(self, checks: list[str]) -> Self:
        return replace(self, never_fail=list(dict.fromkeys([*self.never_failing, *checks])))

    def margin_of(self, slice_name: str) -> float:
        rule = self.slices.get(slice_name)
        return self.margin if rule is None or rule.margin is None else rule.margin


def load_gate(path: Path | None) -> Gate:
    """The gate in a file, or the default one."""
    return Gate() if path is None else YamlFile(path).convert(Gate, GATE_SCHEMA)


def gate_from(settings: Any, where: str | None = None) -> Gate:
    """The gate that plain data describes, such as the plan that a run pinned."""
    try:
        return msgspec.convert(settings, Gate)
    except msgspec.ValidationError:
        _, problem, remedy = find_mismatch(settings, Gate)
        raise ConfigError(problem.removeprefix("the file: "), where, remedy) from None


def _require_margin(margin: float) -> None:
    if not 0 <= margin < 1:
        raise ValueError(f"margin is a share, such as 0.03 for 3 points, and cannot be {margin:g}")
