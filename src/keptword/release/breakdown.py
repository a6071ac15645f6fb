"""Where the arms differ: by dimension, by slice and by case."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from keptword.core.report import DIMENSIONS, Dimension
from keptword.release.decision import (
    Counts,
    DimensionChange,
    Flip,
    GateVerdict,
    SliceChange,
    count,
    verdict_of,
)
from keptword.release.gate import Gate
from keptword.release.outcomes import ArmName
from keptword.release.pairing import PASSED, Measure, PairedCase, answers, differences, trials_of
from keptword.stats.noninferiority import holm_rejections


def dimension_changes(
    cases: Sequence[PairedCase], gate: Gate, blocks: Sequence[PairedCase] | None = None
) -> list[DimensionChange]:
    """A dimension has regressed when it lost more than the margin, whatever its unknowns were.

    Cases that are not paired are counted as they are, and compared in their `blocks`.
    """
    compared = cases if blocks is None else blocks
    measures = {name: _measure_of(name) for name in DIMENSIONS}
    p_values: dict[str, float] = {
        name: gate.method.p_block(
            differences(compared, gate.k, unknown_helps=True, measure=measure), gate.margin
        )
        for name, measure in measures.items()
    }
    regressed = holm_rejections(p_values, gate.alpha)
    return [
        DimensionChange(
            dimension=name,
            baseline=_counts(cases, "baseline", measure),
            candidate=_counts(cases, "candidate", measure),
            regressed=name in regressed,
        )
        for name, measure in measures.items()
    ]


def slice_changes(
    cases: Sequence[PairedCase],
    gate: Gate,
    blocks_of: Callable[[list[PairedCase]], list[PairedCase]] = list,
) -> list[SliceChange]:
    """Alarms first, then the largest losses. Cases that are not paired need `blocks_of`."""
    members = defaultdict(list)
    for case in cases:
        for name in case.slices:
            members[name].append(case)
    parts = [(name, blocks_of(part)) for name, part in members.items()]
    worst = {name: differences(part, gate.k, unknown_helps=False) for name, part in parts}
    best = {name: differences(part, gate.k, unknown_helps=True) for name, part in parts}
    alarms, regressed = _losing_slices(worst, gate), _losing_slices(best, gate)
    changes = [
        SliceChange(
            name=name,
            clusters=len({case.cluster for case in part}),
            baseline=_counts(part, "baseline"),
            candidate=_counts(part, "candidate"),
            estimate=fmean(worst[name]) if worst[name] else None,
            margin=gate.margin_of(name),
            alarm=name in alarms,
            regressed=name in regressed,
            verdict=_own_verdict(name, worst[name], best[name], gate),
        )
        for name, part in members.items()
    ]
    return sorted(changes, key=lambda item: (not item.alarm, item.estimate or 0, item.name))


def flips(cases: Sequence[PairedCase]) -> list[Flip]:
    """The largest losses first, and the largest gains last."""
    return sorted(filter(None, map(_flip, cases)), key=lambda flip: flip.change)


def _losing_slices(by_slice: dict[str, list[float]], gate: Gate) -> set[str]:
    p_values = {
        name: gate.method.p_block(values, gate.margin_of(name)) for name, values in by_slice.items()
    }
    return holm_rejections(p_values, gate.alpha)


def _own_verdict(
    name: str, worst: list[float], best: list[float], gate: Gate
) -> GateVerdict | None:
    if name not in gate.slices or not gate.slices[name].critical:
        return None
    method, margin = gate.method, gate.margin_of(name)
    return verdict_of(method.p_ship(worst, margin), method.p_block(best, margin), gate.alpha)


def _flip(case: PairedCase) -> Flip | None:
    differing = [
        (before, after)
        for before, after in zip(case.baseline, case.candidate, strict=True)
        if before and after and {before.passed, after.passed} == {True, False}
    ]
    gained = sum(1 if after.passed else -1 for _, after in differing)
    if gained == 0:
        return None
    before, after = next(pair for pair in differing if pair[1].passed == (gained > 0))
    worse, better = (before, after) if gained > 0 else (after, before)
    return Flip(
        case_id=case.id,
        baseline=count(answers(case.baseline)),
        candidate=count(answers(case.candidate)),
        change=gained / len(case.baseline),
        checks=[failure[1] for failure in worse.failed if failure not in better.failed],
        positions=(before.position, after.position),
    )


def _measure_of(dimension: Dimension) -> Measure:
    index = DIMENSIONS.index(dimension)
    return lambda outcome: outcome.dimensions[index]


def _counts(cases: Sequence[PairedCase], arm: ArmName, measure: Measure = PASSED) -> Counts:
    return count(answers(trials_of(cases, arm), measure))
