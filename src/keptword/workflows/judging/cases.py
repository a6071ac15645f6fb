"""Prepares a conversation for the judge, and puts the judgment into its report."""

from typing import NamedTuple

from msgspec.structs import replace

from keptword.checks.timeline import Timeline
from keptword.core.qualification import Scope
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.judge.criteria import criteria_of
from keptword.judge.judgments import Judgment, conversation_key
from keptword.judge.merging import judged_report
from keptword.judge.transcript import Transcript
from keptword.policy.model import Policy
from keptword.workflows.safe_grading import grading_failure


class Case(NamedTuple):
    trajectory: Trajectory
    transcript: Transcript
    scope: Scope

    @property
    def key(self) -> str:
        return conversation_key(self.trajectory, self.transcript)

    def judged(self, report: Report, policy: Policy, judgment: Judgment) -> Report:
        criteria = criteria_of(policy)
        answers = judgment.answers(criteria, self.transcript)
        paired = [(criterion, answers[criterion.id]) for criterion in criteria]
        return judged_report(report, policy, judgment, paired)


def prepare_case(trajectory: Trajectory, policy: Policy) -> Case | None:
    """None when the agent said nothing to the customer, which leaves nothing to quote."""
    timeline = Timeline.whole(trajectory, policy)
    if not timeline.replies:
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
    return Case(trajectory, Transcript(replace(masked, tool_calls=calls), replies), scope)


def case_to_judge(trajectory: Trajectory, report: Report, policy: Policy) -> Case | None:
    """None also where grading crashed: reading the conversation again would crash the job."""
    return None if grading_failure(report) else prepare_case(trajectory, policy)
