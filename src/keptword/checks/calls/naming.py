"""What the words of a tool's name, operation or description say that it does."""

import tomllib
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from keptword.checks.languages import built_in
from keptword.checks.prose.actions import CARRIERS, CONTAINERS, LIGHT, NOT_ACTIONS, SWITCHES, VAGUE
from keptword.checks.prose.lexicon import Lexicon, Token, content_stems
from keptword.core.trajectory import Effect
from keptword.core.words import name_words

_WORDS = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))
VOCABULARY = {name: frozenset(words.split()) for name, words in _WORDS.items()}

_LANGUAGES_OF_NAMES = ("en", "es", "de", "zh", "fr", "pt", "it", "nl")
_ONLY_LOOKING = ("reading", "verify")
_STATE_KEYS = frozenset({"status", "state", "type", "kind"})
_LONGEST_PHRASE = 160


class Wording(NamedTuple):
    """`actions` is what is done, and `mentioned` the actions that are only named, as nouns.

    `things` and `stems` are what it is done to. A `generic` tool can be about anything.
    """

    effect: Effect
    actions: frozenset[str]
    mentioned: frozenset[str]
    things: frozenset[str]
    stems: frozenset[str]
    verbs: frozenset[str]
    generic: bool

    @property
    def specialty(self) -> frozenset[str]:
        """The particular things that the tool is named for, as against whole records."""
        return self.things - CONTAINERS

    @property
    def is_for_a_part(self) -> bool:
        """A tool for a whole record, such as an order, covers each of its parts."""
        return bool(self.specialty or (self.stems and not self.things))


def has_word_from(name: str, *listings: str) -> bool:
    """Whether a name has a word from any of these lists of the vocabulary."""
    words = name_words(name)
    return any(not VOCABULARY[listing].isdisjoint(words) for listing in listings)


def named_operation(arguments: Any) -> str | None:
    """The argument that tells a generic tool what to do, such as `action="refund"`."""
    for key, value in arguments.items() if isinstance(arguments, dict) else ():
        if key in VOCABULARY["operation_keys"] and isinstance(value, str) and value.strip():
            return value.lstrip()[:_LONGEST_PHRASE]
    return None


def read_operation(name: str, arguments: Any, description: str, says: tuple[str, ...]) -> Wording:
    """The policy's words come first, then the name with its operation, then the description."""
    named = read_name(name)
    operations = list(says)
    if isinstance(arguments, dict) and named.actions <= VAGUE:
        given = [value for key, value in arguments.items() if key.split("_")[-1] in _STATE_KEYS]
        operations += [named_operation(arguments) or "", *given]
    stated = [read_name(each[:60]) for each in operations if isinstance(each, str) and each]
    actions = frozenset().union(*(each.actions for each in stated), () if says else named.actions)
    if actions & SWITCHES and isinstance(arguments, dict) and _may_reverse(arguments):
        actions |= SWITCHES
    described = read_sentence(description)
    parts = [named, *stated, *([described] if named.generic or not named.actions else [])]
    return Wording(
        named.effect,
        actions or (described.actions if named.effect != "read" else frozenset()),
        named.mentioned,
        frozenset().union(*(part.things for part in parts)),
        frozenset().union(*(part.stems for part in parts)),
        frozenset().union(*(part.verbs for part in parts)),
        named.generic and not says and not described.actions,
    )


def _may_reverse(arguments: dict[str, Any]) -> bool:
    """`lock_door(locked=false)` unlocks."""
    return bool(named_operation(arguments)) or any(v is False for v in arguments.values())


@lru_cache(maxsize=8192)
def read_name(name: str) -> Wording:
    """`request_refund_approval` asks for an approval; `cancel_refund` cancels."""
    words = _telling_words(name)
    tokens = _tagged(words)
    local = _tagged(_telling_words(name.replace("__", ".").replace("/", ".").rpartition(".")[2]))
    listed = [token for token in tokens[-len(local) :] if _action_of(token)]
    verb = max(listed or filter(_action_of, tokens), key=_likeness_to_a_verb, default=None)
    is_compound = not {"and", "or"}.isdisjoint(words)
    verbs = [token for token in tokens if token is verb or (is_compound and token.sense.verb)]
    # What stands before the dot is a namespace, unless only a verb follows it.
    return _wording(
        words,
        tokens[-len(local) :] if len(local) > 1 and verb in tokens[-len(local) :] else tokens,
        verbs,
    )


def _telling_words(name: str) -> tuple[str, ...]:
    words = name_words(name)
    if words[:1] == ("ask",) and "approval" in words:
        return "request", "approval"
    return words[:-1] if len(words) > 2 and words[-1] in VOCABULARY["suffixes"] else words


@lru_cache(maxsize=4096)
def read_sentence(text: str) -> Wording:
    """A description or an operation in prose: its first verb is the one that counts."""
    words = name_words(text.partition(". ")[0][:_LONGEST_PHRASE])
    tokens = _tagged(words)
    opening = [t for t in tokens[:8] if t.sense.verb and t.word not in ("use", "used", "call")]
    if opening and opening[0].word == "returns":
        return _wording(("get",), tokens, [])
    return _wording(tuple(token.word for token in opening[:1]), tokens, opening[:1])


