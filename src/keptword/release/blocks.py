"""Turns live traffic, in which no case is shared, into the independent units that the gate needs.

Each customer gives one outcome. Customers are put in time order, and a block closes as soon as it
holds both arms. Blocks depend on who got which arm and not on outcomes, so they are independent,
and whatever drifts over time cancels within each.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple

from keptword.release.outcomes import ArmName, Outcome
from keptword.release.pairing import PairedCase

# Random assignment gives at least two thirds of a block for each member of the smaller arm.
_BLOCKS_IF_SIDE_BY_SIDE = 0.25


class Customers(NamedTuple):
    """`cases` has one entry for each customer who counts, in the order to make blocks in."""

    cases: list[PairedCase]
    side_by_side: bool
    in_both: int
    from_before: int


class _Visit(NamedTuple):
    time: float
    lot: bytes
    arm: ArmName
    customer: str
    outcome: Outcome


def customers_of(
    baseline: Sequence[Outcome], candidate: Sequence[Outcome], *, mirrored: bool = False
) -> Customers:
    """A customer's first conversation counts, whichever arm they met afterwards.

    Leaving out those who met both would hide the failures that bring customers back. It is done
    only where time does not show a first of two arms that ran side by side.

    Where traffic is `mirrored`, meeting both is the plan, and such a customer is a pair.
    """
    visits = [*_visits("baseline", baseline), *_visits("candidate", candidate)]
    visits.sort(key=lambda visit: (visit.time, visit.lot))
    dated = [visit for visit in visits if visit.time < math.inf]
    closed = sum(1 for _ in block_ends((v.arm == "baseline", v.arm == "candidate") for v in dated))
    side_by_side = closed > 0 and closed >= _BLOCKS_IF_SIDE_BY_SIDE * min(
        len(baseline), len(candidate)
    )
    everyone = len({visit.customer for visit in visits})
    if side_by_side:
        visits = _without_history(visits)
    firsts: dict[str, dict[ArmName, _Visit]] = defaultdict(dict)
    for visit in visits:
        firsts[visit.customer].setdefault(visit.arm, visit)
    kept, in_both = [list(met.values()) for met in firsts.values()], 0
    if not mirrored:
        in_both = sum(len(met) > 1 for met in kept)
        kept = [
            [first]
            for first, *later in kept
            if not later or (side_by_side and first.time < later[0].time < math.inf)
        ]
    if not side_by_side:
        kept.sort(key=lambda met: met[0].lot)
    return Customers([_case(met) for met in kept], side_by_side, in_both, everyone - len(firsts))


def blocks_of(customers: Sequence[PairedCase]) -> list[PairedCase]:
    """Those who come after the last whole block wait for the next."""
    blocks: list[PairedCase] = []
    start = 0
    for end in block_ends((bool(case.baseline), bool(case.candidate)) for case in customers):
        members, name = customers[start:end], str(len(blocks))
        baseline = [outcome for case in members for outcome in case.baseline]
        candidate = [outcome for case in members for outcome in case.candidate]
        blocks.append(PairedCase(name, name, [], baseline, candidate))
        start = end
    return blocks


def block_ends(arms_met: Iterable[tuple[bool, bool]]) -> Iterator[int]:
    """How many customers have come when each block closes."""
    has_baseline = has_candidate = False
    for count, (baseline, candidate) in enumerate(arms_met, start=1):
        has_baseline, has_candidate = has_baseline or baseline, has_candidate or candidate
        if has_baseline and has_candidate:
            yield count
            has_baseline = has_candidate = False


def _visits(arm: ArmName, outcomes: Iterable[Outcome]) -> Iterator[_Visit]:
    for outcome in outcomes:
        # Two logs may well number their conversations alike, which makes them no one customer.
        customer = outcome.cluster_id or outcome.user_id or f"{arm} {outcome.case_id}"
        # The lot orders what time does not, in the same way whatever the order of the input.
        lot = blake2b(customer.encode(), digest_size=8).digest()
        yield _Visit(outcome.time or math.inf, lot, arm, customer, outcome)


def _without_history(visits: list[_Visit]) -> list[_Visit]:
    """Of the time before the second arm began, keep no longer a run than chance gives later.

    A regular customer met the old release then, and still counts when they come back.
    """
    both_running = next(visit.time for visit in visits if visit.arm != visits[0].arm)
    history = [visit for visit in visits if visit.time < both_running]
    since = visits[len(history) :]
    returned = {visit.customer for visit in since}
    runs = [len(list(run)) for _, run in groupby(visit.arm for visit in since)]
    longest = max(runs[:-1], default=len(history))  # The last may follow a rollback.
    return [visit for visit in history[-longest:] if visit.customer not in returned] + since


def _case(met: list[_Visit]) -> PairedCase:
    slices = sorted({name for visit in met for name in visit.outcome.slices})
    case = PairedCase(met[0].outcome.case_id, met[0].customer, slices, [], [])
    for visit in met:
        case.arm(visit.arm).append(visit.outcome)
    return case
