"""Whether a call reads, writes or hands over. The first rule that applies decides."""

from typing import NamedTuple

from keptword.checks.calls.call import Basis, Call
from keptword.checks.calls.naming import (
    VOCABULARY,
    has_word_from,
    named_operation,
    read_name,
    read_sentence,
)
from keptword.checks.calls.results import is_a_listing
from keptword.checks.rulebook import Rulebook
from keptword.core.scanning import deferred
from keptword.core.trajectory import Effect
from keptword.core.words import name_words


class Clues(NamedTuple):
    """`declared` is the log's or the policy's word, and `read_only` the tool's annotation."""

    call: Call
    declared: Effect | None = None
    read_only: bool | None = None


_PLAIN_VERBS = ("looking", "asking", "checking", "always_a_verb")
_CHANGES = frozenset({"insert", "update", "delete", "into"})
_SCRIPT = deferred(r"&&|; *\w|^(?!(?i:select)).*>")

Reading = tuple[Effect, Basis] | None
EFFECTS: Rulebook[Clues, tuple[Effect, Basis]] = Rulebook()


@EFFECTS.rule
def effect_declared(clues: Clues) -> Reading:
    """The log or the policy gives the effect."""
    return (clues.declared, "declared") if clues.declared else None


@EFFECTS.rule
def effect_annotated(clues: Clues) -> Reading:
    """The tool is annotated as read-only, or as not."""
    if clues.read_only is None:
        return None
    if read_name(clues.call.name).effect == "handover":
        return "handover", "declared"
    return "read" if clues.read_only else "write", "declared"


@EFFECTS.rule
def effect_of_operation(clues: Clues) -> Reading:
    """A generic tool is told what to do, by an action, a method, a command or a statement."""
    name, operation = read_name(clues.call.name), named_operation(clues.call.arguments)
    is_generic = name.effect == "unknown" or not VOCABULARY["generic"].isdisjoint(
        name_words(clues.call.name)[-1:]
    )
    if not operation or not is_generic:
        return None
    effect = read_sentence(operation).effect if " " in operation else read_name(operation).effect
    effect = "read" if _is_a_query(operation) else effect
    is_a_search = name.effect == "read" and not operation.split()[0].isupper()
    is_a_script = effect == "read" and _SCRIPT.search(operation)
    return None if effect == "unknown" or is_a_search or is_a_script else (effect, "guessed")


@EFFECTS.rule
def effect_described(clues: Clues) -> Reading:
    """The description tells of a write where the name does not, or fills in for a vague name."""
    if not clues.call.description:
        return None
    named, described = read_name(clues.call.name), read_sentence(clues.call.description)
    if named.effect == "unknown" and described.effect != "unknown":
        return described.effect, "guessed"
    is_plain_write = described.effect == "write" and described.actions - {"create", "return"}
    return ("write", "guessed") if named.effect == "read" and is_plain_write else None


@EFFECTS.rule
def effect_of_result(clues: Clues) -> Reading:
    """The name has no plain verb, and the result confirms a write or lists records."""
    call, words = clues.call, name_words(clues.call.name)
    named = read_name(call.name).effect
    if named == "handover" or has_word_from(call.name, *_PLAIN_VERBS):
        return None
    if named != "write" and _confirms_a_write(call, is_named_a_read=named == "read"):
        return "write", "guessed"
    is_a_noun = not call.arguments and (len(words) < 2 or words[0].endswith("s"))
    is_listed = (named == "unknown" or is_a_noun) and is_a_listing(call.data)
    return ("read", "guessed") if is_listed else None


@EFFECTS.rule
def effect_named(clues: Clues) -> Reading:
    """The tool's name has a verb that reads, writes or hands over."""
    effect = read_name(clues.call.name).effect
    return None if effect == "unknown" else (effect, "guessed")


@EFFECTS.rule
def effect_unknown(clues: Clues) -> Reading:
    """Nothing tells whether the tool reads or writes."""
    return "unknown", "doubtful"


def _is_a_query(operation: str) -> bool:
    """`SELECT … FROM` and `query { … }` read, where "select the window seat" does not."""
    first, *rest = name_words(operation) or ("",)
    is_code = ("from" in rest and first == "select") or ("{" in operation and first == "query")
    return is_code and _CHANGES.isdisjoint(rest)


def _confirms_a_write(call: Call, is_named_a_read: bool) -> bool:
    result = call.data if isinstance(call.data, dict) else {}
    if is_named_a_read:
        is_made = [*result] == ["id"] and not call.argument_stems.isdisjoint({"text", "body"})
        return bool(result) and (result == call.arguments or "affected" in result or is_made)
    counted = (key for key in result if not (isinstance(result[key], str) and key.endswith("ed")))
    keys = (words for words in map(name_words, counted) if "at" not in words)
    return any(map(VOCABULARY["written_keys"].intersection, keys))
