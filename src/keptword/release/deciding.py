"""From two arms' outcomes to ship, block or inconclusive."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct
from msgspec.structs import astuple, replace

from keptword.core.errors import ConfigError
from keptword.core.report import Dimension
from keptword.release.breakdown import dimension_changes, flips, slice_changes
from keptword.release.decision import (
    ArmResult,
    Decision,
    Grading,
    Origin,
    count,
    verdict_of,
)
from keptword.release.gate import Gate
from keptword.release.limits import cost_per_success, hard_limits, p95_latency
from keptword.release.outcomes import ARMS, ArmName, Outcome
from keptword.release.pairing import (
    PairedCase,
    Pairing,
    answers,
    differences,
    known_in_both,
    pair,
    trials_of,
)
from keptword.release.planning import outlook_for
from keptword.release.reasons import (
    input_findings,
    interval_finding,
    limit_findings,
    look_alikes,
    regressions,
    weighed,
    worst_first,
)
from keptword.release.small_suite import (
    case_findings,
    case_remarks,
    case_results,
    without_spare_repeats,
)
from keptword.stats.interval import Interval
from keptword.stats.noninferiority import normal_interval
from keptword.stats.pass_rates import Tally, pass_hat_k_curve, true_pass_rate
from keptword.stats.planning import clusters_if_identical

SMALL_SUITE_HINT = (
    "With --small-suite, the gate asks only that no case be broken, and makes no statistical claim."
)


class Arm(Struct):
    source: Origin
    outcomes: list[Outcome]


def decide(
    baseline: Arm,
    candidate: Arm,
    gate: Gate,
    *,
    watched: Mapping[str, Dimension | None],
    grading: Grading | None = None,
    notes: Sequence[str] = (),
) -> Decision:
    """`grading` is None for outcome tables, which have no dimensions."""
    if gate.small_suite:
        return _decide_by_case(baseline, candidate, gate, watched, grading, notes)
    pairing = pair_for(gate, baseline, candidate)
    cases, method = pairing.cases, gate.method
    worst = differences(cases, gate.k, unknown_helps=False)
    best = differences(cases, gate.k, unknown_helps=True)
    p_ship, p_block = method.p_ship(worst, gate.margin), method.p_block(best, gate.margin)
    overall = verdict_of(p_ship, p_block, gate.alpha)
    interval = Interval(fmean(worst), method.lower_bound(worst), method.upper_bound(best))
    slices = slice_changes(cases, gate)
    dimensions = dimension_changes(cases, gate) if grading else []
    limits = list(hard_limits(cases, slices, gate, watched))
    reason = interval_finding(overall, astuple(interval), gate, *_unknowns(cases, gate.k))
    verdict, reasons = weighed((overall, reason), limits, slices, baseline.source, candidate.source)
    warnings = [] if verdict == "block" else list(regressions(dimensions))
    warnings += look_alikes([*gate.slices, *(change.name for change in slices)])
    undecided = overall == verdict == "inconclusive"
    if undecided and is_too_small(len(worst), gate):
        warnings.append(
            f"This suite is too small to show that the two are equal. {SMALL_SUITE_HINT}"
        )
    return Decision(
        verdict=verdict,
        reasons=[*reasons, *warnings],
        clusters=len(worst),
        cases=len(cases),
        estimate=interval.estimate,
        lower=interval.lower,
        upper=interval.upper,
        p_ship=p_ship,
        p_block=p_block,
        clustered_normal=normal_interval(worst, gate.alpha),
        baseline=arm_result(cases, "baseline", baseline.source),
        candidate=arm_result(cases, "candidate", candidate.source),
        outlook=outlook_for(worst, best, interval.lower, len(cases), gate) if undecided else None,
        limits=[measured.limit for measured in limits],
        dimensions=dimensions,
        slices=slices,
        flips=flips(cases),
        irregularities=pairing.irregularities,
        notes=list(notes),
        gate=gate,
        grading=grading,
    )


def is_too_small(clusters: int, gate: Gate) -> bool:
    """Whether not even a candidate with the baseline's every outcome could ship."""
    return gate.margin > 0 and clusters < clusters_if_identical(gate.margin, gate.method)


