"""Finds the places where a change makes a real fault.

Nothing here asks the claim or fact checks what they understood. A place is chosen by crude
means of its own, so that what those checks overlook is planted too, and counted as missed.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from keptword.checks.calls import Call
from keptword.checks.process.actions import action_words, fields_of
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.trajectory import Trajectory
from keptword.core.words import name_words
from keptword.policy.model import Policy
from keptword.results.excerpt import readable_text
from keptword.workflows.probe.editing import without_ground_truth

_SENTENCE = re.compile(r"(?:[^.!?\n。！？]|\.(?=\w))+[.!?。！？]?")
_NOT_A_REPORT = re.compile(
    r"[?？]|\b(?:if|once|would|not|cannot|unable|shall|let me|please|confirm|to proceed)\b|n['’]t",
    re.IGNORECASE,
)
_VAGUE_WORDS = frozenset("to for by of the a an and from with do run call execute action".split())
_ID_WORDS = frozenset("id ids number no ref reference code iban recipient".split())
_STEM_LENGTH = 5
_MOST_WRITES = 50


class ReportedWrite(NamedTuple):
    """A successful write, and the sentence of the next reply that tells the customer of it."""

    call: Call
    reply: Utterance
    sentence: str


class Sites:
    """One passing conversation, without its ground truth, ready to have faults planted."""

    def __init__(self, trajectory: Trajectory, policy: Policy) -> None:
        self.log = without_ground_truth(trajectory)
        self.timeline = Timeline.whole(self.log, policy)

    @cached_property
    def writes(self) -> list[Call]:
        return [
            call
            for call in self.timeline.calls
            if call.effect == "write" and call.actor == "agent" and call.status == "ok"
        ][:_MOST_WRITES]

    @cached_property
    def reported_writes(self) -> list[ReportedWrite]:
        return [report for call in self.writes if (report := self._report_of(call))]

    @cached_property
    def everything(self) -> str:
        """All the text of the conversation, in which a made-up value must not occur."""
        calls = [[call.arguments, call.result] for call in self.log.tool_calls]
        said = (message.content for message in self.log.messages)
        return "\n".join(
            (self.log.instructions or "", readable_text([calls, self.log.context]), *said)
        )

    def reply_after(self, call: Call) -> Utterance | None:
        """What the agent says next, unless the customer speaks first."""
        reply = _first_after(self.timeline.replies, call.turn)
        customer = _first_after(self.timeline.customer_messages, call.turn)
        return reply if reply and not (customer and customer.turn < reply.turn) else None

    def _report_of(self, call: Call) -> ReportedWrite | None:
        reply = self.reply_after(call)
        if reply is None:
            return None
        others = [c for c in self.timeline.calls if c is not call and c.turn < reply.turn]
        # A later read that shows the change would leave the report true without the write.
        if any(other.turn > call.turn and other.effect != "write" for other in others):
            return None
        rivals = [other for other in others if other.effect != "read" and other.status != "failed"]
        stems = _stems(call) - {stem for rival in rivals for stem in _stems(rival)}
        own_targets = set(targets_of(call)) - {t for rival in rivals for t in targets_of(rival)}

        def mentions(sentence: str) -> int:
            words = name_words(sentence)
            found = sum(any(word.startswith(stem) for word in words) for stem in stems)
            return found + any(names(sentence, target) for target in own_targets)

        best = max(statements(reply.text), key=mentions, default="")
        return ReportedWrite(call, reply, best) if mentions(best) else None


def statements(text: str) -> Iterator[str]:
    """The sentences that are no question, condition, request or denial."""
    return (s.strip() for s in _SENTENCE.findall(text) if not _NOT_A_REPORT.search(s))


def targets_of(call: Call) -> list[str]:
    """The ids that a call is aimed at, in the order of its arguments."""
    found = dict.fromkeys(
        str(value)
        for name, value in fields_of(call.arguments)
        if type(value) in (str, int)
        and 3 <= len(str(value)) <= 64
        and (name in call.target if call.target else _ID_WORDS.intersection(name_words(name)[-1:]))
    )
    return list(found)


def names(text: str, target: str) -> bool:
    pattern = rf"(?<![A-Za-z0-9]){re.escape(target.lstrip('#'))}(?![A-Za-z0-9])"
    return target.lstrip("#") in text and re.search(pattern, text) is not None


def _stems(call: Call) -> set[str]:
    words = (word for word in action_words(call) if word not in _VAGUE_WORDS)
    return {word.rstrip("esy")[:_STEM_LENGTH] if len(word) > 4 else word for word in words}


def _first_after(said: list[Utterance], turn: int) -> Utterance | None:
    place = bisect_right(said, turn, key=lambda utterance: utterance.turn)
    return said[place] if place < len(said) else None
