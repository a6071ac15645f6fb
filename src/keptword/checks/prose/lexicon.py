"""A language's words as a look-up table, and the tagger that applies it to a sentence."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

from msgspec import Struct

from keptword.checks.languages import Language, phrases
from keptword.checks.languages.language import VOWEL_SIGNS
from keptword.core.scanning import deferred

_WORD = r"\d+(?:[.,:]\d+)+|{0}++(?:['_.@-]{0}++)*+|[,;:()&|—–✅✓✔☑]|(?<= )-(?= )"
_LATIN_WORD = r"\d+(?:[.,]\d+)+|[a-z0-9]+(?:[_.@-][a-z0-9]+)*"
_ACCENTS = str.maketrans("áéíóú", "aeiou")
_DIACRITICS = dict.fromkeys(range(0x64B, 0x653))
# These lists are searched in whole sentences, and give no role to a word.
_ABOUT_SENTENCES = frozenset(
    """cues trouble asking proposing closing turning reporting assuring retrying parting besides
    offering previewing regret failing trying alarming hindering unfinished quoting greeting
    signing go_ahead writing scheduling already reasoning just_did reference
    looking moving credit""".split()
)
_PUNCTUATION = {
    **dict.fromkeys(",，、", "comma"),
    **dict.fromkeys(";；:：—–-|", "contrast"),
    **dict.fromkeys("(（", "open"),
    **dict.fromkeys(")）", "close"),
    **dict.fromkeys("✅✓✔☑", "tick"),
}
_ENGLISH_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")


class Sense(Struct, gc=False):
    """All that a word or phrase can mean: marker roles, an action in some form, a thing."""

    roles: frozenset[str] = frozenset()
    done: str | None = None
    verb: str | None = None
    noun: str | None = None
    thing: str | None = None
    count: int | None = None


class Token(Struct, gc=False):
    word: str
    start: int
    end: int
    sense: Sense

    def has(self, *roles: str) -> bool:
        return not self.sense.roles.isdisjoint(roles)


UNKNOWN = Sense()
# Stands before the first word of a sentence, and after the last.
EDGE = Token("", 0, 0, UNKNOWN)


def has(tokens: Iterable[Token], *roles: str) -> bool:
    for token in tokens:  # noqa: SIM110 (a generator would double the cost of the hottest test)
        if token.sense.roles and not token.sense.roles.isdisjoint(roles):
            return True
    return False


def places(tokens: list[Token], roles: frozenset[str]) -> list[int]:
    return [at for at, token in enumerate(tokens) if not roles.isdisjoint(token.sense.roles)]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Enough of a word to match its other forms. Tools are named in English, hence the endings."""
    root = _ENGLISH_ENDING.sub("", word.removesuffix("'s"))
    return (root[:-1] if root[-2:-1] == root[-1:] else root)[:6]


def content_stems(tokens: Iterable[Token]) -> frozenset[str]:
    words = [t.word for t in tokens if not t.sense.roles or t.sense.done or t.sense.verb]
    return frozenset().union(*map(_stems_of, words))


@lru_cache(maxsize=20_000)
def _stems_of(phrase: str) -> tuple[str, ...]:
    words = re.split("[ _-]", phrase.removesuffix("'s"))
    return tuple(stem(w) for w in words if w.isalpha() and len(w) > 2)


def things_in(tokens: Iterable[Token]) -> frozenset[str]:
    return frozenset(token.sense.thing for token in tokens if token.sense.thing)


def actions_in(tokens: Iterable[Token]) -> frozenset[str]:
    senses = (token.sense for token in tokens)
    return frozenset(kind for s in senses for kind in (s.verb, s.done, s.noun) if kind)


