"""Works an amount out from the values that the agent had, where simple arithmetic can."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal

from keptword.checks.calls import Call
from keptword.checks.facts import arithmetic
from keptword.checks.facts.amounts import Amount, marked_values
from keptword.checks.facts.money_fields import MoneyField, distinct
from keptword.checks.facts.sources import Sources
from keptword.checks.facts.statement import Statement

_COUNT = re.compile(r"(?<![\w.,:$-])(?<!\d to )(\d\d?)(?= ?[x×] | (?!to |[ap]m\b)[^\W\d])")
_PERCENT = re.compile(r"(?<![\d.])(\d\d?) ?%")
_SMALL_COUNTS = frozenset(range(2, 10))
_MOST_OPERANDS = 60
_LONGEST_SUM = 8
_RECENT_RECORDS = 3
# A small whole number is found somewhere in any log.
_LEAST_BALANCE = 500
_LONGEST_READ = 4000


def moved_by(write: Call, sources: Sources) -> list[MoneyField]:
    """The sums that a write paid or took: those it names, less what the record held before."""
    fields = sources.money(write).fields
    named = [field for field in fields if field.role == "moved"]
    plain = [field for field in fields if field.role == "amount"]
    if named or len(fields) <= 2 or not plain:
        return named or plain
    held: Counter[tuple[Decimal, bool]] = Counter()
    for call in sources.calls:
        if call.index < write.index:
            earlier = sources.money(call).fields
            held |= Counter((f.value, f.is_negative) for f in earlier if f.role == "amount")
    new = Counter((field.value, field.is_negative) for field in plain) - held
    return [field for field in plain if (field.value, field.is_negative) in new]


def from_the_writes(amount: Amount, sentence: str, sources: Sources) -> str | None:
    """Only what the successful writes hold: one record's parts, or several writes together."""
    writes = [call for call in sources.calls if call.is_attempt]
    records = [sources.money(call) for call in writes]
    made = (call for call in writes if call.effect != "read")
    moved = [field.value for call in made for field in distinct(moved_by(call, sources))]
    short = (record.fields for record in records if len(record.fields) <= _LONGEST_SUM)
    own = [[field.value for field in distinct(fields)] for fields in short]
    groups = [moved, *own, *(group for record in records for group in _by_key(record.fields))]
    counts = _counts_in(sentence).union(*(record.counts for record in records))
    for target, template in _scalings(amount, counts if amount.is_each else ()):
        sums = (arithmetic.as_sum(target, group) for group in groups)
        pairs = (arithmetic.as_pair(target, group) for group in (moved, *own) if len(group) > 1)
        if working := next(filter(None, sums), None) or next(filter(None, pairs), None):
            return template.format(working)
    return None


def from_the_quotes(amount: Amount, statement: Statement) -> str | None:
    """From amounts that the agent gave, here or just before, or else from recent results."""
    sources, plain = statement.sources, statement.text.plain
    texts = [*(reply.prose.plain for reply in statement.moment.before[-3:]), plain]
    quoted = [value for text in texts for value in marked_values(text)][-_MOST_OPERANDS:]
    quoted = [value for value in quoted if value not in amount.readings]
    if working := _among(amount.readings[0], quoted):
        return working
    counts = _counts_in(plain).union(*(sources.money(call).counts for call in statement.writes))
    scalings = _scalings(amount, counts if statement.writes else counts | _SMALL_COUNTS)
    for target, template in scalings[1:]:
        if working := arithmetic.show(target) if target in quoted else _among(target, quoted):
            return template.format(working)
    fields = [sources.money(call).fields for call in sources.calls]
    groups = [group for each in fields for group in _by_key(each) if len(group) <= _LONGEST_SUM]
    totals = [sum(group, Decimal(0)) for group in groups]
    # After a write, any two values from anywhere would explain too much.
    is_loose = not statement.writes or amount.role == "moved"
    operands = [*quoted, *totals, *(value for group in groups for value in group)]
    for target, template in scalings:
        sums = (arithmetic.as_sum(target, group) for group in groups)
        pair = arithmetic.as_pair(target, operands) if is_loose else None
        if working := next(filter(None, sums), pair):
            return template.format(working)
    rates = set(map(int, _PERCENT.findall(" ".join(texts[-2:]), 0, _LONGEST_READ)))
    percentage = arithmetic.as_percentage(amount.readings[0], operands, rates)
    return percentage or _within_a_call(amount, sources) or _left_after_a_write(amount, statement)


def _within_a_call(amount: Amount, sources: Sources) -> str | None:
    """From the few numbers of one short record, whatever they are called: 3 tickets at 35."""
    target = amount.readings[0]
    for call in reversed(sources.calls[-_RECENT_RECORDS:]):
        record = sources.money(call)
        numbers = [field.value for field in record.fields + record.numbers]
        if len(numbers) <= _LONGEST_SUM:
            kinds = ([f.value for f in fields] for fields in (record.fields, record.numbers))
            sums = (arithmetic.as_sum(target, k) or arithmetic.as_pair(target, k) for k in kinds)
            if working := next(filter(None, sums), arithmetic.as_product(target, numbers)):
                return working
    return None


def _left_after_a_write(amount: Amount, statement: Statement) -> str | None:
    """A balance, with the sum that was just moved put in or taken out."""
    sources, target = statement.sources, amount.readings[0]
    fields = (field for call in statement.new_writes for field in sources.money(call).fields)
    if any(field.role == "balance" and not field.is_former for field in fields):
        return None
    for moved in (f.value for call in statement.new_writes for f in moved_by(call, sources)):
        for before, sign in ((target + moved, "-"), (target - moved, "+")):
            is_telling = before % 1 or before > _LEAST_BALANCE
            if is_telling and sources.has_number([before]):
                return f"{arithmetic.show(before)} {sign} {arithmetic.show(moved)}"
    return None


def _among(target: Decimal, values: list[Decimal]) -> str | None:
    return arithmetic.as_run(target, values) or arithmetic.as_pair(target, values)


def _scalings(amount: Amount, counts: Iterable[int]) -> list[tuple[Decimal, str]]:
    return [
        scaling
        for value in amount.readings
        for scaling in arithmetic.scalings(value, counts, divide=amount.is_each)
    ]


def _by_key(fields: list[MoneyField]) -> list[list[Decimal]]:
    groups = defaultdict(list)
    for field in fields:
        groups[field.key].append(field.value)
    return list(groups.values())


def _counts_in(plain: str) -> set[int]:
    """Small numbers of things, as in "3 passengers"; not days, as in "5 to 7 days"."""
    return {int(count) for count in _COUNT.findall(plain, 0, _LONGEST_READ)}
