"""The gate for small suites: no case that the baseline passes may be broken."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from msgspec.structs import replace

from keptword.core.text import first_few
from keptword.release.decision import CaseResult, Counts, GateVerdict, Standing, count
from keptword.release.pairing import PairedCase, Pairing, answers

NO_CLAIM = (
    "This gate makes no statistical claim: it speaks for these cases, and for no other customer."
)

# So two passes in three trials are not yet reliable, and neither are two failures.
_RELIABLY = Fraction(2, 3)
_CASES_NAMED = 10


def without_spare_repeats(pairing: Pairing) -> Pairing:
    """A stored baseline is not repeated along with the candidate, and lacks nothing by that."""
    cases = [
        replace(case, baseline=[trial for trial in case.baseline if trial] or [None])
        for case in pairing.cases
    ]
    played = {case.id for case in cases if case.baseline[0]}
    irregularities = [
        item
        for item in pairing.irregularities
        if item.copies or item.arm == "candidate" or item.case_id not in played
    ]
    return Pairing(cases, irregularities)


def case_results(cases: Sequence[PairedCase]) -> list[CaseResult]:
    counted = ((c.id, count(answers(c.baseline)), count(answers(c.candidate))) for c in cases)
    return [CaseResult(id, _standing(*arms), *arms) for id, *arms in counted]


def worth_repeating(cases: Sequence[PairedCase]) -> set[str]:
    """The cases that stand in the way of shipping, which one more look might clear."""
    return {r.case_id for r in case_results(cases) if r.standing in ("broken", "undecided")}


def case_findings(results: Sequence[CaseResult]) -> Iterator[tuple[GateVerdict, str]]:
    broken, undecided = _those(results, "broken"), _those(results, "undecided")
    if broken:
        yield "block", f"The candidate breaks cases that the baseline passes: {_named(broken)}."
    if undecided:
        remedy = "Settle their unknown trials, or give the baseline a result for them."
        yield "inconclusive", f"These cases may be broken: {_named(undecided)}. {remedy}"
    if not any(result.candidate.passed for result in results):
        yield "inconclusive", "The candidate passes no case, so nothing speaks for it."
    elif not (broken or undecided):
        passes = len(_those(results, "passes") + _those(results, "mended"))
        tally = f"The candidate passes {passes:,} of {len(results):,} in every trial."
        yield "ship", f"No case that the baseline passes is broken. {tally}"


def case_remarks(results: Sequence[CaseResult]) -> Iterator[str]:
    if once := [result for result in _those(results, "broken") if result.candidate.trials == 1]:
        yield f"These were tried only once, so they may be flaky: {_named(once)}."
    if flaky := _those(results, "flaky"):
        yield f"These cases are flaky, which alone does not block: {_named(flaky)}."
    if failing := _those(results, "failing"):
        yield f"Neither arm passes these, which alone does not block: {_named(failing)}."
    yield NO_CLAIM


def _standing(baseline: Counts, candidate: Counts) -> Standing:
    def is_broken(passes: int, failures: int) -> bool:
        return passes > _RELIABLY * baseline.trials and failures > _RELIABLY * candidate.trials

    if is_broken(baseline.passed, candidate.failed):
        return "broken"
    if is_broken(baseline.passed + baseline.unknown, candidate.failed + candidate.unknown):
        return "undecided"
    if not (baseline.passed or candidate.passed):
        return "failing"
    if candidate.passed < candidate.trials:
        return "flaky"
    return "mended" if baseline.failed else "passes"


def _those(results: Sequence[CaseResult], standing: Standing) -> list[CaseResult]:
    return [result for result in results if result.standing == standing]


def _named(results: Sequence[CaseResult]) -> str:
    return first_few([result.case_id for result in results], _CASES_NAMED)
