"""Whether a result in prose says yes or no."""

from itertools import pairwise
from typing import Literal

from keptword.checks.calls.call import Call
from keptword.checks.calls.naming import has_word_from
from keptword.checks.calls.results import field_lines
from keptword.checks.languages import BUILT_IN, Language, built_in, find_phrase
from keptword.checks.prose.actions import follows_from
from keptword.checks.prose.detection import language_of
from keptword.checks.prose.identifiers import leaves
from keptword.checks.prose.lexicon import EDGE, UNKNOWN, Lexicon, Token, has, stem
from keptword.checks.prose.text import Text
from keptword.core.scanning import deferred

Tone = Literal["yes", "no", "accepted", "preview", "unclear"]

_QUOTED = deferred(r'(?<=\w) "[^"]{1,120}"(?= \w)')
_HEADLINE = 240
_FEWEST_WORDS = 3


def tone_of(result: str, call: Call) -> Tone | None:
    """`None` for what is not prose: an id, an address, or a record laid out in lines."""
    lines = field_lines(result[:600])
    if len(lines) > 1 and result.lstrip("- ").startswith(lines[0][0] + ":"):
        result = next((text for key, text in lines if key.lower() in ("status", "result")), "")
    headline = result.strip().partition("\n\n")[0][:_HEADLINE].removesuffix("None")
    # "Created ticket 7: Cannot log in" only repeats the complaint that it was given.
    for _, value in leaves(call.arguments):
        if isinstance(value, str) and " " in value.strip() and len(value) <= _HEADLINE:
            headline = headline.replace(value, "")
    text, english = Text(_QUOTED.sub("", headline)), built_in("en")
    is_foreign = any(character.isalpha() and not character.isascii() for character in headline)
    language = language_of(text, english) if len(text.words) > 1 or is_foreign else None
    tone = _tone(text, language or english, call) or _tone(text, english, call)
    if not (tone or language) and is_foreign:
        tone = _in_any_language(text, call)
    is_prose = sum(word.isalpha() for word in text.words) >= _FEWEST_WORDS or is_foreign
    return tone or ("unclear" if is_prose and "://" not in headline[:10] else None)


def _in_any_language(text: Text, call: Call) -> Tone | None:
    """A few words may not tell their language, but a word of failure or their script may."""
    languages = [built_in(code) for code in BUILT_IN]
    if find_phrase(languages, "results.failure", text.plain):
        return "no"
    return next(filter(None, (_tone(text, e, call) for e in languages if not e.spaced)), None)


def _tone(text: Text, language: Language, call: Call) -> Tone | None:
    """The first sentence that says either decides, and within it a no outweighs a yes."""
    lexicon = language.compiled(Lexicon)
    for sentence in text.sentences:
        plain = language.pattern("markers.harmless").sub(" ", sentence.plain)
        if language.says("results.preview", plain):
            return "preview"
        failure = language.pattern("results.failure").search(plain)
        if failure and stem(failure[0].removeprefix("is ")) in call.wording.verbs:
            return "yes"
        tokens, success = lexicon.tag(plain), language.pattern("results.success").search(plain)
        if not success and has_word_from(call.name, "checking"):
            success = language.pattern("results.verified").search(plain)
        done = [b.start for a, b in pairwise([EDGE, *tokens]) if _says_done(a, b, lexicon, call)]
        yes_at = min([*done, success.start()] if success else done, default=len(plain))
        before = [token for token in tokens if token.start < yes_at or lexicon.free_order]
        if has(before, "negation"):
            return "no"
        if failure and not (success and success.start() < failure.start()):
            own = (t for t in tokens if t.start in done and t.sense.done in call.wording.actions)
            return "unclear" if any(t.end < failure.start() for t in own) else "no"
        if language.says("results.accepted", plain):
            return "accepted"
        is_its_work = success or any(_is_its_work(t, call) for t in tokens if t.start in done)
        if not is_its_work and language.says("results.hindrance", plain):
            return "unclear"
        if done or success:
            return "yes" if success or len(done) > 1 or not has(before, "condition") else None
    return None


def _is_its_work(token: Token, call: Call) -> bool:
    """Whether a participle is the tool's own verb or action, or says only that work was done."""
    done, tool = token.sense.done, call.wording
    is_its_action = any(follows_from(done, action) for action in tool.actions)
    is_its_verb = stem(token.word) in tool.verbs | tool.stems
    return is_its_action or is_its_verb or done in ("finish", "support") or token.has("tick")


def _says_done(before: Token, token: Token, lexicon: Lexicon, call: Call) -> bool:
    """Neither "set a date" nor "your registered name" does."""
    may_be_done = token.sense.done in call.wording.actions or not lexicon.spaced
    is_an_order = token.sense.verb and not (may_be_done and before.has("done", "past"))
    is_an_adjective = before.has("listener") and before.has("determiner")
    if is_an_adjective or (is_an_order and stem(token.word) not in call.wording.verbs):
        return False
    is_listed = token.sense.done not in (None, "reading") and not token.has("preposition")
    is_unlisted = token.sense is UNKNOWN and lexicon.looks_done(token.word)
    return is_listed or is_unlisted or token.has("fresh", "tick")
