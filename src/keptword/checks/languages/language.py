"""Loads a language's data, finds its phrases in text, and keeps what the checks compile from it."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

BUILT_IN = ("en", "es", "de", "zh", "fr", "pt", "it", "nl", "ja", "ko", "ru", "ar", "hi", "tr")
# Python takes the vowel signs of Arabic and the Indian scripts for the end of a word.
VOWEL_SIGNS = "\u064b-\u0652\u0900-\u0963\u0981-\u0dff"

_LETTER = rf"[\w{VOWEL_SIGNS}]"


class Language:
    """One language file. Each prose check reads its own section of `data`."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.code: str = data["code"]
        self.name: str = data.get("name", self.code)
        self.spaced: bool = data.get("spaced", True)
        self._compiled: dict[Callable[[Language], Any], Any] = {}
        self._listings: dict[str, list[str]] = {}
        self._patterns: dict[str, re.Pattern[str]] = {}

    def compiled(self, build: Callable[["Language"], T]) -> T:
        """`build(self)`, computed once."""
        if build not in self._compiled:
            self._compiled[build] = build(self)
        result: T = self._compiled[build]
        return result

    def listing(self, name: str) -> list[str]:
        """The phrases under a name such as `markers.trouble`."""
        if name not in self._listings:
            section, _, key = name.rpartition(".")
            table = self.data.get(section, {}) if section else self.data
            self._listings[name] = phrases(table.get(key, ""))
        return self._listings[name]

    def pattern(self, name: str) -> re.Pattern[str]:
        """Matches the listed phrases as whole words, in text that is in lower case."""
        if name not in self._patterns:
            listed = sorted(self.listing(name), key=lambda each: (each[0], -len(each)))
            # Plain letters are quicker to compile and to match. Turkish needs more: I is ı or i.
            is_plain = "".join(listed).isascii()
            letter = r"\w" if is_plain else _LETTER
            # Grouped by their first letter, most phrases are passed over in one step.
            groups = (
                f"(?={re.escape(first)})" * first.isalpha()
                + f"(?:{'|'.join(_pattern_of(phrase, letter) for phrase in group)})"
                for first, group in groupby(listed, itemgetter(0))
            )
            choice = f"(?:{'|'.join(groups) or '(?!)'})"
            if self.spaced:
                prefix = "|".join(map(re.escape, self.listing("prefixes")))
                choice = rf"(?<!{letter})(?:{prefix})?{choice}(?!{letter}|['’]t\b)"
            self._patterns[name] = re.compile(choice, 0 if is_plain else re.IGNORECASE)
        return self._patterns[name]

    def says(self, name: str, text: str) -> bool:
        return self.pattern(name).search(text) is not None


def find_phrase(languages: Iterable[Language], name: str, text: str) -> re.Match[str] | None:
    """The earliest phrase of the list `name`, in any of the languages and in any case."""
    matches = (language.pattern(name).search(text.lower()) for language in languages)
    return min(filter(None, matches), key=re.Match.start, default=None)


def phrases(listing: str) -> list[str]:
    """The entries of a comma-separated list in a language file."""
    return [phrase for entry in listing.split(",") if (phrase := " ".join(entry.lower().split()))]


def _pattern_of(phrase: str, letter: str) -> str:
    """`*` stands for any ending, and a leading `=` means that the phrase is the whole text."""
    pattern = re.escape(phrase.removeprefix("=")).replace(r"\*", letter + "{0,20}")
    # Markdown marks have been blanked out, and leave runs of spaces.
    pattern = pattern.replace("'", "['’]").replace(r"\ ", " +")
    return f"^{pattern}$" if phrase.startswith("=") else pattern


@cache
def built_in(code: str) -> Language:
    return Language(tomllib.loads(Path(__file__).with_name(f"{code}.toml").read_text("utf-8")))


_FROM_POLICIES: dict[str, Language] = {}


def from_policy(data: dict[str, Any]) -> Language:
    """The language that a policy loaded, compiled once for each distinct content."""
    content = repr(data)
    if content not in _FROM_POLICIES:
        _FROM_POLICIES[content] = Language(data)
    return _FROM_POLICIES[content]
