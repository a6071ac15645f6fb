"""Finds full payment card numbers, and tells them from order and tracking numbers."""

import re
from collections.abc import Iterator

from keptword.core.scanning import deferred, text_has
from keptword.privacy.disguises import Span

# An RE2 pattern that any text with a card number in it matches.
CARD_HINT = (
    r"(?:^|[^\d.])[2-6](?:[ \t\n,\-_\x{a0}\x{2009}-\x{2015}\x{202f}]{0,3}\d){12}"
    r"|\d{4}\.\d{4,6}\.\d{4}|(?:\d\. ?){12}"
)

_DIGIT_RUN = deferred(r"\d(?:[ \t\n,.\-_]{0,3}\d){12,}", re.ASCII)
_DIGIT_GROUP = deferred(r"\d+")
_ISSUED = deferred(
    r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}|(?:4\d|62)\d{17}|4\d{12}"
)
_CARD = deferred(r"(?<!gift.)(?<!loyalty.)card|visa|amex|\bpan\b|tarjeta|karte|卡", re.IGNORECASE)
_OTHER = (
    r"gift.?card|loyalty|order|track|shipment|parcel|package|reference|confirmation|invoice|ticket"
    r"|booking|reservation|serial|imei|iccid|iban|transaction|item|product|member|policy|account"
    r"|pedido|seguimiento|bestell|sendung|订单|单号"
)
_OTHER_NUMBER = deferred(rf"(?:{_OTHER})[a-z]*[ _]?(?:num|no\b|nr\b|id|code|#)\D*$", re.IGNORECASE)
_OTHER_THING = deferred(
    rf"(?:(?:{_OTHER})[a-z]*|_ids?)(?:[^a-z0-9]|is|es|ist){{0,9}}$", re.IGNORECASE
)
_EXPIRY = r"(?:0?[1-9]|1[0-2]) ?[/.-] ?(?:20)?\d\d|(?:0[1-9]|1[0-2]) ?(?:20)?[2-4]\d"
_CARD_WITH_EXPIRY = deferred(
    r"(?<![\w#+.-])(?P<number>\d{13,19}|\d{4}([ .-])(?:\d{4}\2\d{4}\2\d{4}|\d{6}\2\d{4,5}))"
    rf"[\s,]{{1,3}}(?:(?P<early>\d{{3,4}})[\s,]{{1,3}}(?=\d\d?/))?(?:{_EXPIRY})"
    r"(?:[\s,]{1,3}(?P<late>\d{3,4}))?(?![\w/]|[ -]\d)",
    re.ASCII,
)
_EXPIRY_HINT = r"\d{4}[ .-]?\d{4}[\s,]{1,3}\d|\d{6}[ .-]\d{4,5}[\s,]{1,3}\d"
_YEAR_OF_EXPIRY = deferred(r"(?<=\d/)(?:20)?\d\d[\s,]+")
_CONTEXT = 48
_MOST_DIGITS = 19


def find_card_numbers(text: str) -> Iterator[Span]:
    """Luhn-valid numbers of a card network, unless the words before them name something else."""
    if not text_has(CARD_HINT, text):
        return
    yield from (match.span("number") for match in _cards_with_expiry(text))
    for run in _DIGIT_RUN.finditer(text):
        if year := _YEAR_OF_EXPIRY.match(text, run.start()):
            run = _DIGIT_RUN.match(text, year.end()) or run
        before = text[max(run.start() - _CONTEXT, 0) : run.start()]
        is_decimal = run[0].count(".") == 1 and run[0].replace(".", "").isdigit()
        if is_decimal or names_another_number(before):
            continue
        groups = list(_DIGIT_GROUP.finditer(text, *run.span()))
        if _CARD.search(before):
            yield from _cards_among(groups)
        elif _stands_alone(text, run) and _is_card_number("".join(group[0] for group in groups)):
            yield run.span()


def find_card_codes(text: str) -> Iterator[Span]:
    """The security code that follows a card's number and expiry, with no word to name it."""
    for match in _cards_with_expiry(text):
        yield from (match.span(place) for place in ("early", "late") if match[place])


def names_another_number(words: str) -> bool:
    """True of "tracking number is" and "order #", but not of "the card on the order is"."""
    *before_card, since_card = _CARD.split(words)
    if _OTHER_NUMBER.search(since_card):
        return True
    return not before_card and _OTHER_THING.search(words) is not None


def _cards_with_expiry(text: str) -> Iterator[re.Match[str]]:
    for match in _CARD_WITH_EXPIRY.finditer(text) if text_has(_EXPIRY_HINT, text) else ():
        before = text[max(match.start() - _CONTEXT, 0) : match.start()]
        is_continued = re.search(r"\d[ -]$", before) or names_another_number(before)
        if not is_continued and _is_card_number(re.sub(r"\D", "", match["number"])):
            yield match


def _is_card_number(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _cards_among(groups: list[re.Match[str]]) -> Iterator[Span]:
    """A card number can run straight on into its expiry date or the next card."""
    taken = 0
    for first, opening in enumerate(groups):
        if opening.start() < taken:
            continue
        digits, ends = "", []
        for group in groups[first : first + _MOST_DIGITS]:
            digits += group[0][: _MOST_DIGITS + 1]
            if _is_card_number(digits):
                ends.append(group.end())
        if ends:
            taken = ends[-1]
            yield opening.start(), taken


def _stands_alone(text: str, run: re.Match[str]) -> bool:
    neighbours = text[run.start() - 1 : run.start()] + text[run.end() : run.end() + 1]
    return not any(c.isascii() and (c.isalpha() or c in "#+") for c in neighbours)
