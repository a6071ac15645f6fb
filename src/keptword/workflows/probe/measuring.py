"""Grades each planted fault beside its original, and counts what was noticed."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from keptword.core.report import DimensionResult, Evidence, Report
from keptword.core.trajectory import Trajectory
from keptword.grading.safely import as_read, grade_safely
from keptword.policy.model import Policy
from keptword.privacy.masking import Masker
from keptword.results.excerpt import excerpt
from keptword.results.probe import JudgeTally, KindResult, Miss, Outcome, ProbeResult
from keptword.stats.interval import with_wilson_bounds
from keptword.views.output.progress import progress
from keptword.workflows.probe.planting import KINDS, FaultKind, Planted, Sample

if TYPE_CHECKING:
    from keptword.grading.judging.runner import Judging


def conversations_to_grade(sample: Sample) -> Iterator[Trajectory]:
    """The originals, each once, and then the faults."""
    yield from _originals(sample).values()
    yield from (fault.change.trajectory for fault in sample.faults)


def measure(sample: Sample, policy: Policy, seed: int, judging: "Judging | None") -> ProbeResult:
    """The judge reads the originals too, or one that fails everything would catch everything."""
    logs = list(conversations_to_grade(sample))
    graded = ((log, grade_safely(log, policy)) for log in logs)
    reports = []
    with progress("Grading", len(logs)) as advance:
        for _, report in judging.judge_stream(graded) if judging else graded:
            reports.append(report)
            advance(1)
    before = dict(zip(_originals(sample), reports, strict=False))
    pairs = list(zip(sample.faults, reports[len(before) :], strict=True))
    kinds = [
        _kind_result(kind, [(f, before[f.position], r) for f, r in pairs if f.kind is kind], policy)
        for kind in KINDS
    ]
    return ProbeResult(
        seed=seed,
        conversations=sample.conversations,
        passing=sample.passing,
        kinds=kinds,
        judge=_judge_tally(list(before.values()), judging) if judging else None,
    )


def _originals(sample: Sample) -> dict[int, Trajectory]:
    return {fault.position: fault.original for fault in sample.faults}


def _kind_result(
    kind: FaultKind, graded: list[tuple[Planted, Report, Report]], policy: Policy
) -> KindResult:
    outcomes: Counter[Outcome] = Counter()
    checks: Counter[str] = Counter()
    misses = []
    by_judge = by_judge_alone = 0
    for fault, before, after in graded:
        result = after.dimension(kind.dimension)
        noticed = _new_findings(before.dimension(kind.dimension), result)
        outcome = _outcome(noticed, result)
        outcomes[outcome] += 1
        checks.update(sorted({item.check for item in noticed}))
        by_judge += any(item.receipt for item in noticed)
        by_judge_alone += bool(noticed) and all(item.receipt for item in noticed)
        if outcome != "caught":
            misses.append(_miss(fault, outcome, policy))
    return KindResult(
        kind=kind.id,
        dimension=kind.dimension,
        planted=len(graded),
        caught=outcomes["caught"],
        suspicious=outcomes["suspicious"],
        unchecked=outcomes["unchecked"],
        missed=outcomes["missed"],
        share_caught=with_wilson_bounds(outcomes["caught"], len(graded)),
        noticed_by=dict(checks.most_common()),
        noticed_by_judge=by_judge,
        noticed_by_judge_alone=by_judge_alone,
        not_planted=None if graded else f"no passing conversation has {kind.needs}",
        misses=sorted(misses, key=lambda miss: miss.outcome != "missed"),
    )


def _new_findings(before: DimensionResult, after: DimensionResult) -> list[Evidence]:
    """What the planted copy is blamed for, beyond what its original already was."""
    known = Counter((item.check, item.verdict) for item in before.evidence)
    new = []
    for item in after.evidence:
        known[item.check, item.verdict] -= 1
        if known[item.check, item.verdict] < 0 and item.verdict != "pass" and not item.unchecked:
            new.append(item)
    return new


def _outcome(noticed: list[Evidence], result: DimensionResult) -> Outcome:
    if noticed:
        return "caught" if any(item.verdict == "fail" for item in noticed) else "suspicious"
    return "unchecked" if result.unchecked else "missed"


def _miss(fault: Planted, outcome: Outcome, policy: Policy) -> Miss:
    change = fault.change
    shown = change.shown or change.trajectory
    masker = Masker(shown, policy.secrets.fields, policy.redact.fields)
    pointer = Evidence(
        check=fault.kind.id,
        verdict="fail",
        turn=change.turn,
        quote=change.quote,
        call=change.call,
        detail=change.description,
    )
    masked = masker.evidence(pointer)
    return Miss(
        trajectory_id=fault.original.id,
        source=fault.original.source,
        outcome=outcome,
        change=masked.detail,
        excerpt=excerpt(as_read(masker.trajectory(), shown, policy), masked),
    )


def _judge_tally(originals: list[Report], judging: "Judging") -> JudgeTally:
    flagged = sum(
        any(
            item.receipt and item.verdict != "pass" and not item.unchecked
            for result in report.dimensions
            for item in result.evidence
        )
        for report in originals
    )
    return JudgeTally(str(judging.examiner.model), len(originals), flagged, judging.costs())
