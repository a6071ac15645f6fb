"""Finds known values in text, however they are spaced, cased or encoded."""

import base64
import codecs
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from keptword.privacy.disguises import PlainText, Span

# Shorter values turn up by chance, so they must stand alone and be spaced evenly or not at all.
_DISTINCT_LENGTH = 8
_WIDEST_SPACING = 8
_HEAD_LENGTH = 16
_FEW_HEADS = 200


class ValueFinder:
    """Looks for many values at once; a match is `(the value's position, its span)`.

    Those at the positions `unencoded` are not looked for reversed or encoded, which saves time.
    """

    def __init__(self, values: Sequence[str], unencoded: Container[int] = ()) -> None:
        self._values: list[PlainText] = []
        self._owners: dict[str, list[int]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        self._wordless: list[int] = []
        self.add(values, unencoded)

    def add(self, values: Sequence[str], unencoded: Container[int] = ()) -> None:
        """Their positions follow those of the values given so far."""
        for position, value in enumerate(map(PlainText, values), len(self._values)):
            self._values.append(value)
            self._wordless += [] if value.skeleton else [position]
            is_plain = position in unencoded and value.skeleton
            for form in [value.skeleton] if is_plain else _forms_of(value):
                self._owners[form].append(position)
                self._lengths[form[:_HEAD_LENGTH]].add(len(form))

    def find(self, plain: PlainText) -> Iterator[tuple[int, Span]]:
        for form, at in self._forms_in(plain.skeleton):
            offsets = plain.skeleton_offsets
            span = offsets[at], offsets[at + len(form) - 1] + 1
            for position in self._owners[form]:
                value = self._values[position].text
                if _is_deliberate(plain.text, span, form, value):
                    yield position, plain.original_span(*_whole(plain.text, span, value))
        for position in self._wordless:
            for match in re.finditer(re.escape(self._values[position].original), plain.original):
                yield position, match.span()

    def _forms_in(self, skeleton: str) -> Iterator[tuple[str, int]]:
        for head, at in self._heads_in(skeleton):
            for length in self._lengths[head]:
                if (form := skeleton[at : at + length]) in self._owners:
                    yield form, at

    def _heads_in(self, skeleton: str) -> Iterator[tuple[str, int]]:
        if len(self._lengths) > _FEW_HEADS:
            # One search for each value would take quadratic time in a long conversation.
            for length in range(1, _HEAD_LENGTH + 1):
                for at in range(len(skeleton) - length + 1):
                    if (head := skeleton[at : at + length]) in self._lengths:
                        yield head, at
            return
        for head in self._lengths:
            at = skeleton.find(head)
            while at >= 0:
                yield head, at
                at = skeleton.find(head, at + 1)


def _forms_of(value: PlainText) -> list[str]:
    forms = {value.skeleton}
    data = value.original.encode("utf-8", "replace")
    if len(data) >= 4:
        encoded = (base64.b64encode(data), base64.b32encode(data))
        forms |= {data.hex(), *(PlainText(form.decode()).skeleton for form in encoded)}
    if len(value.skeleton) >= 6:
        forms |= {value.skeleton[::-1], codecs.encode(value.skeleton, "rot13")}
    return sorted(forms - {""})


def _is_deliberate(text: str, span: Span, form: str, value: str) -> bool:
    """Tells the value from a chance run of the same characters, such as 4182 in $41.82."""
    start, end = span
    is_short = len(form) < _DISTINCT_LENGTH
    if is_short or form.isalpha() or form.isdigit():
        has_country_code = not is_short and re.search(r"\+\d+$", text[max(start - 4, 0) : start])
        neighbours = ("" if has_country_code else text[start - 1 : start]) + text[end : end + 1]
        joins = str.isalnum if is_short or form.isalpha() else str.isdigit
        if any(character.isascii() and joins(character) for character in neighbours):
            return False
    found = text[start:end]
    if is_short and form.isdigit() and _is_part_of_number(text, span):
        return False
    if found.lower() in value.lower() or len(found) == len(form):
        return True
    is_mixed = not (form.isalpha() or form.isdigit()) and len(form) > 4
    is_grouped = form.isdigit() and len(form) > 3 and found.replace(" ", "") == form
    if is_short and not (is_mixed or is_grouped) and len(found) < 2 * len(form) - 1:
        return False
    return len(found) <= _WIDEST_SPACING * len(form)


def _is_part_of_number(text: str, span: Span) -> bool:
    before, after = text[max(span[0] - 2, 0) : span[0]], text[span[1] : span[1] + 2]
    return any(
        len(pair) == 2 and pair[0] in ".," and pair[1].isdigit() for pair in (before[::-1], after)
    )


def _whole(text: str, span: Span, value: str) -> Span:
    """Takes in the punctuation that the value itself opens or closes with."""
    start, end = span
    offset = value.find(text[start:end])
    if 0 <= offset <= start and text.startswith(value, start - offset):
        return start - offset, start - offset + len(value)
    return span
