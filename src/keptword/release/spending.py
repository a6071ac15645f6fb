"""Latency and cost of an arm, as the range that its unknown values leave open."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from keptword.release.decision import count
from keptword.release.outcomes import Outcome
from keptword.release.pairing import answers


class Range(NamedTuple):
    least: float
    most: float

    @property
    def exact(self) -> float | None:
        return self.least if self.least == self.most < math.inf else None


def p95_latency(trials: Sequence[Outcome | None]) -> Range:
    """By nearest rank, in milliseconds."""
    if not trials:
        return Range(0.0, math.inf)
    known = sorted(item.latency_ms for item in trials if item and item.latency_ms is not None)
    unknown = len(trials) - len(known)
    index = (95 * len(trials) - 1) // 100
    return Range(([0.0] * unknown + known)[index], (known + [math.inf] * unknown)[index])


def cost_per_success(trials: Sequence[Outcome | None]) -> Range:
    """The cost of all trials, failed ones too, over the number that passed, in dollars."""
    known = [item.cost_usd for item in trials if item and item.cost_usd is not None]
    total = math.fsum(known)
    counts = count(answers(trials))
    return Range(
        _divided(total, counts.passed + counts.unknown),
        _divided(total if len(known) == len(trials) else math.inf, counts.passed),
    )


def _divided(total: float, successes: int) -> float:
    # Rounded so that three successes at $0.10 each meet a limit of $0.10.
    return round(total / successes, 12) if successes else math.inf
