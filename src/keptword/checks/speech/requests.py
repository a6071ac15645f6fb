"""Finds the work that a customer asks for."""

from collections.abc import Iterator
from typing import NamedTuple

from keptword.checks.languages import Language
from keptword.checks.prose.actions import LIGHT, NOT_ACTIONS
from keptword.checks.prose.lexicon import (
    UNKNOWN,
    Lexicon,
    Token,
    content_stems,
    has,
    stem,
    things_in,
)
from keptword.checks.prose.text import Sentence, Text
from keptword.checks.speech.clauses import FINITE, Clause, split_clauses

_MOST_SENTENCES = 30
_LEADING = ("filler", "fresh", "request", "thanks")


class Ask(NamedTuple):
    """`action` is `None` for a "please" or an order whose verb the language file does not list.

    A request that is not `firm` has a condition, or is a wish told in passing.
    """

    sentence: Sentence
    action: str | None = None
    verb: str = ""
    traits: frozenset[str] = frozenset()
    things: frozenset[str] = frozenset()
    stems: frozenset[str] = frozenset()
    firm: bool = True


def find_requests(text: Text, language: Language) -> list[Ask]:
    lexicon, sentences = language.compiled(Lexicon), text.sentences[:_MOST_SENTENCES]
    return [ask for each in sentences for ask in _requests_in(each, each is sentences[-1], lexicon)]


def _requests_in(sentence: Sentence, is_last: bool, lexicon: Lexicon) -> Iterator[Ask]:
    tokens = lexicon.tag(sentence.plain)
    is_polite = is_a_plan = False
    fewest_words = 1 if sentence.plain[-1] in ".!" else 2
    for clause in split_clauses(tokens, lexicon) if len(tokens) >= fewest_words else ():
        words, things = clause.tokens, things_in(clause.tokens)
        is_polite = has(words, "request") or (is_polite and clause.joined)
        is_denied = has(tokens if lexicon.free_order else words[:4], "negation")
        opening = words[clause.phrase_start(len(words)) :][:2]
        is_a_plan = has(opening, "promise") or (is_a_plan and clause.after_and)
        is_unreal = is_a_plan or has(opening, "condition")
        if is_denied or is_unreal or (sentence.is_question and not is_polite):
            continue
        word, action = _work_asked_for(clause, is_polite, lexicon)
        is_enquiry = has(words[: words.index(word) if word else None], "enquiry")
        is_a_plea = is_polite and not has(words, "state", "past")
        if (word or is_a_plea) and not is_enquiry and not _asks_for_an_answer(action, words):
            is_plain = action not in LIGHT or (things - {"request"} and word is words[0])
            is_soft = (has(words, "wish") and not is_last) or has(tokens, "condition")
            verb = stem(word.word.partition(" ")[0]) if word else ""
            is_firm = bool(action and is_plain and not is_soft)
            yield Ask(
                sentence,
                None if action in LIGHT else action,
                verb,
                lexicon.traits_of(verb),
                things,
                content_stems(words),
                is_firm,
            )


def _work_asked_for(
    clause: Clause, is_polite: bool, lexicon: Lexicon
) -> tuple[Token | None, str | None]:
    """The verb, or else the noun of "I want a refund" or the participle of "I want it sent"."""
    verb = _verb(clause, is_polite, lexicon)
    nouns = [
        t for t in clause.tokens if t.sense.noun and (not t.sense.thing or t.sense.noun == "pay")
    ]
    wished = nouns[:1] or [token for token in clause.tokens[-1:] if token.sense.done]
    if wished and wished[0] is not verb and (verb.sense.verb in LIGHT if verb else is_polite):
        return wished[0], wished[0].sense.noun or wished[0].sense.done
    return verb, verb.sense.verb if verb else None


def _asks_for_an_answer(action: str | None, words: list[Token]) -> bool:
    """ "Send me the opening hours" and "share the names" change nothing."""
    is_for_me = action == "send" and not things_in(words) and any(t.word == "me" for t in words)
    is_sharing = action == "issue" and things_in(words).isdisjoint({"voucher", "card", "notice"})
    return action in NOT_ACTIONS or action == "verify" or is_for_me or is_sharing


def _verb(clause: Clause, is_polite: bool, lexicon: Lexicon) -> Token | None:
    """An order opens with its verb, and a polite request has it after the "please"."""
    tokens = clause.tokens
    for at, token in enumerate(tokens):
        before, after, sense = (
            tokens[clause.phrase_start(at) : at],
            tokens[at + 1 : at + 3],
            token.sense,
        )
        is_first = all(each.has(*_LEADING) for each in before) and not has(after, "state", "past")
        is_numbered = not sense.thing and not all(each.word.isalpha() for each in after)
        has_an_object = is_numbered or has(after, "determiner", "listener")
        if sense is UNKNOWN:
            opens_an_object = has(after[: 2 if has(after[:1], "linking") else 1], "determiner")
            is_order = is_first and opens_an_object and not has(tokens, *FINITE)
            is_verb = is_order and lexicon.spaced and token.word.isalpha()
        elif not sense.verb or token.has("ongoing", "request") or has(before[-1:], "state"):
            is_verb = False
        elif lexicon.free_order:
            is_verb = is_first or is_polite
        else:
            is_noun = (sense.noun or sense.thing) and not has_an_object
            is_a_name = has(before[-1:], "determiner", "preposition") and before[-1].word != "to"
            is_a_name = is_a_name or bool(sense.thing and after and after[0].sense.thing)
            is_asked = has(before[-4:], "request") and not is_a_name
            is_verb = is_asked or (is_first and not is_noun)
        if is_verb:
            return token
    return None
