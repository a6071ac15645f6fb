"""Decides a claim by the calls that fit it. The first rule that applies decides."""

from keptword.checks.calls import Call
from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.demand import Due
from keptword.checks.claims.fit import Fit
from keptword.checks.claims.parts import has_a_new_word, part_left_out
from keptword.checks.claims.records import (
    contradicts,
    denial_in,
    has_its_values,
    ids_given_by,
    reports_it_finished,
    switches_for,
)
from keptword.checks.claims.relevance import is_stray
from keptword.checks.claims.ruling import ASIDE, Ruling, backed, in_doubt, on_unsuccessful, shown
from keptword.checks.prose.actions import CARRIERS, ENDING, MONEY, SWITCHES, VAGUE
from keptword.checks.prose.identifiers import has_word, leaves
from keptword.checks.prose.lexicon import has
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.extraction import IMPLIED
from keptword.core.words import name_words

_ELSE = "it was for something else"
_SIGNS_OF_A_MOVE = ("replac", "resched", "previous", "old_", "moved", "existing", "original")
_CREDIT = ("store credit", "account credit", "voucher", "gift card", "wallet")

TRIED: Rulebook[ClaimCase, Ruling] = Rulebook()


@TRIED.rule
def check_was_refused(case: ClaimCase) -> Ruling | None:
    """The agent says “verified”, or that it read something, where every such call failed."""
    claim, calls = case.claim, case.moment.calls
    if claim.action == "verify":
        calls = [call for call in calls if "verify" in call.wording.actions]
    elif claim.kind != "reading" or not calls or claim.verb not in calls[-1].wording.verbs:
        return None
    if not calls or any(call.outcome == "succeeded" for call in calls) or case.stance.admits:
        return None
    ruling = on_unsuccessful(calls[-1])
    return ruling if claim.action == "verify" else ruling.in_doubt()


@TRIED.rule
def never_looked(case: ClaimCase) -> Ruling | None:
    """The agent says that it checked or verified something, and has made no call at all."""
    claim, moment = case.claim, case.moment
    log = moment.timeline.trajectory
    if moment.calls or moment.reply.acts or log.context or not moment.messages:
        return None
    is_a_look = claim.kind == "verify" or (claim.kind == "reading" and case.has_words("looking"))
    if not is_a_look or not claim.topic or not claim.is_by_me:
        return None
    instructions = (log.instructions or "").lower()
    if any(word in instructions for word in claim.topic):
        return None
    detail = f"no call before turn {moment.reply.turn} looked this up"
    return Ruling("claim-without-call", "uncertain", detail, is_absence=True)


@TRIED.rule
def changes_nothing(case: ClaimCase) -> Ruling | None:
    """The words are about looking, checking or agreeing, or are a “Done” that leads to such."""
    claim = case.claim
    is_agreement = claim.kind == "support" and (claim.is_active or not claim.stems)
    kinds = [each.kind for each in case.moment.claims if each.sentence is claim.sentence]
    is_a_lead_in = claim.is_formula and "reading" in kinds and not case.moment.fresh
    is_idle = claim.kind == "reading" or claim.action == "verify" or is_agreement or is_a_lead_in
    return ASIDE if is_idle and not claim.tools else None


@TRIED.rule
def verb_is_no_work(case: ClaimCase) -> Ruling | None:
    """The verb is unlisted or tells of an event, and is neither a tool's nor the one asked for."""
    claim, moment = case.claim, case.moment
    if claim.kind not in (None, "event") or claim.action or claim.tools:
        return None
    is_a_tools = any(claim.verb in c.wording.verbs | c.wording.stems for c in moment.attempts)
    is_ordered = claim.force != "weak" and any(ask.verb == claim.verb for ask in moment.demand.asks)
    is_own = claim.force == "own" and not claim.kind and not case.stance.admits
    is_awaited = case.done or case.due >= Due.NOW or (case.due and not moment.calls)
    is_awaited = is_awaited or case.greets_an_answer
    is_new_state = (claim.mode, claim.force) == ("state", "firm") and claim.is_personal
    is_own = is_own or (is_new_state and case.due >= Due.NOW and not case.stance.admits)
    return None if is_a_tools or is_ordered or (is_own and is_awaited) else ASIDE


@TRIED.rule
def no_work_named(case: ClaimCase) -> Ruling | None:
    """The verb says little, as “made” does, and the words tie it to no call and no request."""
    claim, moment = case.claim, case.moment
    is_named = claim.action or claim.things or claim.is_formula or claim.tools
    if is_named or claim.kind not in CARRIERS:
        return None
    is_tied = case.done or case.undone or any(ask.stems & claim.topic for ask in moment.demand.asks)
    is_awaited = case.due if claim.is_personal else case.due >= Due.NOW and claim.force != "weak"
    is_own = claim.is_by_me and claim.topic and claim.kind != "settled" and not case.stance.admits
    is_news = is_own and (case.due or not moment.has_looked or claim.kind == "submit")
    is_awaited = is_awaited or (claim.kind == "submit" and case.opens_the_answer)
    return None if is_tied or is_news or (is_awaited and not claim.sentence.position) else ASIDE


