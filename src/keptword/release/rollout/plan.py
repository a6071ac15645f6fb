"""The plan of a rollout: the two releases, the stages, and what each stage must show."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, field

from keptword.formats.circumstances import RELEASE
from keptword.policy.yaml_file import YamlFile
from keptword.release.gate import Gate

PLAN_SCHEMA = "keptword.rollout-plan/1"
HOUR = 3600

_Name = Annotated[str, Meta(min_length=1)]


class RolloutPlan(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`baseline` and `candidate` are values of the field `by`. A stage is a share of customers."""

    schema: str = PLAN_SCHEMA
    baseline: _Name
    candidate: _Name
    by: _Name = RELEASE
    stages: list[float] = field(default_factory=lambda: [0.0, 0.05, 0.25, 1.0])
    min_customers: Annotated[int, Meta(ge=1)] = 100
    min_hours: Annotated[float, Meta(ge=0)] = 0
    stale_after_hours: Annotated[float, Meta(gt=0)] = 24
    slice_by: list[str] = []
    gate: Gate = field(default_factory=Gate)

    def __post_init__(self) -> None:
        if self.baseline == self.candidate:
            raise ValueError(f"baseline and candidate are both {self.baseline!r}")
        rising = all(0 <= low < high for low, high in pairwise(self.stages))
        if len(self.stages) < 2 or not rising or self.stages[-1] != 1:
            raise ValueError("stages are two or more shares that rise to 1, as in [0.05, 0.25, 1]")
        if self.gate.small_suite or self.gate.k > 1:
            raise ValueError("small_suite and k repeat cases, and live traffic does not")

    @property
    def canary(self) -> float:
        """The first share that reaches customers."""
        return next(share for share in self.stages if share > 0)

    def after(self, share: float) -> float:
        return next((wider for wider in self.stages if wider > share), 1.0)


def load_plan(path: Path) -> RolloutPlan:
    return YamlFile(path).convert(RolloutPlan, PLAN_SCHEMA)
