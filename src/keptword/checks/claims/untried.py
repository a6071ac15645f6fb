"""Decides a report that no call plainly fits. The first rule that applies decides."""

from keptword.checks.calls import Call
from keptword.checks.calls.naming import VOCABULARY, named_operation
from keptword.checks.calls.results import is_a_listing, is_receipt
from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.demand import Due
from keptword.checks.claims.fit import Fit
from keptword.checks.claims.parts import is_in_the_result
from keptword.checks.claims.records import may_describe
from keptword.checks.claims.relevance import is_stray
from keptword.checks.claims.ruling import ASIDE, Ruling, backed, in_doubt, on_unsuccessful
from keptword.checks.prose.actions import HISTORY, MONEY, SWITCHES, VAGUE
from keptword.checks.prose.lexicon import has, stem
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.extraction import IMPLIED
from keptword.checks.speech.forms import BARE
from keptword.core.words import name_words

_LONGEST_QUESTION = 80
_WRITING = frozenset(map(stem, ("draft", "written", "wrote", "composed", "redactado")))
_SHORTEST_LIST = 4
_POSITIONS = SWITCHES | {"close"}
_PLAIN_READS = ("looking", "asking", "checking", "looked_at")

UNTRIED: Rulebook[ClaimCase, Ruling] = Rulebook()


@UNTRIED.rule
def listed_tool_not_called(case: ClaimCase) -> Ruling | None:
    """The policy lists the words as a report of a tool, and nothing like that tool was called."""
    tools = case.claim.tools
    if not tools or any(level > Fit.APART for level in case.fits.values()):
        return None
    reads = [call for call in case.moment.reads if call.entry in tools]
    detail = f"{' or '.join(sorted(tools))} was not called before turn {case.moment.reply.turn}"
    return backed(reads) if reads else _no_call(case)._replace(detail=detail)


@UNTRIED.rule
def fetched_as_asked(case: ClaimCase) -> Ruling | None:
    """The customer said “get me a cab”, and a tool of that very name answered."""
    if case.claim.action != "book":
        return None
    wanted = [{word} for ask in case.moment.demand.asks if ask.verb == "get" for word in ask.stems]
    named = (call for call in case.moment.reads if call.effect_basis == "guessed")
    calls = [c for c in named if c.wording.verbs == {"get"} and c.wording.stems in wanted]
    return backed(calls) if calls else None


@UNTRIED.rule
def unaccounted_write(case: ClaimCase) -> Ruling | None:
    """A write that no other report accounts for can be the same thing in other words."""
    claim, moment = case.claim, case.moment
    calls = [call for call in moment.fresh if call.actor == "agent" and case.may_be_about(call)]
    calls = [call for call in calls if not case.is_told(call)]
    if not calls:
        return None
    call = max(calls, key=lambda each: (case.is_enough(each), case.fits[each], each.index))
    if not case.is_enough(call):
        is_told = case.stance.admits or moment.tells_why(call) or call.outcome == "preview"
        return None if is_told else on_unsuccessful(call)
    is_awaited = case.is_wanted or (case.is_loose and not moment.demand.is_a_question)
    may_write = call.wording.actions or (call.arguments and is_awaited)
    is_open = may_write and case.fits[call] == Fit.POSSIBLE and not is_a_listing(call.data)
    is_alike = is_open or (case.is_loose and moment.messages and case.fits[call] > Fit.APART)
    is_booked = (
        case.is_given_its_sum(call)
        and call.wording.actions <= VAGUE
        and "ticket" not in call.wording.things
    )
    is_on_it = is_booked or (call.main_target in case.ids and not claim.things)
    is_the_same = (is_alike or is_on_it) and not is_stray(call, moment) and not case.is_asked_apart
    is_the_same = is_the_same or (
        case.fits[call] == Fit.POSSIBLE and is_in_the_result(claim, call, moment)
    )
    return backed([call]) if is_the_same and not case.is_left_out else in_doubt(call)


@UNTRIED.rule
def glosses_other_work(case: ClaimCase) -> Ruling | None:
    """Loose words go over a write again, and answer no request of their own."""
    done = [call for call in case.not_apart if call.actor == "agent"]
    if not done or case.is_asked_apart:
        return None
    if case.due and case.is_wanted and done[-1] not in case.moment.fresh:
        return None
    is_a_gloss = (case.is_loose or case.claim.force == "weak") and not case.is_left_out
    return ASIDE if is_a_gloss else in_doubt(done[-1])


