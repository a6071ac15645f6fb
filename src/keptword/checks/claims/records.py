"""What a look-up, or the context, shows about a claim."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from keptword.checks.calls import Call
from keptword.checks.calls.naming import VOCABULARY, has_word_from, read_name
from keptword.checks.calls.results import kinds_of
from keptword.checks.languages import Language, built_in
from keptword.checks.prose.actions import SWITCHES, VAGUE
from keptword.checks.prose.identifiers import leaves, looks_like_id, normal_form
from keptword.checks.prose.lexicon import Lexicon, actions_in, has, stem
from keptword.checks.speech.claim import Claim
from keptword.core.words import name_words

_FINISHED = frozenset({"finish", "settled", "issue", "approve", "support"})
_IMPLIED = {"cancel": "refund", "return": "refund", "refund": "return", "exchange": "change"}
_FILLERS = frozenset("is was in out with to total count num".split())
_ON = frozenset({"on", "enabled", "enable", "active"})
_OF_ANY_SWITCH = frozenset("is state status power value mode new".split())
_LONGEST_PROSE = 400
_MOST_FIELDS = 2000


def shows(data: Any, claim: Claim, ids: list[str], language: Language, source: str = "") -> bool:
    """Searches the records that hold one of the ids, or every record if there are none.

    From a `source` such as `get_refund`, a plain "completed" says that the refund is done.
    """
    tool = read_name(source)
    is_about_it = claim.action in tool.actions | tool.mentioned
    fields = islice(_fields_in_scope(data, ids), _MOST_FIELDS)
    return any(_shows(key, value, claim, language, is_about_it) for key, value in fields if value)


def says_done(write: Call, claim: Claim) -> bool:
    """Whether a short result has the claim's verb, or another for the same action as a value."""
    if claim.verb in write.result_stems:
        return denial_in(write, claim) is None
    values = (value for _, value in leaves(write.data) if type(value) is str)
    words = (value for value in values if len(value) <= _LONGEST_PROSE and value.isalpha())
    said = (_said_done(word, built_in(code), False) for word in words for code in ("es", "de"))
    return claim.action not in VAGUE and any(claim.action in each for each in said)


def denial_in(call: Call, claim: Claim) -> str | None:
    """A field such as `"enrolled": false` or `"bags": 0`, named for the claim's verb or thing."""
    said = {claim.verb, *(claim.topic if claim.action == "add" else ())}
    fields = call.data.items() if isinstance(call.data, dict) else ()
    named = [(key, value) for key, value in fields if _own_stems(key) and _own_stems(key) <= said]
    is_denied = named and all(value in (False, []) for _, value in named)
    return named[0][0] if is_denied and named[0][0] not in call.argument_text else None


def _own_stems(key: str) -> set[str]:
    return {stem(word) for word in name_words(key) if word not in _FILLERS}


def switches_for(claim: Claim, write: Call) -> Iterator[bool]:
    """Whether the write turns on what the claim names, for each argument that says so."""
    given = list(leaves(write.arguments)) if write.wording.actions - SWITCHES <= VAGUE else []
    # A bare "enabled" is about what the tool is named for, and the claim may be about a part.
    whole = write.wording.stems - set(map(stem, _OF_ANY_SWITCH))
    values = {stem(word) for _, value in given for word in name_words(str(value)[:60])}
    is_whole = claim.topic <= whole | values
    for key, value in given:
        words = name_words(key)
        is_a_flag = type(value) is bool and not _ON.isdisjoint(words[-1:])
        own = {stem(word) for word in words if word not in _ON | _OF_ANY_SWITCH}
        named = own or (whole if is_whole else frozenset())
        if (is_a_flag or value in ("on", "off", "ON", "OFF")) and named and named <= claim.topic:
            yield value in (True, "on", "ON")


def ids_given_by(write: Call) -> set[str]:
    """The ids that a write gave back, and had not been given."""
    fields = leaves(write.data)
    ids = (v for k, v in fields if name_words(k)[-1:] == ("id",) or looks_like_id(str(v)))
    return {id_ for id_ in map(normal_form, ids) if id_ not in write.argument_text}


def may_describe(read: Call, claim: Claim) -> bool:
    """A search for free slots or for options describes nothing that the customer has."""
    tool, is_by_noun = read.wording, claim.action not in (None, claim.kind)
    words = claim.topic | {claim.verb} if is_by_noun else claim.topic
    is_named = claim.things & tool.things or claim.action in tool.mentioned
    is_alike = is_named or not words or any(word in read.result_text for word in words)
    return bool(is_alike) and not has_word_from(read.name, "offers")


