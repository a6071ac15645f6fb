"""The gate on live traffic. It is always sequential, so it may be looked at however often."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from msgspec.structs import replace

from keptword.core.errors import ConfigError
from keptword.core.report import Dimension
from keptword.formats.circumstances import Field, slice_name
from keptword.release.blocks import Customers, blocks_of, customers_of
from keptword.release.breakdown import dimension_changes, slice_changes
from keptword.release.deciding import Arm, arm_result
from keptword.release.decision import ArmResult, Decision, Grading, Outlook, Traffic, verdict_of
from keptword.release.gate import Gate
from keptword.release.limits import cost_per_success, hard_limits, p95_latency
from keptword.release.outcomes import ARMS, ArmName, Outcome
from keptword.release.pairing import PairedCase, answers, differences, trials_of
from keptword.release.planning import outlook_for
from keptword.release.reasons import Finding, interval_finding, look_alikes, regressions, weighed

_MOST_VALUES = 20
_FEWEST_IN_EACH_ARM = 10
_NOT_SIDE_BY_SIDE = (
    "Warning: the timestamps do not show that the two ran at the same time, so the difference may "
    "have another cause. Customers were compared in a seeded random order."
)


def live_gate(gate: Gate) -> Gate:
    if gate.small_suite or gate.k > 1:
        setting = "the gate for small suites" if gate.small_suite else f"pass^{gate.k}"
        raise ConfigError(f"{setting} repeats cases, and live traffic does not", remedy="Drop it.")
    return replace(gate, sequential=True)


def decide_unpaired(
    baseline: Arm,
    candidate: Arm,
    gate: Gate,
    *,
    watched: Mapping[str, Dimension | None],
    grading: Grading | None = None,
    notes: Sequence[str] = (),
    mirrored: bool = False,
) -> Decision:
    """The pass rate goes by customers, and the hard limits by every conversation."""
    gate = live_gate(gate)
    customers = customers_of(baseline.outcomes, candidate.outcomes, mirrored=mirrored)
    cases, method = customers.cases, gate.method
    blocks = blocks_of(cases)
    worst = differences(blocks, 1, unknown_helps=False)
    best = differences(blocks, 1, unknown_helps=True)
    slices = slice_changes(cases, gate, blocks_of)
    dimensions = dimension_changes(cases, gate, blocks) if grading else []
    limits = list(hard_limits(one_case_each(candidate.outcomes), slices, gate, watched))
    decision = Decision(
        verdict="inconclusive",
        reasons=[],
        clusters=len(cases),
        cases=len(baseline.outcomes) + len(candidate.outcomes),
        baseline=_arm_result(cases, "baseline", baseline),
        candidate=_arm_result(cases, "candidate", candidate),
        limits=[measured.limit for measured in limits],
        dimensions=dimensions,
        slices=slices,
        flips=[],
        irregularities=[],
        notes=[*notes, *_caveats(customers, [*baseline.outcomes, *candidate.outcomes])],
        gate=gate,
        grading=grading,
        traffic=Traffic(len(blocks), customers.side_by_side, customers.in_both),
    )
    overall: Finding = ("inconclusive", "One of the arms has no customer of its own.")
    if blocks:
        decision.estimate = fmean(worst)
        decision.lower, decision.upper = method.lower_bound(worst), method.upper_bound(best)
        decision.p_ship = method.p_ship(worst, gate.margin)
        decision.p_block = method.p_block(best, gate.margin)
        verdict = verdict_of(decision.p_ship, decision.p_block, gate.alpha)
        bounds = (decision.estimate, decision.lower, decision.upper)
        overall = (verdict, interval_finding(verdict, bounds, gate, *_unknowns(cases)))
    decision.verdict, reasons = weighed(overall, limits, slices, baseline.source, candidate.source)
    decision.reasons = [
        *reasons,
        *([] if decision.verdict == "block" else regressions(dimensions)),
        *look_alikes([*gate.slices, *(change.name for change in slices)]),
        *([] if customers.side_by_side or not blocks else [_NOT_SIDE_BY_SIDE]),
    ]
    if decision.lower is not None and overall[0] == decision.verdict == "inconclusive":
        outlook = outlook_for(worst, best, decision.lower, len(cases), gate)
        decision.outlook = _in_customers(outlook, len(cases) / len(blocks))
    return decision


def one_case_each(candidate: Iterable[Outcome]) -> list[PairedCase]:
    return [
        PairedCase(item.case_id, item.case_id, list(item.slices), [], [item]) for item in candidate
    ]


def slice_by_fields(baseline: Sequence[Outcome], candidate: Sequence[Outcome], gate: Gate) -> None:
    """Makes slices of the metadata that the gate names, and of what many in both arms share."""
    before, after = (
        Counter(f for item in arm for f in item.fields) for arm in (baseline, candidate)
    )
    values = defaultdict(list)
    for field in before | after:
        values[field[0]].append(field)
    chosen = {
        field
        for fields in values.values()
        for field in fields
        if slice_name(field) in gate.slices
        or (
            1 < len(fields) <= _MOST_VALUES
            and min(before[field], after[field]) >= _FEWEST_IN_EACH_ARM
        )
    }
    for outcome in (*baseline, *candidate):
        outcome.slices = with_slices(outcome, chosen)


def with_slices(outcome: Outcome, fields: Collection[Field]) -> tuple[str, ...]:
    added = (slice_name(field) for field in outcome.fields if field in fields)
    return tuple(dict.fromkeys([*outcome.slices, *added]))


def _unknowns(cases: Sequence[PairedCase]) -> tuple[int, str]:
    """How many outcomes are unknown, and what the others show."""
    unknown = sum(answers(trials_of(cases, arm)).count(None) for arm in ARMS)
    if not unknown:
        return 0, ""
    known = [case for case in cases if None not in answers([*case.baseline, *case.candidate])]
    observed = differences(blocks_of(known), 1, unknown_helps=False)
    if not observed:
        return unknown, "One of the arms has no known outcome."
    return unknown, (
        f"On the customers with a known outcome ({len(known):,} of {len(cases):,}), "
        f"the difference is {100 * fmean(observed):+.1f} points."
    )


def _arm_result(cases: Sequence[PairedCase], name: ArmName, arm: Arm) -> ArmResult:
    return replace(
        arm_result([case for case in cases if case.arm(name)], name, arm.source),
        p95_latency_ms=p95_latency(arm.outcomes).exact,
        cost_per_success_usd=cost_per_success(arm.outcomes).exact,
    )


def _caveats(customers: Customers, outcomes: Sequence[Outcome]) -> Iterator[str]:
    if customers.in_both:
        use = "the one that they met first" if customers.side_by_side else "the limits only"
        yield f"Customers who met both arms ({customers.in_both:,}) count for {use}."
    if early := customers.from_before:
        yield f"Customers who came only before both arms were running ({early:,}) are left out."
    if nameless := sum(not (item.cluster_id or item.user_id) for item in outcomes):
        yield f"Conversations that name no customer ({nameless:,}) count as a customer each."
    if customers.side_by_side and (undated := sum(item.time is None for item in outcomes)):
        yield f"Conversations with no timestamp ({undated:,}) are compared in a random order."
    if customers.side_by_side:
        yield "The difference is the candidate's doing only if customers were assigned at random."


def _in_customers(outlook: Outlook, per_block: float) -> Outlook:
    if_equal = outlook.clusters_if_equal and math.ceil(outlook.clusters_if_equal * per_block)
    return replace(outlook, more_clusters=outlook.more_cases, clusters_if_equal=if_equal)
