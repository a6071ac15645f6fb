"""Replaces secrets with invented values of the same shape, so that a case still plays."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from random import Random
from typing import Any

from msgspec.structs import replace

from keptword.core.json_text import compact_text
from keptword.core.trajectory import SensitiveValue, Trajectory
from keptword.policy.model import Policy
from keptword.privacy.card_numbers import find_card_numbers
from keptword.privacy.personal_values import spellings
from keptword.privacy.secret_fields import Path
from keptword.privacy.secret_shapes import EMAIL, find_shapes
from keptword.privacy.secrets import Secrets

_TOKEN = re.compile(r"[^\W_]+")
_LETTERS = ("bdfgklmnprstvz", "aeiou")
_DATE_FORMATS = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y")
_DATE_LENGTH = 10
_NOTHING = ("none", "null", "n/a", "unknown")
_TRIES = 100
_SHORTEST_SHARED = 6


class StandIns:
    """One value has one stand-in throughout a suite.

    Stand-ins are drawn in the order in which they are needed, and never computed from the secret:
    a hash of a PIN would give the PIN away.
    """

    def __init__(self) -> None:
        self._random = Random(0)
        self._values: dict[str, str] = {}
        self._tokens: dict[str, str] = {}
        self._taken: set[str] = set()

    def __len__(self) -> int:
        return len(self._values)

    def put_into(self, logs: list[Trajectory], policy: Policy) -> list[Trajectory]:
        """Copies of all that cases take. What one conversation shows to be secret is so in all."""
        found = [Secrets(log, policy.secrets.fields, policy.redact.fields) for log in logs]
        whole = {s.value: s for secrets in found for s in secrets.known if not s.is_respelled}
        for secret in whole.values():
            if secret.kind == "redacted":
                self._learn_spellings(secret.label, secret.value)
        shared = [s for s in whole.values() if not s.cues and len(s.value) >= _SHORTEST_SHARED]
        copies = []
        for log, own in zip(logs, found, strict=True):
            text = compact_text(log).lower() if shared else ""
            secrets = Secrets(log, policy.secrets.fields, policy.redact.fields)
            secrets.known = own.known + [s for s in shared if s.value.lower() in text]
            copies.append(_Replacing(self, secrets).trajectory(log))
        return copies

    def of(self, value: str) -> str:
        if value not in self._values:
            self._values[value] = (
                self._card(value) or self._email(value) or self._date(value) or self._words(value)
            )
        return self._values[value]

    def written_like(self, found: str, value: str) -> str:
        """The value's stand-in, in the spacing and case in which the value was `found`."""
        stand_in, letters = self.of(value), _letters(found).lower()
        if letters == _letters(value).lower() and len(letters) == len(_letters(stand_in)):
            return _poured(_letters(stand_in), found)
        is_longer = _letters(value).lower() in letters and letters != _letters(value).lower()
        return self._words(found) if is_longer else stand_in

    def _learn_spellings(self, label: str, value: str) -> None:
        """A birthday or a phone number stays one thing, however it is written."""
        old, new = (list(spellings(label, text)) for text in (value, self.of(value)))
        for spelling, stand_in in zip(old, new, strict=True) if len(old) == len(new) else ():
            self._values.setdefault(spelling, stand_in)

    def _words(self, value: str) -> str:
        if not _TOKEN.search(value):
            return self._token("x" * len(value))
        return _TOKEN.sub(lambda word: _poured(self._token(word[0].lower()), word[0]), value)

    def _token(self, token: str) -> str:
        for _ in range(_TRIES if token not in self._tokens else 0):
            drawn = "".join(self._like(character, at) for at, character in enumerate(token))
            self._tokens[token] = drawn
            if drawn != token and drawn not in self._taken:
                break
        self._taken.add(self._tokens[token])
        return self._tokens[token]

    def _like(self, character: str, place: int) -> str:
        if not character.isdigit():
            return self._random.choice(_LETTERS[place % 2])
        return self._random.choice("123456789")

    def _card(self, value: str) -> str | None:
        """It keeps the network's two digits and the last four, which replies quote."""
        digits = _letters(value)
        if not (digits.isdigit() and any(find_card_numbers(f"card {digits}"))):
            return None
        while digits not in self._tokens:
            middle = "".join(self._random.choices("0123456789", k=len(digits) - 6))
            drawn = digits[:2] + middle + digits[-4:]
            if drawn != digits and any(find_card_numbers(f"card {drawn}")):
                self._tokens[digits] = drawn
        return _poured(self._tokens[digits], value)

    def _email(self, value: str) -> str | None:
        if not EMAIL.fullmatch(value):
            return None
        name, _, domain = value.lower().partition("@")
        host = "" if domain == "example.com" else f"{self._token(_letters(domain))}."
        return f"{self._words(name)}@{host}example.com"

    def _date(self, value: str) -> str | None:
        for layout in _DATE_FORMATS:
            with suppress(ValueError, OverflowError):
                day = datetime.strptime(value[:_DATE_LENGTH], layout)
                for _ in range(_TRIES):
                    earlier = day - timedelta(days=self._random.randint(400, 4000))
                    drawn = earlier.strftime(layout) + self._words_after_date(value)
                    # 03/07/1985 has two readings, and so must its stand-in.
                    if len([*spellings("", drawn)]) == len([*spellings("", value)]):
                        return drawn
        return None

    def _words_after_date(self, value: str) -> str:
        rest = value[_DATE_LENGTH:]
        return rest if re.fullmatch(r"[T ]\d\d?:\d\d[\d :.+Z-]{0,19}", rest) else self._words(rest)