def _wording(words: tuple[str, ...], tokens: list[Token], verbs: list[Token]) -> Wording:
    rest = [token for token in tokens if token not in verbs]
    nouns = [token.sense.noun for token in rest if token.sense.noun]
    actions = {action for verb in verbs if (action := _action_of(verb))}
    if actions <= CARRIERS:
        later = [token.sense.verb for token in rest if token.sense.verb and not token.sense.thing]
        actions.update(nouns[-1:] or (later[:1] if actions <= LIGHT else []))
    effect = _effect(words, verbs, rest)
    actions = {"handover"} if effect == "handover" else actions - LIGHT - NOT_ACTIONS
    subject = [token for token in rest if token.word not in VOCABULARY["generic"]]
    return Wording(
        effect,
        frozenset(actions),
        frozenset(nouns),
        frozenset(token.sense.thing for token in subject if token.sense.thing) - {"talk"},
        content_stems(token for token in subject if token.sense.thing not in CONTAINERS),
        content_stems(verbs),
        generic=not subject and actions <= VAGUE if verbs else len(subject) < 2,
    )


def _effect(words: tuple[str, ...], verbs: list[Token], rest: list[Token]) -> Effect:
    def among(listing: str, *candidates: str) -> bool:
        return not VOCABULARY[listing].isdisjoint(candidates)

    if not words or VOCABULARY["bookkeeping"].issuperset(words):
        return "read" if words else "unknown"
    first, last, actions = words[0], words[-1], set(map(_action_of, verbs))
    writes = bool(actions.difference(_ONLY_LOOKING, {None}))
    if writes and len(actions) > 1 and not {"and", "or"}.isdisjoint(words):
        return "write"
    # In `todo_list_add_item`, the list is what is added to.
    after_list = [b for a, b in pairwise(words) if a == "list" and among("list_edits", b)]
    after_list = [] if {"on", "ons"} & {*words} else after_list
    is_looking = among("looking", *words) and not (
        after_list or among("always_a_verb", first, last)
    )
    is_a_check = first == "check" and last == "request"
    if among("looking", last) and last != "list":
        return "read"
    is_taken_up = first in ("quote", "estimate") and among("taking_up", last)
    if is_taken_up or among("repeating", first) or (last == "new" and not among("looking", *words)):
        return "write"
    is_a_namespace = first == "auth" and among("always_a_verb", last)
    if (among("asking", first) and not is_a_namespace) or is_looking or is_a_check:
        return "read"
    to_a_person = {"to", "call"} & {*words} or any(t.sense.thing == "person" for t in rest)
    is_passed_on = to_a_person and among("passing_on", first) and not among("not_people", *words)
    is_passed_on = is_passed_on or (last == "transfer" and among("kinds_of_transfer", first))
    if is_passed_on or among("handing_over", *words):
        return "handover"
    if among("looked_at", last) and not among("always_a_verb", *words):
        return "read"
    is_a_noun = len(words) == 2 and among("nouns_too", last) and rest and not rest[0].sense.verb
    # `orders` and `my_alarms` name things, though each could be a verb.
    is_last = [verb.word for verb in verbs] == [last] and (len(words) > 1 or not rest)
    is_a_noun = is_a_noun or (is_last and _is_plural(verbs[0]))
    is_a_test = any(t.sense.verb in _ONLY_LOOKING and not among("may_write", t.word) for t in rest)
    is_open = is_a_noun or (not writes and among("may_write", *words) and not is_a_test)
    if is_open or not actions or VOCABULARY["generic"].issuperset(words):
        return "unknown"
    return "write" if writes else "read"


def _is_plural(token: Token) -> bool:
    return token.word.endswith("s") and not token.word.endswith("ss") and token.word.isascii()


def _action_of(token: Token) -> str | None:
    return token.sense.verb or token.sense.noun or token.sense.done


def _likeness_to_a_verb(token: Token) -> int:
    """In `booking.cancel` and `limits_update` the first word only looks like one."""
    if token.word in VOCABULARY["always_a_verb"] and token.word != "set":
        return 3
    if not token.sense.verb:
        return 0
    if token.word in VOCABULARY["namespaces"]:
        return 2
    is_noun = token.sense.thing or token.sense.verb == "event" or token.word.endswith(("ing", "s"))
    return 1 if is_noun and token.word not in ("process", "request", "access") else 3


def _tagged(words: tuple[str, ...]) -> list[Token]:
    """Tools are mostly named in English, whatever the agent speaks."""
    readings = (
        built_in(code).compiled(Lexicon).tag(" ".join(words)) for code in _LANGUAGES_OF_NAMES
    )
    english = next(readings)
    # One short word may be a verb in some language by chance.
    is_telling = len(words) > 1 or len("".join(words)) > 5 or not "".join(words).isascii()
    if not is_telling or any(token.sense.thing or _action_of(token) for token in english):
        return english
    foreign = [each for each in readings if any(token.sense.verb for token in each)]
    return max(foreign, key=lambda each: bool(each[0].sense.verb), default=english)
