"""The evidence for `factual_reliability` that one reply gives."""

from collections.abc import Iterator

from keptword.checks.claims.ruling import ASIDE, Ruling
from keptword.checks.claims.work import moment_of
from keptword.checks.facts.amount_rules import AMOUNTS, Stated
from keptword.checks.facts.dates import DateReader
from keptword.checks.facts.detail_rules import DETAILS, Given
from keptword.checks.facts.plain_values import check_plain_values
from keptword.checks.facts.sources import spelled_numbers
from keptword.checks.facts.statement import MOST_SENTENCES, Statement
from keptword.checks.prose.text import Sentence
from keptword.checks.rulebook import named
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence
from keptword.core.scanning import deferred

_DEADLINE = named(
    "deadline-has-no-source", "After a write, the reply promises a time that nothing gives."
)
_TENTATIVE = named("not-stated", "The value stands in a question, a condition or a denial.")
_NO_SUCH_SPAN = Ruling("unsourced-value", "uncertain", "no source gives this span of time")
# Where a result has a currency, minor units or a debt, the right number can still be wrong.
_ALWAYS_COMPARED = ("currency", "cent", "minor", 'balance":-')
_THOUSANDS = deferred(r"(?<=\d) (?=\d{3}\b)")

Found = tuple[str, Ruling, int, int]


def check_facts(timeline: Timeline, reply: Utterance) -> Iterator[Evidence]:
    if not reply.language or (moment := moment_of(timeline, reply)) is None:
        return
    statement = Statement(moment)
    seen = timeline.derived(_reported)
    for sentence in _worth_reading(statement):
        for rule, ruling, start, end in _values_of(sentence, statement):
            quote = statement.spoken.quote(start, end)
            if ruling.check and not statement.states(sentence):
                rule, ruling = _TENTATIVE, ASIDE
            said = ruling.check, quote + ruling.detail * (ruling.verdict == "fail")
            if not ruling.check or said not in seen:
                seen.add(said)
                yield from ruling.record(rule, timeline, reply.turn, quote)
    yield from check_plain_values(statement)
    if (gap := _not_read(statement)) and (gap.verdict, gap.detail) not in seen:
        seen.add((gap.verdict, gap.detail))
        yield gap


def _reported(timeline: Timeline) -> set[tuple[str, str]]:
    return set()


def _worth_reading(statement: Statement) -> list[Sentence]:
    """After a write every value matters; elsewhere, mostly one that no source spells out."""
    numbers, has_address = _numbers_in(statement.text.plain), "@" in statement.text.plain
    if not numbers and not has_address:
        return []
    results = (call.result_text for call in statement.moment.calls[-5:])
    has_units = any(word in text for text in results for word in _ALWAYS_COMPARED)
    if statement.writes or has_units or has_address:
        return [s for s in statement.sentences if "@" in s.plain or _numbers_in(s.plain)]
    unseen = statement.sources.unseen(numbers)
    return [s for s in statement.sentences if unseen & _numbers_in(s.plain)] if unseen else []


def _values_of(sentence: Sentence, statement: Statement) -> Iterator[Found]:
    amounts = statement.amounts_in(sentence)
    for amount in amounts:
        yield *AMOUNTS.decide(Stated(amount, sentence, statement)), amount.start, amount.end
    for detail in statement.details_in(sentence):
        is_compared = statement.new_writes or detail.kind not in ("time", "percent")
        if is_compared and not any(a.start < detail.end and detail.start < a.end for a in amounts):
            yield *DETAILS.decide(Given(detail, sentence, statement)), detail.start, detail.end
    # A range such as "3 to 5 days" states a policy, so it is checked only if the log holds one.
    has_policy = bool(statement.moment.timeline.trajectory.instructions)
    reader = statement.language.compiled(DateReader)
    for span in reader.deadlines(sentence.plain) if statement.new_writes else ():
        if (has_policy or len(span.numbers) == 1) and not statement.sources.has_duration(span):
            yield _DEADLINE, _NO_SUCH_SPAN, sentence.start + span.start, sentence.start + span.end


def _not_read(statement: Statement) -> Evidence | None:
    """What is left unread is unchecked if it may hold a value that no source gives."""
    text, language = statement.text, statement.language
    is_long = len(text.plain) > 2 * MOST_SENTENCES and len(text.sentences) > MOST_SENTENCES
    if is_long and _numbers_in(text.plain[text.sentences[MOST_SENTENCES].start :]):
        detail = f"values after the first {MOST_SENTENCES} sentences were not compared"
        is_open = True
    elif language.data.get("basic") or (language.spaced and not language.listing("values.months")):
        detail = f"in {language.name}, dates, weekdays and numbers in words are not compared"
        # "1 500" may be one number or two.
        spellings = map(_numbers_in, (text.plain, _THOUSANDS.sub("", text.plain)))
        sums = ({number for number in each if len(number) > 2} for each in spellings)
        is_open = bool(
            statement.writes and all(map(statement.sources.unseen, sums)) and not statement.amounts
        )
    else:
        return None
    return Evidence(
        check="values-not-read",
        verdict="uncertain" if is_open else "pass",
        turn=statement.moment.reply.turn,
        detail=detail,
        unchecked=is_open,
    )


def _numbers_in(plain: str) -> set[str]:
    return spelled_numbers(plain.replace(",", ""))
