"""Pairs the two arms by case and trial, and reduces them to one difference for each cluster."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from keptword.core.errors import InputError
from keptword.release.outcomes import ArmName, Outcome
from keptword.stats.pass_rates import pass_hat_k

T = TypeVar("T")
Measure = Callable[[Outcome], bool | None]
_Trials = dict[int | None, list[Outcome]]

PASSED: Measure = attrgetter("passed")


class PairedCase(Struct):
    """The two lists hold the same trials in the same order; None is one that an arm lacks."""

    id: str
    cluster: str
    slices: list[str]
    baseline: list[Outcome | None]
    candidate: list[Outcome | None]

    def arm(self, name: ArmName) -> list[Outcome | None]:
        return self.baseline if name == "baseline" else self.candidate


class Irregularity(Struct):
    """A trial that `arm` holds `copies` times, and not once."""

    arm: ArmName
    case_id: str
    trial: int | None
    copies: int


class Pairing(Struct):
    cases: list[PairedCase]
    irregularities: list[Irregularity]


def pair(baseline: Sequence[Outcome], candidate: Sequence[Outcome]) -> Pairing:
    """Every trial that either arm holds is planned for both, so none is dropped."""
    renumbering = _renumbering(baseline, candidate)
    arms: dict[ArmName, dict[str, _Trials]] = {
        "baseline": _by_case(baseline, renumbering),
        "candidate": _by_case(candidate, renumbering),
    }
    if arms["baseline"].keys().isdisjoint(arms["candidate"]):
        raise InputError(
            f"the two arms share no case: the baseline has ids such as {baseline[0].case_id!r}, "
            f"and the candidate such as {candidate[0].case_id!r}",
            remedy="Give each conversation a case_id, or an id, that is the same in both. "
            "For live traffic, use compare --unpaired.",
        )
    pairing = Pairing([], [])
    for case_id in arms["baseline"] | arms["candidate"]:
        _add_case(pairing, case_id, {arm: cases.get(case_id, {}) for arm, cases in arms.items()})
    return pairing


def differences(
    cases: Iterable[PairedCase], k: int, *, unknown_helps: bool, measure: Measure = PASSED
) -> list[float]:
    """Candidate minus baseline, averaged over each case's trials and each cluster's cases.

    Each unknown is filled in to help the candidate, or else to harm it.
    """
    clusters = defaultdict(list)
    for case in cases:
        candidate = answers(case.candidate, measure)
        baseline = answers(case.baseline, measure)
        clusters[case.cluster].append(
            _score(candidate, k, unknown_helps) - _score(baseline, k, not unknown_helps)
        )
    return [math.fsum(values) / len(values) for values in clusters.values()]


def known_in_both(cases: Iterable[PairedCase], k: int) -> list[PairedCase]:
    """The cases cut down to the trials whose outcome both arms know, where k of them remain."""
    known = []
    for case in cases:
        trials = zip(case.baseline, case.candidate, strict=True)
        pairs = [both for both in trials if None not in answers(both)]
        if len(pairs) >= k:
            baseline, candidate = map(list, zip(*pairs, strict=True))
            known.append(replace(case, baseline=baseline, candidate=candidate))
    return known


def answers(trials: Iterable[Outcome | None], measure: Measure = PASSED) -> list[bool | None]:
    return [None if outcome is None else measure(outcome) for outcome in trials]


def trials_of(cases: Iterable[PairedCase], arm: ArmName) -> list[Outcome | None]:
    return [outcome for case in cases for outcome in case.arm(arm)]


def _score(results: list[bool | None], k: int, unknown_passes: bool) -> float:
    passes = results.count(True) + unknown_passes * results.count(None)
    return pass_hat_k(passes, len(results), k)


def _renumbering(
    baseline: Iterable[Outcome], candidate: Iterable[Outcome]
) -> dict[int | None, int | None]:
    """Arms that have no trial number in common are paired in the order of their numbers."""
    numbers = ({outcome.trial for outcome in arm} for arm in (candidate, baseline))
    fewer, more = sorted(numbers, key=len)
    if fewer & more:
        return {}
    in_order = (sorted(arm, key=lambda trial: trial or 0) for arm in (fewer, more))
    return dict(zip(*in_order, strict=False))


def _by_case(
    outcomes: Iterable[Outcome], renumbering: dict[int | None, int | None]
) -> dict[str, _Trials]:
    cases: dict[str, _Trials] = {}
    for outcome in outcomes:
        trial = renumbering.get(outcome.trial, outcome.trial)
        cases.setdefault(outcome.case_id, {}).setdefault(trial, []).append(outcome)
    return cases


def _add_case(pairing: Pairing, case_id: str, arms: dict[ArmName, _Trials]) -> None:
    outcomes = [item for trials in arms.values() for copies in trials.values() for item in copies]
    slices = sorted({name for outcome in outcomes for name in outcome.slices})
    case = PairedCase(case_id, _cluster(case_id, outcomes), slices, [], [])
    for trial in arms["baseline"] | arms["candidate"]:
        for arm, trials in arms.items():
            copies = trials.get(trial, [])
            case.arm(arm).append(_merged(copies))
            if len(copies) != 1:
                pairing.irregularities.append(Irregularity(arm, case_id, trial, len(copies)))
    pairing.cases.append(case)


def _cluster(case_id: str, outcomes: list[Outcome]) -> str:
    named = sorted({outcome.cluster_id for outcome in outcomes if outcome.cluster_id})
    if len(named) > 1:
        raise InputError(
            f"case {case_id!r} is in two clusters, {named[0]!r} and {named[1]!r}",
            remedy="Give a case the same cluster_id in every trial of both arms.",
        )
    if named:
        return named[0]
    # A user id that changes from trial to trial names a session, not a customer.
    user_id = _agreed([outcome.user_id for outcome in outcomes if outcome.user_id])
    return case_id if user_id is None else f"user {user_id}"


def _merged(copies: list[Outcome]) -> Outcome | None:
    """Copies of a trial count once. What they disagree on is unknown, and any failure stands."""
    if len(copies) < 2:
        return copies[0] if copies else None
    return replace(
        copies[0],
        dimensions=tuple(map(_agreed, zip(*(copy.dimensions for copy in copies), strict=True))),
        failed=tuple(dict.fromkeys(failure for copy in copies for failure in copy.failed)),
        unsettled=tuple(dict.fromkeys(name for copy in copies for name in copy.unsettled)),
        passed=_agreed([copy.passed for copy in copies]),
        cost_usd=_agreed([copy.cost_usd for copy in copies]),
        latency_ms=_agreed([copy.latency_ms for copy in copies]),
    )


def _agreed(values: Sequence[T]) -> T | None:
    return values[0] if len(set(values)) == 1 else None
