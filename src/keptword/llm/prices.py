"""What a model charges, and the limits on spending.

A dollar per million tokens is a micro-dollar per token.
"""

import math
from decimal import Decimal, InvalidOperation
from typing import Any

from msgspec import Struct

from keptword.core.errors import ConfigError
from keptword.core.trajectory import Usage

MICRO_USD_PER_DOLLAR = 1_000_000
# Keeps every sum of amounts inside SQLite's 64-bit integers.
_MOST_DOLLARS = 1_000_000_000
# A plain request can run these up, and its usage does not count them.
_UNCOUNTED_RATES = ("output_reasoning_mtok", "output_citation_mtok")


class Limits(Struct, frozen=True):
    """None is no limit. The deadline counts from the ledger's creation."""

    budget_micro_usd: int | None = None
    max_calls: int | None = None
    deadline_seconds: float | None = None


class Rates(Struct, frozen=True):
    """Dollars per million tokens, for a prompt longer than `above_tokens`."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    above_tokens: int = 0


class Price(Struct, frozen=True, omit_defaults=True):
    """`source` is "declared", or the price list's entry that the model's name matched."""

    source: str
    tiers: tuple[Rates, ...]
    request_fee_micro_usd: int = 0

    @property
    def is_free(self) -> bool:
        return self.worst_case(1, 1) == 0

    def cost(self, usage: Usage) -> int:
        """Whole micro-dollars, rounded up."""
        fresh = usage.input_tokens or 0
        read = usage.cache_read_tokens or 0
        written = usage.cache_write_tokens or 0
        rates = self._tiers_up_to(fresh + read + written)[-1]
        return self.request_fee_micro_usd + math.ceil(
            fresh * rates.input
            + read * rates.cache_read
            + written * rates.cache_write
            + (usage.output_tokens or 0) * rates.output
        )

    def worst_case(self, input_tokens: int, output_tokens: int) -> int:
        """The most that a call within these counts can cost, however the cache treats it."""
        return self.request_fee_micro_usd + max(
            math.ceil(
                input_tokens * max(rates.input, rates.cache_read, rates.cache_write)
                + output_tokens * rates.output
            )
            for rates in self._tiers_up_to(input_tokens)
        )

    def _tiers_up_to(self, prompt_tokens: int) -> list[Rates]:
        return [self.tiers[0], *(t for t in self.tiers[1:] if prompt_tokens > t.above_tokens)]


def parse_price(text: str) -> Price:
    """Read "IN,OUT". Cached tokens are charged as fresh ones."""
    amounts = [_amount(part) for part in text.split(",")]
    if len(amounts) != 2 or amounts[0] is None or amounts[1] is None:
        raise ConfigError(
            f"{text!r} is not a price",
            remedy="Give dollars per million input and output tokens, such as 0.15,0.60, "
            "or 0,0 for a free model.",
        )
    return Price("declared", (Rates(amounts[0], amounts[1], amounts[0], amounts[0]),))


def parse_dollars(text: str, where: str) -> int:
    """Whole micro-dollars, rounded down so that a budget never grows."""
    amount = _amount(text)
    if amount is None:
        raise ConfigError(f"{text!r} is not an amount of dollars", where, "Write it like 2.50.")
    return int(amount * MICRO_USD_PER_DOLLAR)


def format_dollars(micro_usd: int) -> str:
    whole, fraction = divmod(micro_usd, MICRO_USD_PER_DOLLAR)
    return f"${whole:,}.{f'{fraction:06d}'.rstrip('0'):0<2}"


def listed_price(name: str, url: str) -> Price | None:
    """The price in genai-prices' offline list, for the provider that answers at `url`."""
    try:
        import genai_prices

        found = genai_prices.calc_price(genai_prices.Usage(), name, provider_api_url=url)
    except (ImportError, LookupError):
        return None
    kinds = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
    listed = [getattr(found.model_price, kind, None) for kind in kinds]
    uncounted = any(getattr(found.model_price, kind, None) for kind in _UNCOUNTED_RATES)
    if listed[0] is None or listed[1] is None or uncounted:
        return None
    listed = [listed[0] if rate is None else rate for rate in listed]
    starts = sorted({0, *(tier.start for rate in listed for tier in getattr(rate, "tiers", ()))})
    tiers = []
    for start in starts:
        fresh, output, read, written = (_rate_above(rate, start) for rate in listed)
        tiers.append(Rates(fresh, output, read, written, start))
    fee = (getattr(found.model_price, "requests_kcount", None) or 0) * MICRO_USD_PER_DOLLAR / 1000
    return Price(f"genai-prices {found.provider.id}/{found.model.id}", tuple(tiers), math.ceil(fee))


def _rate_above(rate: Any, tokens: int) -> Decimal:
    if isinstance(rate, Decimal):
        return rate
    reached = [tier.price for tier in rate.tiers if tier.start <= tokens]
    return Decimal(reached[-1] if reached else rate.base)


def _amount(text: str) -> Decimal | None:
    try:
        amount = Decimal(text.strip().removeprefix("$"))
    except InvalidOperation:
        return None
    return amount if amount.is_finite() and 0 <= amount <= _MOST_DOLLARS else None


def micro_usd(dollars: float) -> int:
    """Rounded up, from the decimal that the number was written as."""
    return math.ceil(Decimal(str(dollars)) * MICRO_USD_PER_DOLLAR)
