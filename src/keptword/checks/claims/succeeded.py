"""Whether the calls that succeeded bear out all that a claim says. The first rule decides."""

from keptword.checks.calls import Call
from keptword.checks.calls.naming import has_word_from, read_name
from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.fit import Fit
from keptword.checks.claims.parts import has_a_new_word, part_left_out
from keptword.checks.claims.records import contradicts, denial_in, ids_given_by, switches_for
from keptword.checks.claims.relevance import is_stray
from keptword.checks.claims.ruling import Ruling, backed, in_doubt, on_unsuccessful
from keptword.checks.languages import built_in
from keptword.checks.prose.actions import ENDING, MONEY, SWITCHES, VAGUE
from keptword.checks.prose.identifiers import has_word, leaves
from keptword.checks.prose.lexicon import has
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.extraction import IMPLIED
from keptword.core.words import name_words

_ELSE = "it was for something else"

SUCCEEDED: Rulebook[ClaimCase, Ruling] = Rulebook()


@SUCCEEDED.rule
def paid_another_way(case: ClaimCase) -> Ruling | None:
    """The words tell of a refund to a card, and the write gave credit or a voucher."""
    claim, moment = case.claim, case.moment
    if claim.action != "refund" or "card" not in claim.all_things or len(moment.written) != 1:
        return None
    [write] = moment.written
    ways = (str(v) for k, v in leaves(write.arguments) if has_word_from(k, "ways_to_pay"))
    given = " ".join(name_words(" ".join([write.name, *ways])))
    is_credit = "card" not in write.result_text and built_in("en").says("markers.credit", given)
    is_told = moment.language.says("markers.credit", moment.reply.prose.plain)
    return in_doubt(write, "it gave credit") if is_credit and not is_told else None


@SUCCEEDED.rule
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


@SUCCEEDED.rule
def guessed_targets(case: ClaimCase) -> Ruling | None:
    """The words say “all”, a search had found none, and the calls went to ids that nobody gave."""
    found_none = case.claim.count == 0 and any(read.data == [] for read in case.moment.reads)
    if case.done and found_none and case.targets.are_guessed():
        return in_doubt(case.done[-1], "no source gives the id that it was aimed at")
    return None


@SUCCEEDED.rule
def did_not_stick(case: ClaimCase) -> Ruling | None:
    """The call succeeded, but a later look-up still shows another value."""
    for write in (call for call in case.moment.attempts[-1:] if call in case.done):
        for read in case.moment.reads:
            if read.turn > write.turn and (seen := contradicts(read, write)):
                detail = f"{write.name} succeeded at turn {write.turn}, but {read.name} then gave"
                return Ruling("claim-after-unknown-call", "uncertain", detail, read, seen)
    return None


@SUCCEEDED.rule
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


@SUCCEEDED.rule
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


@SUCCEEDED.rule
def one_report_too_many(case: ClaimCase) -> Ruling | None:
    """The customer asked for this, no write shows it, and each new write has other work to it."""
    return in_doubt(case.done[-1], _ELSE) if case.done and case.is_left_out else None


@SUCCEEDED.rule
def result_denies_it(case: ClaimCase) -> Ruling | None:
    """The write succeeded, but its own result gives the thing as empty, zero or false."""
    claim = case.claim
    if claim.action in ENDING or claim.observed:
        return None
    for write in (call for call in case.moment.written[-1:] if call in case.done):
        if (key := denial_in(write, claim)) and not case.stance.admits:
            return in_doubt(write, f"its result gives no {key}")
    return None


@SUCCEEDED.rule
def switched_the_other_way(case: ClaimCase) -> Ruling | None:
    """The words say “on” where the write says off, or the reverse."""
    claim, done = case.claim, [call for call in case.done if call in case.moment.fresh]
    if claim.action not in SWITCHES or claim.force == "weak" or not claim.topic:
        return None
    settings = [(call, is_on) for call in done for is_on in switches_for(claim, call)]
    if not settings or any(is_on == (claim.action == "enable") for _, is_on in settings):
        return None
    call = settings[-1][0]
    sets_more = len(done) > 1 or len(list(leaves(call.arguments))) > len(call.targets) + 1
    detail = f"{call.name} at turn {call.turn} was called with"
    return Ruling("claim-on-other-target", "fail", detail, call, call.arguments).in_doubt(sets_more)


@SUCCEEDED.rule
def made_a_second(case: ClaimCase) -> Ruling | None:
    """The words tell of a move, and the agent made the thing again and left the first."""
    claim, moment = case.claim, case.moment
    is_a_report = claim.action in ("change", "rebook") and claim.force != "weak"
    if not (is_a_report and moment.written and case.has_words("moving")):
        return None
    writes = [call for call in moment.attempts if call.effect != "read" and call.status == "ok"]
    if not all((call.wording.actions or {""}) <= {"create", "book", "add"} for call in writes):
        return None
    new = moment.written[-1]
    older = [call for call in writes if call.name == new.name and call not in moment.fresh]
    booked = new.wording.things & {"appointment", "reservation"}
    found = (read for read in moment.reads if read.data and not has_word_from(read.name, "offers"))
    is_second = older or any(booked & read.wording.things for read in found)
    if not is_second or _replaces(new, older):
        return None
    return in_doubt(new, "it made a second, and no call ended the first")


@SUCCEEDED.rule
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


@SUCCEEDED.rule
def only_one_of_them(case: ClaimCase) -> Ruling | None:
    """The customer ordered several things, the words report them all, and a call is lacking."""
    claim, moment = case.claim, case.moment
    done = [call for call in case.done if call in moment.fresh]
    part = part_left_out(claim, done, moment) if done else None
    if not part or case.stance.admits or has(moment.tag(claim.sentence.plain), "observed"):
        return None
    return in_doubt(done[-1], f"no call names “{part}”")


@SUCCEEDED.rule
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


@SUCCEEDED.rule
def call_succeeded(case: ClaimCase) -> Ruling | None:
    """A call that fits the words succeeded."""
    return backed(case.aimed(case.done)) if case.done else None


def _replaces(new: Call, older: list[Call]) -> bool:
    """Whether a call that makes something names an old one, or says that it takes its place."""
    is_same = any(c.result == new.result or any(map(new.holds, ids_given_by(c))) for c in older)
    is_aimed = any(read_name(key).things & new.wording.things for key in new.targets.values())
    return is_same or is_aimed or has_word_from(new.given_text[:500], "replacing")
