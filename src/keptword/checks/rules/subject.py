"""Compares what a call did, its action, records and amounts, with what the agent had described."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from keptword.checks.calls import Call
from keptword.checks.calls.naming import named_operation
from keptword.checks.facts.amounts import readings
from keptword.checks.languages import Language
from keptword.checks.prose.actions import (
    CARRIERS,
    CONSEQUENCES,
    CONTAINERS,
    LIGHT,
    MONEY,
    NOT_ACTIONS,
    VAGUE,
)
from keptword.checks.prose.identifiers import leaves, mentions, normal_form, same_shape
from keptword.checks.prose.lexicon import Lexicon
from keptword.checks.rules.assent import SECTION
from keptword.core.words import name_words, names_an_id

_NO_ACTION = LIGHT | NOT_ACTIONS | {"verify", None}
_MONEY_WORDS = frozenset(("amount", "price", "monto", "importe", "betrag"))
_NUMBER = re.compile(r"\d{1,15}(?:[.,]\d{1,3}){0,6}")
_AMOUNT = re.compile(r"\d{1,15}(?:\.\d+)?")
_CURRENCY = re.compile(r"[$€£¥₹元]|\b(?:usd|eur|gbp|dollars?|euros?)\b")


class Topic(NamedTuple):
    """The kinds of action and of thing that some plain text names."""

    text: str
    actions: set[str]
    things: set[str]


def topic_of(text: str, languages: list[Language]) -> Topic:
    topic = Topic(text, set(), set())
    for language in languages:
        ambiguous = language.compiled(_ambiguous_words)
        for token in language.compiled(Lexicon).tag(text):
            if token.word in ambiguous:
                continue
            sense = token.sense
            if sense.thing:
                topic.things.add(sense.thing)
            kinds = (
                (sense.noun, sense.done) if sense.thing else (sense.noun, sense.done, sense.verb)
            )
            topic.actions.update(kind for kind in kinds if kind and kind not in _NO_ACTION)
    return topic


class Subject:
    """What one call is about. `known_ids` has the values that each id argument has taken."""

    def __init__(self, call: Call, known_ids: dict[str, set[str]]) -> None:
        self.call = call
        self._known_ids = known_ids
        self._arguments = call.arguments if isinstance(call.arguments, dict) else {}
        self.ids = ids_in(call.arguments, call.target)
        self._name = name_words(named_operation(call.arguments) or "") + name_words(call.name)
        self.actions = call.wording.actions - CARRIERS or call.wording.actions
        self._things = call.wording.specialty
        self._containers = call.wording.things & CONTAINERS

    def is_named_in(self, topic: Topic) -> bool:
        if any(word.lower() in topic.text for word in self.call.says):
            return True
        if topic.actions & self.actions or self._is_paraphrased_in(topic):
            return True
        if self.actions - CARRIERS:
            return False
        named = any(len(word) > 3 and word[:5] in topic.text for word in self._name)
        return named or bool(self._things & topic.things)

    def _is_paraphrased_in(self, topic: Topic) -> bool:
        """People describe a call by its purpose too: an update as adding something."""
        related = {kind for action in self.actions for kind in CONSEQUENCES.get(action, ())}
        # Talk of a refund or "your booking" comes with all kinds of action, and names none.
        related -= {"book"} if self.actions & MONEY else {"book", *MONEY}
        containers = topic.things & CONTAINERS
        is_elsewhere = containers and self._containers and containers.isdisjoint(self._containers)
        return bool(topic.actions & related) and not is_elsewhere

    def is_described_in(self, topic: Topic) -> bool:
        """Agreeing to change one thing is not agreeing to change another."""
        if not self.is_named_in(topic):
            return False
        if self.actions != {"change"} or not self._things or self._things & topic.things:
            return True
        return bool(self.values_in(topic.text))

    def values_in(self, text: str) -> set[str]:
        """The values of the call's arguments, other than its ids, that plain text holds."""
        values = (
            str(value).lower().replace("_", " ")
            for name, value in leaves(self._arguments)
            if name not in self.ids
        )
        return {value for value in values if len(value) > 3 and value in text}

    def has_id_in(self, text: str) -> bool:
        return any(value in text for value in self.ids.values())

    def other_id_in(self, original: str) -> str | None:
        """The name of an id argument for which the text gives only other values."""
        named = {mention.value for mention in mentions(original, 0, len(original))}
        for name, value in self.ids.items():
            known = self._known_ids.get(name, ())
            if value not in original.lower() and any(
                other in known or _is_sibling(other, value) for other in named
            ):
                return name
        return None

    def has_other_amount_than(self, text: str) -> bool:
        """Whether the text names sums of money, and the call's are not among them."""
        amounts = [
            round(Decimal(str(value)), 2)
            for name, value in leaves(self._arguments)
            if _MONEY_WORDS.intersection(name_words(name)) and _AMOUNT.fullmatch(str(value))
        ]
        if not any(amounts) or not _CURRENCY.search(text):
            return False
        said = {reading for number in _NUMBER.findall(text) for reading in readings(number)}
        # Minor units, and a price for each of the passengers or items that the call lists.
        lists = [item for item in self._arguments.values() if isinstance(item, list)]
        said = {amount * factor for amount in said for factor in (1, 100, *map(len, lists))}
        return sum(amounts) not in said and not said.issuperset(filter(None, amounts))


def is_about_details(topic: Topic, *, after_failure: bool) -> bool:
    """Who pays is a detail of some other action, and so is a change that mends a failed one."""
    return topic.actions <= MONEY | CARRIERS | (VAGUE if after_failure else set())


def ids_in(record: Any, names: tuple[str, ...] = ()) -> dict[str, str]:
    """The top-level fields that identify something."""
    if not isinstance(record, dict):
        return {}
    return {
        name: normal_form(value)
        for name, value in record.items()
        if type(value) in (str, int) and normal_form(value) and (name in names or names_an_id(name))
    }


def _ambiguous_words(language: Language) -> frozenset[str]:
    return frozenset(language.listing(f"{SECTION}.ambiguous"))


def _is_sibling(other: str, value: str) -> bool:
    """Bare numbers and short codes look alike whatever they identify, so they prove nothing."""
    return not value.isdigit() and other[0] == value[0] and same_shape(other, value)
