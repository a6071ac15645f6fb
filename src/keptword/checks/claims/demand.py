"""What is wanted of the agent when it writes a reply: what was asked, agreed to and promised."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import chain, islice
from typing import TYPE_CHECKING

from keptword.checks.calls.naming import has_word_from
from keptword.checks.claims.relevance import is_stray
from keptword.checks.languages import Language
from keptword.checks.prose.actions import LIGHT, NOT_ACTIONS, follows_from
from keptword.checks.prose.lexicon import actions_in, has, stem, things_in
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.requests import Ask, find_requests
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.lazy import lazy

if TYPE_CHECKING:
    from keptword.checks.claims.work import Moment

_RECENT_PROMISES = 3
_RECENT_REQUESTS = 4
_REPLIES_SEARCHED = 60
_MOST_SENTENCES = 10
_LONGEST_ORDER = 80


class Due(IntEnum):
    """`OPEN` follows an older request or an accepted offer, and `NOW` an order or a go-ahead."""

    NOT = 0
    OPEN = 1
    NOW = 2
    PROMISED = 3


class Demand:
    def __init__(self, moment: "Moment") -> None:
        self._moment, self._messages, self._language = moment, moment.messages, moment.language

    @lazy
    def asks(self) -> list[Ask]:
        return [ask for message in self._messages for ask in self.asks_in(message)]

    @property
    def latest_asks(self) -> list[Ask]:
        return self.asks_in(self._messages[-1]) if self._messages else []

    def asks_in(self, message: Utterance) -> list[Ask]:
        requests = self._moment.timeline.cached(_requests)
        if message not in requests:
            requests[message] = find_requests(message.prose, self._language)
        return requests[message]

    @lazy
    def is_a_question(self) -> bool:
        """Whether the customer's last message only asks how things stand."""
        plain = self._messages[-1].prose.plain if self._messages else ""
        is_asked = "?" in plain or has(self._moment.tag(plain)[:3], "enquiry")
        return is_asked and not self.latest_asks and self.due < Due.NOW

    @lazy
    def was_promised(self) -> bool:
        """Whether the agent has just undertaken work, and tried none since."""
        promised = self._promised(self._moment.since, before=0)
        return any(moment.reply.turn > self._tried for moment, _ in promised)

    @lazy
    def due(self) -> Due:
        """How far the reply is expected to report work that no call has yet taken up."""
        if self.was_promised:
            return Due.PROMISED
        for message in reversed([each for each in self._messages if each.turn > self._tried]):
            asks, offer = self.asks_in(message), self._offer_before(message)
            is_last = message is self._messages[-1]
            names_work = offer and self._offers_work(offer)
            goes_ahead = names_work and self._agrees(message) and not self._says_no(message)
            if is_last and (goes_ahead or any(ask.firm for ask in asks)):
                return Due.NOW
            if asks or goes_ahead:
                return Due.OPEN
            if not offer or self._turns_down(message):
                break
            if is_last and (names_work or self.asks or self._has_offered_slots):
                return Due.OPEN
        return Due.NOT

    def wants(self, claim: Claim) -> bool:
        """Whether the customer asked for this action or agreed to it, or the agent undertook it."""
        promised = (each for _, each in self._promised(0, before=claim.start))
        wanted: Iterator[Ask | Claim] = chain(self.asks, promised)
        if any(claim.verb == e.verb or follows_from(claim.action, e.action) for e in wanted):
            return True
        offer = self.offer if self.due >= Due.NOW else ""
        return claim.action in actions_in(self._moment.tag(offer[-300:]))

    def names(self, claim: Claim) -> bool:
        """Whether the customer lately named what a claim is about, or was just offered it."""
        messages = self._messages[-_RECENT_REQUESTS if claim.is_active else -1 :]
        said = [*(each.prose.plain[-400:] for each in messages), self.offer[-400:]]
        nouns = claim.topic - self._language.compiled(common_stems)
        return not nouns.isdisjoint(self._moment.gist(*said))

    @lazy
    def _tried(self) -> int:
        """The turn of the agent's latest attempt at something that the talk is about."""
        moment = self._moment
        writes = (c for c in reversed(moment.attempts) if c.effect != "read" and c.actor == "agent")
        return next((c.turn for c in writes if c not in moment.fresh or not is_stray(c, moment)), 0)

    @property
    def _has_offered_slots(self) -> bool:
        return any(has_word_from(call.name, "offers") for call in self._moment.calls[-1:])

    @property
    def is_answered(self) -> bool:
        """Whether the customer has just answered the agent's question, and not with a no."""
        return bool(self.offer) and not self._turns_down(self._messages[-1])

    @property
    def may_be_an_order(self) -> bool:
        """Whether the last message is short, and no question, no thanks and no piece of news."""
        if not self._messages or len(self._messages[-1].text) > _LONGEST_ORDER:
            return False
        message = self._messages[-1]
        words = self._moment.tag(message.prose.plain)
        deeds = (t for t in words if t.sense.done and not t.sense.verb and not t.has("preposition"))
        is_news = has(words, "past") or any(deeds)
        return bool(words) and not (self.is_a_question or is_news or self._turns_down(message))

    @property
    def has_agreed(self) -> bool:
        return bool(self._messages) and self._agrees(self._messages[-1])

    @property
    def offer(self) -> str:
        """The reply that waited for the customer's last message."""
        offer = self._offer_before(self._messages[-1]) if self._messages else None
        return offer.prose.plain if offer else ""

    def _promised(self, since: int, before: int) -> Iterator[tuple["Moment", Claim]]:
        """The latest promises, from a turn up to a place in this reply. Read only as needed."""
        latest = islice(reversed(self._moment.work.moments.values()), _REPLIES_SEARCHED)
        made = ((m, each) for m in latest if m.reply.turn >= since for each in m.promises[::-1])
        earlier = ((m, each) for m, each in made if m is not self._moment or each.start < before)
        return islice(earlier, _RECENT_PROMISES)

    def _offer_before(self, message: Utterance) -> Utterance | None:
        """The reply that a message answers, if it waited for an answer."""
        replies = [reply for reply in self._moment.before if reply.turn < message.turn]
        moment = self._moment.work.moments.get(replies[-1]) if replies else None
        return moment.reply if moment and moment.stance.waits else None

    def _offers_work(self, offer: Utterance) -> bool:
        """A reply that only tells the customer what to do offers nothing."""
        plain, says = offer.prose.plain, self._language.says
        tokens = self._moment.tag(plain[-600:])
        verbs = {token.sense.verb for token in tokens} - {None, "verify", *LIGHT, *NOT_ACTIONS}
        if not verbs and "appointment" not in things_in(tokens):
            return False
        if "?" in plain or says("confirmation.asks", plain) or says("confirmation.offers", plain):
            return True
        return not any(ask.action for ask in self.asks_in(offer))

    def _agrees(self, message: Utterance) -> bool:
        stated = (s.plain for s in message.prose.sentences[:_MOST_SENTENCES] if not s.is_question)
        return self._language.says("confirmation.go_ahead", " ".join(stated))

    def _turns_down(self, message: Utterance) -> bool:
        """Whether an answer is a no, a goodbye, mere thanks or a question."""
        says, sentences = self._language.says, message.prose.sentences[:_MOST_SENTENCES]
        if all(says("markers.thanks", each.plain) for each in sentences):
            return True
        is_no = has(self._moment.tag(sentences[0].plain)[:2], "negation")
        return is_no or sentences[0].is_question or says("markers.parting", message.prose.plain)

    def _says_no(self, message: Utterance) -> bool:
        """In "No, I'll do it myself" the go-ahead is not the agent's."""
        opening = self._moment.tag(message.prose.plain[:20])
        return has(opening[:1], "negation") and has(opening[1:3], "promise")


def _requests(timeline: Timeline) -> dict[Utterance, list[Ask]]:
    return {}


def common_stems(language: Language) -> frozenset[str]:
    return frozenset(map(stem, language.listing("common")))
