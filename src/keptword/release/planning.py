"""How much evidence a decision takes: before a comparison, and after an inconclusive one."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from keptword.core.errors import ConfigError, InputError
from keptword.release.decision import Outlook
from keptword.release.gate import Gate
from keptword.release.outcomes import ARMS
from keptword.release.pairing import PairedCase, differences, trials_of
from keptword.stats.noninferiority import Method, mean_and_variance
from keptword.stats.planning import (
    clusters_if_identical,
    clusters_needed,
    smallest_margin,
    typical_variance,
)

PLAN_SCHEMA = "keptword.plan/1"

_OTHER_MARGINS = (0.03, 0.05, 0.1, 0.2)
# Nearer to the margin than this, the clusters needed run into the millions.
_SMALLEST_GAP = 0.001


class Pilot(Struct):
    """What an earlier comparison of the same kind of cases showed."""

    clusters: int
    trials: int
    variance: float
    conversations_per_cluster: float
    cost_per_conversation_usd: float | None


class Size(Struct, kw_only=True):
    """`clusters` gives an 80% chance to ship; `conversations` and `cost_usd` cover both arms."""

    margin: float
    clusters_if_identical: int
    clusters: int
    conversations: int
    cost_usd: float | None


class Reach(Struct):
    """The margins that a suite of `clusters` can show; None when it can show none."""

    clusters: int
    margin_if_identical: float | None
    margin: float | None


class Plan(Size, kw_only=True):
    """`difference` is the true one that is assumed, candidate minus baseline."""

    schema: str = PLAN_SCHEMA
    alpha: float
    sequential: bool
    trials: int
    difference: float
    variance: float
    pilot: Pilot | None
    reach: Reach | None
    alternatives: list[Size]


def plan_for(
    gate: Gate,
    *,
    trials: int = 1,
    clusters: int | None = None,
    difference: float = 0.0,
    pilot: Pilot | None = None,
) -> Plan:
    """Without a pilot, a cluster is one case of a noisy task."""
    if min(gate.margin, gate.margin + difference) < _SMALLEST_GAP or not difference <= 1:
        raise ConfigError(
            f"there is no plan for a margin of {gate.margin:g} and a difference of {difference:g}",
            remedy="The margin must be at least 0.001, and the difference between -margin and 1.",
        )
    # pass^k spends k trials on one observation.
    variance = pilot.variance if pilot else typical_variance(max(1, trials // gate.k))
    per_cluster = pilot.conversations_per_cluster if pilot else 2 * trials
    price = pilot.cost_per_conversation_usd if pilot else None

    def size(margin: float) -> Size:
        needed = clusters_needed(variance, difference + margin, gate.method)
        conversations = math.ceil(needed * per_cluster)
        return Size(
            margin=margin,
            clusters_if_identical=clusters_if_identical(margin, gate.method),
            clusters=needed,
            conversations=conversations,
            cost_usd=None if price is None else round(conversations * price, 2),
        )

    return Plan(
        **asdict(size(gate.margin)),
        alpha=gate.alpha,
        sequential=gate.sequential,
        trials=pilot.trials if pilot else trials,
        difference=difference,
        variance=variance,
        pilot=pilot,
        reach=_reach(clusters, variance, difference, gate.method) if clusters else None,
        alternatives=[size(margin) for margin in _OTHER_MARGINS if margin > gate.margin],
    )


def pilot_from(cases: Sequence[PairedCase], k: int) -> Pilot:
    observed = differences(cases, k, unknown_helps=False)
    _, variance = mean_and_variance(observed)
    if variance is None:
        raise InputError("a pilot needs at least two clusters", remedy="Plan without one.")
    trials = [item for arm in ARMS for item in trials_of(cases, arm)]
    costs = [item.cost_usd for item in trials if item and item.cost_usd is not None]
    return Pilot(
        clusters=len(observed),
        trials=max(len(case.baseline) for case in cases),
        variance=variance,
        conversations_per_cluster=len(trials) / len(observed),
        cost_per_conversation_usd=fmean(costs) if len(costs) == len(trials) else None,
    )


def outlook_for(
    worst: Sequence[float], best: Sequence[float], lower: float, cases: int, gate: Gate
) -> Outlook:
    """`worst` and `best` are the differences with unknowns against, and for, the candidate."""
    leaning: Literal["ship", "block"] | None = None
    total = None
    if (gap := fmean(worst) + gate.margin) >= _SMALLEST_GAP:
        leaning, total = "ship", _clusters_to_decide(worst, gap, gate.method)
    elif (gap := -gate.margin - fmean(best)) >= _SMALLEST_GAP:
        leaning, total = "block", _clusters_to_decide(best, gap, gate.method)
    more = None if total is None else max(1, total - len(worst))
    can_ship = gate.margin >= _SMALLEST_GAP
    return Outlook(
        supported_margin=_margin_beyond(lower),
        leaning=leaning,
        more_clusters=more,
        more_cases=None if more is None else math.ceil(more * cases / len(worst)),
        clusters_if_equal=_clusters_to_decide(worst, gate.margin, gate.method)
        if can_ship
        else None,
        unknowns_decide=worst != best
        and (
            gate.method.p_ship(best, gate.margin) < gate.alpha
            or gate.method.p_block(worst, gate.margin) < gate.alpha
        ),
    )


def _clusters_to_decide(observed: Sequence[float], gap: float, method: Method) -> int:
    if not any(observed):
        return clusters_if_identical(gap, method)
    _, variance = mean_and_variance(observed)
    return clusters_needed(typical_variance(1) if variance is None else variance, gap, method)


def _reach(clusters: int, variance: float, difference: float, method: Method) -> Reach:
    margin = smallest_margin(variance, difference, clusters, method)
    if_identical = _margin_beyond(method.lower_bound([0.0] * clusters))
    return Reach(clusters, if_identical, margin if margin < 1 else None)


def _margin_beyond(lower: float) -> float | None:
    """The smallest margin, in steps of 0.001, at which this lower bound ships."""
    margin = (math.floor(-lower * 1000) + 1) / 1000
    return margin if margin < 1 else None
