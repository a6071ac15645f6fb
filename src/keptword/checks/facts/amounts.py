"""Reads amounts of money in prose, as decimals."""

import re
from decimal import Decimal

from msgspec import Struct

from keptword.checks.languages import Language, phrases
from keptword.checks.prose.text import Sentence
from keptword.core.scanning import deferred

NUMBER = re.compile(r"\d{1,15}(?:[.,]\d{1,15}){0,6}", re.ASCII)

CURRENCY_CODES = frozenset(
    """USD EUR GBP JPY CNY CHF CAD AUD NZD MXN BRL ARS CLP COP PEN INR TRY SEK NOK DKK PLN CZK HUF
    SGD HKD TWD KRW ZAR AED SAR ILS THB IDR RUB""".split()
)
_SIGNS = {
    "$": frozenset("USD CAD AUD NZD MXN BRL ARS CLP COP SGD HKD TWD".split()),
    "€": frozenset({"EUR"}),
    "£": frozenset({"GBP"}),
    "¥": frozenset({"JPY", "CNY"}),
    "￥": frozenset({"JPY", "CNY"}),
    "₹": frozenset({"INR"}),
    "₺": frozenset({"TRY"}),
    "₩": frozenset({"KRW"}),
    "₽": frozenset({"RUB"}),
    "s/": frozenset({"PEN"}),
}
_SPACED_THOUSANDS = deferred(r"(?:[ ']\d{3})+(?:[.,]\d\d)?(?!\d)", re.ASCII)
_MARKED = deferred(rf"[$€£¥₹] ?({NUMBER.pattern})", re.ASCII)
_MARKED_AFTER = deferred(rf"({NUMBER.pattern}) ?(?:[€元]|[a-z]{{3}}\b|euro|dol|dól)", re.ASCII)
_LONGEST_READ_QUICKLY = 8000
_MOST_READ_QUICKLY = 200
_WORD = re.compile(r"[^\W\d_]+")
_LEAST_BARE_AMOUNT = 10


class Amount(Struct, gc=False):
    """`readings` holds two values where "1.234" could mean either. `role` says what it is for."""

    start: int
    end: int
    spelled: str
    readings: tuple[Decimal, ...]
    currencies: frozenset[str]
    role: str | None
    is_each: bool
    is_rough: bool


def readings(spelled: str) -> tuple[Decimal, ...]:
    """The values that digits with separators can stand for, the likelier first."""
    if spelled.isdigit():
        return (Decimal(spelled),)
    groups = spelled.replace(",", ".").split(".")
    as_fraction = Decimal(f"{''.join(groups[:-1])}.{groups[-1]}")
    if ("." in spelled and "," in spelled) or len(groups[-1]) != 3:
        return (as_fraction,)
    as_whole = Decimal("".join(groups))
    if len(groups) > 2:
        return (as_whole,)
    return (as_fraction,) if groups[0] == "0" or len(groups[0]) > 3 else (as_whole, as_fraction)


def marked_values(plain: str) -> list[Decimal]:
    """The values beside a currency sign, in order: a quick reading for use as operands."""
    found = _MARKED.findall(plain, 0, _LONGEST_READ_QUICKLY)
    if "€" in plain or "元" in plain or not found:
        found += _MARKED_AFTER.findall(plain, 0, _LONGEST_READ_QUICKLY)
    return [readings(spelled)[0] for spelled in found[-_MOST_READ_QUICKLY:]]