class Lexicon:
    """Besides the roles under `[markers]`, forms of a verb have `did`, `idiom` or `ongoing`."""

    def __init__(self, language: Language) -> None:
        data = language.data
        self.language, self.spaced = language, language.spaced
        self.free_order: bool = data.get("free_order", False)
        self._prefixes = language.listing("prefixes")
        self._pronouns = tuple(language.listing("attached_pronouns"))
        self._inflection = {
            form: {base: phrases(endings) for base, endings in rules.items()}
            for form, rules in data.get("inflection", {}).items()
        }
        self.senses: dict[str, Sense] = {}
        self._traits: dict[str, frozenset[str]] = {}
        self._learn(data)
        self._stems = {word[:-1]: self.senses[word] for word in self.senses if word[-1] == "*"}
        self._longest: dict[tuple[str, ...], int] = {}
        for words in (phrase.split(" ") for phrase in self.senses if " " in phrase):
            opening = tuple(words[:2])
            self._longest[opening] = max(self._longest.get(opening, 0), len(words))
        rules = self._inflection.get("done", {})
        self.done_endings = tuple(ending for endings in rules.values() for ending in endings)
        self._done_ending = deferred(rf"(?:{'|'.join(map(re.escape, self.done_endings))})\b")
        ongoing = self._inflection.get("ongoing", {})
        self.ongoing_endings = tuple(ending for endings in ongoing.values() for ending in endings)
        self.sense = lru_cache(maxsize=20_000)(self._look_up)
        wide = _WORD.format(rf"(?:[^\W_]|[{VOWEL_SIGNS}])")
        self._pattern = deferred(f"({wide if self.spaced else self._unspaced_pattern()})")
        self._ascii_pattern = deferred(f"({_WORD.format('[a-z0-9]')})", re.ASCII)

    def tag(self, text: str, offset: int = 0) -> list[Token]:
        """Split plain text into words and known phrases, the longest phrase first."""
        gaps_and_words = (self._ascii_pattern if text.isascii() else self._pattern).split(text)
        edges = list(accumulate(map(len, gaps_and_words), initial=offset))
        words = gaps_and_words[1::2]
        tokens = list(map(Token, words, edges[1::2], edges[2::2], map(self.sense, words)))
        for first, end, phrase in reversed(self._phrases_among(words)):
            whole = Token(phrase, tokens[first].start, tokens[end - 1].end, self.senses[phrase])
            tokens[first:end] = [whole]
        return tokens

    def traits_of(self, verb: str) -> frozenset[str]:
        """The lists under `[traits]` that hold a verb, which is given by its stem."""
        return self._traits.get(verb, frozenset())

    def looks_done(self, word: str) -> bool:
        """Whether an unlisted word could be a regular past participle."""
        return len(word) > 4 and word.endswith(self.done_endings) and word.isalpha()

    def may_have_a_participle(self, plain: str) -> bool:
        return self._done_ending.search(plain) is not None

    def _look_up(self, word: str) -> Sense:
        """A listed word, or one that opens with a listed stem, with or without a prefix."""
        has_a_pronoun = word.endswith(self._pronouns) and word not in self.senses
        if has_a_pronoun and (order := self._without_pronouns(word)):
            return order
        if word in self.senses or not (self._stems or self._prefixes):
            return self.senses.get(word, UNKNOWN)
        word = word.translate(_DIACRITICS)
        for form in (word, *(word[len(p) :] for p in self._prefixes if word.startswith(p))):
            stems = (self._stems.get(form[:end]) for end in range(min(len(form), 24), 1, -1))
            if found := self.senses.get(form) or next(filter(None, stems), None):
                return found
        return UNKNOWN

    def _without_pronouns(self, word: str) -> Sense | None:
        """An order with its object attached, and the accent that this brings: "cancélalo"."""
        bare = word.translate(_ACCENTS)
        forms = (bare.removesuffix(each) for each in self._pronouns if bare != word)
        verbs = (self.senses.get(form, UNKNOWN).verb for form in forms)
        return next((Sense(verb=verb) for verb in verbs if verb), None)

    def _phrases_among(self, words: list[str]) -> list[tuple[int, int, str]]:
        """The known phrases of several words, each with its bounds. None overlaps another."""
        found: list[tuple[int, int, str]] = []
        for first, longest in enumerate(map(self._longest.get, pairwise(words))):
            if longest and (not found or first >= found[-1][1]):
                for end in range(min(first + longest, len(words)), first + 1, -1):
                    if (phrase := " ".join(words[first:end])) in self.senses:
                        found.append((first, end, phrase))
                        break
        return found

    def _entry(self, phrase: str, role: str | None = None) -> Sense:
        sense = self.senses.setdefault(phrase, Sense())
        sense.roles |= {role} if role else set()
        return sense

    def _learn(self, data: dict[str, Any]) -> None:
        for role, words in data["markers"].items():
            for word in () if role in _ABOUT_SENTENCES else phrases(words):
                self._entry(word, role)
        for mark, role in _PUNCTUATION.items():
            self._entry(mark, role)
        for trait, words in data.get("traits", {}).items():
            for verb in map(stem, phrases(words)):
                self._traits[verb] = self.traits_of(verb) | {trait}
        for word, count in data.get("counts", {}).items():
            self._entry(word).count = count
        for action, forms in data["actions"].items():
            self._learn_action(action, forms)
        for thing, words in data.get("things", {}).items():
            for word in self._with_plurals(words):
                self._entry(word).thing = thing

    def _learn_action(self, action: str, forms: dict[str, str]) -> None:
        for entry in phrases(forms.get("verbs", "")):
            base, *irregular = entry.split("/")
            for word in (base, *self._inflect("doing", base)):
                self._entry(word).verb = action
            for word in self._inflect("ongoing", base):
                self._entry(word, "ongoing").verb = action
            for word in irregular or self._inflect("done", base) or [base]:
                self._entry(word).done = action
            for word in self._inflect("did", base):
                self._entry(word, "did").done = action
        for key, role in (("states", "adjective"), ("idioms", "idiom")):
            for word in phrases(forms.get(key, "")):
                self._entry(word, role).done = action
        for word in self._with_plurals(forms.get("nouns", "")):
            self._entry(word).noun = action

    def _inflect(self, form: str, phrase: str) -> list[str]:
        """Regular forms by the first rule that fits. A verb inflects first, a noun last."""
        words = phrase.split(" ")
        at = len(words) - 1 if form == "plural" else 0
        for base, endings in self._inflection.get(form, {}).items():
            if words[at].endswith(base):
                root = words[at].removesuffix(base)
                return [
                    " ".join([*words[:at], root + ending, *words[at + 1 :]]) for ending in endings
                ]
        return []

    def _with_plurals(self, listing: str) -> Iterator[str]:
        for word in phrases(listing):
            yield word
            yield from self._inflect("plural", word)

    def _unspaced_pattern(self) -> str:
        known = sorted(self.senses, key=len, reverse=True)
        return "|".join([_LATIN_WORD, *map(re.escape, known), r"\w"])