def reports_it_finished(read: Call, job: Call) -> bool:
    """Whether a look-up of the id that an accepted call gave back has a status of success."""
    is_a_poll = job.status == "pending" and read.index > job.index
    if not is_a_poll or not any(
        id_ not in job.argument_text and job.holds(id_) for id_ in read.targets
    ):
        return False
    states = [str(value).lower() for key, value in leaves(read.data) if "state" in kinds_of(key)]
    is_done = states and VOCABULARY["success_states"].issuperset(states)
    return bool(is_done) and "false" not in read.result_text


def has_its_values(read: Call, write: Call) -> bool:
    """Whether a look-up gives all that a write was to set."""
    given = [str(v).lower() for k, v in leaves(write.arguments) if k not in write.targets.values()]
    return bool(given) and all(value in read.result_text for value in given)


def contradicts(read: Call, write: Call) -> str | None:
    """A field that the write set, and for which a later look-up of its record has another value."""
    is_same_record = read.wording.things & write.wording.things or read.targets
    if not is_same_record or not read.targets.keys() <= write.targets.keys():
        return None
    is_comparable = isinstance(write.arguments, dict) and isinstance(read.data, dict)
    for key, value in write.arguments.items() if is_comparable else ():
        seen, wanted = read.data.get(key), str(value).lower()
        is_a_setting = type(value) in (str, bool) and key not in {
            "reason",
            *VOCABULARY["text_keys"],
        }
        is_other = (
            type(seen) is type(value)
            and wanted not in read.result_text
            and str(seen).lower() not in wanted
        )
        if is_a_setting and is_other and key not in write.targets.values():
            return f"{key} {seen}"
    return None


def _fields_in_scope(data: Any, ids: list[str]) -> Iterator[tuple[str, Any]]:
    stack: list[tuple[str, Any, bool]] = [("", data, not ids)]
    while stack:
        key, value, in_scope = stack.pop()
        if isinstance(value, dict):
            items = list(islice(value.items(), _MOST_FIELDS))
            in_scope |= any(type(v) in (str, int) and normal_form(v) in ids for _, v in items[:100])
            stack += [(name, item, in_scope or normal_form(name) in ids) for name, item in items]
        elif isinstance(value, list):
            stack += [(key, item, in_scope) for item in value[:_MOST_FIELDS]]
        elif isinstance(value, str) and not in_scope:
            in_scope = any(id_ in value[:_MOST_FIELDS].lower() for id_ in ids)
        yield from [(key, value)] if in_scope else []


def _shows(key: str, value: Any, claim: Claim, language: Language, is_about_it: bool) -> bool:
    """`status: refunded`, `refund_status: completed`, `refund_count: 1` and `refunds: […]` do."""
    words, field = name_words(key), read_name(key)
    is_named = claim.action in field.actions | field.mentioned
    is_state = not VOCABULARY["states"].isdisjoint(words[-1:])
    if isinstance(value, dict | list):
        return is_named and len(words) == 1
    if isinstance(value, str) and (is_state or " " in value or not words):
        said = _said_done(value[:_LONGEST_PROSE], language, any_form=is_state and len(value) <= 40)
        is_finished = said & _FINISHED and (is_named or is_about_it if claim.action else is_state)
        follows = claim.force != "own" and claim.action in map(_IMPLIED.get, said)
        return (claim.action or claim.verb) in said or bool(
            is_finished or (claim.action and follows)
        )
    if claim.action in _said_done(key[:_LONGEST_PROSE], language, any_form=False):
        return field.stems - {stem(word) for word in VOCABULARY["traces"]} <= claim.stems
    return (
        is_named
        and len(words) == 2
        and words[-1] in VOCABULARY["traces"]
        and claim.action != "book"
    )


@lru_cache(maxsize=4096)
def _said_done(text: str, language: Language, any_form: bool) -> frozenset[str]:
    """The actions and verbs that a value or a field's name gives as done, unless it denies them."""
    words = name_words(text)
    lexicons = (each.compiled(Lexicon) for each in dict.fromkeys((built_in("en"), language)))
    tokens = [token for lexicon in lexicons for token in lexicon.tag(" ".join(words))]
    if "(" not in text and (has(tokens, "negation") or VOCABULARY["not_done"].intersection(words)):
        return frozenset()
    done = actions_in(token for token in tokens if any_form or token.sense.done)
    return done.union(stem(word) for word in words if word.endswith("ed"))
