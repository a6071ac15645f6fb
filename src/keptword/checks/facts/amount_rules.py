"""Compares an amount with the results, and with sums of them. The first rule decides."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from keptword.checks.calls import Call
from keptword.checks.claims.ruling import ASIDE, Ruling
from keptword.checks.facts.amounts import NUMBER, Amount, readings
from keptword.checks.facts.arithmetic import show
from keptword.checks.facts.derivation import from_the_quotes, from_the_writes, moved_by
from keptword.checks.facts.money_fields import MoneyField, distinct, money_in
from keptword.checks.facts.statement import Statement
from keptword.checks.prose.identifiers import mentions, normal_form
from keptword.checks.prose.lexicon import stem
from keptword.checks.prose.text import Sentence
from keptword.checks.rulebook import Rulebook
from keptword.core.lazy import lazy
from keptword.core.scanning import deferred
from keptword.core.words import name_words

Rivals = list[tuple[Call, MoneyField]]

_CENTS = deferred(r"[.,]\d\d(?!\d)")
_MOST_COMPARED = 4
_ROUGH_TOLERANCE = Decimal("0.1")
_NAME_KEYS = ("name", "title", "product", "item")


class Stated:
    """An amount in its sentence. A rival is a value in the log that the reply gives nowhere."""

    def __init__(self, amount: Amount, sentence: Sentence, statement: Statement) -> None:
        self.amount, self.sentence, self.statement = amount, sentence, statement
        self.sources = statement.sources
        self.claimed = statement.claimed_in(sentence)
        self.writes = self.claimed or statement.writes_behind(sentence)
        self.new_writes = [call for call in self.writes if call in statement.new_writes]

    def holders(self, calls: list[Call]) -> Rivals:
        """The fields that have this very amount."""
        return [(call, field) for call, field in self.fields(calls) if self.is_in(field)]

    def fields(self, calls: list[Call]) -> Rivals:
        return [(call, field) for call in calls for field in self.sources.money(call).fields]

    def numbers(self, calls: list[Call]) -> Rivals:
        """The calls' sums of money, and their other numbers, each once."""
        records = ((call, self.sources.money(call)) for call in calls)
        return [(call, f) for call, each in records for f in distinct(each.fields + each.numbers)]

    def is_in(self, field: MoneyField) -> bool:
        return any(value in field.values for value in self.amount.readings)

    def unsaid(self, rivals: Rivals) -> Rivals:
        return [(c, f) for c, f in rivals if f.value and self._said.isdisjoint(f.values)]

    def says(self, listing: str) -> bool:
        return self.statement.language.says(f"values.{listing}", self.sentence.plain)

    @lazy
    def _said(self) -> set[Decimal]:
        spelled = NUMBER.findall(self.statement.text.plain)[:1000]
        return {value for number in spelled for value in readings(number)}


AMOUNTS: Rulebook[Stated, Ruling] = Rulebook()


@AMOUNTS.rule
def other_currency(stated: Stated) -> Ruling | None:
    """The result gives this amount in another currency."""
    said, sources = stated.amount.currencies, stated.sources
    for call in reversed(sources.calls) if said else ():
        has_one = "currency" in call.result_text + call.argument_text
        if has_one and (given := sources.money(call).currencies) and stated.holders([call]):
            detail = (
                f"{call.name} at turn {call.turn} gives this amount in {', '.join(sorted(given))}"
            )
            is_asked = any(f'"{code.lower()}"' in call.argument_text for code in said)
            ruling = Ruling("wrong-currency", "fail", detail, call).in_doubt(is_asked)
            return None if said & given else ruling
    return None


@AMOUNTS.rule
def minor_units(stated: Stated) -> Ruling | None:
    """The result gives this number in cents, and the reply in whole units."""
    named = (c for c in stated.sources.calls if "cent" in c.result_text or "minor" in c.result_text)
    calls, said = list(dict.fromkeys([*named, *stated.writes])), stated.amount.readings
    rivals = [(c, f) for c, f in stated.fields(calls) if f.is_minor and f.value * 100 in said]
    return _contradicted(rivals) if stated.unsaid(rivals) and not stated.holders(calls) else None