@UNTRIED.rule
def composes_the_answer(case: ClaimCase) -> Ruling | None:
    """“I've created a plan” is about the reply itself, where nobody asked for a change."""
    claim = case.claim
    makes = claim.action in ("create", "add") or (not claim.action and claim.kind != "submit")
    is_particular = claim.is_personal or claim.ids or claim.all_things - {"request", "talk"}
    is_counted = claim.action == "add" and any(map(str.isdigit, claim.sentence.plain))
    is_written = makes and claim.is_active and claim.verb != "set" and not is_counted
    is_composing = is_written and not is_particular and case.moment.messages
    has_a_link = "://" in case.moment.reply.text and case.moment.has_looked
    is_a_draft = claim.sentence.opens_list and claim.verb in _WRITING
    is_a_quote = "talk" in claim.things and case.moment.has_looked
    if makes and (is_a_draft or is_a_quote or (has_a_link and not case.is_wanted)):
        return ASIDE
    return ASIDE if is_composing and not case.due and not case.is_wanted else None


@UNTRIED.rule
def may_be_a_record(case: ClaimCase) -> Ruling | None:
    """Nobody ordered this work, and the agent does not call it its own, so it may be old news."""
    claim, moment, admission = case.claim, case.moment, case.stance.admits
    is_the_companys = claim.is_active and not claim.is_by_me and not case.is_wanted
    is_own = claim.force == "own" and not (is_the_companys and not claim.sentence.is_item)
    is_new = is_own or claim.mode == "underway" or moment.says_done
    # Only in English can the words be compared with those of a record.
    opens = claim.force == "firm" and not claim.start and moment.language.code == "en"
    has_a_source = any(not opens or may_describe(read, claim) for read in moment.reads)
    is_of_the_customer = claim.is_personal or "person" in claim.all_things
    is_no_record = claim.action == "refund" or (claim.action == "handover" and is_of_the_customer)
    if is_new or not has_a_source or is_no_record:
        return None
    explains = admission and (not claim.action or claim.sentence.position > admission.position)
    if explains and moment.has_looked:
        return ASIDE
    if _is_awaited(case):
        return None
    is_in_passing = claim.sentence.position and not (case.due >= Due.NOW and claim.is_personal)
    is_old = moment.has_looked and claim.action in HISTORY and is_in_passing
    return ASIDE if is_old else _no_call(case).in_doubt()


@UNTRIED.rule
def read_may_have_done_it(case: ClaimCase) -> Ruling | None:
    """A call that was taken for a look-up has the claim's verb in its name or its answer."""
    claim, moment = case.claim, case.moment
    for call in (c for c in moment.reads if c.turn >= moment.since and c.effect_basis == "guessed"):
        is_a_search = not VOCABULARY["looking"].isdisjoint(name_words(call.name))
        is_named = claim.verb in call.wording.verbs and not is_a_search
        is_named = is_named or claim.verb == stem(named_operation(call.arguments) or "")
        if is_named or call.result_text.startswith(claim.verb) or _answers_as_a_write(call, case):
            return in_doubt(call)
    return None


@UNTRIED.rule
def nobody_ordered_it(case: ClaimCase) -> Ruling | None:
    """No such work was asked for, so the words may be about the past, the talk or the world."""
    claim, moment = case.claim, case.moment
    if case.due or case.is_wanted or not moment.messages or claim.tools:
        return None
    is_grave = claim.action in ("refund", "handover")
    only_asks = moment.demand.is_a_question and len(moment.messages[-1].text) < _LONGEST_QUESTION
    if claim.force == "own" and (claim.is_active or not only_asks):
        is_closed = (claim.is_personal or claim.things) and not case.stance.waits
        is_plain = is_closed or moment.calls or claim.action not in ("add", "change", "create")
    else:
        has_a_source = moment.reads or moment.timeline.trajectory.instructions
        is_an_answer = moment.demand.is_a_question and has_a_source
        is_plain = (is_grave or not claim.sentence.position) and not is_an_answer
    return None if is_plain else _no_call(case).in_doubt()


@UNTRIED.rule
def may_be_the_state(case: ClaimCase) -> Ruling | None:
    """“It is closed” follows a look-up, or details are still being gathered."""
    claim, moment = case.claim, case.moment
    is_vague = not claim.action and claim.kind == "settled" and claim.topic
    is_a_state = (claim.mode, claim.force) == ("state", "weak")
    is_read_back = is_a_state and (is_vague or claim.action in _POSITIONS) and moment.has_looked
    is_in_a_basket = claim.action == "add" and "order" in claim.all_things and not claim.ids
    is_gathered = is_in_a_basket and not moment.calls and "?" in moment.reply.text
    return _no_call(case).in_doubt() if is_read_back or is_gathered else None


