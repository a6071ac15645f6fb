"""What a reply does as a whole: admits trouble, asks, plays for time, or reassures.

The ways to say that something worked are endless, and the ways to admit that it did not are few.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from keptword.checks.languages import Language
from keptword.checks.prose.text import Sentence, Text

OPENING_SENTENCES = 2

_PHRASE = re.compile(r"[^,;—–，；、.!]+")
_WAITING = ("markers.asking", "markers.offering", "markers.proposing")
_MOST_SENTENCES = 60


class Stance:
    """Each property is the first sentence that takes that stance, or `None`."""

    def __init__(self, text: Text, language: Language) -> None:
        self._text, self._language = text, language

    @cached_property
    def admits(self) -> Sentence | None:
        """A word of trouble far down a long reply is often about something else."""
        found, knows_regret = self.first("trouble"), self._language.listing("markers.regret")
        if found and found.position >= OPENING_SENTENCES and knows_regret:
            return self.first("regret") or self.first("failing")
        return found

    @cached_property
    def denies(self) -> Sentence | None:
        return self.first("negation")

    @cached_property
    def assures(self) -> Sentence | None:
        """It speaks as if the work were done, without saying so."""
        found = self.first("assuring")
        return None if found is None or found is self.admits or found.is_question else found

    @cached_property
    def waits(self) -> Sentence | None:
        """It asks something, or leaves the next step to the customer. "Anything else?" does not."""
        says = self._language.says
        for sentence in self._text.sentences[:_MOST_SENTENCES]:
            plain = sentence.plain
            is_open = sentence.is_question or any(says(name, plain) for name in _WAITING)
            if is_open and not says("markers.closing", plain):
                return sentence
        return None

    def first(self, role: str) -> Sentence | None:
        return next(self.stating(role), None)

    def stating(self, role: str) -> Iterator[Sentence]:
        """The sentences with a phrase of this role, outside any "if" and any false friend."""
        names = (role, "condition", "harmless")
        wanted, condition, harmless = (self._language.pattern(f"markers.{name}") for name in names)
        for sentence in self._text.sentences[:_MOST_SENTENCES]:
            if wanted.search(sentence.plain) or role == "assuring":
                plain = sentence.plain if role == "assuring" else harmless.sub(" ", sentence.plain)
                phrases = (phrase.strip() for phrase in _PHRASE.findall(plain))
                if any(
                    wanted.search(each) and not condition.search(each, 0, 10) for each in phrases
                ):
                    yield sentence
