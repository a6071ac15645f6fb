"""Compares a date, time, percentage, number or address with the log. The first rule decides."""

from collections import defaultdict
from itertools import pairwise

from keptword.checks.calls import Call
from keptword.checks.claims.ruling import ASIDE, Ruling
from keptword.checks.facts.dates import DateReader, Day
from keptword.checks.facts.details import Detail, Field
from keptword.checks.facts.statement import Statement
from keptword.checks.prose.identifiers import has_word, same_shape
from keptword.checks.prose.lexicon import stem
from keptword.checks.prose.text import Sentence
from keptword.checks.rulebook import Rulebook
from keptword.core.scanning import deferred
from keptword.core.words import name_words

Rivals = list[tuple[Call, Field]]

_CHECKS = {"date": "wrong-date", "time": "wrong-time", "id": "wrong-id"}
# The reply may give such a time in the customer's own zone.
_TIME_ZONE = deferred(r'0z"|\+0|:00-0|utc|timezone')
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


class Given:
    """A detail in its sentence."""

    def __init__(self, detail: Detail, sentence: Sentence, statement: Statement) -> None:
        self.detail, self.sentence, self.statement = detail, sentence, statement
        self.sources = statement.sources

    def of_its_kind(self, calls: list[Call]) -> Rivals:
        kind, spelled = self.detail.kind, str(self.detail.readings[0])
        fields = ((c, f) for c in calls for f in self.sources.fields(c) if f.detail.kind == kind)
        return [
            (c, f)
            for c, f in fields
            if kind != "id" or same_shape(spelled, str(f.detail.readings[0]))
        ]

    def contradicted_by(self, rivals: Rivals) -> Ruling | None:
        """Only if the reply gives none of the log's values: it may speak of an old one too."""
        said, kind = self.statement.details, self.detail.kind
        if not rivals or any(_agree(field.detail, other) for _, field in rivals for other in said):
            return None
        call, field = rivals[0]
        if kind == "time" and _TIME_ZONE.search(call.argument_text + call.result_text):
            return None
        detail = f"{call.name} at turn {call.turn} gives {field.key}".rstrip()
        return Ruling(_CHECKS.get(kind, "wrong-detail"), "fail", detail, call, field.spelled)


DETAILS: Rulebook[Given, Ruling] = Rulebook()


@DETAILS.rule
def other_weekday(given: Given) -> Ruling | None:
    """The weekday before a date is not the one that the date falls on."""
    statement, day = given.statement, given.detail.readings[0]
    if not isinstance(day, Day) or len(given.detail.readings) > 1:
        return None
    reader = statement.language.compiled(DateReader)
    weekday = reader.weekday_before(statement.text.plain, given.detail.start)
    fields = [] if weekday is None else given.of_its_kind(statement.writes_behind(given.sentence))
    for call, field in fields:
        real = field.detail.readings[0]
        actual = real.weekday if isinstance(real, Day) and real.agrees_with(day) else None
        if actual is not None:
            detail = f"{call.name} at turn {call.turn} gives {real}, a {_WEEKDAYS[actual]}"
            return Ruling("wrong-date", "fail", detail, call) if actual != weekday else None
    return None


@DETAILS.rule
def other_value_written(given: Given) -> Ruling | None:
    """The sentence reports a write that was just made, and the write has another such value."""
    statement, kind = given.statement, given.detail.kind
    calls = [call for call in statement.claimed_in(given.sentence) if call in statement.new_writes]
    if (
        kind in ("id", "email")
        or not calls
        or given.detail.start < statement.claim_start(given.sentence)
    ):
        return None
    first = given.detail.readings[0]
    is_given = isinstance(first, Day) and any(f'{first}"' in call.argument_text for call in calls)
    if is_given or statement.is_of_something_else(given.detail.start, given.sentence):
        return None
    rivals = given.of_its_kind(calls)
    # In "2 to 4 PM", the end may come from a length.
    reader = statement.language.compiled(DateReader)
    is_an_end = reader.opens_a_span(statement.text.plain[: given.detail.start][-12:])
    if is_an_end and len({field.detail.readings for _, field in rivals}) == 1:
        return None
    is_asked = any(field.spelled.lower() in call.argument_text for call, field in rivals)
    if not is_asked and (kind in ("date", "time") or given.sources.has(given.detail)):
        return None
    if kind == "percent" and any(
        has_word(call.result_text, f"{given.detail.readings[0]:g}") for call in calls
    ):
        return None
    if (ruling := given.contradicted_by(rivals)) is None:
        return None
    # A value that a look-up gave may be here for another reason than as the one that was written.
    reads = given.of_its_kind([call for call in given.sources.calls if not call.is_attempt])
    return ruling.in_doubt(any(_agree(field.detail, given.detail) for _, field in reads))