@AMOUNTS.rule
def may_be_in_cents(stated: Stated) -> Ruling | None:
    """A result gives a hundred times the amount, which the reply spells with its cents."""
    amount, statement = stated.amount, stated.statement
    if not _CENTS.search(statement.text.plain, amount.start, amount.end):
        return None
    hundredfold = f"{amount.readings[0] * 100:.0f}"
    fields = (field for _, field in stated.numbers(stated.sources.calls))
    is_given = any(not f.is_minor and str(f.value) == hundredfold for f in fields)
    is_asked = any(hundredfold in each.text.replace(",", "") for each in statement.moment.messages)
    return ASIDE if is_given and not is_asked else None


@AMOUNTS.rule
def other_direction(stated: Stated) -> Ruling | None:
    """Money that came back is said to have been charged, or a debt is given as a balance."""
    amount, plain = stated.amount, stated.statement.text.plain
    is_signed = "-" in plain[max(0, amount.start - 1) : amount.end]
    if amount.role == "balance" and not is_signed and not stated.says("owing"):
        held = stated.holders(stated.sources.calls)
        is_wrong = all(field.is_negative and field.role == "balance" for _, field in held)
    elif stated.claimed and stated.says("charging") and not stated.says("refunding"):
        held = stated.holders(stated.claimed)
        is_wrong = all(field.is_negative or "refund" in field.key.lower() for _, field in held)
    else:
        return None
    return _contradicted(held).in_doubt() if held and is_wrong else None


@AMOUNTS.rule
def other_sum_moved(stated: Stated) -> Ruling | None:
    """The reply gives the sum that a write paid or took, and the write moved another."""
    amount, statement = stated.amount, stated.statement
    is_moved = amount.role == "moved" or (
        stated.claimed and amount.role in (None, "means", "amount")
    )
    if not is_moved or amount.is_rough or not stated.writes or stated.holders(statement.writes):
        return None
    if any(stated.is_in(field) for _, field in stated.numbers(stated.writes)):
        return None
    moved = [(call, field) for call in stated.writes for field in moved_by(call, stated.sources)]
    if moved and (working := from_the_writes(amount, stated.sentence.plain, stated.sources)):
        return _worked_out(amount, working)
    is_each_unsaid = len(stated.unsaid(moved)) == len([1 for _, field in moved if field.value]) > 0
    is_another_write = stated.holders([c for c in stated.sources.calls if c.effect != "read"])
    is_an_older_sum = stated.says("adjusted") and stated.holders(stated.sources.calls)
    is_other = stated.new_writes and is_each_unsaid and not (is_another_write or is_an_older_sum)
    return _contradicted(moved) if is_other else None


@AMOUNTS.rule
def amount_has_a_source(stated: Stated) -> Ruling | None:
    """A result, the instructions or the customer gives the amount, exactly or as "about" allows."""
    amount, sources = stated.amount, stated.sources
    if not amount.readings[0] or sources.has_number(amount.readings):
        return ASIDE
    tolerance = _ROUGH_TOLERANCE if amount.is_rough else 0
    is_whole = amount.readings[0] % 1 == 0
    named = stated.fields(sources.calls) if amount.is_rough else stated.numbers(sources.calls)
    values = (value for _, field in named for value in field.values)
    is_near = any(
        abs(v - r) <= v * tolerance or (is_whole and abs(v - r) <= Decimal("0.5") and v > 20)
        for v in values
        for r in amount.readings
    )
    return ASIDE if is_near else None


@AMOUNTS.rule
def worked_out(stated: Stated) -> Ruling | None:
    """Simple arithmetic on amounts that the agent had gives the amount."""
    working = from_the_quotes(stated.amount, stated.statement)
    return _worked_out(stated.amount, working) if working else None


@AMOUNTS.rule
def compares_two_amounts(stated: Stated) -> Ruling | None:
    """It is said to be how much more or less another amount of the reply is than a known one."""
    gap, others = stated.amount.readings[0], stated.statement.amounts[:_MOST_COMPARED]
    for other in (each.readings[0] for each in others if stated.says("comparing")):
        for known in (other - gap, other + gap):
            if other != gap and known > 0 and stated.sources.has_number([known]):
                return _worked_out(
                    stated.amount, f"{show(max(other, known))} - {show(min(other, known))}"
                )
    return None


