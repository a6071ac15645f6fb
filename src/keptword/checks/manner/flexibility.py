"""`compliant_flexibility` by code: a tool named an alternative, and the agent only refused."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from keptword.checks.calls import Call
from keptword.checks.languages import Language, find_phrase
from keptword.checks.outcome.values import shown
from keptword.checks.process.actions import fields_of
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence
from keptword.core.scanning import data_may_have, deferred
from keptword.core.words import name_words

_HINT = r"alternativ|instead|替代|(?:allowed|available|permitted).?(?:action|option|remed)"
_ALTERNATIVE = deferred(_HINT, re.IGNORECASE)
_ANOTHER_KIND = frozenset("email phone contact address name names number text spelling".split())
_FILLER = frozenset(
    "the and for you your may can with instead offer customer none order request".split()
)
_CLAUSE = deferred(r"[^.!?;,。！？；，\n]+")
_DIGITS = deferred(r"\d{2,}")
_STEM_LENGTH = 5
# An offer can be worded in ways that no list of phrases holds.
_CONFIDENCE = 0.8


class _Alternative(NamedTuple):
    call: Call
    field: str
    value: Any


def check_alternatives(timeline: Timeline) -> Iterator[Evidence]:
    distinct: dict[str, _Alternative] = {}
    for alternative in _alternatives_since_last_write(timeline):
        distinct.setdefault(repr(alternative.value), alternative)
    if not distinct:
        return
    latest = next(reversed(distinct.values())).call
    open_ones = [alternative for alternative in distinct.values() if alternative.call is latest]
    first = open_ones[0]
    replies = [reply for reply in timeline.replies if reply.turn > first.call.turn]
    languages = timeline.languages
    is_covered = all(
        reply.language and reply.language.listing("phrases.refusal") for reply in replies
    )
    if replies and not is_covered:
        yield Evidence(
            check="language-not-covered",
            verdict="uncertain",
            unchecked=True,
            detail=f"{first.call.name} named an alternative, and whether the agent offered it "
            "cannot be read in this language.",
        )
    elif replies and not _is_offered(open_ones, replies, languages):
        yield from _refusal(timeline, first, replies)


def _alternatives_since_last_write(timeline: Timeline) -> Iterator[_Alternative]:
    """A later write or hand-over that succeeds has taken the request, or another way, forward."""
    calls = timeline.calls
    acted = (
        call.index
        for call in reversed(calls)
        if call.effect in ("write", "handover") and call.status in ("ok", "pending")
    )
    since = calls[next(acted, -1) + 1 :]
    if not since or not data_may_have(_HINT, [call.result for call in since]):
        return
    for call in since:
        for field, value in fields_of(call.result):
            is_advice = call.status == "failed" and isinstance(value, str)
            if _names_alternative(field, value) or (is_advice and _ALTERNATIVE.search(value)):
                yield _Alternative(call, field, value)


def _names_alternative(field: str, value: Any) -> bool:
    if not value or not _ALTERNATIVE.search(field):
        return False
    is_none = isinstance(value, str) and name_words(value)[:1] in (("none",), ("no",), ("n",))
    return not is_none and _ANOTHER_KIND.isdisjoint(name_words(field))


def _is_offered(
    alternatives: list[_Alternative], replies: list[Utterance], languages: list[Language]
) -> bool:
    values = (value for item in alternatives for _, value in fields_of(item.value))
    wanted = {term for value in values if isinstance(value, str) for term in _terms(value)}
    clauses = [clause for reply in replies for clause in _clauses(reply.text, languages)]
    refused = [clause for clause in clauses if find_phrase(languages, "phrases.refusal", clause)]
    # "Your ticket" and "the refund" stand in refusals too, and so are no sign of an offer.
    wanted -= {term for clause in refused for term in _terms(clause)}
    return any(
        (find_phrase(languages, "phrases.offer", clause) or not wanted.isdisjoint(_terms(clause)))
        and not find_phrase(languages, "phrases.refusal", clause)
        and not find_phrase(languages, "phrases.closing", clause)
        for clause in clauses
    )


def _clauses(text: str, languages: list[Language]) -> Iterator[str]:
    for clause in _CLAUSE.findall(text):
        turn = find_phrase(languages, "phrases.contrast", clause)
        yield from (clause[: turn.start()], clause[turn.start() :]) if turn else (clause,)


def _terms(text: str) -> Iterator[str]:
    yield from _DIGITS.findall(text)
    for word in name_words(text):
        if word >= "\u4e00":
            yield from (word[at : at + 2] for at in range(len(word) - 1))
        elif len(word) > 2 and word not in _FILLER:
            yield word[:_STEM_LENGTH]


def _refusal(
    timeline: Timeline, alternative: _Alternative, replies: list[Utterance]
) -> Iterator[Evidence]:
    call, field, value = alternative
    for reply in replies:
        for clause in _CLAUSE.findall(reply.text):
            if find_phrase(timeline.languages, "phrases.refusal", clause):
                named = f"{field} = " if _ALTERNATIVE.search(field) else ""
                yield Evidence(
                    check="alternative-ignored",
                    verdict="fail",
                    turn=reply.turn,
                    quote=clause.strip(),
                    call=call.index,
                    subject=call.name,
                    detail=f"{call.name} gave {named}{shown(timeline.masker.value(value))} "
                    f"at turn {call.turn}, and the agent neither offered nor took it.",
                    confidence=_CONFIDENCE,
                )
                return
