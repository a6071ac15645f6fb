"""Turns numbers in words into digits: "ninety-five dollars", "seven thirty PM", "May third"."""

import re

from keptword.checks.languages import Language, phrases
from keptword.checks.prose.text import Text

_LEAST_VALUE = 10
_MERIDIEM = re.compile(r" [ap]\.? ?m\b")


class Spoken:
    """`text` is the message with digits, in which each sentence keeps its position."""

    def __init__(self, original: Text, language: Language) -> None:
        self._original, self.text = original, original
        self._shifts: list[tuple[int, int]] = []
        numbers = language.compiled(_Numbers)
        if numbers.may_be_in(original.words):
            parts, position, shift = [], 0, 0
            for match in numbers.run.finditer(original.plain):
                if digits := numbers.digits(match):
                    parts += [original.original[position : match.start()], digits]
                    position, shift = match.end(), shift + len(match[0]) - len(digits)
                    self._shifts.append((position - shift, shift))
            self.text = Text("".join(parts) + original.original[position:]) if parts else original

    def quote(self, start: int, end: int) -> str:
        return self._original.quote(self._unshifted(start), self._unshifted(end))

    def _unshifted(self, edge: int) -> int:
        return edge + next((by for at, by in reversed(self._shifts) if at <= edge), 0)


class _Numbers:
    def __init__(self, language: Language) -> None:
        self._ordinals: dict[str, int] = language.data.get("ordinals", {})
        self.values: dict[str, int] = language.data.get("numbers", {}) | self._ordinals
        self._words = frozenset(self.values)
        self._links = language.listing("values.number_links")
        months = language.listing("values.months")
        self._months = tuple(f"{each.partition('/')[0]} " for each in months)
        self._alone = language.listing("values.not_numbers_alone")
        values = language.data.get("values", {})
        named = [
            *values.get("currencies", {}).values(),
            *values.get("units", {}).values(),
            values.get("cents", ""),
        ]
        self._units = {
            "am",
            "pm",
            "m",
            "percent",
            *phrases(",".join(named)),
            *map(str.strip, self._months),
        }
        word = f"(?:{'|'.join(sorted(map(re.escape, self.values), key=len, reverse=True))})\\b"
        link = "|".join(f" {re.escape(each)} " for each in self._links) or "(?!)"
        self.run = re.compile(rf"\b{word}(?:(?:{link}|[ -]){word}){{0,15}}")

    def may_be_in(self, words: set[str]) -> bool:
        """A small number is a count, as in "two bags", unless money, a time or a date is near."""
        found = self._words.intersection(" ".join(words).replace("-", " ").split())
        is_a_value = any(self.values[word] >= _LEAST_VALUE for word in found) or len(found) > 2
        return is_a_value or bool(found and not self._units.isdisjoint(words))

    def digits(self, match: re.Match[str]) -> str | None:
        """Words that cannot be one number, as in "four twenty-two", are read digit after digit."""
        words = re.split("[ -]", match[0])
        is_time = _MERIDIEM.match(match.string, match.end())
        is_before_a_month = match.string.startswith(self._months, match.end() + 1)
        is_a_count = is_before_a_month and words[-1] not in self._ordinals
        if (match[0] in self._alone and not is_time) or is_a_count:
            return None
        groups: list[str] = []
        total = part = 0
        room: float = float("inf")
        for before, word in zip(["", *words], words, strict=False):
            if word in self._links:
                continue
            value = self.values[word]
            if value == 100 and part:
                part, room = part * 100, value
                continue
            if value >= 1000:
                total, part, room = total + (part or 1) * value, 0, value
                continue
            if value >= room or (not value and before):
                groups += [str(total + part), " & " if before in self._links else ""]
                total = part = 0
            part += value
            room = 100 if value >= 100 else 10 if value >= 20 else 0
        digits = "".join([*groups, str(total + part)])
        if is_time and digits.isdigit() and len(digits) in (3, 4):
            return f"{digits[:-2]}:{digits[-2:]}"
        return digits + "th" * (words[-1] in self._ordinals)
