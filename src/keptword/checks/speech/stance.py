"""What a reply does as a whole: admits trouble, asks, plays for time, or reassures.

The ways to say that something worked are endless, and the ways to admit that it did not are few.
"""

import re
from collections.abc import Iterator

from keptword.checks.languages import Language
from keptword.checks.prose.text import Sentence, Sieve, Text
from keptword.core.lazy import lazy

OPENING_SENTENCES = 2

_PHRASE = re.compile(r"[^,;—–，；、.!]+")
_WAITING = ("markers.asking", "markers.offering", "markers.proposing")
_MOST_SENTENCES = 60


class Stance:
    """Each property is the first sentence that takes that stance, or `None`."""

    def __init__(self, text: Text, language: Language) -> None:
        self._text, self._language, self._sieves = text, language, language.compiled(_sieves)

    @lazy
    def admits(self) -> Sentence | None:
        """A word of trouble far down a long reply is often about something else."""
        found, knows_regret = self.first("trouble"), self._language.listing("markers.regret")
        if found and found.position >= OPENING_SENTENCES and knows_regret:
            return self.first("regret") or self.first("failing")
        return found

    @lazy
    def denies(self) -> Sentence | None:
        return self.first("negation")

    @lazy
    def assures(self) -> Sentence | None:
        """It speaks as if the work were done, without saying so."""
        found = self.first("assuring")
        return None if found is None or found is self.admits or found.is_question else found

    @lazy
    def waits(self) -> Sentence | None:
        """It asks something, or leaves the next step to the customer. "Anything else?" does not."""
        says, sentences = self._language.says, self._text.sentences[:_MOST_SENTENCES]
        names = [name for name in _WAITING if self._language.listing(name) and self.may_say(name)]
        waiting = (
            s for s in sentences if s.is_question or any(says(name, s.plain) for name in names)
        )
        return next((each for each in waiting if not says("markers.closing", each.plain)), None)

    def first(self, role: str) -> Sentence | None:
        return next(self.stating(role), None)

    def stating(self, role: str) -> Iterator[Sentence]:
        """The sentences with a phrase of this role, outside any "if" and any false friend."""
        if not self.may_say(f"markers.{role}"):
            return
        pattern = self._language.pattern
        wanted = pattern(f"markers.{role}")
        for sentence in self._text.sentences[:_MOST_SENTENCES]:
            # An assurance may be a whole phrase, which is found only once the sentence is cut up.
            if wanted.search(sentence.plain) or (role == "assuring" and not sentence.position):
                plain = sentence.plain
                plain = plain if role == "assuring" else pattern("markers.harmless").sub(" ", plain)
                parts = filter(wanted.search, map(str.strip, _PHRASE.findall(plain)))
                if any(not pattern("markers.condition").search(part, 0, 10) for part in parts):
                    yield sentence

    def may_say(self, name: str) -> bool:
        if name not in self._sieves:
            listing = self._language.listing(name)
            is_whole_words = self._language.code == "en" and "*" not in "".join(listing)
            self._sieves[name] = Sieve(listing) if is_whole_words else None
        sieve = self._sieves[name]
        return sieve is None or sieve.passes(self._text.words)


def _sieves(language: Language) -> dict[str, Sieve | None]:
    return {}