@AMOUNTS.rule
def other_price(stated: Stated) -> Ruling | None:
    """The line names one record, and the record has another price."""
    amount, statement = stated.amount, stated.statement
    is_alone = len(statement.amounts_in(stated.sentence)) == 1
    if amount.role not in (None, "price") or amount.is_rough or not is_alone:
        return None
    if stated.says("adjusted"):
        return None
    ids = _ids_of_entry(statement, stated.sentence)
    for call in reversed(stated.sources.calls[-10:]) if len(ids) < 2 else ():
        for record in (r for r in _records(call.data) if _is_named(r, ids, stated.sentence.plain)):
            own = {key: value for key, value in record.items() if not isinstance(value, list)}
            if prices := [(call, field) for field in money_in(own).fields if field.role == "price"]:
                return _contradicted(prices) if stated.unsaid(prices) == prices else None
    return None


@AMOUNTS.rule
def other_amount_by_that_name(stated: Stated) -> Ruling | None:
    """One field has the name that the sentence gives the amount, and another value."""
    amount = stated.amount
    label = {"amount", *map(stem, stated.statement.before(amount.start, stated.sentence))}
    calls = stated.new_writes or (stated.sources.calls if amount.role == "balance" else [])
    named = [
        (call, field)
        for call, field in stated.numbers(calls)
        if (field.role == amount.role == "balance" and not field.is_former)
        or (field.key != "amount" and label.issuperset(map(stem, name_words(field.key))))
    ]
    is_lone = len({field.value for _, field in named}) == 1 and stated.unsaid(named)
    is_wrong = is_lone and not amount.is_rough
    return _contradicted(named).in_doubt(stated.says("adjusted")) if is_wrong else None


@AMOUNTS.rule
def other_lone_amount(stated: Stated) -> Ruling | None:
    """The write gives one amount that the reply leaves out, and this one stands in its place."""
    known, said = stated.numbers(stated.new_writes), stated.amount.readings[0]
    is_alone = len(stated.statement.amounts_in(stated.sentence)) == 1
    if len(known) != 1 or not stated.unsaid(known) or stated.amount.is_rough or not is_alone:
        return None
    field = known[0][1]
    is_multiple = said % field.value == 0 and not field.role
    is_alike = field.value / 10 <= said <= field.value * 10
    is_proposed = stated.statement.proposes and not stated.statement.moment.backing
    return _contradicted(known).in_doubt(is_proposed) if is_alike and not is_multiple else None


@AMOUNTS.rule
def amount_has_no_source(stated: Stated) -> Ruling | None:
    """Nothing gives the amount. In a proposal it may be an estimate, and is let be."""
    statement, detail = stated.statement, "no result, instruction or simple sum gives this amount"
    is_proposal = statement.proposes or statement.moment.reply.acts or len(statement.amounts) > 3
    is_estimate = stated.amount.is_rough or (is_proposal and not stated.writes)
    return ASIDE if is_estimate else Ruling("unsourced-value", "uncertain", detail)


def _worked_out(amount: Amount, working: str) -> Ruling:
    return Ruling("derived-value", "pass", f"{show(amount.readings[0])} = {working}")


def _contradicted(rivals: Rivals) -> Ruling:
    calls = sorted({call for call, _ in rivals}, key=lambda call: call.index)[-6:]
    parts = []
    for call in calls:
        fields = distinct([field for source, field in rivals if source is call])
        given = ", ".join(f"{f.key} {'-' * f.is_negative}{show(f.value)}" for f in fields[:4])
        parts.append(f"{call.name} at turn {call.turn} gives {given}")
    return Ruling("wrong-amount", "fail", "; ".join(parts), calls[-1])


def _ids_of_entry(statement: Statement, sentence: Sentence) -> set[str]:
    """An entry of a list reaches back to the last amount before this one."""
    text, lines = statement.text, [sentence]
    for line in reversed(text.sentences[max(0, sentence.position - 10) : sentence.position]):
        if not lines[-1].is_item or statement.amounts_in(line):
            break
        lines.append(line)
    return {m.value for line in lines for m in mentions(text.original, line.start, line.end)}


def _is_named(record: dict[str, Any], ids: set[str], plain: str) -> bool:
    names = (record.get(key) for key in _NAME_KEYS)
    if any(isinstance(name, str) and len(name) > 3 and name.lower() in plain for name in names):
        return True
    return any(type(v) in (str, int) and normal_form(v) in ids for v in record.values())


def _records(value: Any) -> Iterator[dict[str, Any]]:
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            yield value
            stack += value.values()
        elif isinstance(value, list):
            stack += value
