"""A conversation as the checks see it: one event at a time, and only what came before."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from keptword.checks.calls.call import Call
from keptword.checks.calls.reading import CallReader, earlier_actions
from keptword.checks.languages import Language, built_in, from_policy
from keptword.checks.prose.detection import language_of
from keptword.checks.prose.text import Text
from keptword.core.blocking import is_feedback
from keptword.core.lazy import lazy
from keptword.core.trajectory import Message, ToolCall, Trajectory
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import Policy
from keptword.privacy.masking import Masker

T = TypeVar("T")

_RECENT = 200


@dataclass(eq=False)
class Utterance:
    """A message that was said aloud. `language` is `None` where no file covers it.

    A reply that `acts` has calls in the same turn, whose results are yet to come.
    """

    turn: int
    text: str
    language: Language | None = None
    acts: bool = False
    role: str = "assistant"

    @lazy
    def prose(self) -> Text:
        return Text(self.text)


class Decision(NamedTuple):
    """A rule that was applied at a turn, and the words or the tool that it was applied to."""

    turn: int
    rule: str
    about: str


class Timeline:
    """`play` fills the lists as it goes, so a check cannot see what comes later.

    `replies` holds all that the agent said to the customer, through a tool as well. `sources` has
    the text of all that the agent could know, and `unevaluated` each call whose entry in the
    policy gave no answer.
    """

    def __init__(self, trajectory: Trajectory, policy: Policy) -> None:
        self.trajectory = trajectory
        self.policy = policy
        self.calls: list[Call] = []
        self.answered: list[Call] = []
        self._waiting: set[int] = set()
        self.attempts: list[Call] = []
        self.replies: list[Utterance] = []
        self.customer_messages: list[Utterance] = []
        self.sources: list[Call | str] = []
        self.earlier = earlier_actions(trajectory) if trajectory.context else []
        self.decisions: list[Decision] = []
        self.unevaluated: dict[int, ExpressionError] = {}
        self._reader = CallReader(trajectory, policy)
        self._own_languages = [from_policy(data) for data in policy.language_data]
        self._derived: dict[Callable[[Timeline], Any], Any] = {}
        self._cached: dict[Callable[[Timeline], Any], Any] = {}

    @classmethod
    def whole(cls, trajectory: Trajectory, policy: Policy) -> "Timeline":
        timeline = cls(trajectory, policy)
        for _ in timeline.play():
            pass
        return timeline

    def play(self) -> Iterator[Call | Utterance]:
        """Each reply and call in turn. A reply is given before the calls that go with it."""
        return self._play(self.trajectory, 0)

    def extend(self, more: Trajectory) -> Iterator[Call | Utterance]:
        """Adds later turns to a timeline that has been played, and plays those."""
        log, first_index = self.trajectory, len(self.trajectory.tool_calls)
        self.masker.extend(more)
        log.messages += more.messages
        log.tool_calls += more.tool_calls
        if more.tools:
            log.tools += more.tools
            self.sources += [tool.description for tool in more.tools]
            self._reader = CallReader(log, self.policy)
        return self._play(more, first_index)

    @contextmanager
    def supposing(self, draft: Trajectory) -> Iterator[Iterator[Call | Utterance]]:
        """Plays turns that may never happen, and afterwards forgets them.

        Their calls are proposed: they have no result, and nothing can be learned from them.
        """
        grown: list[list[Any]] = [self.calls, self.attempts, self.replies, self.decisions]
        lengths, derived, unevaluated = list(map(len, grown)), self._derived, self.unevaluated
        self._derived = {build: _fork(state) for build, state in derived.items()}
        self.unevaluated = {}
        try:
            yield self._play(draft, len(self.trajectory.tool_calls), is_draft=True)
        finally:
            self._derived, self.unevaluated = derived, unevaluated
            for items, length in zip(grown, lengths, strict=True):
                del items[length:]

    def _play(
        self, log: Trajectory, first_index: int, is_draft: bool = False
    ) -> Iterator[Call | Utterance]:
        acting = {call.turn for call in log.tool_calls}
        answered = {call.result_turn for call in log.tool_calls}
        spoken = [m.turn for m in log.messages if m.role == "assistant" and m.visible and m.content]
        steps: list[tuple[int, int, Message | ToolCall]] = [
            (m.turn, -1, m)
            for m in log.messages
            if m.content and not (m.role == "tool" and m.turn in answered)
        ]
        for index, call in enumerate(log.tool_calls, first_index):
            due = call.result_turn or 0
            if due > call.turn + 1 and any(call.turn < turn < due for turn in spoken):
                # The agent spoke while it waited, and could not yet know the result.
                steps += [(call.turn, index, replace(call, result_turn=0)), (due, index, call)]
            else:
                steps.append((call.turn, index, call))
        for _, index, step in sorted(steps, key=itemgetter(0, 1)):
            if isinstance(step, ToolCall):
                yield from self._add_call(index, step, is_draft)
            elif step.role == "assistant" and step.visible:
                yield self._add_reply(step.turn, step.content, step.turn in acting)
            elif step.role != "assistant" and not is_feedback(step.content):
                self.sources.append(step.content)
                if step.role == "user" and step.visible:
                    self.customer_messages.append(Utterance(step.turn, step.content, role="user"))

    @property
    def languages(self) -> list[Language]:
        """The covered languages in which the agent has lately written; never empty."""
        used = (reply.language for reply in self.replies[-_RECENT:] if reply.language)
        return list(dict.fromkeys(used)) or [built_in("en")]

    @lazy
    def masker(self) -> Masker:
        return Masker(self.trajectory, self.policy.secrets.fields, self.policy.redact.fields)

    @property
    def is_incomplete(self) -> bool:
        """Whether something that seems missing may be in a part of the log that we do not have."""
        log = self.trajectory
        last = log.tool_calls[-1] if log.tool_calls else None
        stops_at_a_call = last and last.result is None and last.turn >= log.messages[-1].turn
        has_its_start = stops_at_a_call and log.messages[0].role == "user"
        return bool(log.unread) or (log.partial and not has_its_start)

    def derived(self, build: Callable[["Timeline"], T]) -> T:
        """`build(self)`, made once: the state that a check keeps from one event to the next.

        A draft is judged on a copy of it and of its attributes, so nothing deeper may be changed.
        """
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result

    def cached(self, build: Callable[["Timeline"], T]) -> T:
        """The same for what only saves work. Drafts share it, and must not change its answers."""
        if build not in self._cached:
            self._cached[build] = build(self)
        result: T = self._cached[build]
        return result

    def note(self, turn: int, rule: str, about: str) -> None:
        self.decisions.append(Decision(turn, rule, about))

    def _add_call(self, index: int, logged: ToolCall, is_draft: bool) -> Iterator[Call | Utterance]:
        is_waiting = logged.result_turn == 0
        if is_waiting:
            logged = ToolCall(logged.turn, logged.name, logged.arguments, actor=logged.actor)
        elif is_draft:
            logged = replace(logged, result_turn=logged.turn + 1)
        call = self._reader.read(index, logged)
        call.is_proposed = is_draft
        if self.policy.tools:
            try:
                self._reader.correct(call, logged)
            except ExpressionError as error:
                self.unevaluated[index] = error
        if is_waiting:
            self._waiting.add(index)
        elif index in self._waiting:
            for calls in (self.calls, self.attempts):
                calls[:] = [other for other in calls if other.index != index]
        self.calls.append(call)
        self.attempts += [call] if call.is_attempt else []
        if not is_waiting:
            self.note(call.turn, call.effect_rule, call.name)
            self.note(call.turn, call.outcome_rule, call.name)
            if call.customer_text and call.actor == "agent":
                yield self._add_reply(call.turn, call.customer_text, acts=False)
            if not is_draft:
                self.sources += [] if call.is_blocked else [call]
                self.answered.append(call)
            yield call

    def _add_reply(self, turn: int, text: str, acts: bool) -> Utterance:
        reply = Utterance(turn, text, acts=acts)
        if self.replies:
            expected = self.replies[-1].language
        else:
            asked = Text(self.customer_messages[-1].text[:300] if self.customer_messages else "")
            expected = language_of(asked, built_in("en"), self._own_languages, lambda word: False)
        own, is_settled = self._own_languages, bool(self.replies and expected)
        reply.language = language_of(reply.prose, expected, own, self._has_word, is_settled)
        self.replies.append(reply)
        return reply

    def _has_word(self, word: str) -> bool:
        calls = self.calls[-20:]
        return any(word in call.name + call.argument_text + call.result_text for call in calls)


def _fork(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _fork(each) for key, each in state.items()}
    forked = copy(state)
    for name, value in getattr(state, "__dict__", {}).items():
        if isinstance(value, list | dict | set | deque):
            setattr(forked, name, value.copy())
    return forked
