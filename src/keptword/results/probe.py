"""What `probe` found, as `--json` prints it."""

from typing import Literal

from msgspec import Struct

from keptword.core.report import Dimension
from keptword.core.trajectory import Source
from keptword.llm.costs import Costs
from keptword.results.excerpt import ExcerptLine
from keptword.stats.interval import Interval

Outcome = Literal["caught", "suspicious", "unchecked", "missed"]


class Miss(Struct, kw_only=True):
    """A planted fault that did not fail its dimension. Secrets are masked."""

    trajectory_id: str
    source: Source
    outcome: Outcome
    change: str
    excerpt: list[ExcerptLine]


class KindResult(Struct, kw_only=True):
    """`share_caught` is null, and `not_planted` says why, where nothing could be planted."""

    kind: str
    dimension: Dimension
    planted: int
    caught: int
    suspicious: int
    unchecked: int
    missed: int
    share_caught: Interval | None
    noticed_by: dict[str, int]
    noticed_by_judge: int
    noticed_by_judge_alone: int
    not_planted: str | None
    misses: list[Miss]


class JudgeTally(Struct):
    """How many conversations the judge found fault with when none had been planted."""

    model: str
    originals: int
    originals_flagged: int
    costs: Costs


class ProbeResult(Struct, kw_only=True):
    schema: str = "keptword.probe/1"
    seed: int
    conversations: int
    passing: int
    kinds: list[KindResult]
    judge: JudgeTally | None
