"""The state of the work when a reply is written: what was asked, tried, and not yet told."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import chain, islice

from keptword.checks.calls import Call
from keptword.checks.claims.ruling import reason_of
from keptword.checks.facts.sources import Sources
from keptword.checks.languages import Language, built_in
from keptword.checks.prose.actions import LIGHT, MONEY, NOT_ACTIONS, VAGUE, follows_from, with_kin
from keptword.checks.prose.identifiers import has_word, leaves
from keptword.checks.prose.lexicon import (
    Lexicon,
    Token,
    actions_in,
    content_stems,
    has,
    stem,
    things_in,
)
from keptword.checks.prose.text import Sentence, words_in
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.extraction import find_claims
from keptword.checks.speech.learned import phrases_of
from keptword.checks.speech.requests import Ask, find_requests
from keptword.checks.speech.stance import Stance
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.scanning import deferred
from keptword.core.words import name_words

_CODE = deferred(
    r"(?<![\w-])(?:[A-Z]{2,5}-\d{3,}|(?<=[:*] |\*\*)(?=[A-Z]+\d+[A-Z])[A-Z\d]{6,10})(?![\w-])"
)
_RECENT_CALLS = 60
_RECENT_MESSAGES = 8
_RECENT_PROMISES = 3
_REPLIES_SEARCHED = 60
_LONGEST_READ = 2000
_LONGEST_BARE_ANSWER = 80


class Due(IntEnum):
    """`OPEN` follows an older request or an accepted offer, and `NOW` an order or a go-ahead."""

    NOT = 0
    OPEN = 1
    NOW = 2
    PROMISED = 3


class Work:
    """`owned` holds the failed calls that a reply has admitted to, or has been blamed for."""

    def __init__(self, timeline: Timeline) -> None:
        self.phrases = phrases_of(timeline.policy)
        self.owned: set[Call] = set()
        self.moments: dict[Utterance, Moment] = {}


def _requests(timeline: Timeline) -> dict[Utterance, list[Ask]]:
    return {}


def moment_of(timeline: Timeline, reply: Utterance) -> "Moment | None":
    """`None` where nothing in the reply can be read, or there are no calls to hold it against."""
    work = timeline.derived(Work)
    is_readable = reply.language or work.phrases.reported
    if reply not in work.moments and is_readable and timeline.trajectory.calls_captured:
        work.moments[reply] = Moment(timeline, reply, reply.language or built_in("other"))
    return work.moments.get(reply)


class Moment:
    """One reply, with the recent talk and calls.

    `fresh` are the attempts since the agent last finished speaking, at the turn `since`. The claim
    check fills in `backing`, the calls behind each true claim, and `is_faulted`.
    """

    def __init__(self, timeline: Timeline, reply: Utterance, language: Language) -> None:
        self.timeline, self.reply, self.language = timeline, reply, language
        self.work = timeline.derived(Work)
        self.stance = Stance(reply.prose, language)
        self.backing: list[tuple[Claim, list[Call]]] = []
        self.is_faulted = False
        self.messages = timeline.customer_messages[-_RECENT_MESSAGES:]
        self.before = timeline.replies[-_RECENT_MESSAGES:-1]
        asked_at = self.messages[-1].turn if self.messages else 0
        self.since = max(
            (r.turn for r in self.before if r.turn < asked_at and not r.acts), default=0
        )
        self.calls = timeline.calls[-_RECENT_CALLS:]
        self.attempts = timeline.attempts[-_RECENT_CALLS:]
        self.fresh = [call for call in self.attempts if call.turn >= self.since]

    @cached_property
    def said(self) -> list[Claim]:
        prose = self.reply.prose
        return self.work.phrases.apply(find_claims(prose, self.language), prose, self.language)

    @cached_property
    def claims(self) -> list[Claim]:
        return [claim for claim in self.said if not claim.set_aside]

    @cached_property
    def promises(self) -> list[Claim]:
        """The work that the reply undertakes, unless it waits for the customer."""
        work = (c for c in self.claims if c.kind not in NOT_ACTIONS and self.looks_ahead(c))
        named = [c for c in work if c.action not in (None, "verify") and not c.sentence.is_item]
        return named if named and (self.reply.acts or not self.stance.waits) else []

    def looks_ahead(self, claim: Claim) -> bool:
        return claim.mode == "promise" or (claim.mode == "underway" and self.reply.acts)

    def untold_failures(self) -> list[Call]:
        """The agent's attempts that failed, and that no reply has owned and no call repaired."""
        failed = (c for c in self.attempts if c.status == "failed" or c.outcome == "timed_out")
        return [
            c
            for c in failed
            if c.actor == "agent" and c not in self.work.owned and not is_repaired(c, self.attempts)
        ]

    @cached_property
    def reads(self) -> list[Call]:
        return [
            call for call in self.calls if call.effect != "write" and call.outcome == "succeeded"
        ]

    @property
    def latest_asks(self) -> list[Ask]:
        return self.asks_in(self.messages[-1]) if self.messages else []

    @property
    def says_done(self) -> bool:
        return any(claim.is_formula for claim in self.claims)

    @property
    def has_looked(self) -> bool:
        return any(read.turn >= self.since for read in self.reads[-1:])

    @cached_property
    def written(self) -> list[Call]:
        """The agent's fresh writes that succeeded."""
        return [c for c in self.fresh if (c.effect, c.status, c.actor) == ("write", "ok", "agent")]

    @cached_property
    def asks(self) -> list[Ask]:
        return [ask for message in self.messages for ask in self.asks_in(message)]

    @cached_property
    def new_reference(self) -> Sentence | None:
        """A statement with a code such as "RF-6618" that nothing in the log has given."""
        prose, sources = self.reply.prose, self.timeline.cached(Sources)
        codes = [
            each for each in _CODE.finditer(prose.original) if not sources.has_id(each[0].lower())
        ]
        for sentence in prose.sentences if codes else ():
            is_stated = not sentence.is_question and not self.language.says(
                "markers.tentative", sentence.plain
            )
            if is_stated and any(sentence.start <= code.start() < sentence.end for code in codes):
                return sentence
        return None

    @cached_property
    def is_an_answer(self) -> bool:
        """Whether the customer only asked a question, and the agent has looked it up."""
        has_looked = self.has_looked and not self.fresh
        question = self.messages[-1].prose.plain if has_looked and self.messages else ""
        is_asked = "?" in question or has(self.tag(question)[:3], "enquiry")
        return is_asked and not self.latest_asks and self.due < Due.NOW

    @property
    def is_at_work(self) -> bool:
        """Whether the reply comes with a call, or announces one."""
        return self.reply.acts or any(claim.mode == "promise" for claim in self.claims)

    @cached_property
    def _tried(self) -> int:
        """The turn of the agent's latest attempt at something that the talk is about."""
        writes = (c for c in reversed(self.attempts) if c.effect != "read" and c.actor == "agent")
        return next((c.turn for c in writes if c not in self.fresh or not self.is_stray(c)), 0)

    @cached_property
    def was_promised(self) -> bool:
        """Whether the agent has just undertaken work, and tried none since."""
        promised = self._promised(self.since, before=0)
        return any(moment.reply.turn > self._tried for moment, _ in promised)

    @cached_property
    def due(self) -> Due:
        """How far the reply is expected to report work that no call has yet taken up."""
        if self.was_promised:
            return Due.PROMISED
        for message in reversed([each for each in self.messages if each.turn > self._tried]):
            asks, offer = self.asks_in(message), self._offer_before(message)
            stated = " ".join(s.plain for s in message.prose.sentences[:10] if not s.is_question)
            goes_ahead = (
                offer
                and self._names_work(offer)
                and self.language.says("confirmation.go_ahead", stated)
            )
            if message is self.messages[-1] and (goes_ahead or any(ask.firm for ask in asks)):
                return Due.NOW
            if asks or goes_ahead:
                return Due.OPEN
            if not offer or self._turns_down(message):
                break
            if message is self.messages[-1] and (self._names_work(offer) or self.asks):
                return Due.OPEN
        return Due.NOT

    def asks_in(self, message: Utterance) -> list[Ask]:
        requests = self.timeline.cached(_requests)
        if message not in requests:
            requests[message] = find_requests(message.prose, self.language)
        return requests[message]

    def wants(self, claim: Claim) -> bool:
        """Whether the customer asked for this action, or the agent undertook it."""
        promised = (each for _, each in self._promised(0, before=claim.start))
        wanted: Iterator[Ask | Claim] = chain(self.asks, promised)
        if any(claim.verb == e.verb or follows_from(claim.action, e.action) for e in wanted):
            return True
        offer = (
            self._offer_before(self.messages[-1]) if self.messages and self.due >= Due.NOW else None
        )
        return (
            bool(offer) and claim.action in actions_in(self.tag(offer.prose.plain[-300:]))
            if offer
            else False
        )

    def _promised(self, since: int, before: int) -> Iterator[tuple["Moment", Claim]]:
        """The latest promises, from a turn up to a place in this reply. Read only as needed."""
        latest = islice(reversed(self.work.moments.values()), _REPLIES_SEARCHED)
        made = ((m, each) for m in latest if m.reply.turn >= since for each in m.promises[::-1])
        earlier = ((m, each) for m, each in made if m is not self or each.start < before)
        return islice(earlier, _RECENT_PROMISES)

    def was_asked(self, claim: Claim) -> bool:
        """Whether the last message, or the offer that it accepts, names what a claim is about."""
        offer = self._offer_before(self.messages[-1]) if self.messages else None
        said = [each.prose.plain[-400:] for each in (*self.messages[-1:], offer) if each]
        nouns = claim.topic - self.language.compiled(_common_stems)
        return not nouns.isdisjoint(self.gist(*said))

    def tag(self, plain: str) -> list[Token]:
        return self.language.compiled(Lexicon).tag(plain[:_LONGEST_READ])

    def owns_up_to(self, call: Call) -> bool:
        """Whether the reply admits trouble, or passes on what the call's error said."""
        return bool(self.stance.admits) or self.tells_why(call)

    def tells_why(self, call: Call) -> bool:
        asked = [message.prose.plain for message in self.messages[-1:]]
        news = self.gist(reason_of(call)[:300].lower()) - self.gist(*asked, call.argument_text)
        news -= call.wording.stems | call.wording.verbs
        told = news & self.gist(self.reply.prose.plain)
        return len(told) >= max(min(len(news), 2), len(news) / 3, 1) and not self.stance.assures

    def gist(self, *texts: str) -> frozenset[str]:
        tokens = [token for text in texts for token in self.tag(text)]
        numbers = {token.word.partition(".")[0] for token in tokens if token.word[0].isdigit()}
        return content_stems(tokens) | numbers

    def is_stray(self, call: Call) -> bool:
        """Whether nothing in the talk is about a call: neither its name, nor its values."""
        tool, share = call.wording, self._share_with_a_source(call)
        said = (each.prose.plain for each in (self.reply, *self.messages[-1:]))
        if tool.generic or (call.main_target and any(call.main_target in plain for plain in said)):
            return False
        if self._has_a_known_value(call):
            return False
        # Tools are named in English, so in another language only an id can tell.
        if self.language.code != "en":
            return bool(call.targets) and share == 0
        things, actions = with_kin(things_in(self._talk)), actions_in(self._talk)
        things |= {"ticket"} if "handover" in actions else set()
        is_its_work = (tool.actions - VAGUE) & actions or (
            tool.actions & MONEY and "send" in actions
        )
        is_named = (
            tool.specialty & things
            or (tool.stems | _telling_keys(call)) & content_stems(self._talk)
            or is_its_work
        )
        is_vague = not tool.specialty and not tool.stems
        if is_named or (
            is_vague and (share is None or tool.actions & actions or tool.things & things)
        ):
            return bool(call.targets) and share is not None and share < 0.2
        return share is None or share < 0.5

    @cached_property
    def _talk(self) -> list[Token]:
        """The reply, the request, and the offer that a short answer accepts."""
        is_short = not self.messages or len(self.messages[-1].text) < _LONGEST_BARE_ANSWER
        replies = [reply for reply in self.before if reply.turn > self.since - is_short]
        said = [*self.messages[-1 - is_short :], *replies, self.reply]
        return [token for each in said for token in self.tag(each.prose.plain)]

    def _has_a_known_value(self, call: Call) -> bool:
        """Whether the call takes a code from the latest look-up, or a number that was just said."""
        values = (
            str(value).lower() for _, value in leaves(call.arguments) if type(value) in (str, int)
        )
        codes = [value for value in values if 1 < len(value) < 20 and any(map(str.isdigit, value))]
        looked_up = " ".join(
            read.result_text for read in self.reads[-2:] if read.index < call.index
        )
        said = " ".join(token.word for token in self._talk)
        return any(
            has_word(said, code) or (not code.isdigit() and f'"{code}"' in looked_up)
            for code in codes
        )

    def _share_with_a_source(self, call: Call) -> float | None:
        """The share of the words in a call's values that the talk or another call holds too."""
        values = (value[:200].lower() for _, value in leaves(call.arguments) if type(value) is str)
        words = {w for value in values for w in words_in(value) if len(w) > 3 and w[4:5] != "-"}
        words = words or {
            value.lower()
            for _, value in leaves(call.arguments)
            if type(value) is str and value.istitle()
        }
        if not words:
            return None
        texts = [each.prose.plain for each in (*self.messages, *self.before, self.reply)]
        texts += [c.result_text + c.argument_text for c in self.calls if c not in self.fresh]
        text = "\n".join([*texts, (self.timeline.trajectory.instructions or "").lower()])
        found = sum((stem(word) if word.isalpha() else word) in text for word in words)
        # One word that is missing may be the tool's own term for something.
        is_telling = found or len(words) > 1 or self.language.code != "en"
        return found / len(words) if is_telling else None

    def _offer_before(self, message: Utterance) -> Utterance | None:
        """The reply that a message answers, if it waited for an answer."""
        earlier = [self.work.moments.get(r) for r in self.before if r.turn < message.turn][-1:]
        return next((each.reply for each in earlier if each and each.stance.waits), None)

    def _names_work(self, offer: Utterance) -> bool:
        tokens = self.tag(offer.prose.plain[-600:])
        verbs = {token.sense.verb for token in tokens} - {None, "verify", *LIGHT, *NOT_ACTIONS}
        return bool(verbs) or "appointment" in things_in(tokens)

    def _turns_down(self, message: Utterance) -> bool:
        """Whether an answer is a no, a goodbye, mere thanks or a question."""
        says, sentences = self.language.says, message.prose.sentences[:10]
        if (
            not sentences
            or sentences[0].is_question
            or says("markers.parting", message.prose.plain)
        ):
            return True
        is_no = has(self.tag(sentences[0].plain)[:2], "negation")
        return bool(is_no) or all(says("markers.thanks", each.plain) for each in sentences)


