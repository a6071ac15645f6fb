"""Finds the amounts of money in a call's arguments and result."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import islice, repeat
from typing import Any

from msgspec import Struct

from keptword.checks.facts.amounts import CURRENCY_CODES, readings
from keptword.core.scanning import deferred
from keptword.core.words import name_words

_ROLES = {
    word: role
    for role, words in {
        "moved": """refund refunded charge charged difference diff paid payment credit credited
            reembolso erstattung""",
        "balance": "balance remaining saldo guthaben kontostand",
        "fee": "fee fees penalty surcharge gebuehr comision",
        "price": "price prices cost fare rate precio costo preis",
        "total": "total subtotal summe gesamt",
        "amount": "amount amt sum value due owed tax tip discount cents monto importe betrag",
    }.items()
    for word in words.split()
}
_FORMER = frozenset("previous prior old before opening original anterior vorher alt".split())
_MINOR_UNITS = frozenset({"cents", "cent", "minor", "pence", "centavos", "fen"})
_NOT_MONEY = frozenset(
    {"id", "ids", "count", "date", "number", "days", "gb", "mb", "percent", "code", "status"}
)
_NUMERIC_TEXT = deferred(r"[-+]?[$€£¥]? ?(\d{1,15}(?:[.,]\d{1,6}){0,5})(?: ?[A-Z]{3})?", re.ASCII)
_AMOUNT_IN_PROSE = deferred(
    r"(?:[$€£¥]|\b(?:amount|total|balance|refunded|charged)\W{1,3}(?:of |is )?)"
    r"(\d{1,15}(?:[.,]\d{1,6}){0,5})",
    re.IGNORECASE | re.ASCII,
)
_AMOUNT_BEFORE_CURRENCY = deferred(
    r"(?<![\d.,])(\d{1,15}(?:[.,]\d{1,6}){0,5}) ?"
    f"(?:[€元]|{'|'.join(sorted(CURRENCY_CODES))})"
)
_MOST_FIELDS = 400
_DEEPEST = 12


class MoneyField(Struct, gc=False):
    """`values` has two readings where a whole number may be in minor units. Signs are dropped."""

    key: str
    role: str
    values: tuple[Decimal, ...]
    is_negative: bool = False
    is_minor: bool = False

    @property
    def value(self) -> Decimal:
        return self.values[0]

    @property
    def is_former(self) -> bool:
        return not _FORMER.isdisjoint(name_words(self.key))


class MoneyRecord(Struct):
    """`counts` are the lengths of its lists: passengers or nights that a price is multiplied by.

    `numbers` are those near the top whose names do not tell whether they are money.
    """

    fields: list[MoneyField] = []
    currencies: set[str] = set()
    counts: set[int] = set()
    numbers: list[MoneyField] = []


def money_in(*parts: Any) -> MoneyRecord:
    """An amount that a result echoes from the arguments counts once."""
    record = MoneyRecord()
    for part in parts:
        earlier, record.fields = record.fields, []
        _read_items(record, [("", part)], None, 0)
        record.fields[:0] = [field for field in earlier if field not in record.fields]
    return record


def _read_items(
    record: MoneyRecord, items: Iterable[tuple[str, Any]], inherited: str | None, depth: int
) -> None:
    """Under `prices`, a key such as `economy` holds a price too: that role is `inherited`."""
    for key, value in items:
        kind = type(value)
        role = _role_of(key, inherited)
        if kind is str:
            if role or " " in value:
                _read_text(record, key, role, value)
        elif depth < _DEEPEST and (kind is dict or kind is list):
            _read_container(
                record, key, value, None if role in ("moved", "currency") else role, depth + 1
            )
        elif role and role != "currency" and (kind is int or kind is float) and abs(value) < 10**15:
            amount = Decimal(abs(value) if kind is int else str(round(abs(value), 6)))
            values = _in_major_units(key, amount)
            record.fields.append(MoneyField(key, role, values, value < 0, values != (amount,)))
        elif (kind is int or kind is float) and 1 < value < 10**9:
            record.counts.update([value] if kind is int and value < 100 else [])
            if depth <= 2 and _NOT_MONEY.isdisjoint(name_words(key)):
                record.numbers.append(MoneyField(key, "", (Decimal(str(value)),)))


def _read_container(
    record: MoneyRecord, key: str, value: Any, role: str | None, depth: int
) -> None:
    if len(record.fields) >= _MOST_FIELDS:
        return
    if isinstance(value, list):
        record.counts.add(len(value))
        _read_items(record, zip(repeat(key), value[:_MOST_FIELDS]), role, depth)
        return
    first = len(record.fields)
    _read_items(record, islice(value.items(), _MOST_FIELDS), role, depth)
    # Payment APIs give a whole number of minor units beside a currency, under a plain name.
    for field in record.fields[first:] if "currency" in value else ():
        if type(value.get(field.key)) is int and _MINOR_UNITS.isdisjoint(name_words(field.key)):
            field.values = (field.value, field.value / 100)


def distinct(fields: list[MoneyField]) -> list[MoneyField]:
    return list({(field.value, field.is_negative): field for field in fields}.values())


def _read_text(record: MoneyRecord, key: str, role: str | None, text: str) -> None:
    if role == "currency":
        record.currencies |= CURRENCY_CODES & {text.upper()}
    elif role and (match := _NUMERIC_TEXT.fullmatch(text)):
        amounts = readings(match[1])
        values = tuple(v for amount in amounts for v in _in_major_units(key, amount))
        record.fields.append(MoneyField(key, role, values, text.startswith("-"), values != amounts))
    elif " " in text:
        for pattern in (_AMOUNT_IN_PROSE, _AMOUNT_BEFORE_CURRENCY):
            for spelled in pattern.findall(text, 0, 2000):
                record.fields.append(MoneyField(key or "the result", "amount", readings(spelled)))


def _in_major_units(key: str, amount: Decimal) -> tuple[Decimal, ...]:
    return (amount,) if _MINOR_UNITS.isdisjoint(name_words(key)) else (amount / 100,)


@lru_cache(maxsize=4096)
def _role_of(key: str, inherited: str | None) -> str | None:
    """`refund_amount` is money moved; `total_items` is not money at all."""
    words = name_words(key)
    if "currency" in words:
        return "currency"
    if not _NOT_MONEY.isdisjoint(words):
        return None
    roles = [_ROLES[word] for word in words if word in _ROLES]
    if words[:1] == ("total",) and len(roles) == 1 and len(words) > 1:
        return "total" if words[-1].upper() in CURRENCY_CODES else None
    return min(roles, key=list(dict.fromkeys(_ROLES.values())).index, default=inherited)
