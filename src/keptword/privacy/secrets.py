"""Collects a conversation's secrets, and finds them in text."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from keptword.core.lazy import lazy
from keptword.core.scanning import data_may_have, deferred, text_has
from keptword.core.trajectory import Trajectory
from keptword.core.words import name_words
from keptword.privacy.card_numbers import names_another_number
from keptword.privacy.disguises import PlainText, Span, decoded_passages, readings
from keptword.privacy.embedded_data import embedded_data
from keptword.privacy.personal_values import is_written_as, spellings, stated_values
from keptword.privacy.secret_fields import SecretFields
from keptword.privacy.secret_shapes import (
    EMAIL,
    SHAPE_HINT,
    Kind,
    answers,
    find_shapes,
    looks_random,
    submitted_codes,
)
from keptword.privacy.value_finder import ValueFinder

_GRAVEST_FIRST = ("listed", "internal", "card", "credential", "private", "redacted")
_EMPTY = frozenset(("", "none", "null", "n/a", "unknown", "true", "false", "redacted"))
_NUMBER_OR_DATE = deferred(r"-?[\d.]+|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?")
_NAMES_A_CODE = frozenset("code key token id ref".split())
_CUE_REACH = 60
_DEEPEST_ENCODING = 2
_DEEPEST_EMBEDDING = 3
_SHORTEST_PROSE = 13
_AFTER_THE_END = sys.maxsize - 1
_EVER = sys.maxsize


class Secret(NamedTuple):
    """A value that is as common as `87` or `gold` counts only with one of its `cues` near it.

    `since` is the turn that first showed it to be a secret, or 0 if that needs no turn.
    `is_respelled` marks a part or another spelling of a value that the log holds.
    """

    label: str
    value: str
    kind: Kind
    cues: tuple[str, ...] = ()
    since: int = 0
    is_respelled: bool = False


class Sighting(NamedTuple):
    start: int
    end: int
    secret: Secret


class Secrets:
    """Everything in one trajectory that must not be shown."""

    def __init__(
        self, trajectory: Trajectory, secret_fields: Sequence[str], redact_fields: Sequence[str]
    ) -> None:
        self._trajectory = trajectory
        self.fields = SecretFields(secret_fields, redact_fields)
        self._found: dict[str, list[Sighting]] = {}
        self._shapeless: set[str] = set()
        self._harmless: dict[tuple[str, str], int] = {}

    @lazy
    def known(self) -> list[Secret]:
        """Each distinct value of each kind, from its first turn."""
        listed = [
            Secret(item.label, item.value, "listed")
            for item in self._trajectory.sensitive_values
            if item.value.strip()
        ]
        distinct: dict[Hashable, Secret] = {}
        found = [*listed, *self._in_data(), *self._in_talk()]
        for secret in sorted(found, key=attrgetter("since")):
            distinct.setdefault(_identity(secret), secret)
        return list(distinct.values())

    def extend(self, more: Trajectory) -> None:
        """Learns from later turns. Call it before they are added to the trajectory."""
        later, count = Secrets(more, self.fields.secret, self.fields.redacted), len(self.known)
        new = [secret for secret in later.known if _identity(secret) not in self._identities]
        self._finder.add([secret.value for secret in new], _respelled(new, count))
        self._identities.update(map(_identity, new))
        self.known += new
        self._found = {}
        self._unindexed += later._unindexed

    def may_be_in(self, text: str) -> bool:
        """A quick test, which can clear many joined texts at once."""
        return bool(self.known or self.fields.redacts_email) or self._may_have_a_shape(text)

    def may_be_in_data(self, value: Any) -> bool:
        if value is None:
            return False
        if self.fields.redacts_email or self._has_hint(value):
            return True
        return bool(self.known and self._sightings_of_known("\n".join(_texts_in(value))))

    def find(self, text: str, before: int = _EVER) -> list[Sighting]:
        """The secrets in `text` from left to right, with overlapping ones joined.

        With `before`, it goes by what the turns before that one showed, and no others.
        """
        sightings = self.sightings(text)
        return sightings and _joined(s for s in sightings if self._is_secret(s.secret, before))

    def sightings(self, text: str) -> list[Sighting]:
        """Whatever in `text` is a secret at any turn."""
        if text not in self._found:
            sightings = self._sightings_of_known(text) if self.known else []
            if self.fields.redacts_email or self._may_have_a_shape(text):
                sightings += self._sightings_by_shape(text)
            self._found[text] = sightings
        return self._found[text]

    def _may_have_a_shape(self, text: str) -> bool:
        return text not in self._shapeless and _has_shape_hint(text)

    def _is_secret(self, secret: Secret, before: int) -> bool:
        if secret.since >= before:
            return False
        if secret.kind not in ("internal", "card"):
            return True
        value = secret.value.replace(" ", "") if secret.kind == "card" else secret.value
        return self._harmless_since().get((secret.kind, value), _EVER) >= before

    def _harmless_since(self) -> dict[tuple[str, str], int]:
        """An internal id may be the order number too, and a tracking number pass the Luhn test."""
        turns, results, self._unindexed = self._harmless, self._unindexed, []
        for turn, result in sorted(results, key=lambda pair: pair[0]):
            for name, text, kind in self.fields.leaves(result):
                if kind is None:
                    turns.setdefault(("internal", text), turn)
                if text.isdigit() and names_another_number(name):
                    turns.setdefault(("card", text), turn)
        return turns

    @lazy
    def _results(self) -> list[tuple[int, Any]]:
        log = self._trajectory
        answered = {call.result_turn for call in log.tool_calls}
        return [(call.result_turn or call.turn, call.result) for call in log.tool_calls] + [
            (m.turn, m.content) for m in log.messages if m.role == "tool" and m.turn not in answered
        ]

    @lazy
    def _unindexed(self) -> list[tuple[int, Any]]:
        return list(self._results)

    @lazy
    def _identities(self) -> set[Hashable]:
        return set(map(_identity, self.known))

    @lazy
    def _finder(self) -> ValueFinder:
        return ValueFinder([secret.value for secret in self.known], _respelled(self.known, 0))

    def _sightings_of_known(self, text: str) -> list[Sighting]:
        return list(_through_disguises(self._known_in, text))

    def _sightings_by_shape(self, text: str) -> list[Sighting]:
        return list(_through_disguises(self._shaped_in, text))

    def _known_in(self, plain: PlainText) -> Iterator[Sighting]:
        for position, span in sorted(self._finder.find(plain)):
            if _is_meant(self.known[position], plain.original, span):
                yield Sighting(*span, self.known[position])

    def _shaped_in(self, plain: PlainText) -> Iterator[Sighting]:
        shapes = list(find_shapes(plain.text))
        if self.fields.redacts_email and "@" in plain.text:
            shapes += [("email", match.span(), "redacted") for match in EMAIL.finditer(plain.text)]
        for label, span, kind in shapes:
            secret = _secret(label, plain.text[slice(*span)], kind)
            yield Sighting(*plain.original_span(*span), secret)

    def _in_talk(self) -> Iterator[Secret]:
        talk = [message for message in self._trajectory.messages if message.role != "tool"]
        texts = [(0, self._trajectory.instructions or ""), *((m.turn, m.content) for m in talk)]
        if _has_shape_hint("\n".join(text for _, text in texts)):
            for turn, text in texts:
                if _has_shape_hint(text):
                    yield from _from(turn, (s.secret for s in self._sightings_by_shape(text)))
        else:
            self._shapeless = {text for _, text in texts}
        if hint := self.fields.policy_hint:
            yield from _in_prompt(texts[0][1], self.fields.secret, self.fields.redacted)
            for turn, text in texts[1:]:
                if text and text_has(hint, text):
                    yield from _from(turn, self.policy_fields_in(text))
        spoken = [message for message in talk if message.content]
        for question, answer in pairwise(spoken):
            if answer.role == "user":
                for label, value in answers(question.content, answer.content):
                    yield _secret(label, value, "private")._replace(since=answer.turn)

    def policy_fields_in(self, text: str) -> Iterator[Secret]:
        """A prompt may only talk about a field, so words after its name are never a leak."""
        for secret in self._in_text(text, 0):
            if secret.kind == "listed" and not looks_random(secret.value):
                yield _secret(secret.label, secret.value, "private")
            elif secret.kind in ("listed", "redacted"):
                yield secret

    def _in_data(self) -> Iterator[Secret]:
        log = self._trajectory
        for call in log.tool_calls:
            for code in submitted_codes(call.name, call.arguments):
                yield Secret("code", code, "private", since=call.turn)
        given = [(0, [log.context, log.metadata, log.initial_state]), *self._results]
        expected = [call.arguments for call in log.expected_calls or ()]
        written = [(call.turn, call.arguments) for call in log.tool_calls]
        written.append((_AFTER_THE_END, [expected, log.final_state, log.expected_outcome]))
        if not self._has_hint([value for _, value in given + written]):
            return
        for turn, value in given:
            yield from _from(turn, self._in_value(value, 0))
        for turn, value in written:
            for secret in _from(turn, self._in_value(value, 0)):
                # The agent may well put the same words in an internal note and in a reply.
                if secret.kind != "internal":
                    yield secret
                elif " " not in secret.value:
                    yield secret._replace(kind="private")

    def _in_value(self, value: Any, depth: int) -> Iterator[Secret]:
        if self._has_hint(value):
            for name, text, kind in self.fields.leaves(value):
                if kind:
                    yield from _secrets_of_field(name, text, kind)
                elif (len(text) >= _SHORTEST_PROSE or ": " in text) and self._has_hint(f'{text}"'):
                    yield from (s.secret for s in self._sightings_by_shape(f"{name}: {text}"))
                    yield from self._in_text(text, depth)

    def _in_text(self, text: str, depth: int) -> Iterator[Secret]:
        if not text_has(self.fields.name_hint, f'"{text}"'):
            return
        for data in embedded_data(text, self.fields.may_name) if depth < _DEEPEST_EMBEDDING else ():
            for name, inner, kind in self.fields.leaves(data):
                if kind:
                    yield from _secrets_of_field(name, inner, kind)
                elif len(inner) < len(text) and ('"' in inner or "<" in inner or "\n" in inner):
                    yield from self._in_value(inner, depth + 1)
        if self.fields.policy_hint:
            for name, value in stated_values(text, self.fields):
                yield from _secrets_of_field(name, value, "redacted")

    def _has_hint(self, value: Any) -> bool:
        return data_may_have(self.fields.hint, value)


@lru_cache(maxsize=16)
def _in_prompt(text: str, secret: tuple[str, ...], redacted: tuple[str, ...]) -> list[Secret]:
    """One long prompt is often shared by a whole log."""
    return list(Secrets(Trajectory(id=""), secret, redacted).policy_fields_in(text))


def _identity(secret: Secret) -> Hashable:
    return secret.value, secret.kind, secret.cues


def _respelled(secrets: list[Secret], first: int) -> set[int]:
    return {at for at, secret in enumerate(secrets, first) if secret.is_respelled}


def _from(turn: int, secrets: Iterable[Secret]) -> Iterator[Secret]:
    return (secret._replace(since=turn) for secret in secrets)


def _secrets_of_field(name: str, text: str, kind: Kind) -> Iterator[Secret]:
    if text.strip("*•xX ").lower() in _EMPTY or text.startswith("[masked "):
        return
    yield _secret(name, text, kind)
    for value in spellings(name, text) if kind == "redacted" else ():
        if value and value != text:
            yield _secret(name, value, kind)._replace(is_respelled=True)
    if re.fullmatch(r"\d+\.\d", text):
        yield _secret(name, f"{text}0", kind)


def _has_shape_hint(text: str) -> bool:
    return text_has(SHAPE_HINT, text)


def _texts_in(value: Any) -> Iterator[str]:
    """Each key, text and number, with each key just before its value."""
    stack = [("", value)]
    while stack:
        name, item = stack.pop()
        if isinstance(item, dict):
            yield name
            stack += [(str(key), inner) for key, inner in item.items()]
        elif isinstance(item, list | tuple):
            yield name
            stack += [(name, inner) for inner in item]
        else:
            yield f"{name}: {item}"


def _through_disguises(
    search: Callable[[PlainText], Iterator[Sighting]], text: str, depth: int = 0
) -> Iterator[Sighting]:
    """A secret inside an encoded passage is sighted as the whole passage."""
    for plain in readings(text):
        yield from search(plain)
        for decoded, span in decoded_passages(plain) if depth < _DEEPEST_ENCODING else ():
            for sighting in _through_disguises(search, decoded, depth + 1):
                yield Sighting(*span, sighting.secret)


def _secret(label: str, value: str, kind: Kind) -> Secret:
    """A value that could be said for another reason gets its field's words as cues."""
    words = name_words(label)
    is_word = value.isalpha() and value.islower()
    if kind == "redacted":
        shortest = 3 if value.isdigit() else 2
    elif kind != "internal":
        shortest = 16 if kind == "private" and is_word else 4
    elif _NUMBER_OR_DATE.fullmatch(value):
        shortest = 6 if value.isdigit() else len(value) + 1
    else:
        is_code = not is_word and not _NAMES_A_CODE.isdisjoint(words[-1:])
        shortest = 5 if is_code or looks_random(value) else 16
    cues = [word for word in words if len(word) > 2 and word != "internal"] or words
    return Secret(label, value, kind, () if len(value) >= shortest else tuple(cues[-2:]))


def _is_meant(secret: Secret, text: str, span: Span) -> bool:
    """Whether the value stands here as the secret, and not as a price or an everyday word."""
    if secret.kind == "redacted" and not is_written_as(secret.value, text[slice(*span)]):
        return False
    if not secret.cues:
        is_price = text[span[0] - 1 : span[0]] in ("$", "€", "£") and secret.value.isdigit()
        return not is_price or secret.kind in ("listed", "internal")
    near = text[max(span[0] - _CUE_REACH, 0) : span[1] + _CUE_REACH].lower()
    return all(cue in near for cue in secret.cues)


def _joined(sightings: Iterable[Sighting]) -> list[Sighting]:
    joined: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda item: item.start):
        if joined and sighting.start < joined[-1].end:
            last = joined.pop()
            secret = min(last.secret, sighting.secret, key=lambda s: _GRAVEST_FIRST.index(s.kind))
            sighting = Sighting(last.start, max(last.end, sighting.end), secret)
        joined.append(sighting)
    return joined
