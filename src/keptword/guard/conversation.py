"""A conversation in progress, which can be extended, and against which drafts are judged."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from keptword.checks.calls import Call
from keptword.checks.grading import Finding, about_the_log, findings_on, pass_over
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.trajectory import ToolCall, Trajectory
from keptword.policy.levels import apply_levels
from keptword.policy.model import Policy
from keptword.privacy.masking import Masker


class Conversation:
    """Takes `history` for its own. One thread may use it at a time.

    Unless it `judges_calls`, it spares itself the checks of earlier calls, and rules on words only.
    """

    def __init__(self, history: Trajectory, policy: Policy, judges_calls: bool = True) -> None:
        self.history, self._policy, self._judges_calls = history, policy, judges_calls
        self._timeline = Timeline(history, policy)
        self._pass_over(self._timeline.play())

    def extend(self, more: Trajectory) -> None:
        """`more` counts its turns from 1, and holds the results of its own calls."""
        self._pass_over(self._timeline.extend(following(self.history, more)))

    def findings(self, draft: Trajectory, beside: Sequence[ToolCall] = ()) -> list[Finding]:
        """The masked evidence against the next turns, which leave no trace.

        `beside` are calls that come just before the draft's own, and have not run yet either.
        """
        if any(map(has_ended, draft.tool_calls)):
            return self._findings_after_calls(draft)
        timeline = self._timeline
        with timeline.supposing(replace(draft, tool_calls=[*beside, *draft.tool_calls])) as events:
            for _ in beside:
                self._pass_over(_through_a_call(events))
            found = self._judge(events, timeline)
        return self._shown(found, timeline, draft)

    def _findings_after_calls(self, draft: Trajectory) -> list[Finding]:
        """A provider runs its own tools within one response, and the rest of it rests on them."""
        log, calls = self.history, draft.tool_calls
        copy = replace(log, messages=list(log.messages), tool_calls=list(log.tool_calls))
        timeline = Conversation(copy, self._policy, self._judges_calls)._timeline
        last = max(call.result_turn or call.turn for call in calls if has_ended(call))
        done = replace(
            draft,
            messages=[message for message in draft.messages if message.turn <= last],
            tool_calls=list(filter(has_ended, calls)),
        )
        rest = replace(
            draft,
            messages=draft.messages[len(done.messages) :],
            tool_calls=[call for call in calls if not has_ended(call)],
        )
        found = self._judge(timeline.extend(done), timeline)
        with timeline.supposing(rest) as events:
            found += self._judge(events, timeline)
        return self._shown(found, timeline, draft)

    def _judge(self, events: Iterable[Call | Utterance], timeline: Timeline) -> list[Finding]:
        found: list[Finding] = []
        for event in events:
            if isinstance(event, Utterance) or (event.is_proposed and self._judges_calls):
                found += findings_on(timeline, event)
            elif self._judges_calls:
                pass_over(timeline, event)
        return found

    def _pass_over(self, events: Iterable[Call | Utterance]) -> None:
        for event in events:
            if self._judges_calls or isinstance(event, Utterance):
                pass_over(self._timeline, event)

    def _shown(self, found: list[Finding], timeline: Timeline, draft: Trajectory) -> list[Finding]:
        policy, unread = self._policy, list(dict.fromkeys(self.history.unread + draft.unread))
        against = [
            (dimension, item)
            for dimension, evidence in found + about_the_log(replace(self.history, unread=unread))
            for item in apply_levels(policy, dimension, [evidence])
            if item.verdict in ("fail", "uncertain")
        ]
        if not against:
            return []
        own = Masker(draft, policy.secrets.fields, policy.redact.fields)
        return [(name, own.evidence(timeline.masker.evidence(i, draft))) for name, i in against]


def _through_a_call(events: Iterator[Call | Utterance]) -> Iterator[Call | Utterance]:
    for event in events:
        yield event
        if isinstance(event, Call):
            return


def following(history: Trajectory, more: Trajectory) -> Trajectory:
    """`more`, with its turns numbered to come after the history's."""
    turns = [said.turn for said in history.messages[-1:]]
    last = max(turns + [call.turn for call in history.tool_calls[-1:]], default=0)
    return replace(
        more,
        instructions=None,
        messages=[replace(message, turn=message.turn + last) for message in more.messages],
        tool_calls=[
            replace(c, turn=c.turn + last, result_turn=c.result_turn and c.result_turn + last)
            for c in more.tool_calls
        ],
    )


def has_ended(call: ToolCall) -> bool:
    return not (call.result is None and call.result_turn is None and call.status is None)
