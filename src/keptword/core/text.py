"""Makes untrusted text safe to show, and words the counts that every view prints."""

import re
from collections.abc import Sequence

# Controls can drive a terminal, direction overrides can reorder what a reader sees, and XML
# cannot hold surrogates or the two non-characters.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub Actions obeys `::error::` even after spaces, and it and Azure `##[` anywhere in a line.
_CI_COMMAND = re.compile(r"(?<![\w:]):(?=:[A-Za-z-]{4,20}(?:::|\s))|#(?=#(?:vso)?\[)")
_MARKDOWN_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&!#$]")
# GitHub turns these into mentions, references and links even when they are escaped.
_MARKDOWN_AUTOLINK = re.compile(r"(@|#|:(?=//)|\bwww(?=\.))", re.IGNORECASE)


def clean(text: str) -> str:
    """Spell out, as ``\\x1b``, each character that would act instead of being read."""
    if "::" in text or "##" in text:
        text = _CI_COMMAND.sub(lambda match: f"\\x{ord(match[0]):x}", text)
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return clean(line if len(line) <= limit else line[: limit - 1] + "…")


def markdown_text(text: str) -> str:
    """One line of Markdown that shows `text` and does nothing else, in a table cell too."""
    escaped = _MARKDOWN_PUNCTUATION.sub(r"\\\g<0>", one_line(text, 500))
    return _MARKDOWN_AUTOLINK.sub(r"\1&#8203;", escaped)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def percent(part: int, whole: int) -> str:
    """A whole percentage that never rounds a few to none, or most to all."""
    if not whole:
        return "n/a"
    rounded = round(100 * part / whole)
    if rounded == 0 and part:
        return "<1%"
    if rounded == 100 and part < whole:
        return ">99%"
    return f"{rounded}%"


def rate(part: int, whole: int) -> str:
    return f"{part:,}/{whole:,} ({percent(part, whole)})"
