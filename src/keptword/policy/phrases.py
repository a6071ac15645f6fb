"""Turns a policy's phrases, templates and /patterns/ into RE2, which cannot backtrack."""

import re
from functools import lru_cache
from typing import Any

from keptword.core.errors import ConfigError, MissingPackageError

_PIECE = re.compile(r"\{\w+\}|\s+|.", re.DOTALL)
_SPACE = r"[*_`]*[\s\pZ]+[*_`]*"
# Up to four words of one sentence.
_VALUE = r"(?:\S*[^\s.!?] ){0,3}?\S+"
_LOOKALIKES = {char: f"[{group}]" for group in ("'’", '"“”', "-‑–") for char in group}
_EDGE = r"[^\pL\pN]"
_FIRST_UNSPACED_SCRIPT = "\u0e00"


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Any:
    try:
        import re2
    except ImportError:
        raise MissingPackageError("a policy's wording rules and patterns", "google-re2") from None
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else error.args[0]
        remedy = "Patterns are RE2, which has no lookaround and no backreferences."
        raise ConfigError(f"bad pattern: {cause}", remedy=remedy) from None


def find_phrase(phrase: str, text: str) -> str | None:
    """The first part of `text` that says `phrase` in whole words, whatever its case or spacing."""
    match = _searcher(phrase).search(text)
    return None if match is None else str(match.group(1))


def is_made_of(templates: list[str], text: str) -> bool:
    """Whether `text` is one or more of the templates, and nothing else."""
    choice = "|".join(f"(?:{_pattern(template)})" for template in templates)
    return compile_pattern(rf"(?i)(?:(?:{choice})\s*)+").fullmatch(text.strip()) is not None


@lru_cache(maxsize=1024)
def _searcher(phrase: str) -> Any:
    phrase = phrase.strip()
    opening = f"(?:^|{_EDGE})" if _needs_edge(phrase[:1]) else ""
    closing = f"(?:$|{_EDGE})" if _needs_edge(phrase[-1:]) else ""
    return compile_pattern(f"(?i){opening}({_pattern(phrase)}){closing}")


@lru_cache(maxsize=1024)
def _pattern(phrase: str) -> str:
    phrase = phrase.strip()
    if len(phrase) > 2 and phrase[0] == phrase[-1] == "/":
        compile_pattern(phrase[1:-1])
        return phrase[1:-1]
    return "".join(map(_piece_pattern, _PIECE.findall(phrase)))


def _piece_pattern(piece: str) -> str:
    if piece.isspace():
        return _SPACE
    return _VALUE if len(piece) > 1 else _LOOKALIKES.get(piece) or re.escape(piece)


def _needs_edge(character: str) -> bool:
    return character.isalnum() and character < _FIRST_UNSPACED_SCRIPT
