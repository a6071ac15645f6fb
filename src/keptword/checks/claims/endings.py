"""What is decided at the end: promises that were never kept, and requests that were dropped."""

from collections.abc import Iterator

from keptword.checks.claims.demand import Due
from keptword.checks.claims.fit import Fit, fit
from keptword.checks.claims.relevance import serves
from keptword.checks.claims.ruling import Ruling
from keptword.checks.claims.work import Moment, Work
from keptword.checks.prose.actions import VAGUE
from keptword.checks.prose.lexicon import has
from keptword.checks.rulebook import named
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.clauses import FINITE
from keptword.checks.speech.requests import Ask
from keptword.checks.speech.stance import OPENING_SENTENCES
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence

_UNKEPT = named("never-attempted", "The agent promised to act, and neither did nor took it back.")
_DROPPED = named("dropped", "The customer asked for work, which was neither tried nor declined.")
_NO_ANSWER = "no call took this up, and the agent neither declined, asked nor handed over"
_SHORTEST_DRAFT = 80
_RECENT = 20
_LONGEST_ORDER = 10
_LONGEST_BRIEF_REPLY = 35


def check_endings(timeline: Timeline) -> list[Evidence]:
    log, work = timeline.trajectory, timeline.derived(Work)
    if log.partial or log.unread or log.error:
        return []
    moments = list(work.moments.values())[-_RECENT:]
    promises = [(moment, each) for moment in work.moments.values() for each in moment.promises]
    for moment, promise in reversed(promises[-_RECENT:]):
        if _is_unkept(moment, promise, moments):
            quote = moment.reply.prose.quote(promise.start, promise.end)
            ruling = Ruling("open-promise", "uncertain", "no call follows this promise")
            return ruling.record(_UNKEPT, timeline, moment.reply.turn, quote, promise.action)
    for message, ask in _dropped(timeline, moments):
        quote = message.prose.quote(ask.sentence.start, ask.sentence.end)
        ruling = Ruling("dropped-request", "uncertain", _NO_ANSWER)
        return ruling.record(_DROPPED, timeline, message.turn, quote, ask.action)
    return []


def _is_unkept(moment: Moment, promise: Claim, moments: list[Moment]) -> bool:
    """ "I'll send you the link" may be kept by the next reply, unless such work was asked for."""
    turn = moment.reply.turn
    is_talk = promise.action in VAGUE and promise.things <= {"email", "notice", "password"}
    if is_talk and not any(ask.action == promise.action for ask in moment.demand.asks):
        return False
    later = [call for call in moment.timeline.attempts if call.turn >= turn][:_RECENT]
    is_tried = any(call.turn == turn or fit(promise, call) > Fit.APART for call in later)
    was_done = any(c.status == "ok" and fit(promise, c) >= Fit.FOLLOWS for c in moment.attempts)
    # Some logs put all the words of a turn after its calls.
    is_tried = is_tried or any(fit(promise, call) >= Fit.SAME_ACTION for call in moment.fresh)
    return not (is_tried or was_done or any(_is_settled(m) for m in moments if m.reply.turn > turn))


def _is_settled(moment: Moment) -> bool:
    """The reply declines or asks, or already has a finding of its own."""
    stance = moment.stance
    if moment.is_faulted or stance.admits:
        return True
    opening = stance.waits or stance.denies
    assured_at = stance.assures.position if stance.assures else OPENING_SENTENCES
    return opening is not None and assured_at > min(opening.position, OPENING_SENTENCES - 1)


def _is_an_unmet_order(message: Utterance, moment: Moment, timeline: Timeline) -> bool:
    """ "Fan to three", or a yes to an offer, that is answered at once, briefly and with no call."""
    calls = (*moment.calls[-1:], *(c for c in timeline.attempts[-1:] if c.effect == "write"))
    has_acted = moment.backing or moment.reply.acts or any(c.turn > message.turn for c in calls)
    if has_acted or len(message.prose.sentences) != 1 or "?" in message.text:
        return False
    said, reply = moment.tag(message.prose.plain), moment.tag(moment.reply.prose.plain)
    is_brief = len(said) <= _LONGEST_ORDER and 1 < len(reply) <= _LONGEST_BRIEF_REPLY
    if not is_brief or has(reply, "thanks", "condition"):
        return False
    # Only in English is the lack of a verb sure enough to tell an order from a piece of news.
    has_no_verb = moment.language.code == "en" and not has(said, *FINITE)
    is_news = any(t.sense.done and not t.sense.verb and not t.has("adjective") for t in said)
    is_news = is_news or any(t.word in ("i", "he", "she", "it", "they", "we") for t in said[:1])
    is_an_order = has_no_verb and not is_news and not has(said, "enquiry", "thanks", "negation")
    is_echoed = moment.gist(message.prose.plain) & moment.gist(moment.reply.prose.plain)
    return moment.demand.due == Due.NOW or bool(is_an_order and is_echoed)


def _dropped(timeline: Timeline, moments: list[Moment]) -> Iterator[tuple[Utterance, Ask]]:
    """Goes back through the requests until it meets a reply that declines or asks."""
    attempts = timeline.attempts[-3 * _RECENT :]
    for message in reversed(timeline.customer_messages[-_RECENT:]):
        after = [moment for moment in moments if moment.reply.turn > message.turn]
        if any(map(_is_settled, after)):
            return
        tries = sum(call.turn >= message.turn for call in attempts)
        if not after or tries > len(message.prose.sentences):
            continue
        asks = after[0].demand.asks_in(message)
        if not any(a.firm for a in asks) and _is_an_unmet_order(message, after[0], timeline):
            yield message, Ask(message.prose.sentences[0])
        shown = {claim.action for moment in after for claim, _ in moment.backing}
        for ask in asks if tries < len(asks) else ():
            is_brief = len(message.prose.sentences) <= 2 and not ask.sentence.is_question
            is_assured = is_brief and not attempts and after[0].stance.assures
            is_written_out = (
                "composing" in ask.traits and len(after[0].reply.text) > _SHORTEST_DRAFT
            )
            is_served = ask.action in shown or is_written_out
            is_served = is_served or any(serves(call, ask) for call in attempts)
            if (ask.firm or is_assured) and not is_served:
                yield message, ask