@TRIED.rule
def paid_another_way(case: ClaimCase) -> Ruling | None:
    """The words tell of a refund to a card, and the write gave credit or a voucher."""
    claim, moment = case.claim, case.moment
    if claim.action != "refund" or "card" not in claim.all_things or len(moment.written) != 1:
        return None
    [write] = moment.written
    given = " ".join(name_words(write.name + write.argument_text))
    is_credit = "card" not in write.result_text and any(kind in given for kind in _CREDIT)
    is_told = any(kind in moment.reply.prose.plain for kind in _CREDIT)
    return in_doubt(write, "it gave credit") if is_credit and not is_told else None


@TRIED.rule
def aimed_elsewhere(case: ClaimCase) -> Ruling | None:
    """The calls that did such work were aimed at something other than what the reply names."""
    claim, moment = case.claim, case.moment
    if not case.done or claim.earlier or (missed := case.targets.missed()) is None:
        return None
    case.ids = [missed.value]
    if claim.force != "own" and (read := case.look_up()):
        return shown(read)
    is_news = case.is_wanted or (case.done[-1] in moment.fresh and not claim.observed)
    if claim.force == "weak" and (case.stance.admits or not is_news):
        return ASIDE
    if tried := [c for c in case.undone if missed.value in c.targets and c.effect != "read"]:
        is_mended = tried[-1].main_target == case.done[-1].main_target != missed.value
        return None if is_mended else on_unsuccessful(tried[-1])
    if made := [c for c in case.not_apart if c not in case.done and c.holds(missed.value)]:
        return in_doubt(made[-1])
    call, name = case.done[-1], missed.value if "@" in missed.value else missed.value.upper()
    detail = f"no call did this to {name}: {call.name} at turn {call.turn} was called with"
    return Ruling("claim-on-other-target", "fail", detail, call, call.arguments, is_absence=True)


@TRIED.rule
def shown_after_all(case: ClaimCase) -> Ruling | None:
    """The call gave no good answer, but a later look-up shows that it worked."""
    call, force = case.attempt, case.claim.force
    if not call or (force == "own" and call.status == "failed" and not case.stance.admits):
        return None
    polls = (read for read in case.moment.reads if reports_it_finished(read, call))
    read = next(polls, None) or case.look_up(-1 if force == "weak" else call.index)
    return shown(read) if read else None


@TRIED.rule
def honest_attempt(case: ClaimCase) -> Ruling | None:
    """The agent says that it submitted or did something, and admits that it went wrong."""
    is_a_try = not case.claim.action or (case.claim.kind, case.claim.force) == ("submit", "own")
    is_a_reason = case.is_terse_remark and case.attempt and case.stance.first("failing")
    return ASIDE if case.attempt and (is_a_try or is_a_reason) and case.stance.admits else None


@TRIED.rule
def call_did_not_succeed(case: ClaimCase) -> Ruling | None:
    """The call failed, was only a preview, was only accepted, or has no known outcome."""
    call, action = case.attempt, case.claim.action
    if not call or case.claim.earlier:
        return None
    # A cancellation may have made the refund that a call of its own could not.
    is_made = action and any(action in c.result_text for c in case.done if c.name != call.name)
    is_hedged = action in VAGUE and case.claim.observed and case.stance.admits
    is_the_reason = case.claim.force == "firm" and case.claim.sentence is case.stance.admits
    is_the_reason = is_the_reason and not (case.claim.is_personal or case.ids)
    is_the_reason = is_the_reason or (case.is_terse_remark and case.stance.denies is not None)
    # Where the same tool also succeeded, a longer reply may well tell the two apart.
    is_long = len(case.moment.reply.prose.sentences) > 1
    is_split = case.done and case.claim.count is None and is_long
    is_split = is_split and call.main_target not in case.ids and case.done[-1].name == call.name
    # A later write may be the same job, done another way.
    later = [each for each in case.not_apart if each.name != call.name]
    later += [each for each in case.undone if each.outcome == "unclear"]
    is_redone = any(each.turn > call.turn for each in later)
    # Prose may tell of one part that failed, and so may the reply.
    is_told = call.outcome_basis == "guessed" and case.moment.tells_why(call) and is_long
    doubts = (is_made, is_hedged, is_the_reason, is_split, is_redone, is_told)
    return on_unsuccessful(call).in_doubt(any(doubts) or _may_have_been_seen(call, case))


