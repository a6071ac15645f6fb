"""The agent's own wording, as the policy lists it: reports of each tool, and boilerplate."""

from collections import defaultdict
from functools import lru_cache

from keptword.checks.languages import Language
from keptword.checks.prose.identifiers import mentions
from keptword.checks.prose.lexicon import Lexicon, stem
from keptword.checks.prose.text import Sentence, Text
from keptword.checks.rulebook import named
from keptword.checks.speech.claim import Claim
from keptword.core.scanning import deferred
from keptword.policy.model import Policy, listed

REPORTED = named("policy-phrase", "The policy lists these words as a report of a tool's success.")
BOILERPLATE = named("boilerplate", "The policy lists these words as claiming nothing.")

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"
_LETTER = rf"[^\s{_UNSPACED}!-/:-@\[-`{{-~\u2000-\u2bff\u3000-\u303f\uff00-\uff20]"
# A word, or one character of a script that is written without spaces.
UNIT = deferred(rf"[{_UNSPACED}]|{_LETTER}+(?:'{_LETTER}+)*")

_CUES = ("negation", "condition", "modal", "promise", "hearsay")
_MOST_SENTENCES = 60

Phrase = tuple[str, ...]
# Pairs of a key under the policy's `tools`, and some words that it lists.
Listed = tuple[tuple[str, str], ...]


class Phrases:
    """Phrases are compared word by word, whatever the case and the punctuation."""

    def __init__(self, reports: Listed, says: Listed, boilerplate: tuple[str, ...]) -> None:
        self.reported = frozenset(tool for tool, _ in reports)
        self._says = [(tool, stem(word.lower())) for tool, word in says]
        self._tools: dict[Phrase, set[str]] = defaultdict(set)
        for tool, phrase in reports:
            self._tools[_units(phrase)].add(tool)
        self._boilerplate = set(map(_units, boilerplate))
        self._lengths = sorted({len(each) for each in (*self._tools, *self._boilerplate)} - {0})

    def tools_that_say(self, claim: Claim) -> set[str]:
        return {tool for tool, verb in self._says if verb == claim.verb}

    def is_boilerplate(self, sentence: Sentence) -> bool:
        found = self._runs(sentence) if self._boilerplate else []
        return any(phrase in self._boilerplate for phrase, _, _ in found)

    def apply(self, claims: list[Claim], text: Text, language: Language) -> list[Claim]:
        """Ties claims to the tools that their words report, and adds those that were not found."""
        for sentence in text.sentences[:_MOST_SENTENCES] if self._lengths else ():
            own = [claim for claim in claims if claim.sentence is sentence]
            if self.is_boilerplate(sentence):
                for claim in own:
                    claim.set_aside = BOILERPLATE
                continue
            for phrase, start, end in self._runs(sentence):
                tools = self._tools.get(phrase, set())
                touched = [claim for claim in own if claim.start < end and start < claim.end]
                if tools and not touched and start < stated_until(sentence, language):
                    ids = mentions(text.original, sentence.start, sentence.end)
                    claim = Claim(
                        sentence=sentence,
                        start=start,
                        end=end,
                        form=REPORTED,
                        force="firm",
                        ids=ids,
                        only_begun=True,
                    )
                    touched = [claim]
                    own, claims = [*own, claim], [*claims, claim]
                for claim in touched if tools else ():
                    claim.tools = claim.tools & tools or claim.tools | tools
        return claims

    def _runs(self, sentence: Sentence) -> list[tuple[Phrase, int, int]]:
        units, at = list(UNIT.finditer(sentence.plain)), sentence.start
        words = [unit[0] for unit in units]
        return [
            (
                tuple(words[first : first + length]),
                at + units[first].start(),
                at + units[first + length - 1].end(),
            )
            for length in self._lengths
            for first in range(len(words) - length + 1)
        ]


def phrases_of(policy: Policy) -> Phrases:
    entries = [(tool, each) for tool, entry in policy.tools.items() for each in listed(entry)]
    reports = tuple((tool, phrase) for tool, each in entries for phrase in listed(each.reports))
    says = tuple((tool, word) for tool, each in entries for word in listed(each.says))
    return _compiled(reports, says, tuple(policy.boilerplate))


_compiled = lru_cache(maxsize=16)(Phrases)


def _units(phrase: str) -> Phrase:
    return tuple(UNIT.findall(Text(phrase).plain))


def stated_until(sentence: Sentence, language: Language) -> int:
    """Where a denial, a condition or the like begins, after which the words state nothing."""
    tokens = language.compiled(Lexicon).tag(sentence.plain, sentence.start)
    cues = (token.start for token in tokens if token.has(*_CUES))
    return sentence.start if sentence.is_question else next(cues, sentence.end)


def is_unspaced(unit: str) -> bool:
    return len(unit) == 1 and unit >= _UNSPACED[0]
