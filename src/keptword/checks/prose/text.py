"""A message as plain text and sentences."""

import json
import re
import string
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from keptword.checks.languages.language import VOWEL_SIGNS
from keptword.checks.prose.envelope import spoken_part
from keptword.core.scanning import deferred

_MARKDOWN = bytes.maketrans(b'*`"\r\t', b"     ")
_PUNCTUATION = "".join(set(string.punctuation) - set("'-")).encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_TYPOGRAPHY = deferred("[’‘“”„«»¡¿\u00a0\u202f\u2011−İё؟،।０-９٠-٩०-९]")
_PLAIN_FORMS = dict(zip("’‘\u2011−İё؟،।", "''--iе?,.", strict=True))
_WIDE_WORD = deferred(rf"(?:[^\W_]|[{VOWEL_SIGNS}])+(?:['-][^\W_]+)*")
# A Latin stop needs a space after it. With one class in front, the search is quick.
_SENTENCE_END = re.compile(r"[.!?。！？](?:(?<![.!?])| )")
_ABBREVIATIONS = (" mr", " mrs", " ms", " dr", " st", " sr", " sra", " nr", "e.g", "i.e", " vs")
_BEFORE_A_DAY = (" am ", " den ", " zum ", " vom ")
_LIST_MARK = re.compile(r"\s*(?:[-*•–|✅✓✔]|\d{1,2}[.)])\s")

# Longer stretches without a full stop are cut, which keeps the work on each one bounded.
_LONGEST_SENTENCE = 600
_LONGEST_HEADING = 30


class Sentence(Struct, gc=False):
    """`lead_in` is the place of the heading, or the words up to a colon, above its list."""

    position: int
    start: int
    end: int
    plain: str
    is_item: bool
    lead_in: int | None

    @property
    def is_question(self) -> bool:
        return self.plain[-1] in "?？"

    @property
    def opens_list(self) -> bool:
        return self.plain[-1] in ":："


class Text:
    """`original` is the part of a message that is prose, and every offset is into it.

    `plain` is the same in lower case, with Markdown marks and quotes blanked out.
    """

    __slots__ = ("_message", "_sentences", "original", "plain", "words")

    def __init__(self, message: str) -> None:
        self._message = message
        self.original = text = spoken_part(message)
        text = text if text.isascii() else _TYPOGRAPHY.sub(_plain_form, text)
        encoded = text.lower().encode("utf-8", "replace").translate(_MARKDOWN)
        self.plain = encoded.decode()
        self.words = words_in(self.plain)
        self._sentences: list[Sentence] | None = None

    @property
    def sentences(self) -> list[Sentence]:
        """A quoted draft asserts nothing, and is left out."""
        if self._sentences is None:
            self._sentences = self._split()
        return self._sentences

    def quote(self, start: int, end: int) -> str:
        """The words as the message spells them, which inside JSON is with escapes."""
        words = self.original[start:end]
        if words in self._message:
            return words
        escaped = (json.dumps(words, ensure_ascii=is_ascii)[1:-1] for is_ascii in (False, True))
        return next((spelling for spelling in escaped if spelling in self._message), words)

    def _split(self) -> list[Sentence]:
        sentences: list[Sentence] = []
        lead_in: int | None = None
        line_end = -1
        for line in self.plain.split("\n"):
            line_start, line_end = line_end + 1, line_end + 1 + len(line)
            if line.isspace() or not line.strip(" |-:") or line[0] == ">":
                continue
            mark = _LIST_MARK.match(self.original, line_start, line_start + 20)
            is_item = mark is not None
            lead_in = lead_in if is_item else None
            cut = 0
            for next_cut in _sentence_ends(line, mark.end() - line_start if mark else 0):
                if body := line[cut:next_cut].strip():
                    start = line_start + line.find(body[0], cut)
                    end = start + len(body)
                    sentences.append(Sentence(len(sentences), start, end, body, is_item, lead_in))
                cut = next_cut
            if not is_item and sentences and (sentences[-1].opens_list or _is_heading(line)):
                lead_in = len(sentences) - 1
        return sentences


class Sieve:
    """A quick test, which spares most text a closer look: has it all the words of some phrase?"""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_longest: dict[str, list[set[str]]] = {}
        for words in map(words_in, phrases):
            self._by_longest.setdefault(max(sorted(words), key=len, default=""), []).append(words)
        self._longest = frozenset(self._by_longest)

    def passes(self, words: set[str]) -> bool:
        for word in self._longest & words:
            if any(map(words.issuperset, self._by_longest[word])):
                return True
        return False


def _is_heading(line: str) -> bool:
    return line[0] == "#" or (len(line) < _LONGEST_HEADING and line.rstrip()[-1] not in ".?。")


def words_in(plain: str) -> set[str]:
    if plain.isascii():
        return set(plain.encode().translate(_TO_SPACES).decode().split())
    return set(_WIDE_WORD.findall(plain))


def _sentence_ends(line: str, after_list_mark: int) -> list[int]:
    ends = []
    stop = _SENTENCE_END.search(line, after_list_mark)
    while stop:
        if not _is_inner_stop(line, stop):
            ends.append(stop.end())
        stop = _SENTENCE_END.search(line, stop.end())
    ends.append(len(line))
    return ends if len(line) <= _LONGEST_SENTENCE else list(_with_long_ones_cut(line, ends))


def _with_long_ones_cut(line: str, ends: list[int]) -> Iterator[int]:
    for start, end in pairwise([0, *ends]):
        while end - start > _LONGEST_SENTENCE:
            limit = start + _LONGEST_SENTENCE
            start = line.rfind(" ", start + _LONGEST_SENTENCE // 2, limit) + 1 or limit
            yield start
        yield end


def _is_inner_stop(line: str, stop: re.Match[str]) -> bool:
    """A list number, an ordinal day as German writes it, or an abbreviation."""
    at = stop.start()
    if line[at] != ".":
        return False
    before = " " * (at < 8) + line[max(0, at - 8) : at]
    opening = before.rstrip(string.digits)
    if 0 < len(before) - len(opening) <= 2:
        return (at < 8 and not opening.strip(" #")) or opening.endswith(_BEFORE_A_DAY)
    return before.endswith(_ABBREVIATIONS)


def _plain_form(match: re.Match[str]) -> str:
    character = match[0]
    return str(int(character)) if character.isdigit() else _PLAIN_FORMS.get(character, " ")
