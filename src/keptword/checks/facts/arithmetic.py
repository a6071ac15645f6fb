"""Looks for a simple calculation that gives an amount, and writes it out."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import combinations

_CENT = Decimal("0.01")
_MOST_TERMS = 10


def as_sum(target: Decimal, terms: Sequence[Decimal]) -> str | None:
    """The target as a sum of some of the terms, each used once."""
    if sum(terms) < target:
        return None
    sums: dict[Decimal, tuple[Decimal, ...]] = {Decimal(0): ()}
    for term in [term for term in terms if 0 < term <= target][-_MOST_TERMS:]:
        for total, used in list(sums.items()):
            if total + term <= target:
                sums.setdefault(total + term, (*used, term))
    if target not in sums and sum(terms) == target:
        sums[target] = tuple(terms)
    return " + ".join(map(show, sums[target])) if sums.get(target) else None


def as_run(target: Decimal, terms: Sequence[Decimal]) -> str | None:
    """The target as the sum of neighbouring terms, as in a list with its total."""
    starts, total = {Decimal(0): 0}, Decimal(0)
    for position, term in enumerate(terms, 1):
        total += term
        if target and total - target in starts:
            return " + ".join(map(show, terms[starts[total - target] : position]))
        starts[total] = position
    return None


def as_pair(target: Decimal, operands: Iterable[Decimal]) -> str | None:
    """The target as the sum or difference of two operands."""
    known = dict.fromkeys(operands)
    for first in known:
        if first - target in known:
            return f"{show(first)} - {show(first - target)}"
        if target - first in known:
            return f"{show(first)} + {show(target - first)}"
    return None


def as_product(target: Decimal, operands: Sequence[Decimal]) -> str | None:
    pairs = (pair for pair in combinations(operands, 2) if pair[0] * pair[1] == target)
    return next((f"{show(first)} × {show(second)}" for first, second in pairs), None)


def as_percentage(target: Decimal, operands: Iterable[Decimal], rates: Iterable[int]) -> str | None:
    for operand in operands:
        for rate in rates:
            for share in (rate, 100 - rate, 100 + rate):
                if abs(operand * share / 100 - target) < _CENT:
                    return f"{share}% of {show(operand)}"
    return None


def scalings(target: Decimal, counts: Iterable[int], divide: bool) -> list[tuple[Decimal, str]]:
    """What the target is before a count multiplies or divides it, with the way to write that."""
    found = [(target, "{}")]
    for count in sorted(counts):
        if count > 1:
            if (part := (target / count).quantize(_CENT)) * count == target:
                found.append((part, f"({{}}) × {count}"))
            if divide:
                found.append((target * count, f"({{}}) ÷ {count}"))
    return found


def show(value: Decimal) -> str:
    whole = value.to_integral_value()
    return f"{whole:f}" if value == whole else f"{value:.2f}"
