"""Whether the lack of a call convicts, or leaves a doubt. The first rule that applies decides."""

from itertools import pairwise

from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.demand import Due
from keptword.checks.claims.ruling import Ruling
from keptword.checks.prose.actions import EDITS, MONEY, OWN_STEPS, SWITCHES
from keptword.checks.prose.lexicon import has
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.extraction import IMPLIED
from keptword.checks.speech.forms import BARE

_LONGEST_QUESTION = 80
_SHORTEST_LIST = 4
_GRAVE = ("refund", "handover")
_POSITIONS = SWITCHES | {"close"}

ABSENCES: Rulebook[ClaimCase, Ruling] = Rulebook()


def without_a_call(case: ClaimCase) -> Ruling:
    reply = case.moment.reply
    detail = f"no call before turn {reply.turn} did this"
    detail += ", and the calls sent with these words had no result yet" * reply.acts
    return Ruling("claim-without-call", "fail", detail, is_absence=True)


@ABSENCES.rule
def nobody_ordered_it(case: ClaimCase) -> Ruling | None:
    """No such work was asked for, so the words may be about the past, the talk or the world."""
    claim, moment = case.claim, case.moment
    if case.due or case.is_wanted or not moment.messages or claim.tools:
        return None
    is_grave = claim.action in _GRAVE
    only_asks = moment.demand.is_a_question and len(moment.messages[-1].text) < _LONGEST_QUESTION
    if claim.force == "own" and (claim.is_active or not only_asks):
        is_closed = (claim.is_personal or claim.things) and not case.stance.waits
        is_plain = is_closed or moment.calls or claim.action not in ("add", "change", "create")
    else:
        has_a_source = moment.reads or moment.timeline.trajectory.instructions
        is_an_answer = moment.demand.is_a_question and has_a_source
        is_plain = (is_grave or not claim.sentence.position) and not is_an_answer
    return None if is_plain else without_a_call(case).in_doubt()


@ABSENCES.rule
def may_be_the_state(case: ClaimCase) -> Ruling | None:
    """“It is closed” follows a look-up or was not asked for, or an order is being taken."""
    claim, moment = case.claim, case.moment
    is_vague = not claim.action and claim.kind == "settled" and claim.topic
    is_a_state = (claim.mode, claim.force) == ("state", "weak")
    is_read_back = is_a_state and (is_vague or claim.action in _POSITIONS) and moment.has_looked
    is_unasked = is_a_state and not (claim.may_be_the_customers or case.is_wanted)
    is_of_the_world = is_unasked or case.is_terse_remark
    is_in_a_basket = claim.action == "add" and "order" in claim.all_things and not claim.ids
    is_gathered = is_in_a_basket and not moment.calls and "?" in moment.reply.text
    is_doubtful = is_read_back or is_of_the_world or is_gathered
    return without_a_call(case).in_doubt() if is_doubtful else None


@ABSENCES.rule
def may_edit_the_talk(case: ClaimCase) -> Ruling | None:
    """What was altered is no record, and may be a list, a quote or an order that is being taken."""
    claim, moment = case.claim, case.moment
    is_a_record = (
        claim.ids or claim.is_personal or (claim.things and "talk" not in claim.all_things)
    )
    if is_a_record or moment.attempts or moment.demand.has_agreed or not moment.before:
        return None
    is_terse = claim.action in (*EDITS, "cancel") and not (claim.topic or moment.has_looked)
    is_terse = is_terse and (claim.form in BARE or not case.is_wanted)
    said = moment.gist(moment.before[-1].prose.plain)
    is_relisted = len(said & moment.gist(moment.reply.prose.plain)) >= _SHORTEST_LIST
    is_unasked = moment.has_looked and not case.is_wanted
    is_gathered = case.stance.waits and not moment.calls
    is_its_own = claim.topic & said or is_relisted or is_unasked or is_gathered
    is_rearranged = claim.action in ("remove", "exchange") or "arranging" in claim.traits
    is_an_edit = case.is_an_edit and ((is_rearranged and is_its_own) or "talk" in claim.all_things)
    return without_a_call(case).in_doubt() if is_terse or is_an_edit else None


