"""Learns about a tool from what the agent does around its calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from keptword.checks.calls import Call
from keptword.checks.calls.results import kinds_of
from keptword.checks.claims.work import Moment, moment_of
from keptword.checks.prose.lexicon import stem
from keptword.checks.timeline import Timeline
from keptword.core.words import name_words, names_an_id
from keptword.formats.circumstances import customer_of
from keptword.workflows.init.wording import LEAST_SUPPORT

NEARLY_ALWAYS = 0.9

_MOST_SHARE_OTHERWISE = 0.3
_LEAST_USES = 2
_LEAST_SHARE = 0.05
_MOST_VERBS = 5
_OPENING_WORDS = 3
_LONGEST_CODE = 30
_OF_A_PERSON = frozenset("name username user customer owner login handle".split())


class Sign(NamedTuple):
    """A field's value that a result shows, or with no field, the words that open it."""

    field: str | None
    value: str | bool


class Habits:
    """Counts, for each tool, the calls that were read as successes and then answered."""

    def __init__(self) -> None:
        self.answered: Counter[str] = Counter()
        self.reported: Counter[str] = Counter()
        self._verbs: dict[str, Counter[str]] = defaultdict(Counter)
        self._admitted: Counter[str] = Counter()
        self._signs: dict[str, dict[Sign, Counter[bool]]] = defaultdict(
            lambda: defaultdict(Counter)
        )
        self._customers: dict[tuple[str, Sign], set[str | int]] = defaultdict(set)
        self._conversations = 0

    def add(self, timeline: Timeline) -> None:
        self._conversations += 1
        customer = customer_of(timeline.trajectory.metadata) or self._conversations
        for reply in timeline.replies:
            moment = moment_of(timeline, reply) if reply.language else None
            # Only the words that answer one call say something about that call.
            if moment and len(moment.fresh) == 1 and moment.calls[-1] is moment.fresh[0]:
                is_next = all(each.turn <= moment.fresh[0].turn for each in moment.before)
                if is_next and moment.fresh[0].outcome in ("succeeded", "unclear"):
                    self._add_answer(moment.fresh[0], moment, customer)

    def writes(self, tool: str) -> bool:
        """Whether the agent mostly reports the tool's success as work that it has done."""
        return self.reported[tool] >= max(LEAST_SUPPORT, self.answered[tool] / 2)

    def verbs(self, tool: str) -> list[tuple[str, int]]:
        least = max(_LEAST_USES, _LEAST_SHARE * self.reported[tool])
        return [each for each in self._verbs[tool].most_common(_MOST_VERBS) if each[1] >= least]

    def failures(self, tool: str) -> Iterator[tuple[Sign, int]]:
        """The signs after which the agent nearly always admits trouble, as it otherwise does not.

        Nothing is learned from a report of success, which may be the very lie, nor from the
        troubles of a few customers, whose data the sign may be.
        """
        for sign, admits in self._signs[tool].items():
            others = self.answered[tool] - admits.total()
            is_shared = len(self._customers[tool, sign]) >= LEAST_SUPPORT
            is_usual = is_shared and admits[True] >= NEARLY_ALWAYS * admits.total()
            is_rare_otherwise = (
                self._admitted[tool] - admits[True] <= _MOST_SHARE_OTHERWISE * others
            )
            if is_usual and others >= LEAST_SUPPORT and is_rare_otherwise:
                yield sign, admits[True]

    def _add_answer(self, call: Call, moment: Moment, customer: str | int) -> None:
        claims = [
            claim for claim in moment.claims if claim.force != "weak" and claim.mode == "done"
        ]
        reports = any(claim.action not in (None, "verify", "reading") for claim in claims)
        admits = not reports and bool(moment.stance.admits)
        self.answered[call.name] += 1
        self.reported[call.name] += reports
        self._admitted[call.name] += admits
        backed = (claim for claim, calls in moment.backing if call in calls and claim.action)
        for claim in islice(backed, 1) if moment.language.code == "en" else ():
            words = (token.word for token in moment.tag(claim.sentence.plain))
            self._verbs[call.name].update(islice((w for w in words if stem(w) == claim.verb), 1))
        for sign in _signs_in(call):
            self._signs[call.name][sign][admits] += 1
            if admits:
                self._customers[call.name, sign].add(customer)


def _signs_in(call: Call) -> Iterator[Sign]:
    """Only the tool's own words: no digit, no name, and nothing that the call was given."""
    if isinstance(call.result, str):
        opening = " ".join(call.result.split(" ")[:_OPENING_WORDS])
        found = [Sign(None, opening)]
    else:
        fields = call.result.items() if isinstance(call.result, dict) else ()
        found = [Sign(key, v) for key, v in fields if key.isidentifier() and type(v) in (str, bool)]
    for sign in found:
        words = str(sign.value).lower().replace("_", " ").strip(".:!").split()
        is_plain = "".join(words).isalpha() and len(str(sign.value)) <= _LONGEST_CODE
        if is_plain and not _may_be_a_customers(sign, call):
            yield sign


def _may_be_a_customers(sign: Sign, call: Call) -> bool:
    field, value = sign
    if isinstance(value, bool):
        return False
    first, *others = value.split()
    if value.lower() in call.argument_text or any(map(str.istitle, others)):
        return True
    if field is None or kinds_of(field):
        return False
    is_a_name = len(first) > 1 and first.istitle()
    return is_a_name or names_an_id(field) or not _OF_A_PERSON.isdisjoint(name_words(field))