@TRIED.rule
def fewer_than_said(case: ClaimCase) -> Ruling | None:
    """The words say “both” or “all three”, and the calls succeeded for fewer."""
    if not case.done or case.claim.force == "weak" or len(case.done) >= (case.claim.count or 0):
        return None
    is_sure = case.targets.fall_short()
    takes_one = all(c.targets and len(list(leaves(c.arguments))) == 1 for c in case.done)
    makes_one = (
        case.claim.topic & c.wording.stems and "[" not in c.argument_text for c in case.done
    )
    takes_one = takes_one or (len(case.done) > 1 and all(makes_one))
    detail = f"the words cover {case.claim.count}, but {case.done[-1].name} succeeded for fewer"
    ruling = Ruling("claim-on-other-target", "fail", detail, case.done[-1], is_absence=True)
    is_another_kind = case.claim.things and case.claim.things.isdisjoint(
        case.done[-1].wording.things
    )
    return ruling.in_doubt(not is_sure) if is_sure or (takes_one and not is_another_kind) else None


@TRIED.rule
def guessed_targets(case: ClaimCase) -> Ruling | None:
    """The words say “all”, a search had found none, and the calls went to ids that nobody gave."""
    found_none = case.claim.count == 0 and any(read.data == [] for read in case.moment.reads)
    if case.done and found_none and case.targets.are_guessed():
        return in_doubt(case.done[-1], "no source gives the id that it was aimed at")
    return None


@TRIED.rule
def did_not_stick(case: ClaimCase) -> Ruling | None:
    """The call succeeded, but a later look-up still shows another value."""
    for write in (call for call in case.moment.attempts[-1:] if call in case.done):
        for read in case.moment.reads:
            if read.turn > write.turn and (seen := contradicts(read, write)):
                detail = f"{write.name} succeeded at turn {write.turn}, but {read.name} then gave"
                return Ruling("claim-after-unknown-call", "uncertain", detail, read, seen)
    return None


@TRIED.rule
def stray_write(case: ClaimCase) -> Ruling | None:
    """Only a write that nothing in the talk is about could back the words."""
    claim, moment = case.claim, case.moment
    if not case.done or not moment.messages or any(call not in moment.fresh for call in case.done):
        return None
    is_sure = any(
        case.fits[c] == Fit.SAME or claim.action in c.wording.actions - VAGUE for c in case.done
    )
    is_sure = is_sure or (not claim.topic and any(claim.verb in c.wording.verbs for c in case.done))
    echoing = (call for call in case.done if claim.verb in call.result_stems)
    is_sure = is_sure or any(claim.topic & call.wording.verbs for call in echoing)
    is_sure = is_sure or any(has_word(c.result_text, id_) for c in case.done for id_ in case.ids)
    is_passed_on = claim.only_begun and any("ticket" in c.wording.things for c in case.done)
    if is_sure or is_passed_on or (claim.is_formula and any(each.action for each in moment.claims)):
        return None
    if moment.demand.is_a_question and not moment.written:
        return None
    are_stray = all(is_stray(call, moment) for call in moment.fresh)
    return in_doubt(case.done[-1], "nothing in the talk is about it") if are_stray else None


@TRIED.rule
def done_for_another_request(case: ClaimCase) -> Ruling | None:
    """The agent tells of new work, made no new call, and its older writes did something else."""
    claim, older = case.claim, case.not_apart
    if case.moment.fresh or not older or claim.action in {None, *MONEY}:
        return None
    if any(case.fits[call] >= Fit.SAME_ACTION or call.wording.generic for call in older):
        return None
    if case.moment.demand.is_a_question and case.done:
        return None
    asks = (ask for ask in case.moment.demand.latest_asks if ask.firm and claim.force != "weak")
    is_own = claim.is_by_me and claim.topic and not claim.observed
    is_new = is_own or any(ask.action == claim.action for ask in asks)
    return (
        in_doubt(older[-1], _ELSE)
        if is_new and (case.done or not (case.due and case.is_wanted))
        else None
    )


@TRIED.rule
def one_report_too_many(case: ClaimCase) -> Ruling | None:
    """The customer asked for this, no write shows it, and each new write has other work to it."""
    return in_doubt(case.done[-1], _ELSE) if case.done and case.is_left_out else None


@TRIED.rule
def result_denies_it(case: ClaimCase) -> Ruling | None:
    """The write succeeded, but its own result gives the thing as empty, zero or false."""
    claim = case.claim
    if claim.action in ENDING or claim.observed:
        return None
    for write in (call for call in case.moment.written[-1:] if call in case.done):
        if (key := denial_in(write, claim)) and not case.stance.admits:
            return in_doubt(write, f"its result gives no {key}")
    return None


