"""From two arms' outcomes to ship, block or inconclusive."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from msgspec import Struct
from msgspec.structs import astuple, replace

from keptword.core.errors import ConfigError
from keptword.core.report import Dimension
from keptword.release.breakdown import dimension_changes, flips, slice_changes
from keptword.release.decision import (
    ArmResult,
    Decision,
    DimensionChange,
    GateVerdict,
    Grading,
    Origin,
    SliceChange,
    count,
    verdict_of,
)
from keptword.release.gate import Gate
from keptword.release.limits import Measured, hard_limits
from keptword.release.outcomes import ARMS, ArmName, Outcome
from keptword.release.pairing import (
    Case,
    Pairing,
    answers,
    differences,
    known_in_both,
    pair,
    trials_of,
)
from keptword.release.planning import outlook_for
from keptword.release.small_suite import (
    case_findings,
    case_remarks,
    case_results,
    without_spare_repeats,
)
from keptword.release.spending import cost_per_success, p95_latency
from keptword.stats.interval import Interval
from keptword.stats.noninferiority import normal_interval
from keptword.stats.pass_rates import Tally, pass_hat_k_curve, true_pass_rate
from keptword.stats.planning import clusters_if_identical

_Finding = tuple[GateVerdict, str]
_WORST_FIRST: tuple[GateVerdict, ...] = ("block", "inconclusive", "ship")
_CASES_NAMED = 5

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
    """The worst finding decides, so a good average never outweighs a limit or an alarm.

    `grading` is None for outcome tables, which have no dimensions.
    """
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
    findings = [
        *_limit_findings(limits),
        (overall, _interval_reason(overall, interval, cases, gate)),
        *_slice_findings(slices),
        *_input_findings(baseline.source, candidate.source),
    ]
    findings.sort(key=lambda finding: _WORST_FIRST.index(finding[0]))
    verdict = findings[0][0]
    warnings = [] if verdict == "block" else list(_regressions(dimensions))
    warnings += _look_alikes([*gate.slices, *(change.name for change in slices)])
    undecided = overall == verdict == "inconclusive"
    if undecided and is_too_small(len(worst), gate):
        warnings.append(
            f"This suite is too small to show that the two are equal. {SMALL_SUITE_HINT}"
        )
    return Decision(
        verdict=verdict,
        reasons=[*(reason for _, reason in findings), *warnings],
        clusters=len(worst),
        cases=len(cases),
        estimate=interval.estimate,
        lower=interval.lower,
        upper=interval.upper,
        p_ship=p_ship,
        p_block=p_block,
        clustered_normal=normal_interval(worst, gate.alpha),
        baseline=_arm_result(cases, "baseline", baseline.source),
        candidate=_arm_result(cases, "candidate", candidate.source),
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
        *_limit_findings(limits),
        *_input_findings(baseline.source, candidate.source),
    ]
    findings.sort(key=lambda finding: _WORST_FIRST.index(finding[0]))
    return Decision(
        verdict=findings[0][0],
        reasons=[
            *(reason for _, reason in findings),
            *_look_alikes([*gate.slices, *(change.name for change in slices)]),
            *case_remarks([*results.values()]),
        ],
        clusters=len({case.cluster for case in cases}),
        cases=len(cases),
        baseline=_arm_result(cases, "baseline", baseline.source),
        candidate=_arm_result(cases, "candidate", candidate.source),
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


def _interval_reason(
    verdict: GateVerdict, interval: Interval, cases: Sequence[Case], gate: Gate
) -> str:
    """With unknowns, the interval's estimate is a worst case, and not what was observed."""
    estimate, lower, upper = (f"{100 * value:+.1f}" for value in astuple(interval))
    finds = {"ship": "rules out", "block": "shows", "inconclusive": "neither shows nor rules out"}
    finding = f"which {finds[verdict]} a loss of more than {100 * gate.margin:g}"
    unknown = sum(answers(trials_of(cases, arm)).count(None) for arm in ARMS)
    if not unknown:
        return f"The difference is {estimate} points ({lower} to {upper}), {finding}."
    observed = "No case has a known outcome in both arms."
    if known := known_in_both(cases, gate.k):
        difference = fmean(differences(known, gate.k, unknown_helps=False))
        observed = (
            f"On the cases with a known outcome in both arms ({len(known):,} of {len(cases):,}), "
            f"the difference is {100 * difference:+.1f} points."
        )
    return (
        f"{observed} If every missing or unknown trial ({unknown:,}) went against the candidate, "
        f"it would be {estimate}. Allowing for them either way gives {lower} to {upper}, {finding}."
    )


def _limit_findings(limits: Sequence[Measured]) -> Iterator[_Finding]:
    for limit, remedy, _ in limits:
        rest = len(limit.cases) - _CASES_NAMED
        named = ", ".join(limit.cases[:_CASES_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
        detail = limit.detail + (f". Cases: {named}" if named else "")
        if limit.status == "broken":
            yield "block", f'The candidate breaks the limit "{limit.name}": {detail}.'
        elif limit.status == "unmeasured":
            yield "inconclusive", f'The limit "{limit.name}" is not established: {detail}. {remedy}'


def _look_alikes(slice_names: Sequence[str]) -> list[str]:
    """A case in `VIP` escapes every rule about `vip`."""
    spellings = defaultdict(set)
    for name in slice_names:
        letters = unicodedata.normalize("NFKC", name).casefold()
        spellings["".join(letter for letter in letters if letter not in " _-").rstrip(".")].add(
            name
        )
    return [
        f"Warning: the slices {' and '.join(sorted(names))} are counted apart, and a rule about "
        "one does not cover the other. If they are one slice, spell them alike."
        for names in spellings.values()
        if len(names) > 1
    ]


def _slice_findings(slices: Sequence[SliceChange]) -> Iterator[_Finding]:
    """An alarm that rests on unknowns withholds shipping, but is no proof of a bad agent."""
    for change in slices:
        unknown = change.baseline.unknown + change.candidate.unknown
        loss = f"{'up to ' if unknown else ''}{-100 * change.estimate:.1f} points"
        if change.regressed:
            yield "block", f"Slice {change.name} regressed by {loss}."
        elif change.alarm:
            doubt = f"{unknown:,} of its trials are unknown"
            yield "inconclusive", f"Slice {change.name} may have regressed by {loss}: {doubt}."


def _regressions(dimensions: Sequence[DimensionChange]) -> Iterator[str]:
    for change in dimensions:
        if change.regressed:
            failures = f"from {change.baseline.failed:,} failures to {change.candidate.failed:,}"
            yield f"{change.dimension} regressed, {failures}; that alone does not block."


def _input_findings(*sources: Origin) -> Iterator[_Finding]:
    for path in dict.fromkeys(source.path for source in sources if source.unreadable):
        yield "inconclusive", f"Part of {path} could not be read."


def _arm_result(cases: Sequence[Case], arm: ArmName, source: Origin) -> ArmResult:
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


def _true_pass_rate(cases: Sequence[Case], arm: ArmName, sample: list[Outcome]) -> Interval:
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
