"""Estimates with their bounds: of a share, and of two raters' agreement.

`alpha` is the error on each side, so 0.025 gives a 95% interval.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable

from msgspec import Struct


class Interval(Struct, frozen=True):
    estimate: float
    lower: float
    upper: float


def normal_quantile(probability: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(probability)


def clopper_pearson(count: int, total: int, alpha: float = 0.025) -> tuple[float, float]:
    """The exact lower and upper bound. With no observations they are 0 and 1."""
    from scipy.special import betaincinv

    _require_share(count, total)
    lower = betaincinv(count, total - count + 1, alpha) if count else 0.0
    upper = betaincinv(count + 1, total - count, 1 - alpha) if count < total else 1.0
    return float(lower), float(upper)


def wilson(count: int, total: int, alpha: float = 0.025) -> tuple[float, float]:
    """The lower and upper score bound. With no observations they are 0 and 1."""
    _require_share(count, total)
    z = normal_quantile(1 - alpha)
    if total == 0:
        return 0.0, 1.0
    centre = (count + z * z / 2) / (total + z * z)
    reach = z * math.sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return centre - reach if count else 0.0, centre + reach if count < total else 1.0


def with_wilson_bounds(count: int, total: int) -> Interval | None:
    """A share with its 95% interval, or None when there is nothing to divide by."""
    return Interval(count / total, *wilson(count, total)) if total else None


def _require_share(count: int, total: int) -> None:
    if not 0 <= count <= total:
        raise ValueError(f"{count} of {total} is not a share")


def cohen_kappa(ratings: Iterable[tuple[Hashable, Hashable]]) -> Interval | None:
    """Kappa with a 95% interval; None when both raters only ever gave one and the same rating.

    The interval rescales Wilson's bounds on the observed agreement. The usual large-sample
    one has no width when a few items all agree, which is when it would mislead most.
    """
    pairs = list(ratings)
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    if len(first.keys() | second.keys()) < 2:
        return None
    chance = sum(count * second[rating] for rating, count in first.items()) / len(pairs) ** 2
    agreed = sum(a == b for a, b in pairs)
    shares = (agreed / len(pairs), *wilson(agreed, len(pairs)))
    return Interval(*(max(-1.0, (share - chance) / (1 - chance)) for share in shares))