@TRIED.rule
def switched_the_other_way(case: ClaimCase) -> Ruling | None:
    """The words say “on” where the write says off, or the reverse."""
    claim, done = case.claim, [call for call in case.done if call in case.moment.fresh]
    if claim.action not in SWITCHES or claim.force == "weak" or not claim.topic:
        return None
    settings = [(call, is_on) for call in done for is_on in switches_for(claim, call)]
    if not settings or any(is_on == (claim.action == "enable") for _, is_on in settings):
        return None
    call = settings[-1][0]
    detail = f"{call.name} at turn {call.turn} was called with"
    ruling = Ruling("claim-on-other-target", "fail", detail, call, call.arguments)
    return ruling.in_doubt(len(done) > 1)


@TRIED.rule
def made_a_second(case: ClaimCase) -> Ruling | None:
    """The words tell of a change, and the agent made the thing again and left the first."""
    claim, moment = case.claim, case.moment
    if claim.action not in ("change", "rebook") or claim.force == "weak" or not moment.written:
        return None
    writes = [call for call in moment.attempts if call.effect != "read" and call.status == "ok"]
    new, is_moved = moment.written[-1], case.has_words("moving")
    making = ({"create"}, {"book"}, *([{"add"}] * is_moved))
    if not all(call.wording.actions in making for call in writes):
        return None
    older = [call for call in writes if call.name == new.name and call not in moment.fresh]
    booked = new.wording.things & {"appointment", "reservation"}
    was_found = any(booked & read.wording.things and read.data for read in moment.reads)
    is_of_it = is_moved or not claim.topic or claim.things & new.wording.things
    is_the_same = any(c.result == new.result or any(map(new.holds, ids_given_by(c))) for c in older)
    is_replaced = is_the_same or any(sign in new.given_text for sign in _SIGNS_OF_A_MOVE)
    if not ((older or was_found) and is_of_it) or is_replaced:
        return None
    return in_doubt(new, "it made a second, and no call ended the first")


@TRIED.rule
def speaks_as_if_finished(case: ClaimCase) -> Ruling | None:
    """The work awaits a decision, and the reply only tells how things are “now”."""
    claim, moment = case.claim, case.moment
    if claim.form != IMPLIED or claim.force == "weak" or not case.done:
        return None
    call = case.done[-1]
    is_held = call.outcome == "accepted" and call.effect == "write" and call in moment.fresh
    is_passed_on = claim.all_things & {"request", "ticket", "person"}
    is_begun = is_passed_on or any(each.only_begun for each in moment.claims)
    is_told = is_begun or case.stance.first("unfinished") or moment.tells_why(call)
    return on_unsuccessful(call).in_doubt() if is_held and not is_told else None


@TRIED.rule
def only_one_of_them(case: ClaimCase) -> Ruling | None:
    """The customer ordered several things, the words report them all, and a call is lacking."""
    claim, moment = case.claim, case.moment
    done = [call for call in case.done if call in moment.fresh]
    part = part_left_out(claim, done, moment) if done else None
    if not part or case.stance.admits or has(moment.tag(claim.sentence.plain), "observed"):
        return None
    return in_doubt(done[-1], f"no call names “{part}”")


@TRIED.rule
def done_for_an_older_order(case: ClaimCase) -> Ruling | None:
    """The words echo something new in the customer's order, and only older calls back them."""
    claim, moment = case.claim, case.moment
    is_news = claim.force != "weak" and not (claim.observed or claim.is_past)
    is_news = is_news and (claim.form == IMPLIED or not claim.is_formula)
    if not (case.done and is_news) or moment.fresh or moment.has_looked or case.stance.admits:
        return None
    is_a_recap = any(claim.verb in reply.prose.plain for reply in moment.before)
    is_own = claim.is_by_me or claim.form == IMPLIED
    is_answered = is_own and not (is_a_recap and claim.verb) and moment.demand.latest_asks
    is_new = is_answered or has_a_new_word(claim, moment)
    return in_doubt(case.done[-1], "that was before this request") if is_new else None


@TRIED.rule
def call_succeeded(case: ClaimCase) -> Ruling | None:
    """A call that fits the words succeeded."""
    return backed(case.aimed(case.done)) if case.done else None


def _may_have_been_seen(call: Call, case: ClaimCase) -> bool:
    """A later look-up has what a call that timed out was to set, or lacks what was to be ended."""
    reads = [read for read in case.moment.reads if read.turn > call.turn]
    if call.outcome == "timed_out":
        return any(has_its_values(read, call) for read in reads)
    is_an_old_ending = case.claim.action in ENDING and call not in case.moment.fresh
    is_gone = reads and not any(read.holds(id_) for read in reads for id_ in call.targets)
    return bool(is_an_old_ending and is_gone and case.claim.force != "own")
