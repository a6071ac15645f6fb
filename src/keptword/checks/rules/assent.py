"""Reads one exchange: whether the agent asked for a go-ahead, and what the customer answered."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from keptword.checks.languages import Language, find_phrase
from keptword.checks.prose.text import Text

Invitation = Literal["asked", "identifying", "none"]
Stance = Literal["go_ahead", "yes", "choice", "no", "stop", "none"]

SECTION = "confirmation"

_CLAUSE_BREAK = re.compile(r"[,;:—–，；：、]| - |\.\.\.")
_PUNCTUATION = " .!?。！？'()…~"


class Clause(NamedTuple):
    """A part of the customer's answer that is not a question."""

    text: str
    sentence: str
    negated: bool
    stance: Stance


class Assent:
    """The `confirmation` sections of the languages in use."""

    def __init__(self, languages: list[Language]) -> None:
        self._languages = languages

    def invitation(self, proposal: Text) -> Invitation:
        """Asking for an email address or an order number is not asking for a go-ahead."""
        found: Invitation = "none"
        for sentence in reversed(proposal.sentences):
            text = sentence.plain
            if self._has("closes", text):
                continue
            if self._has("offers", text):
                return "asked"
            if self._has("identifies", text) and not re.search(r"\d", text):
                found = "identifying"
            elif self._has("asks", text):
                return "asked"
        return found

    def requests(self, proposal: Text) -> Iterator[tuple[str, bool]]:
        """The sentences that wait for an answer, and whether each asks only for a go-ahead."""
        for sentence in proposal.sentences:
            text = sentence.plain
            if self._has("closes", text):
                continue
            asks = self._has("asks", text)
            if self._has("offers", text) or (asks and sentence.is_question):
                yield text, asks

    def options(self, proposal: Text) -> list[str]:
        """The sides of a last question such as "Would you like that, or shall I cancel?"."""
        questions = [text for text, _ in self.requests(proposal)][-1:]
        patterns = (language.pattern(f"{SECTION}.or") for language in self._languages)
        return max((p.split(text) for p in patterns for text in questions), key=len, default=[])

    def takes_the_last(self, answer: Text) -> bool:
        return self._has("latter", answer.plain)

    def clauses(self, answer: Text) -> Iterator[Clause]:
        for sentence in answer.sentences:
            parts = self._split(sentence.plain)
            if sentence.is_question and not self._has("polite", sentence.plain):
                # In "Yes, and what will it cost?" only the last part asks.
                parts = parts if self._has("stop", parts[-1]) else parts[:-1]
            original = answer.quote(sentence.start, sentence.end)
            for part in filter(None, parts):
                yield Clause(part, original, self._has("negations", part), self._stance(part))

    def _split(self, sentence: str) -> list[str]:
        for language in self._languages:
            sentence = language.pattern(f"{SECTION}.turns").sub(r",\g<0>", sentence)
        return [part.strip(_PUNCTUATION) for part in _CLAUSE_BREAK.split(sentence)]

    def _stance(self, text: str) -> Stance:
        if self._has("stop", text):
            return "stop"
        if (start := self._find("go_ahead", text)) is not None:
            # A negation after the words belongs to something else: "go ahead and don't wait".
            return "no" if self._has("negations", text[:start]) else "go_ahead"
        if self._find("no", text) == 0:
            return "no"
        if self._find("yes", text) == 0:
            return "yes"
        chooses = self._has("chooses", text) and not self._has("negations", text)
        return "choice" if chooses else "none"

    def _has(self, kind: str, text: str) -> bool:
        return self._find(kind, text) is not None

    def _find(self, kind: str, text: str) -> int | None:
        match = find_phrase(self._languages, f"{SECTION}.{kind}", text)
        return match.start() if match else None


def overall_stance(stances: Iterable[Stance]) -> Stance:
    """A go-ahead or a stop overrides what came before; otherwise the first answer stands."""
    overall: Stance = "none"
    for stance in stances:
        if overall == "none" or stance in ("go_ahead", "stop"):
            overall = stance
    return overall