class AmountReader:
    def __init__(self, language: Language) -> None:
        values = language.data.get("values", {})
        self._spaced = language.spaced
        self._currencies = dict(_SIGNS)
        for code, words in values.get("currencies", {}).items():
            for word in phrases(words):
                self._currencies[word] = self._currencies.get(word, frozenset()) | {code}
        self._roles = {
            word: role for role, words in values.get("roles", {}).items() for word in phrases(words)
        }
        self._each = phrases(values.get("each", ""))
        self._roughly = tuple(phrases(values.get("roughly", "")))
        self._links = {"", *phrases(values.get("amount_links", ""))}
        cents = "|".join(language.listing("values.cents")) or "(?!)"
        self._cents = re.compile(rf",? (?:\w{{1,3}} )?(\d\d?) (?:{cents})\b")
        self._marks = sorted(self._currencies, key=len, reverse=True)
        self._marks_tuple = tuple(self._marks)

    def amounts(self, sentence: Sentence, original: str) -> list[Amount]:
        found: list[Amount] = []
        plain = sentence.plain
        for match in NUMBER.finditer(plain):
            floor = found[-1].end - sentence.start if found else 0
            if match.start() >= floor and (amount := self._at(match, sentence, original, floor)):
                found.append(amount)
        return found

    def _at(
        self, match: re.Match[str], sentence: Sentence, original: str, floor: int
    ) -> Amount | None:
        plain, offset = sentence.plain, sentence.start
        start, end = match.span()
        spelled = match[0]
        more = _SPACED_THOUSANDS.match(plain, end) if len(spelled) <= 3 else None
        if more and self._currency_after(plain, more.end(), original, offset):
            end, spelled = more.end(), spelled + more[0].replace(" ", "").replace("'", "")
        marked = self._currency_before(plain, start, original, offset)
        if marked:
            currencies, start = marked
        elif marked := self._currency_after(plain, end, original, offset):
            currencies, end = marked
        elif self._is_bare_amount(plain, start, end, spelled):
            currencies = frozenset()
        else:
            return None
        if cents := self._cents.match(plain, end) if spelled.isdigit() else None:
            spelled, end = f"{spelled}.{cents[1]:0>2}", cents.end()
        before, after = plain[floor:start], plain[end:]
        return Amount(
            start=offset + start,
            end=offset + end,
            spelled=spelled,
            readings=readings(spelled),
            currencies=currencies,
            role=self._role(before, after),
            is_each=any(map(f"{before[-24:]}\n{after[:24]}".__contains__, self._each)),
            is_rough=before.rstrip(" ~").endswith(self._roughly) or before.endswith("~"),
        )

    def _currency_before(
        self, plain: str, start: int, original: str, offset: int
    ) -> tuple[frozenset[str], int] | None:
        before = plain[max(0, start - 6) : start]
        opening = before.rstrip(" -.")
        at = start - len(before) + len(opening)
        if before.endswith(". ") and not opening.endswith("s/"):
            return None
        for sign in (opening[-1:], opening[-2:]):
            if sign in _SIGNS:
                return _SIGNS[sign], at - len(sign)
        code = original[offset + at - 3 : offset + at] if at >= 3 else ""
        if code in CURRENCY_CODES and not opening[-4:-3].isalpha() and before[-1] != "-":
            return frozenset({code}), at - 3
        return None

    def _currency_after(
        self, plain: str, end: int, original: str, offset: int
    ) -> tuple[frozenset[str], int] | None:
        at = end + (plain[end : end + 1] == " ")
        code = original[offset + at : offset + at + 3]
        if code in CURRENCY_CODES and not plain[at + 3 : at + 4].isalpha():
            return frozenset({code}), at + 3
        if not plain.startswith(self._marks_tuple, at):
            return None
        mark = next(mark for mark in self._marks if plain.startswith(mark, at))
        runs_on = plain[at + len(mark) : at + len(mark) + 1].isalnum()
        return None if runs_on and self._spaced else (self._currencies[mark], at + len(mark))

    def _is_bare_amount(self, plain: str, start: int, end: int, spelled: str) -> bool:
        """ "The refund amount is 480." has no currency, but is an amount all the same."""
        if plain[end : end + 1] not in ("", ".", ",", ";", "!", "。", "，"):
            return False
        words = plain[max(0, start - 30) : start].replace(":", " ").split(" ")
        named = [word for word in words if word not in self._links]
        is_named = words[-1] == "" and bool(named) and named[-1] in self._roles
        is_id = spelled.isdigit() and len(spelled) > 6
        return is_named and not is_id and readings(spelled)[0] >= _LEAST_BARE_AMOUNT

    def _role(self, before: str, after: str) -> str | None:
        """The nearest word for what the amount is; "total refund" is a refund, not a total."""
        following = NUMBER.split(after[:70], 1)
        ahead = self._roles_in(before[-70:])[::-1]
        is_own = len(following) == 1 or following[0][-1:] not in _SIGNS
        behind = self._roles_in(following[0]) if is_own or not ahead else []
        named = [*ahead[:3], *behind[:2]]
        if not named:
            return None
        if named[0] == "means" and behind[:1] == ["moved"]:
            return "moved"
        if named[:2] == ["price", "means"] and len(ahead) > 1:
            return "moved"
        if named[0] in ("total", "amount"):
            return next((role for role in named if role not in ("total", "amount")), named[0])
        return named[0]

    def _roles_in(self, text: str) -> list[str]:
        if self._spaced:
            return [self._roles[word] for word in _WORD.findall(text) if word in self._roles]
        found = [(text.rfind(word), role) for word, role in self._roles.items() if word in text]
        return [role for _, role in sorted(found)]