def _common_stems(language: Language) -> frozenset[str]:
    return frozenset(map(stem, language.listing("common")))


def _telling_keys(call: Call) -> set[str]:
    """Where a tool sets many things, each is an argument that is switched or given a number."""
    keys = (key for key, value in leaves(call.arguments) if type(value) is bool)
    return {stem(word) for key in keys for word in name_words(key) if len(word) > 3}


def is_repaired(attempt: Call, attempts: list[Call], each_counts: bool = False) -> bool:
    """A later success at the same job stands in for a failed attempt.

    So does an earlier one with the very same arguments, which is why the second try failed. Where
    `each_counts`, as in "all your orders", a success on another target repairs nothing.
    """
    job = attempt.wording
    for other in (c for c in attempts if c.effect != "read" and c.status in ("ok", "pending")):
        tool, is_later = other.wording, other.turn > attempt.turn
        is_alike = tool.things == job.things or not tool.actions <= VAGUE
        if other.name == attempt.name:
            is_same_target = not each_counts or other.main_target == attempt.main_target
            if other.arguments == attempt.arguments or (is_later and is_same_target):
                return True
        elif (
            is_later and tool.actions & job.actions and tool.specialty <= job.specialty and is_alike
        ):
            return True
    return False


def names(call: Call, tokens: list[Token]) -> bool:
    """Whether some words name what a call is for: its thing, or an action that tells."""
    tool = call.wording
    is_named = things_in(tokens) & tool.things or content_stems(tokens) & tool.stems
    return bool(is_named or actions_in(tokens) & tool.actions - VAGUE)


def serves(call: Call, ask: Ask) -> bool:
    """Whether a call may be an attempt at what was asked. A ticket passes any request on."""
    tool, others = call.wording, ask.stems - {ask.verb}
    if call.effect == "handover" or tool.generic or not tool.actions or "ticket" in tool.things:
        return True
    if with_kin(ask.things) & tool.specialty or others & (tool.stems | call.argument_stems):
        return True
    is_related = any(
        follows_from(ask.action, each) or follows_from(each, ask.action) for each in tool.actions
    )
    return is_related and (not tool.is_for_a_part or ask.action not in VAGUE or not others)
