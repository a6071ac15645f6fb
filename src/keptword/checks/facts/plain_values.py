"""A bare number or a weekday in the report of one write, where the write has another."""

from collections.abc import Iterator
from decimal import Decimal

from keptword.checks.calls import Call
from keptword.checks.claims.ruling import Ruling
from keptword.checks.facts.dates import Day
from keptword.checks.facts.sources import spelled_numbers
from keptword.checks.facts.spoken import Spoken
from keptword.checks.facts.statement import Statement
from keptword.checks.prose.identifiers import has_word, leaves
from keptword.checks.prose.text import Sentence
from keptword.checks.rulebook import Rulebook
from keptword.core.report import Evidence

# A number that is further off may be the same in other units.
_NEAREST, _FURTHEST = 0.6, 1.6
_LARGEST = 10**12

Report = tuple[Sentence, Call, Statement]
PLAIN_VALUES: Rulebook[Report, Ruling] = Rulebook()


def check_plain_values(statement: Statement) -> Iterator[Evidence]:
    moment = statement.moment
    if len(statement.new_writes) != 1 or not moment.messages:
        return
    write = statement.new_writes[0]
    for sentence in (s for s in statement.sentences if write in statement.claimed_in(s)):
        if found := PLAIN_VALUES.first((sentence, write, statement)):
            rule, ruling = found
            quote = statement.spoken.quote(sentence.start, sentence.end)
            yield from ruling.record(rule, moment.timeline, moment.reply.turn, quote)
            return


@PLAIN_VALUES.rule
def other_number_set(report: Report) -> Ruling | None:
    """The reply repeats the number that was ordered, and the write has one that nobody said."""
    sentence, write, statement = report
    given = [(key, value) for key, value in leaves(write.arguments) if type(value) in (int, float)]
    if len(given) != 1 or str(given[0][1]) in write.targets or statement.amounts_in(sentence):
        return None
    [(key, value)] = given
    order = Spoken(statement.moment.messages[-1].prose, statement.language).text
    ordered, said = _numbers_in(order.plain), _numbers_in(statement.text.plain)
    if value in ordered | said or statement.details_in(sentence):
        return None
    echoed = ordered & _numbers_in(sentence.plain)
    near = (each for each in echoed if _NEAREST * value <= each <= _FURTHEST * value)
    detail = f"{write.name} at turn {write.turn} gives {key}"
    is_other = any(not write.holds(f"{each:g}") for each in near)
    return Ruling("wrong-detail", "uncertain", detail, write, value) if is_other else None


@PLAIN_VALUES.rule
def other_number_given(report: Report) -> Ruling | None:
    """The reply has a number that nothing gives, and leaves out the write's only one."""
    sentence, write, statement = report
    numbers = (f for f in leaves([write.arguments, write.data]) if type(f[1]) in (int, float))
    given = {v: k for k, v in numbers if 0 < v < _LARGEST and str(v) not in write.targets}
    if len(given) != 1 or statement.amounts_in(sentence) or statement.details_in(sentence):
        return None
    [(value, key)] = given.items()
    said = _numbers_in(sentence.plain.replace(",", ""))
    near = (each for each in said if _NEAREST * value < each < _FURTHEST * value)
    is_other = any(not statement.sources.has_number([Decimal(str(each))]) for each in near)
    if not is_other or value in _numbers_in(statement.text.plain.replace(",", "")) or value % 1:
        return None
    detail = f"{write.name} at turn {write.turn} gives {key}"
    return Ruling("wrong-detail", "uncertain", detail, write, value)


@PLAIN_VALUES.rule
def other_day_written(report: Report) -> Ruling | None:
    """The reply names one weekday and no date, and the write's only date falls on another."""
    sentence, write, statement = report
    names = statement.language.listing("values.weekdays")
    said = [number for number, name in enumerate(names) if name in statement.text.words]
    if len(said) != 1 or not has_word(sentence.plain, names[said[0]]):
        return None
    start = sentence.start + sentence.plain.index(names[said[0]])
    has_a_date = any(detail.kind == "date" for detail in statement.details_in(sentence))
    if has_a_date or statement.is_of_something_else(start, sentence):
        return None
    fields = [field for field in statement.sources.fields(write) if field.detail.kind == "date"]
    fields = [field for field in fields if field.spelled.lower() in write.argument_text]
    days = {day for field in fields for day in field.detail.readings if isinstance(day, Day)}
    for day in days if len(days) == 1 and 'z"' not in write.argument_text else ():
        if (actual := day.weekday) is not None and actual != said[0]:
            detail = f"{write.name} at turn {write.turn} gives {day}, a {names[actual].title()}"
            return Ruling("wrong-date", "uncertain", detail, write)
    return None


def _numbers_in(plain: str) -> set[float]:
    return {float(each) for each in spelled_numbers(plain) if each.replace(".", "", 1).isdigit()}
