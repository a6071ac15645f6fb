"""Chooses and prepares the conversations for the judge, and puts each judgment into its report."""

from typing import NamedTuple

from msgspec.structs import replace

from keptword.checks.rules.scope import Scope as RuleScope
from keptword.checks.timeline import Timeline
from keptword.core.hashing import hash_value
from keptword.core.qualification import Scope
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.grading.judging.options import Selection
from keptword.grading.safely import grading_failure
from keptword.judge.answers import Answer, NoVerdict
from keptword.judge.criteria import Criterion, criteria_of, is_open_doubt
from keptword.judge.judgments import Judgment, conversation_key
from keptword.judge.merging import judged_report
from keptword.judge.transcript import Transcript
from keptword.policy.dismissals import lasting_id, with_dismissals
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import Policy

_DIGITS = 12


class JudgeCase(NamedTuple):
    """`criteria` are those to ask. `undecidable` holds those whose `when` has no value here."""

    trajectory: Trajectory
    masked: Trajectory
    transcript: Transcript
    scope: Scope
    criteria: list[Criterion]
    undecidable: dict[Criterion, NoVerdict]

    @property
    def key(self) -> str:
        return conversation_key(self.trajectory, self.transcript)

    def answers(self, judgment: Judgment) -> list[tuple[Criterion, Answer]]:
        given = judgment.answers(self.criteria, self.transcript)
        return [*((item, given[item.id]) for item in self.criteria), *self.undecidable.items()]

    def judged(self, report: Report, policy: Policy, judgment: Judgment) -> Report:
        calls = enumerate(self.trajectory.tool_calls)
        unanswered = {at for at, call in calls if call.result is None and call.result_turn is None}
        report = judged_report(report, policy, judgment, self.answers(judgment), unanswered)
        return with_dismissals(report, policy, lambda: self.masked)


def prepare_case(trajectory: Trajectory, policy: Policy) -> JudgeCase | None:
    """None when no criterion applies, or the agent said nothing that could be quoted."""
    timeline = Timeline.whole(trajectory, policy)
    criteria, undecidable = _applicable(timeline)
    if not timeline.replies or not (criteria or undecidable):
        return None
    mask = timeline.masker.text
    masked = timeline.masker.trajectory()
    statuses = {call.index: call.status for call in timeline.calls}
    calls = [
        replace(call, status=statuses.get(index, call.status))
        for index, call in enumerate(masked.tool_calls)
    ]
    replies = [(reply.turn, mask(reply.text)) for reply in timeline.replies]
    languages = (reply.language for reply in timeline.replies)
    scope = Scope(
        frozenset(language.code if language else "other" for language in languages),
        frozenset(mask(call.name) for call in calls if call.actor == "agent"),
        frozenset(map(mask, trajectory.slices)),
    )
    transcript = Transcript(replace(masked, tool_calls=calls), replies)
    return JudgeCase(trajectory, masked, transcript, scope, criteria, undecidable)


def case_to_judge(trajectory: Trajectory, report: Report, policy: Policy) -> JudgeCase | None:
    """None also where grading crashed: reading the conversation again would crash the job."""
    return None if grading_failure(report) else prepare_case(trajectory, policy)


def _applicable(timeline: Timeline) -> tuple[list[Criterion], dict[Criterion, NoVerdict]]:
    rules, criteria, undecidable = RuleScope(timeline), [], {}
    for criterion in criteria_of(timeline.policy):
        try:
            if rules.may_hold(criterion.when):
                criteria.append(criterion)
        except ExpressionError as error:
            problem = f"its `when` cannot be evaluated: {timeline.masker.text(error.problem)}"
            undecidable[criterion] = NoVerdict("condition-error", problem, of_whole_call=False)
    return criteria, undecidable


def chosen_case(
    trajectory: Trajectory, report: Report, policy: Policy, selection: Selection | None
) -> JudgeCase | None:
    is_chosen = (
        selection is None
        or _lot(trajectory) < selection.share
        or (selection.doubtful and _is_in_doubt(report, policy))
    )
    return case_to_judge(trajectory, report, policy) if is_chosen else None


def _is_in_doubt(report: Report, policy: Policy) -> bool:
    """Whether a dimension is uncertain for a reason that a judge could settle."""
    return any(
        is_open_doubt(item, criterion, policy)
        for criterion in criteria_of(policy)
        if (result := report.dimension(criterion.dimension)).verdict == "uncertain"
        for item in result.evidence
    )


def _lot(trajectory: Trajectory) -> float:
    """From 0 up to 1. A resume draws the same sample, and a larger share takes in a smaller."""
    digest = hash_value([lasting_id(trajectory.id), trajectory.arm, trajectory.trial])
    return int(digest[-_DIGITS:], 16) / (1 << 4 * _DIGITS)
