"""Checks a user's language file against the shape of the built-in ones."""

from difflib import get_close_matches
from typing import Any

from keptword.checks.languages.language import BUILT_IN, built_in
from keptword.core.errors import ConfigError

_REQUIRED = ("code", "common", "markers", "actions")
_KINDS: dict[type, str] = {
    dict: "a table",
    str: "one comma-separated string",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
}
# Tables whose keys are the file's own words or endings, and not names that the checks know.
_OPEN_TABLES = {
    "counts": int,
    "numbers": int,
    "ordinals": int,
    "inflection.*": str,
    "values.currencies": str,
    "things": str,
}


def validate_language(data: dict[str, Any]) -> None:
    """Raises `ConfigError` for a missing, unknown or mistyped key."""
    for key in _REQUIRED:
        if key not in data:
            raise ConfigError(f"the language file has no {key}", remedy="See docs/checks.md.")
    shape: dict[str, Any] = {}
    for code in BUILT_IN:
        _merge(shape, built_in(code).data)
    shape["markers"]["proposing"] = ""  # Another name for `offering`.
    shape["markers"]["cues"] = ""  # Older files have it, and nothing reads it.
    forms = dict.fromkeys(("verbs", "nouns", "states", "idioms"), "")
    shape["actions"] = dict.fromkeys(shape["actions"], forms)
    _compare(data, shape, "")


def _merge(shape: dict[str, Any], data: dict[str, Any]) -> None:
    for key, value in data.items():
        if isinstance(value, dict):
            _merge(shape.setdefault(key, {}), value)
        else:
            shape[key] = value


def _compare(data: dict[str, Any], shape: dict[str, Any], path: str) -> None:
    open_type = _OPEN_TABLES.get(path) or _OPEN_TABLES.get(path.rpartition(".")[0] + ".*")
    for key, value in data.items():
        name = f"{path}.{key}" if path else key
        if open_type is None and key not in shape:
            nearest = get_close_matches(key, shape, 1) or sorted(shape)
            raise ConfigError(f"unknown key {name}", remedy=f"Use {', '.join(nearest)}.")
        expected = open_type or type(shape[key])
        if type(value) is not expected:
            raise ConfigError(f"{name} must be {_KINDS[expected]}")
        if isinstance(value, dict):
            _compare(value, shape[key], name)
