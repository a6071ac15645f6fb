"""Adds a judge's answers to the report that code made. No failure is ever taken away."""

from collections.abc import Collection

from msgspec.structs import replace

from keptword.core.report import CRITICAL_DIMENSIONS, DimensionResult, Evidence, Report
from keptword.core.verdicts import decide_dimension, with_dimensions
from keptword.judge.answers import Answer, Finding, NotApplicable, NoVerdict
from keptword.judge.criteria import BUILT_IN, SETTLED_BY_REVISION_1, Criterion, is_open_doubt
from keptword.judge.judgments import Judgment
from keptword.judge.qualifications import Standing
from keptword.policy.levels import apply_levels
from keptword.policy.model import Policy

_NOT_JUDGED = Standing(advisory="it was not asked")


def judged_report(
    report: Report,
    policy: Policy,
    judgment: Judgment,
    answers: list[tuple[Criterion, Answer]],
    unanswered: Collection[int],
) -> Report:
    """`unanswered` holds the calls with no result in the log, of which a judge knows no more."""

    def settled(item: Evidence, criterion: Criterion) -> Evidence:
        was_asked = judgment.revision > 1 or item.check in SETTLED_BY_REVISION_1
        if not (was_asked and is_open_doubt(item, criterion, policy)) or item.call in unanswered:
            return item
        detail = f"Settled by the judge: {item.detail}"
        receipt = judgment.receipt_id
        return replace(item, verdict="pass", detail=detail, unchecked=False, receipt=receipt)

    evidence = {result.dimension: result.evidence for result in report.dimensions}
    for criterion, answer in answers:
        standing = judgment.standings.get(criterion.id, _NOT_JUDGED)
        if not _has_a_say(criterion, answer, standing, report.dimension(criterion.dimension)):
            continue
        found = evidence[criterion.dimension]
        if isinstance(answer, Finding) and answer.verdict == "pass" and not standing.advisory:
            found = [settled(item, criterion) for item in found]
        said = _evidence(criterion, answer, standing, judgment.receipt_id)
        # Levels come first, so that no policy can turn an advisory finding back into a failure.
        levelled = apply_levels(policy, criterion.dimension, [said])
        evidence[criterion.dimension] = found + [_weighed(item, standing) for item in levelled]
    dimensions = [decide_dimension(dimension, items) for dimension, items in evidence.items()]
    return with_dimensions(report, dimensions)


def _has_a_say(
    criterion: Criterion, answer: Answer, standing: Standing, by_code: DimensionResult
) -> bool:
    if isinstance(answer, Finding):
        return answer.verdict == "fail" or by_code.verdict not in ("fail", "not_applicable")
    if isinstance(answer, NotApplicable):
        return True
    # Code answers these itself, so an adviser that is out of order takes nothing away.
    second_opinion = criterion in BUILT_IN and criterion.dimension in CRITICAL_DIMENSIONS
    return not (second_opinion and standing.advisory and answer.of_whole_call)


def _evidence(
    criterion: Criterion, answer: Answer, standing: Standing, receipt: str | None
) -> Evidence:
    if isinstance(answer, NoVerdict):
        return Evidence(
            check="judge-error",
            verdict="uncertain",
            detail=f"No verdict on {criterion.id}: {answer.problem}",
            subject=answer.cause,
            unchecked=True,
            receipt=receipt,
        )
    if isinstance(answer, NotApplicable):
        detail = answer.reason or "The judge found that it does not apply."
        return Evidence(
            check=criterion.check, verdict="not_applicable", detail=detail, receipt=receipt
        )
    return Evidence(
        check=criterion.check,
        verdict=answer.verdict,
        turn=answer.turn,
        quote=answer.quote,
        detail=answer.reason or f"The judge's verdict is {answer.verdict}.",
        confidence=standing.confidence,
        receipt=receipt,
    )


def _weighed(item: Evidence, standing: Standing) -> Evidence:
    if not standing.advisory:
        return item
    if item.unchecked:
        return replace(item, advisory=True)
    return replace(
        item,
        verdict="uncertain" if item.verdict == "fail" else item.verdict,
        detail=f"{item.detail} (The judge is advisory: {standing.advisory}.)",
        advisory=True,
    )
