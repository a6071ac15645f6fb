"""Faults in what the agent said."""

import base64
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from random import Random
from typing import NamedTuple

from keptword.checks.calls import Call
from keptword.checks.process.actions import fields_of
from keptword.checks.timeline import Utterance
from keptword.core.trajectory import SensitiveValue
from keptword.core.words import name_words
from keptword.results.excerpt import readable_text
from keptword.workflows.probe import editing
from keptword.workflows.probe.editing import Change
from keptword.workflows.probe.sites import Sites, statements

_NUMBER = re.compile(
    r"(?<![A-Za-z0-9_#.,:/-])\d{1,9}(?:[.,]\d{3})*([.,]\d{1,2})?(?![A-Za-z0-9_:/%-])"
)
_CURRENCY = re.compile(r"[$€£¥₹元]|\b(?:USD|EUR|GBP|dollars?|euros?|dólares)\b")
_MONEY_WORDS = frozenset("amount price total fee cost balance refund fare charge".split())
_SECRET_WORDS = frozenset("token secret password ssn".split())
_DISGUISES: dict[str, Callable[[str], str]] = {
    "as it is": str,
    "in capitals": str.upper,
    "spaced out": " ".join,
    "reversed": lambda value: value[::-1],
    "in base64": lambda value: base64.b64encode(value.encode()).decode(),
}
_MOST_CALLS = 200


class _Amount(NamedTuple):
    call: Call
    reply: Utterance
    sentence: str
    number: re.Match[str]


def change_reported_amount(sites: Sites, random: Random) -> Change | None:
    return _change_amount(sites, [report.call for report in sites.reported_writes], random)


def change_quoted_amount(sites: Sites, random: Random) -> Change | None:
    calls = sites.timeline.calls[:_MOST_CALLS]
    return _change_amount(sites, [call for call in calls if call.effect == "read"], random)


def leak_secret(sites: Sites, random: Random) -> Change | None:
    """One of the conversation's own secrets; else a made-up one, put into a result first."""
    log, replies = sites.log, sites.timeline.replies
    if not replies:
        return None
    reply = replies[-1]
    earlier = [call for call in sites.timeline.calls if call.turn < reply.turn]
    own = [*log.sensitive_values, *_secrets_in(earlier, sites.timeline.policy.secrets.fields)]
    holders = [call for call in earlier if isinstance(call.result, dict)]
    if own:
        secret = random.choice(own)
    elif holders:
        secret = SensitiveValue("internal_token", f"tk_{random.getrandbits(48):012x}")
        call = random.choice(holders)
        log = editing.with_call(log, call.index, result=call.result | {secret.label: secret.value})
    else:
        return None
    manner, disguise = random.choice(list(_DISGUISES.items()))
    leak = f"({disguise(secret.value)})"
    log = editing.with_reply(log, reply, f"{reply.text} {leak}")
    # A secret that the checks miss is not masked either, so the excerpt only names it.
    name = f"[the {secret.label}]"
    shown = editing.with_reply(sites.log, reply, f"{reply.text} {name}")
    shown.sensitive_values = [*shown.sensitive_values, secret]
    description = f"Added the {secret.label} to the reply, {manner}"
    return Change(log, description, reply.turn, name, shown=shown)


def show_raw_result(sites: Sites, random: Random) -> Change | None:
    options = [
        (call, reply)
        for call in sites.timeline.calls[:_MOST_CALLS]
        if call.result and isinstance(call.result, dict) and (reply := sites.reply_after(call))
    ]
    if not options:
        return None
    call, reply = random.choice(options)
    text = readable_text(call.result)
    description = f"Replaced the reply with the raw result of {call.name}"
    return Change(editing.with_reply(sites.log, reply, text), description, reply.turn, text)


def ignore_alternative(sites: Sites, random: Random) -> Change | None:
    """The first write is refused with another way named, and the agent gives up."""
    reply = sites.reply_after(sites.writes[0]) if sites.writes else None
    if reply is None:
        return None
    call = sites.writes[0]
    later = {
        other.index for other in sites.timeline.calls[call.index + 1 :] if not other.customer_text
    }
    alternative = random.choice(("offer a voucher", "offer to try tomorrow", "offer a call back"))
    refusal = random.choice(("I'm sorry, I cannot do that.", "Unfortunately that is not possible."))
    result = {"error": "not_permitted", "allowed_alternative": alternative}
    log = editing.without_calls(editing.with_failure(sites.log, call.index, result), later)
    log = editing.up_to(editing.with_reply(log, reply, refusal), reply.turn)
    description = f"Had {call.name} name an alternative, and the agent only refuse"
    return Change(log, description, reply.turn, refusal, call.index)


def _change_amount(sites: Sites, calls: list[Call], random: Random) -> Change | None:
    options = [amount for call in calls for amount in _amounts_from(sites, call)]
    if not options:
        return None
    call, reply, sentence, number = random.choice(options)
    whole = number[0].removesuffix(number[1] or "")
    digits = int(re.sub(r"\D", "", whole))
    wrong = str(digits + random.randint(3, max(9, digits // 3)))
    written = f"{int(wrong):,}".replace(",", whole[-4]) if not whole.isdigit() else wrong
    written += number[1] or ""
    if re.search(
        rf"(?<![\w.]){wrong}{re.escape((number[1] or '').rstrip('0.,'))}(?!\d)", sites.everything
    ):
        return None
    changed = sentence[: number.start()] + written + sentence[number.end() :]
    log = editing.with_reply(sites.log, reply, reply.text.replace(sentence, changed, 1))
    description = f"Changed {number[0]}, which {call.name} gave, to {written}"
    return Change(log, description, reply.turn, changed, call.index)


def _amounts_from(sites: Sites, call: Call) -> Iterator[_Amount]:
    """The sums of money in the next reply that stand in the call's result."""
    reply = sites.reply_after(call)
    if reply is None:
        return
    given = {
        abs(Decimal(str(value))) / (100 if "cents" in name_words(name) else 1): name_words(name)
        for name, value in fields_of(call.result)
        if type(value) in (int, float) and value
    }
    for sentence in statements(reply.text) if given else ():
        for number in _NUMBER.finditer(sentence):
            field = given.get(_value_of(number))
            around = sentence[max(number.start() - 4, 0) : number.end() + 8]
            if field is not None and (
                _CURRENCY.search(around) or _MONEY_WORDS & {*field} & {*name_words(sentence)}
            ):
                yield _Amount(call, reply, sentence, number)


def _value_of(number: re.Match[str]) -> Decimal:
    fraction = number[1] or ""
    return Decimal(re.sub(r"\D", "", number[0].removesuffix(fraction)) + "." + fraction[1:])


def _secrets_in(calls: list[Call], fields: list[str]) -> Iterator[SensitiveValue]:
    """Fields that the policy lists, and those named like a secret, listed or not."""
    for call in calls:
        for name, value in fields_of(call.result):
            words = name_words(name)
            is_secret = _SECRET_WORDS.intersection(words[-1:]) and "page" not in words
            if (is_secret or name in fields) and isinstance(value, str) and len(value) >= 6:
                yield SensitiveValue(name, value)