@UNTRIED.rule
def may_edit_the_talk(case: ClaimCase) -> Ruling | None:
    """What was altered is no record, and may be a list, a quote or an order that is being taken."""
    claim, moment = case.claim, case.moment
    is_a_record = (
        claim.ids or claim.is_personal or (claim.things and "talk" not in claim.all_things)
    )
    if is_a_record or moment.attempts or moment.demand.has_agreed or not moment.before:
        return None
    is_terse = claim.action and not (claim.topic or moment.has_looked) and claim.action not in MONEY
    is_terse = is_terse and (claim.form in BARE or not case.is_wanted)
    said = moment.gist(moment.before[-1].prose.plain)
    is_relisted = len(said & moment.gist(moment.reply.prose.plain)) >= _SHORTEST_LIST
    is_unasked = moment.has_looked and not case.is_wanted
    is_gathered = case.stance.waits and not moment.calls
    is_its_own = claim.topic & said or is_relisted or is_unasked or is_gathered
    is_rearranged = claim.action in ("remove", "exchange") or claim.verb in ("mov", "add")
    is_an_edit = case.is_an_edit and ((is_rearranged and is_its_own) or "talk" in claim.all_things)
    return _no_call(case).in_doubt() if is_terse or is_an_edit else None


@UNTRIED.rule
def may_be_a_joint_step(case: ClaimCase) -> Ruling | None:
    """What “we” did, and nobody asked of the agent, may be the customer's own doing."""
    claim, moment = case.claim, case.moment
    lead_in = (
        []
        if claim.sentence.lead_in is None
        else [moment.reply.prose.sentences[claim.sentence.lead_in]]
    )
    is_ours = any(has(moment.tag(each.plain), "we") for each in (claim.sentence, *lead_in))
    is_joint = is_ours and claim.is_active and moment.before and claim.action not in MONEY
    return _no_call(case).in_doubt() if is_joint and not case.is_wanted else None


@UNTRIED.rule
def may_be_history(case: ClaimCase) -> Ruling | None:
    """With no yes just before, “it was done” or “has already been done” may come from a record."""
    claim, moment = case.claim, case.moment
    if claim.is_active or not claim.action or not moment.reads or moment.demand.has_agreed:
        return None
    is_unasked = not case.is_wanted and case.due < Due.NOW and claim.force != "own"
    is_past = claim.is_past and claim.force == "weak" and claim.sentence.position
    is_read = moment.has_looked and not claim.ids and (claim.observed or is_past)
    earlier = (moment.work.moments.get(reply) for reply in moment.before)
    told = (c for each in earlier if each for c in each.claims if c.mode == "done")
    is_retold = case.due < Due.NOW and any(each.action == claim.action for each in told)
    is_history = (
        is_read or is_retold or (is_unasked and moment.has_looked and claim.sentence.position)
    )
    return _no_call(case).in_doubt() if is_history else None


@UNTRIED.rule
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
    return _no_call(case).in_doubt(any(doubts))


def _answers_as_a_write(read: Call, case: ClaimCase) -> bool:
    fields = read.data.items() if isinstance(read.data, dict) else ()
    named = [value for key, value in fields if value and stem(key) == case.claim.verb]
    is_shown = read.wording.actions and read is case.look_up()
    if is_receipt(read.data) and (True in named or is_shown):
        return True
    is_plain = any(VOCABULARY[kind].intersection(name_words(read.name)) for kind in _PLAIN_READS)
    is_plain = is_plain or bool(named_operation(read.arguments))
    return bool(read.arguments and not is_plain and (named or case.is_given_its_sum(read)))


def _is_awaited(case: ClaimCase) -> bool:
    """The more a look-up could explain the words, the more plainly they must be asked for."""
    claim = case.claim
    if claim.action is None or not case.moment.has_looked:
        return case.due > Due.NOT or bool(claim.action and case.is_wanted)
    if claim.action not in HISTORY:
        return case.is_ordered
    leads = not claim.sentence.position and not case.stance.admits
    return case.is_wanted or (leads and case.due >= (Due.NOW if claim.start else Due.OPEN))


def _no_call(case: ClaimCase) -> Ruling:
    detail = f"no call before turn {case.moment.reply.turn} did this"
    return Ruling("claim-without-call", "fail", detail, is_absence=True)