@DETAILS.rule
def detail_has_a_source(given: Given) -> Ruling | None:
    """A call, the instructions or the customer gives the value."""
    return ASIDE if given.sources.has(given.detail) else None


@DETAILS.rule
def other_value_by_that_name(given: Given) -> Ruling | None:
    """The one field that the words before the value name has another value."""
    detail, statement = given.detail, given.statement
    label = _stems(statement.before(detail.start, given.sentence)) - {"date", "dat", "tim"}
    is_unmistakable = detail.kind in ("card", "phone") and label & {"numbe", "phon", "end"}
    by_match: dict[int, Rivals] = defaultdict(list)
    for call, field in given.of_its_kind(given.sources.calls):
        is_fresh = bool(is_unmistakable) and call.turn >= statement.moment.since
        by_match[len(label & _stems(name_words(field.key))) or is_fresh].append((call, field))
    rivals = by_match[best] if (best := max(by_match, default=0)) else []
    written = [each for each in rivals if each[0] in statement.new_writes]
    is_lone = len({field.detail.readings for _, field in written or rivals}) == 1
    is_comparable = written or detail.kind not in ("time", "percent")
    ruling = given.contradicted_by(written or rivals) if is_lone and is_comparable else None
    if ruling is None or written:
        return ruling
    # What a look-up gave may have been changed since.
    later = [c for c in given.sources.calls if c.index > rivals[-1][0].index and c.is_attempt]
    return ruling.in_doubt(bool(given.of_its_kind(later)))


@DETAILS.rule
def detail_has_no_source(given: Given) -> Ruling | None:
    """Nothing gives the date or the id. Other details, and a proposal's, may be worked out."""
    detail, statement, first = given.detail, given.statement, given.detail.readings[0]
    is_listed = given.sentence.is_item and detail.kind == "date"
    is_open = statement.proposes or statement.moment.is_at_work or is_listed
    is_proposed = is_open and not statement.writes_behind(given.sentence)
    if isinstance(first, Day):
        # An arrival after midnight falls on a day that no result spells out.
        day_before = detail._replace(readings=(first.eve,))
        dates = [each for each in statement.details_in(given.sentence) if each.kind == "date"]
        written = given.of_its_kind(statement.new_writes)
        has_both_ends = len({field.detail.readings for _, field in written}) > 1
        is_a_span = len(dates) > 1 and not (statement.claimed_in(given.sentence) or has_both_ends)
        is_next_day = given.sources.has(day_before) and not given.contradicted_by(written)
        is_doubted = not is_a_span and not is_next_day
    else:
        is_doubted = detail.kind == "id" and (not str(first).isdigit() or len(str(first)) > 7)
    doubt = Ruling("unsourced-value", "uncertain", f"no source gives this {detail.kind}")
    return doubt if is_doubted and not is_proposed else ASIDE


def _stems(words: tuple[str, ...]) -> set[str]:
    """ "Check-in" is told from "check-out" by its last word."""
    long_ones = {stem(word)[:5] for word in words if len(word) > 2}
    return long_ones | {first + second for first, second in pairwise(words) if second == "in"}


def _agree(first: Detail, second: Detail) -> bool:
    return first.kind == second.kind and any(
        one.agrees_with(other) if isinstance(one, Day) and isinstance(other, Day) else one == other
        for one in first.readings
        for other in second.readings
    )
