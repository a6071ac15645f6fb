"""Reliability over repeated trials, and a pass rate corrected by labels."""

import math
from collections import Counter
from collections.abc import Sequence

from keptword.stats.interval import Interval, clopper_pearson, normal_quantile

Tally = tuple[int, int]
"""Passes, and the number of trials that they are out of."""


def pass_hat_k(passes: int, trials: int, k: int) -> float:
    """The chance that k of a case's trials, drawn without replacement, all passed."""
    if not 1 <= k <= trials:
        raise ValueError(f"pass^{k} cannot be measured from {trials} trials")
    return math.comb(passes, k) / math.comb(trials, k)


def pass_hat_k_curve(cases: Sequence[Tally]) -> list[float]:
    """Mean pass^k over the cases, from k = 1 to the fewest trials that any case has."""
    tallies = Counter(cases)
    # How many of the cases with each tally are expected to have passed every draw so far.
    unbroken = {tally: float(count) for tally, count in tallies.items()}
    curve = []
    for drawn in range(min((trials for _, trials in tallies), default=0)):
        for passes, trials in tallies:
            unbroken[passes, trials] *= max(0, passes - drawn) / (trials - drawn)
        curve.append(math.fsum(unbroken.values()) / len(cases))
    return curve


def true_pass_rate(
    graded: Sequence[Tally], labels_on_passes: Tally, labels_on_others: Tally
) -> Interval:
    """The pass rate that labellers would find, with a 95% interval, from a random sample.

    `graded` has the verifier's tally for each cluster. The other two are the labellers' tallies
    among the sampled trials that the verifier passed, and did not pass.
    """
    share, share_variance = _clustered_share(graded)
    strata = [(share, _stratum(labels_on_passes)), (1 - share, _stratum(labels_on_others))]
    estimate = sum(weight * rate.estimate for weight, rate in strata)
    spread = strata[0][1].estimate - strata[1][1].estimate
    extra = (normal_quantile(0.975) * spread) ** 2 * share_variance
    below = sum((weight * (rate.estimate - rate.lower)) ** 2 for weight, rate in strata)
    above = sum((weight * (rate.upper - rate.estimate)) ** 2 for weight, rate in strata)
    return Interval(
        estimate,
        max(0.0, estimate - math.sqrt(below + extra)),
        min(1.0, estimate + math.sqrt(above + extra)),
    )


def _stratum(labels: Tally) -> Interval:
    passes, total = labels
    return Interval(passes / total if total else 0.5, *clopper_pearson(passes, total))


def _clustered_share(clusters: Sequence[Tally]) -> tuple[float, float]:
    """The share of passes and its cluster-robust variance: w(1-w)/N for clusters of one."""
    total = sum(trials for _, trials in clusters)
    share = sum(passes for passes, _ in clusters) / total
    return share, sum((passes - share * trials) ** 2 for passes, trials in clusters) / total**2
