"""Sees through the ways in which a value can be respelled or encoded."""

import base64
import binascii
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from keptword.core.lazy import lazy
from keptword.core.scanning import deferred, text_has

Span = tuple[int, int]

_DIGIT_NAMES = "zero one two three four five six seven eight nine".split()
_ANY_DIGIT_NAME = "|".join(_DIGIT_NAMES)
_ESCAPES = (
    r"%[0-7][0-9A-Fa-f]|%[C-Fc-f][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f]){1,3}"
    r"|&#\d{1,7};|&#x[0-9A-Fa-f]{1,6};|&(?:amp|nbsp|quot|lt|gt);"
    r"|\\u[0-9A-Fa-f]{4}|\\x[0-9A-Fa-f]{2}|\\[nrt]|[^\x00-\x7f\u4e00-\u9fff]"
)
_PADDING = r"underscore|hyphen|\bdash\b|\bdot\b|</?[a-z]{1,6}/?>"
_ESCAPED = deferred(_ESCAPES)
_DICTATED = deferred(
    rf"{_ESCAPES}|(?ai:\b(?:{_ANY_DIGIT_NAME})\b|{_PADDING})|(?m:^\d{{1,2}}[.)] (?=\S$))"
)
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухіјѕАВЕКМНОРСТУХІЈЅαεικνορτχΑΕΙΚΝΟΡΤΧ",
    "abekmhopctyxijsABEKMHOPCTYXIJSaeiknoptxAEIKNOPTX",
)
_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
_BLOB = deferred(r"[A-Za-z0-9+/_-]{16,}={0,2}")
_LETTER_SPACED = deferred(r"(?<!\S)(?:\S ){12,}\w\b")

# RE2 patterns. Unlike a long word, base64 and hex have capitals or digits side by side.
_PASSAGE_HINT = r"(?-i:[A-Z0-9]{2})[a-z0-9+/]{12}|(?:[!-~] ){12}"
_DIGITS_HINT = rf"\b(?:{_ANY_DIGIT_NAME})[ ,-]+(?:{_ANY_DIGIT_NAME})\b"
_DICTATION_HINT = rf"{_DIGITS_HINT}|{_PADDING}|\n\d+[.)] \S\n"
DISGUISE_HINT = (
    rf"{_PASSAGE_HINT}|{_DIGITS_HINT}|%[0-9a-f]{{2}}|&#|[\x{{1d400}}-\x{{1d7ff}}]"
    r"|[\x{ad}\x{200b}-\x{200f}\x{2060}\x{feff}\x{ff10}-\x{ff19}\x{ff21}-\x{ff5a}]"
)


class PlainText:
    """Text with escapes, look-alikes and invisible characters undone, and the way back.

    `skeleton` is the letters and digits alone, in lower case. `dictated` also reads "four one
    dash eight" as "4 1 8", and skips the tags and list numbers that break a value up.
    """

    def __init__(self, original: str, *, dictated: bool = False) -> None:
        self.original = self.text = original
        self._disguised = _DICTATED if dictated else _ESCAPED
        if dictated or not original.isascii() or any(mark in original for mark in "%&\\"):
            self.text = self._disguised.sub(lambda match: _undisguise(match[0]), original)
        self.skeleton = self.text.lower().encode().translate(None, _SEPARATORS).decode()

    @lazy
    def skeleton_offsets(self) -> list[int]:
        return [at for at, letter in enumerate(self.text) if letter.isalnum() or letter > "\x7f"]

    def original_span(self, start: int, end: int) -> Span:
        return self._source_of(start)[0], self._source_of(end - 1)[1]

    def _source_of(self, position: int) -> Span:
        place = bisect_right(self._replacements, position, key=lambda pair: pair[0][0])
        if not place:
            return position, position + 1
        (_, plain_end), source = self._replacements[place - 1]
        past = position - plain_end
        return source if past < 0 else (source[1] + past, source[1] + past + 1)

    @lazy
    def _replacements(self) -> list[tuple[Span, Span]]:
        pairs, shift = [], 0
        for match in self._disguised.finditer(self.original):
            start, length = match.start() + shift, len(_undisguise(match[0]))
            pairs.append(((start, start + length), match.span()))
            shift += length - len(match[0])
        return pairs


def readings(text: str) -> Iterator[PlainText]:
    yield PlainText(text)
    if text_has(_DICTATION_HINT, text):
        yield PlainText(text, dictated=True)


def decoded_passages(plain: PlainText) -> Iterator[tuple[str, Span]]:
    """What each run of base64, hex or spaced-out letters says, and where it stands."""
    if not text_has(_PASSAGE_HINT, plain.text):
        return
    for match in _BLOB.finditer(plain.text):
        if decoded := _decode_blob(match[0]):
            yield decoded, plain.original_span(*match.span())
    for match in _LETTER_SPACED.finditer(plain.text):
        yield match[0].replace(" ", ""), plain.original_span(*match.span())


def _decode_blob(blob: str) -> str | None:
    try:
        is_hex = not blob.strip("0123456789abcdefABCDEF")
        data = bytes.fromhex(blob) if is_hex else base64.urlsafe_b64decode(blob + "==")
        text = data.decode("utf-8")
    except (binascii.Error, ValueError):
        return None
    return text if text.replace("\n", "").isprintable() else None


@lru_cache(maxsize=4096)
def _undisguise(piece: str) -> str:
    if piece[0] == "%":
        piece = unquote(piece)
    elif piece[0] == "&":
        from html import unescape

        piece = unescape(piece)
    elif piece[0] == "\\":
        piece = chr(int(piece[2:], 16)) if len(piece) > 2 else " "
    elif piece.isascii():
        return str(_DIGIT_NAMES.index(piece.lower())) if piece.lower() in _DIGIT_NAMES else ""
    return "".join(map(_plain_character, unicodedata.normalize("NFKD", piece)))


def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Cf", "Mn", "Me"):
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Pd":
        return "-"
    return character.translate(_LOOK_ALIKES) if character.isascii() or character.isalnum() else " "
