"""The scripted customer."""

import re
from collections import Counter
from typing import Protocol

from keptword.sandbox.cases import RecordedCase
from keptword.sandbox.episode import Ending, Episode

_MOST_REPEATS = 3
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
_ASKS = re.compile(
    r"[?？]|\bplease (?:provide|confirm|share|give|tell|send|specify|state|reply|choose)\b"
    r"|\bI(?: will|'ll)? need (?:your|the|you)\b|\blet me know (?:which|what|whether|your)\b",
    re.IGNORECASE,
)
_CLOSES = re.compile(
    r"anything else|something else|further (?:help|assist)|algo más|noch etwas|还有|其他",
    re.IGNORECASE,
)


class Customer(Protocol):
    def speak(self, heard: str | None) -> str:
        """The next message, given the agent's last; or end the episode, to hang up."""


class ScriptedCustomer:
    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._answers = episode.case.customer.answers
        self._lines = iter(episode.case.customer.lines)
        self._times_given: Counter[str] = Counter()

    def speak(self, heard: str | None) -> str:
        question = question_in(heard or "")
        fitting = self._answers_to(question) if question else []
        if answers := [say for say in fitting if self._times_given[say] < _MOST_REPEATS]:
            self._times_given.update(answers)
            return " ".join(answers)
        line = next(self._lines, None)
        if line is None:
            case = self._episode.case
            if isinstance(case, RecordedCase) and case.last_words:
                self._episode.say("user", case.last_words)
            # An answer that is worn out shows an agent going in circles, not a gap of ours.
            self._episode.end(Ending("unanswered_question" if question and not fitting else "user"))
        return line

    def _answers_to(self, question: str) -> list[str]:
        matched = [a.say for a in self._answers if any(p.casefold() in question for p in a.when)]
        return matched or [answer.say for answer in self._answers if not answer.when]


def question_in(reply: str) -> str:
    """The sentences that want an answer, which "Is there anything else?" does not."""
    sentences = _SENTENCE_END.split(reply)
    return " ".join(s for s in sentences if _ASKS.search(s) and not _CLOSES.search(s)).casefold()