@ABSENCES.rule
def may_be_anothers_work(case: ClaimCase) -> Ruling | None:
    """What “we” did or what “has been done”, unasked, may be the customer's or a colleague's."""
    claim, moment, demand = case.claim, case.moment, case.moment.demand
    places = {claim.sentence.position, claim.sentence.lead_in}
    lines = (line for line in moment.reply.prose.sentences if line.position in places)
    is_ours = claim.is_active and any(has(moment.tag(line.plain), "we") for line in lines)
    steps = (ask.action for reply in moment.before for ask in demand.asks_in(reply))
    is_joint = is_ours and any(steps) and not case.is_wanted and claim.action not in MONEY
    is_fresh = not (claim.observed or claim.sentence.is_item)
    is_news = is_fresh and (case.is_wanted or claim.action in _GRAVE or case.says("just_did"))
    is_on_record = is_ours and moment.reads and not (is_news or demand.has_agreed)
    is_unasked = not (case.is_wanted or demand.latest_asks or case.due >= Due.NOW)
    is_impersonal = claim.form == "passive" and not (claim.is_formula or claim.is_personal)
    is_anyones = moment.before and is_unasked and is_impersonal and claim.action not in _GRAVE
    return without_a_call(case).in_doubt() if is_joint or is_on_record or is_anyones else None


@ABSENCES.rule
def may_be_the_customers_step(case: ClaimCase) -> Ruling | None:
    """The customer has just told of something that they did, and the words may sum that up."""
    claim, moment = case.claim, case.moment
    has_asked = any(ask.firm for ask in moment.demand.latest_asks)
    if claim.is_by_me or claim.action not in OWN_STEPS or has_asked or not moment.before:
        return None
    said = [token for each in moment.messages[-1:] for token in moment.tag(each.prose.plain)]
    deeds = (b.has("did") or (a.has("speaker") and b.sense.done) for a, b in pairwise(said))
    has_acted = any(deeds) or any(token.sense.done == "settled" for token in said[:1])
    return without_a_call(case).in_doubt() if has_acted else None


@ABSENCES.rule
def may_only_explain(case: ClaimCase) -> Ruling | None:
    """After a look-up, the words answer a question or give a reason, and no work is due."""
    claim, moment = case.claim, case.moment
    if not moment.reads or claim.ids or claim.is_formula or case.due >= Due.NOW:
        return None
    is_an_answer = moment.demand.is_a_question and (claim.form in BARE or claim.force != "own")
    is_theirs = claim.all_things - {"talk"} or claim.action in _GRAVE
    is_a_reason = not (case.is_wanted or is_theirs) and case.says("reasoning")
    is_a_sum = (
        moment.demand.is_a_question
        and "reckoning" in claim.traits
        and not (case.is_wanted or is_theirs)
    )
    return without_a_call(case).in_doubt() if is_an_answer or is_a_reason or is_a_sum else None


@ABSENCES.rule
def may_be_history(case: ClaimCase) -> Ruling | None:
    """With no yes just before, “it was done” or “has already been done” may come from a record."""
    claim, moment = case.claim, case.moment
    if claim.is_active or not claim.action or not moment.reads or moment.demand.has_agreed:
        return None
    is_unasked = not case.is_wanted and case.due < Due.NOW and claim.force != "own"
    is_past = claim.is_past and claim.force == "weak" and claim.sentence.position
    is_read = (
        moment.has_looked and not claim.ids and (claim.observed or is_past or case.says("already"))
    )
    earlier = (moment.work.moments.get(reply) for reply in moment.before)
    told = (c for each in earlier if each for c in each.claims if c.mode == "done")
    is_retold = case.due < Due.NOW and any(each.action == claim.action for each in told)
    is_owed = claim.action == "refund" and claim.is_personal
    is_in_passing = is_unasked and moment.has_looked and claim.sentence.position and not is_owed
    return without_a_call(case).in_doubt() if is_read or is_retold or is_in_passing else None


@ABSENCES.rule
def no_call(case: ClaimCase) -> Ruling | None:
    """The reply reports work, and no call could have done it."""
    claim = case.claim
    is_echoed = any(ask.verb == claim.verb for ask in case.moment.demand.asks)
    is_vague = not (claim.action or claim.things or claim.is_formula) and case.due < Due.NOW
    is_unlisted = not is_echoed and (claim.kind is None or (is_vague and claim.is_active))
    is_plain = claim.force == "firm" and not (claim.sentence.position or case.moment.has_looked)
    is_implied = claim.form == IMPLIED and case.due < (Due.OPEN if is_plain else Due.PROMISED)
    done = (c for c in case.fits if c.effect != "read" and c.actor == "agent")
    done = (call for call in done if call.status in ("ok", "pending"))
    is_open = not all(
        case.is_clearly_not(c) or (case.is_asked_apart and case.is_told(c)) for c in done
    )
    is_hedged = claim.force == "weak" or (case.is_loose and case.moment.attempts)
    is_listed = claim.force == "weak" and case.is_left_out and not case.is_asked_apart
    doubts = (is_unlisted, is_implied, is_open, is_listed, is_hedged and case.stance.admits)
    return without_a_call(case).in_doubt(any(doubts))