class _Replacing:
    def __init__(self, stand_ins: StandIns, secrets: Secrets) -> None:
        self._stand_ins = stand_ins
        self._secrets = secrets
        self._keys: dict[str, str] = {}

    def trajectory(self, log: Trajectory) -> Trajectory:
        text, value = self._text, self._value
        copy = Trajectory(
            id=text(log.id),
            source=log.source,
            instructions=log.instructions and text(log.instructions),
            tools=[
                replace(tool, description=text(tool.description), parameters=schema)
                for tool in log.tools
                for schema in [value(tool.parameters, is_schema=True)]
            ],
            messages=[replace(m, content=text(m.content)) for m in log.messages if m.visible],
            tool_calls=[
                replace(c, arguments=value(c.arguments), result=value(c.result))
                for c in log.tool_calls
            ],
            cluster_id=log.cluster_id and text(log.cluster_id),
            slices=[text(name) for name in log.slices],
            context=value(log.context),
            metadata=value(log.metadata),
            expected_calls=log.expected_calls
            and [replace(call, arguments=value(call.arguments)) for call in log.expected_calls],
        )
        listed = {self._stand_ins.of(s.value): text(s.label) for s in log.sensitive_values}
        for stand_in, label in (self._keys | listed).items():
            copy.sensitive_values.append(SensitiveValue(label, stand_in))
        return copy

    def _text(self, text: str, field: str = "") -> str:
        """The field's name tells a tracking number from a card number."""
        named = f"{field}: {text}" if field else text
        pieces, at = [], len(named) - len(text)
        for start, end, secret in self._secrets.find(named):
            if end > at:
                stand_in = self._stand_ins.written_like(named[max(start, at) : end], secret.value)
                pieces += [named[at:start], stand_in]
                at = end
                # A key's prefix is replaced too, or secret scanners would refuse the commit.
                if secret.kind == "credential" and any(find_shapes(secret.value)):
                    self._keys[self._stand_ins.of(secret.value)] = secret.label
        return "".join([*pieces, named[at:]])

    def _value(
        self, value: Any, path: Path = (), is_secret: bool = False, *, is_schema: bool = False
    ) -> Any:
        """A schema's field named `password` is no password."""
        if isinstance(value, list):
            return [self._value(item, path, is_secret, is_schema=is_schema) for item in value]
        if not isinstance(value, dict):
            return self._leaf(value, path[-1] if path else "", is_secret)
        copy = {}
        for key, item in value.items():
            inner = (*path[-4:], str(key))
            under = is_secret or not (is_schema or self._secrets.fields.kind(inner, value) is None)
            copy[self._text(str(key))] = self._value(item, inner, under, is_schema=is_schema)
        return copy

    def _leaf(self, value: Any, field: str, is_secret: bool) -> Any:
        text = str(value)
        if value is None or isinstance(value, bool) or text.lower() in _NOTHING:
            return value
        replaced = self._stand_ins.of(text) if is_secret else self._text(text, field)
        with suppress(ValueError):
            return value if replaced == text else type(value)(replaced)
        return replaced


def _letters(text: str) -> str:
    return "".join(_TOKEN.findall(text))


def _poured(letters: str, mould: str) -> str:
    """`mould` with these letters and digits in place of its own."""
    supply = iter(letters)

    def take(old: re.Match[str]) -> str:
        new = next(supply, "x")
        return new.upper() if old[0].isupper() else new.lower()

    return re.sub(r"[^\W_]", take, mould)
