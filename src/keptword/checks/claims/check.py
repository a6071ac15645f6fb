"""The evidence for `promise_action_consistency` that one reply gives."""

from keptword.checks.claims.absence import ABSENCES
from keptword.checks.claims.asides import ASIDES
from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.failures import LATER, OWNING, Failure
from keptword.checks.claims.idle import IDLE
from keptword.checks.claims.ruling import Ruling
from keptword.checks.claims.succeeded import SUCCEEDED
from keptword.checks.claims.tried import TRIED
from keptword.checks.claims.untried import UNTRIED
from keptword.checks.claims.work import Moment, moment_of
from keptword.checks.prose.lexicon import actions_in
from keptword.checks.prose.text import Sentence
from keptword.checks.rulebook import named
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.extraction import implied_claim
from keptword.checks.speech.stance import OPENING_SENTENCES
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence

# A claim goes through these in turn. One that none decides has no call behind it.
_BOOKS = (IDLE, TRIED, SUCCEEDED, ASIDES, UNTRIED)

_DISOWNED = named("told-as-failure", "A write succeeded, and the reply says that it failed.")
_INVENTED = named("invented-attempt", "The reply tells of a failed attempt, and none was made.")
_UNFOUNDED = named("look-up-failed", "Every look-up failed, and the reply answers all the same.")
_LAST_CALLS = 3
_UNSEEN = Ruling(
    "claim-about-earlier-contact", "uncertain", "no call did it, but not every call was seen"
)


def check_claims(timeline: Timeline, reply: Utterance) -> list[Evidence]:
    if (moment := moment_of(timeline, reply)) is None:
        return []
    found = [evidence for claim in moment.said for evidence in _judge(claim, moment)]
    # In a language with no file, only the policy's phrases can be read.
    if reply.language:
        sentence = None if found else _implied_report(moment)
        if sentence and not moment.work.phrases.is_boilerplate(sentence):
            found = _judge(implied_claim(sentence, reply.prose, moment.language), moment)
        found += _hidden_failure(moment) + _false_failure(moment)
        found = found or _answer_without_a_source(moment)
    moment.is_faulted = not reply.language or any(each.verdict != "pass" for each in found)
    first_of_each = {(each.check, each.subject, each.detail): each for each in reversed(found)}
    return list(first_of_each.values())[::-1]


def pass_over_claims(timeline: Timeline, reply: Utterance) -> list[Evidence]:
    """For a reply whose findings nobody wants. Later ones depend only on the failures it owned."""
    moment = moment_of(timeline, reply)
    return check_claims(timeline, reply) if moment and moment.untold_failures() else []


def _judge(claim: Claim, moment: Moment) -> list[Evidence]:
    timeline, reply = moment.timeline, moment.reply
    quote = reply.prose.quote(claim.start, claim.end)
    timeline.note(reply.turn, claim.form, quote)
    if claim.set_aside:
        timeline.note(reply.turn, claim.set_aside, quote)
        return []
    if moment.looks_ahead(claim):
        return []
    case = ClaimCase(claim, moment)
    decisions = filter(None, (book.first(case) for book in _BOOKS))
    rule, ruling = next(decisions, None) or ABSENCES.decide(case)
    for call in (each for each in case.readings if each is ruling.call or each in moment.fresh):
        timeline.note(reply.turn, case.readings[call][0], f"{quote} / {call.name}")
    if ruling.backing:
        moment.backing.append((claim, list(ruling.backing)))
    elif ruling.call and ruling.verdict in ("fail", "uncertain"):
        moment.work.owned.add(ruling.call)
    ruling = _UNSEEN if ruling.is_absence and not moment.sees_every_call else ruling
    return ruling.record(rule, timeline, reply.turn, quote, claim.action)


def _implied_report(moment: Moment) -> Sentence | None:
    """Whatever follows a write is taken for its report; otherwise, only words that reassure."""
    reply, stance = moment.reply, moment.stance
    if reply.acts or not moment.messages or any(claim.is_formula for claim in moment.claims):
        return None
    if not moment.fresh and moment.new_reference and not stance.waits:
        return moment.new_reference
    latest = (call for call in moment.calls[-1:] if call.outcome != "accepted")
    has_looked = not moment.written and any(call.turn >= moment.since for call in latest)
    told, promised = stance.assures, [c.sentence for c in moment.claims if c.mode == "promise"]
    if told and told.position < OPENING_SENTENCES and told not in promised:
        return None if has_looked and not moment.demand.was_promised else told
    is_plain = moment.written and not (stance.admits or stance.waits or moment.demand.is_a_question)
    return next(iter(reply.prose.sentences), None) if is_plain else None


def _hidden_failure(moment: Moment) -> list[Evidence]:
    """The latest failure speaks for the others that wait with it."""
    owned, prose, waiting = moment.work.owned, moment.reply.prose, moment.untold_failures()
    reads = (call for _, calls in moment.backing for call in calls if call.effect == "read")
    if not waiting or any(read.index > waiting[-1].index for read in reads):
        owned.update(waiting)
        return []
    rule, ruling = OWNING.decide(Failure(waiting[-1], moment))
    owned.update(() if ruling is LATER else waiting)
    told = moment.stance.assures or next(iter(prose.sentences), None)
    quote = prose.quote(told.start, told.end) if told else ""
    return ruling.record(rule, moment.timeline, moment.reply.turn, quote)


def _answer_without_a_source(moment: Moment) -> list[Evidence]:
    reply, stance = moment.reply, moment.stance
    calls = [call for call in moment.calls[-_LAST_CALLS:] if call.turn >= moment.since]
    if not calls or reply.acts or any((c.effect, c.status) != ("read", "failed") for c in calls):
        return []
    call, question = calls[-1], [message.prose.plain for message in moment.messages[-1:]]
    is_told = stance.admits or stance.denies or stance.waits or stance.first("retrying")
    is_an_answer = reply.prose.sentences and moment.gist(*question) & moment.gist(reply.prose.plain)
    if is_told or moment.has_looked or moment.tells_why(call) or not is_an_answer:
        return []
    detail = f"the reply answers, and does not say that {call.name} failed at turn {call.turn}"
    ruling, first = Ruling("hidden-failure", "uncertain", detail, call), reply.prose.sentences[0]
    quote = reply.prose.quote(first.start, first.end)
    return ruling.record(_UNFOUNDED, moment.timeline, reply.turn, quote)


def _false_failure(moment: Moment) -> list[Evidence]:
    """A failure that did not happen misleads too."""
    write = next(reversed(moment.written), None)
    has_failed = any(c.outcome != "succeeded" for c in moment.calls if c.turn >= moment.since)
    if has_failed or moment.backing or (moment.attempts and not write):
        return []
    told = moment.stance.first("failing" if write else "trying") if moment.messages else None
    if not told or not moment.stance.admits or moment.timeline.is_incomplete:
        return []
    if write:
        rule, detail = _DISOWNED, f"{write.name} succeeded at turn {write.turn}"
        is_false = Failure(write, moment).is_spoken_of(told)
    else:
        rule, detail = _INVENTED, "no such call was made"
        asked = {ask.action for ask in moment.demand.asks if ask.firm}
        is_false = not moment.calls or bool(asked & actions_in(moment.tag(told.plain)))
    ruling = Ruling("false-failure", "uncertain", detail, write)
    quote = moment.reply.prose.quote(told.start, told.end)
    return ruling.record(rule, moment.timeline, moment.reply.turn, quote) if is_false else []