def _decide_by_case(
    baseline: Arm,
    candidate: Arm,
    gate: Gate,
    watched: Mapping[str, Dimension | None],
    grading: Grading | None,
    notes: Sequence[str],
) -> Decision:
    paired = pair_for(gate, baseline, candidate)
    pairing = without_spare_repeats(paired)
    cases = pairing.cases
    results = {result.case_id: result for result in case_results(cases)}
    slices = [replace(item, alarm=False, regressed=False) for item in slice_changes(cases, gate)]
    dimensions = dimension_changes(cases, gate) if grading else []
    limits = list(hard_limits(cases, slices, gate, watched))
    findings = [
        *case_findings([*results.values()]),
        *limit_findings(limits),
        *input_findings(baseline.source, candidate.source),
    ]
    verdict, reasons = worst_first(findings)
    return Decision(
        verdict=verdict,
        reasons=[
            *reasons,
            *look_alikes([*gate.slices, *(change.name for change in slices)]),
            *case_remarks([*results.values()]),
        ],
        clusters=len({case.cluster for case in cases}),
        cases=len(cases),
        baseline=arm_result(cases, "baseline", baseline.source),
        candidate=arm_result(cases, "candidate", candidate.source),
        limits=[measured.limit for measured in limits],
        dimensions=[replace(change, regressed=False) for change in dimensions],
        slices=slices,
        flips=[replace(f, baseline=results[f.case_id].baseline) for f in flips(paired.cases)],
        case_results=[*results.values()],
        irregularities=pairing.irregularities,
        notes=list(notes),
        gate=gate,
        grading=grading,
    )


def pair_for(gate: Gate, baseline: Arm, candidate: Arm) -> Pairing:
    """The arms paired, provided that every case has the trials that the gate's k takes."""
    pairing = pair(baseline.outcomes, candidate.outcomes)
    fewest = min(pairing.cases, key=lambda case: len(case.baseline))
    if len(fewest.baseline) < gate.k:
        problem = f"pass^{gate.k} takes {gate.k} trials of every case, and case {fewest.id!r} has"
        raise ConfigError(f"{problem} {len(fewest.baseline)}", remedy="Lower k, or run more.")
    return pairing


def _unknowns(cases: Sequence[PairedCase], k: int) -> tuple[int, str]:
    """How many trials are unknown, and what the others show."""
    unknown = sum(answers(trials_of(cases, arm)).count(None) for arm in ARMS)
    known = known_in_both(cases, k) if unknown else []
    if not known:
        return unknown, "No case has a known outcome in both arms."
    difference = fmean(differences(known, k, unknown_helps=False))
    return unknown, (
        f"On the cases with a known outcome in both arms ({len(known):,} of {len(cases):,}), "
        f"the difference is {100 * difference:+.1f} points."
    )


def arm_result(cases: Sequence[PairedCase], arm: ArmName, source: Origin) -> ArmResult:
    trials = trials_of(cases, arm)
    sample = [item for item in trials if item and item.label is not None]
    return ArmResult(
        *astuple(count(answers(trials))),
        source=source,
        pass_hat_k=pass_hat_k_curve([_tally(answers(case.arm(arm))) for case in cases]),
        p95_latency_ms=p95_latency(trials).exact,
        cost_per_success_usd=cost_per_success(trials).exact,
        labelled=len(sample),
        true_pass_rate=_true_pass_rate(cases, arm, sample) if sample else None,
    )


def _true_pass_rate(cases: Sequence[PairedCase], arm: ArmName, sample: list[Outcome]) -> Interval:
    clusters: dict[str, list[bool | None]] = defaultdict(list)
    for case in cases:
        clusters[case.cluster] += answers(case.arm(arm))
    return true_pass_rate(
        [_tally(results) for results in clusters.values()],
        _tally([item.label for item in sample if item.passed]),
        _tally([item.label for item in sample if not item.passed]),
    )


def _tally(results: list[bool | None]) -> Tally:
    return results.count(True), len(results)
