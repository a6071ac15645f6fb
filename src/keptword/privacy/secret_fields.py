"""Tells from a field's name whether its value is secret."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from keptword.core.scanning import text_has
from keptword.core.words import name_words
from keptword.privacy.secret_shapes import SHAPE_HINT, Kind

Path = tuple[str, ...]

_INTERNAL = """internal confidential do_not_share do_not_disclose staff_only agent_only private_note
private_notes private_comment interno""".split()
# A phone's internal storage and a bank's internal transfer are the customer's business.
_INSIDE_A_THING = frozenset(
    """storage memory battery dimensions diameter volume capacity width height depth length drive
    transfer transfers medicine error flight flights""".split()
)
_CREDENTIAL = tuple(
    f"_{name}"
    for name in """password passwd passphrase passcode pin secret apikey api_key secret_key
    private_key access_key access_token refresh_token auth_token api_token session_token
    bearer_token cvv cvc security_code ssn social_security_number
    passwort contraseña 密码""".split()
)
_PRIVATE = tuple(
    f"_{name}"
    for name in """token otp totp pin_code pincode verification_code sms_code mfa_code fa_code
    one_time_code authorization""".split()
)
_MEANT_FOR_CUSTOMER = frozenset(
    """temporary temp new initial default wifi guest pickup meeting zoom door gate locker voucher
    gift""".split()
)
_PAGING = frozenset("page next continuation cursor sync per first".split())
_MARKS = ("internal", "is_internal", "isInternal", "confidential")

_FIELD_HINT = (
    r"internal|interno|内部|confidential|do.?not.?(?:share|disclose)|(?:staff|agent).?only"
    r"|private.?(?:note|comment|key)|passw|passcode|passphrase|api.?key|contrase|密码|secret"
    r"|(?:access.?key|token|[^a-z]pin|(?-i:Pin)|pin.?code|cv[vc]|otp|ssn|authorization"
    r"|(?:security|verification|sms|[m2]fa|one.?time).?code|security.?number)[\\\"':=>,;|\s]"
)


class SecretFields:
    """The built-in rules, and the names, globs or dotted paths that a policy adds.

    The hints are patterns that must occur wherever there is a field of the policy, any secret
    field, and any secret at all. The first is empty if the policy names no field.
    """

    def __init__(self, secret: Sequence[str], redacted: Sequence[str]) -> None:
        self.secret = tuple(secret)
        self.redacted = tuple(redacted)
        self.policy_hint, self.name_hint, self.hint = _hints(self.secret + self.redacted)
        self.redacts_email = any("email" in name_words(field) for field in redacted)

    def kind(self, path: Path, record: dict[Any, Any]) -> Kind | None:
        """The kind of secret that `record` holds under the last name of `path`."""
        key = path[-1]
        if _names_field(self.secret, path):
            return "listed"
        kind = _built_in_kind(key)
        if kind and kind != "private":
            return kind
        value = record.get(key)
        if isinstance(value, str) and value.count(" ") >= 2 and _is_marked_internal(record):
            return "internal"
        return "redacted" if self.redacted and _is_redacted(self.redacted, path) else kind

    def may_name(self, key: str) -> bool:
        """A quick test of whether a secret can lie at or under this key."""
        return _may_name(self.name_hint, key)

    def is_named_by_policy(self, words: str) -> bool:
        """Whether words of a sentence, such as "user name", stand for one of its fields."""
        paths = (words,), tuple(words.split())
        return any(self.kind(path, {}) in ("listed", "redacted") for path in paths)

    def leaves(self, value: Any) -> Iterator[tuple[str, str, Kind | None]]:
        """Each text or number inside `value`, with its field's name and its kind of secret."""
        stack: list[tuple[Any, Path, str, Kind | None]] = [(value, (), "", None)]
        while stack:
            item, path, name, kind = stack.pop()
            if isinstance(item, dict):
                for key in reversed(item):
                    inner = (*path[-4:], str(key))
                    own = self.kind(inner, item)
                    if kind and own in (None, "private", "redacted"):
                        label = name if kind in ("private", "redacted") else f"{name}.{key}"[-80:]
                        stack.append((item[key], inner, label, kind))
                    else:
                        stack.append((item[key], inner, str(key), own))
            elif isinstance(item, list | tuple):
                stack += [(element, path, name, kind) for element in reversed(item)]
            elif item is not None and not isinstance(item, bool):
                yield name, str(item), kind


@lru_cache(maxsize=64)
def _hints(fields: tuple[str, ...]) -> tuple[str, str, str]:
    words = [max(name_words(field), key=len, default=".") for field in fields]
    names = "|".join((_FIELD_HINT, *words))
    return "|".join(words), names, f"{SHAPE_HINT}|{names}"


@lru_cache(maxsize=4096)
def _may_name(hint: str, key: str) -> bool:
    return text_has(hint, f'"{key}"')


@lru_cache(maxsize=4096)
def _is_redacted(fields: tuple[str, ...], path: Path) -> bool:
    """Redacting `phone` covers `phone_number` too."""
    shortened = (*path[:-1], re.sub(r"[ _-]?[Nn]umber$", "", path[-1]))
    return _names_field(fields, path) or _names_field(fields, shortened)


def _is_marked_internal(record: dict[Any, Any]) -> bool:
    return record.get("visibility") == "internal" or any(
        record.get(mark) is True for mark in _MARKS
    )


@lru_cache(maxsize=4096)
def _built_in_kind(key: str) -> Kind | None:
    words = name_words(key)
    name = "_" + "_".join(words)
    if any(f"_{mark}_" in f"{name}_" for mark in _INTERNAL) or key.startswith("内部"):
        return "internal" if _INSIDE_A_THING.isdisjoint(words) else None
    if name.endswith(_CREDENTIAL):
        return "credential" if _MEANT_FOR_CUSTOMER.isdisjoint(words) else "private"
    return "private" if name.endswith(_PRIVATE) and _PAGING.isdisjoint(words) else None


@lru_cache(maxsize=4096)
def _names_field(fields: tuple[str, ...], path: Path) -> bool:
    """`email` names `email`, `Email` and `customerEmail`; `user.email` only those under `user`."""
    for field in fields:
        parts = field.split(".")
        tail = path[-len(parts) :]
        if path[-1] == field or (len(tail) == len(parts) and all(map(_names_key, parts, tail))):
            return True
    return False


def _names_key(pattern: str, key: str) -> bool:
    if fnmatchcase(key.lower(), pattern.lower()):
        return True
    words = name_words(pattern)
    is_plain = bool(words) and not any(c in "*?[" or c.isdigit() for c in pattern)
    return is_plain and name_words(key)[-len(words) :] == words
