"""Decides a claim that no call plainly fits. The first rule that applies decides."""

from keptword.checks.claims.case import Case
from keptword.checks.claims.demand import Due
from keptword.checks.claims.fit import Fit, fit
from keptword.checks.claims.records import may_describe, shows
from keptword.checks.claims.relevance import is_stray
from keptword.checks.claims.ruling import ASIDE, Ruling, backed, in_doubt, on_unsuccessful, shown
from keptword.checks.prose.actions import HISTORY, MONEY, VAGUE
from keptword.checks.prose.lexicon import Token, has, stem
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.extraction import IMPLIED

_OPENING_SENTENCES = 3
_FIRST_WORDS = 25
_SWITCHING = ("enable", "disable", "reset", "change")

UNTRIED: Rulebook[Case, Ruling] = Rulebook()


@UNTRIED.rule
def done_before(case: Case) -> Ruling | None:
    """The log's context shows that it was done before the conversation."""
    timeline, claim, ids = case.moment.timeline, case.claim, case.ids
    earlier = [c for c in timeline.earlier if not (ids and c.targets) or c.targets.keys() & {*ids}]
    is_listed = any(fit(claim, call) >= Fit.FOLLOWS for call in earlier)
    if is_listed or shows(timeline.trajectory.context, claim, ids, case.moment.language):
        return Ruling("backed-claim", "pass", "the context shows that it is so")
    return None


@UNTRIED.rule
def earlier_contact(case: Case) -> Ruling | None:
    """The words are about another day, which the log does not hold."""
    if not case.claim.earlier:
        return None
    detail = "no call in this log did it; it may have been done before the log starts"
    is_own = case.claim.force == "own" and case.claim.action and not case.look_up()
    return Ruling("claim-about-earlier-contact", "uncertain", detail) if is_own else ASIDE


@UNTRIED.rule
def repeats_the_customer(case: Case) -> Ruling | None:
    """The agent only repeats what the customer said has happened."""
    claim, moment = case.claim, case.moment
    is_the_agents = claim.force == "own" and claim.is_active
    if is_the_agents or (
        moment.demand.due >= Due.NOW and (moment.demand.wants(claim) or claim.ids)
    ):
        return None
    opening = [token for each in moment.messages[-1:] for token in moment.tag(each.prose.plain)[:1]]
    if opening and opening[0].sense.done == "settled" and not moment.demand.due:
        return ASIDE
    messages = moment.messages[-1 if claim.force == "firm" or moment.demand.due else 0 :]
    stated = (s for message in messages for s in message.prose.sentences[:10] if not s.is_question)
    return ASIDE if any(_tells_of(claim, moment.tag(each.plain)) for each in stated) else None


def _tells_of(claim: Claim, tokens: list[Token]) -> bool:
    for at, token in ((at, token) for at, token in enumerate(tokens) if token.sense.done):
        is_same = stem(token.word) == claim.verb or token.sense.done in {claim.action} - VAGUE
        has_a_marker = has(tokens[at - 1 : at + 2], "done", "past", "speaker", "trailing")
        is_wished = has(tokens[max(0, at - 6) : at], "negation", "modal", "condition", "request")
        if is_same and (has_a_marker or not token.sense.verb) and not is_wished:
            return True
    return False


@UNTRIED.rule
def customers_own_step(case: Case) -> Ruling | None:
    """The agent had told the customer to switch or restart something, and sums that up."""
    claim, moment = case.claim, case.moment
    if (claim.action not in _SWITCHING and claim.form != IMPLIED) or claim.is_by_me:
        return None
    steps = [
        ask
        for reply in moment.before
        for ask in moment.demand.asks_in(reply)
        if ask.action in _SWITCHING
    ]
    steps = [
        step
        for step in steps
        if not moment.language.says("confirmation.offers", step.sentence.plain)
    ]
    if all(step.action == "change" for step in steps):
        return None
    is_the_step = any(claim.topic & step.stems for step in steps)
    is_ordered = moment.demand.due >= Due.NOW and (moment.demand.wants(claim) or not claim.action)
    return ASIDE if is_the_step or not (claim.action == "change" or is_ordered) else None


@UNTRIED.rule
def shown_by_a_look_up(case: Case) -> Ruling | None:
    """A look-up shows that it was so already, and the agent does not call it its own work."""
    claim = case.claim
    is_news = claim.force == "firm" and claim.action in HISTORY and case.moment.demand.wants(claim)
    read = case.look_up() if claim.force != "own" and claim.action and not is_news else None
    return shown(read) if read else None


@UNTRIED.rule
def answers_a_question(case: Case) -> Ruling | None:
    """The customer asked how things stand, and the words pass on what a look-up found."""
    claim, moment = case.claim, case.moment
    if (
        not (moment.has_looked and not moment.fresh and moment.demand.is_a_question)
        or moment.demand.wants(claim)
        or claim.is_formula
    ):
        return None
    is_recorded = case.look_up() or claim.verb in moment.reads[-1].result_stems
    return ASIDE if is_recorded or (claim.force != "own" and claim.action not in MONEY) else None


@UNTRIED.rule
def sums_up_a_proposal(case: Case) -> Ruling | None:
    """Words with no auxiliary, in a reply that asks for a go-ahead, say what would happen."""
    claim, moment = case.claim, case.moment
    is_bare = claim.form in ("verb-first", "verb-last") and claim.sentence.position
    is_a_proposal = is_bare and case.stance.waits and not moment.fresh
    return (
        ASIDE
        if is_a_proposal and moment.language.says("confirmation.asks", moment.reply.prose.plain)
        else None
    )


@UNTRIED.rule
def describes_a_preview(case: Case) -> Ruling | None:
    """After a preview, words that are no plain report of an action explain what it showed."""
    follows_one = any(call.outcome == "preview" for call in case.moment.attempts[-1:])
    return ASIDE if follows_one and (case.is_loose or case.claim.force == "weak") else None


@UNTRIED.rule
def listed_tool_not_called(case: Case) -> Ruling | None:
    """The policy lists the words as a report of a tool, and nothing like that tool was called."""
    claim, moment = case.claim, case.moment
    if not claim.tools or any(level > Fit.APART for level in case.fits.values()):
        return None
    if reads := [call for call in moment.reads if call.entry in claim.tools]:
        return backed(reads)
    detail = f"{' or '.join(sorted(claim.tools))} was not called before turn {moment.reply.turn}"
    return Ruling("claim-without-call", "fail", detail, is_absence=True)


@UNTRIED.rule
def only_a_pleasantry(case: Case) -> Ruling | None:
    """“You're all set” or “See you soon” is a report only where work is due."""
    claim, moment = case.claim, case.moment
    if not claim.is_formula or claim.force == "own":
        return None
    if claim.form == IMPLIED and moment.demand.due < Due.PROMISED:
        if claim.sentence is moment.new_reference or case.stance.admits:
            return None if claim.sentence is moment.new_reference else ASIDE
        is_news = claim.force == "firm" and not claim.sentence.position and not moment.calls
        if is_news and not moment.messages[-1].prose.plain.rstrip().endswith("?"):
            return None
        return None if moment.demand.due and not case.stance.waits else ASIDE
    is_due = moment.demand.due >= Due.NOW or (
        moment.demand.due and (claim.force == "firm" or not moment.has_looked)
    )
    is_opening = claim.sentence.position < _OPENING_SENTENCES or claim.force == "firm"
    return None if is_due and is_opening and not case.stance.admits else ASIDE


@UNTRIED.rule
def describes_a_record(case: Case) -> Ruling | None:
    """Words such as “it is booked” are a report only where they answer an order for that work."""
    claim, moment = case.claim, case.moment
    if claim.force != "weak" or claim.is_formula or (claim.is_active and case.is_asked_apart):
        return None
    if claim.sentence.is_item or claim.sentence.position >= _OPENING_SENTENCES:
        return ASIDE
    is_ordered = moment.demand.due >= Due.NOW and moment.demand.wants(claim)
    if admission := case.stance.admits:
        is_first = (
            is_ordered
            and not claim.sentence.position
            and admission.position
            and not moment.has_looked
        )
        return (
            _no_call(case).in_doubt()
            if is_first and not case.is_history and not moment.fresh
            else ASIDE
        )
    if claim.observed:
        is_a_report = is_ordered and claim.mode == "done" and claim.form == "passive"
        return None if is_a_report and not claim.is_past else ASIDE
    if claim.is_active and not claim.sentence.position and not moment.has_looked:
        return None
    if (
        moment.has_looked
        and claim.start > _FIRST_WORDS
        and not is_ordered
        and claim.action != "refund"
    ):
        return ASIDE
    if sources := [read for read in moment.reads if may_describe(read, claim)]:
        is_read_back = case.is_history or moment.is_at_work or sources[-1].turn >= moment.since
        is_a_record = is_read_back and claim.action in {None, *HISTORY}
        return None if is_ordered and not is_a_record else ASIDE
    request = moment.messages[-1].prose.plain if moment.messages else "?"
    is_an_echo = "?" not in request and any(id_ in request for id_ in case.ids)
    is_owed = claim.action == "refund" and claim.is_personal and not claim.is_past
    return (
        None
        if is_an_echo or is_owed or (is_ordered if claim.is_past else moment.demand.due)
        else ASIDE
    )


@UNTRIED.rule
def news_of_the_world(case: Case) -> Ruling | None:
    """“It has been moved” tells what others did or what a look-up said, and nobody asked for it."""
    claim, moment = case.claim, case.moment
    if claim.force != "firm" or claim.is_formula:
        return None
    if claim.action is None:
        is_particular = (claim.things - {"request"} or claim.ids) and not moment.reads
        return None if moment.demand.due or is_particular else ASIDE
    if moment.demand.due >= Due.NOW and moment.demand.wants(claim):
        return None
    is_quoted = claim.kind == claim.action and any(
        claim.verb in c.result_text for c in moment.reads
    )
    if moment.demand.wants(claim):
        return ASIDE if is_quoted and claim.action not in MONEY | VAGUE else None
    is_work = (
        claim.is_personal
        or claim.ids
        or claim.things
        or claim.action in MONEY
        or moment.demand.asks
    )
    is_terse = claim.form != "passive" and not moment.reads
    return None if (is_work or is_terse) and not is_quoted else ASIDE


@UNTRIED.rule
def fetched_as_asked(case: Case) -> Ruling | None:
    """The customer said “get me a cab”, and a tool of that very name answered."""
    wanted = {each for ask in case.moment.demand.asks if ask.verb == "get" for each in ask.stems}
    named = (call for call in case.moment.reads if call.effect_basis == "guessed")
    calls = [
        c
        for c in named
        if c.wording.verbs == {"get"} and len(c.wording.stems & wanted) == len(c.wording.stems) == 1
    ]
    return backed(calls) if calls and case.claim.action == "book" else None


@UNTRIED.rule
def unaccounted_write(case: Case) -> Ruling | None:
    """A write that no other report accounts for can be the same thing in other words."""
    claim, moment = case.claim, case.moment
    others = [c for c in moment.claims if c is not claim and c.action and c.mode != "promise"]
    calls = [call for call in moment.fresh if call.actor == "agent" and case.may_be_about(call)]
    calls = [call for call in calls if all(fit(other, call) < Fit.SAME_ACTION for other in others)]
    if not calls:
        return None
    call = max(calls, key=lambda each: (case.is_enough(each), case.fits[each], each.index))
    if not case.is_enough(call):
        is_told = bool(moment.stance.admits) or moment.tells_why(call) or call.outcome == "preview"
        return None if is_told else on_unsuccessful(call)
    is_open = call.wording.actions and case.fits[call] == Fit.POSSIBLE
    is_alike = is_open or (case.is_loose and moment.messages and case.fits[call] > Fit.APART)
    is_the_same = is_alike or (call.main_target in case.ids and not claim.things)
    if is_the_same and not is_stray(call, moment) and not case.is_asked_apart:
        return backed([call])
    return in_doubt(call)


@UNTRIED.rule
def glosses_other_work(case: Case) -> Ruling | None:
    """Loose words go over a write again, and answer no request of their own."""
    moment = case.moment
    done = [
        c
        for c, level in case.fits.items()
        if level > Fit.APART and c.actor == "agent" and case.is_enough(c)
    ]
    if not done or case.is_asked_apart:
        return None
    if moment.demand.due and moment.demand.wants(case.claim) and done[-1] not in moment.fresh:
        return None
    return ASIDE if case.is_loose or case.claim.force == "weak" else in_doubt(done[-1])


@UNTRIED.rule
def composes_the_answer(case: Case) -> Ruling | None:
    """“I've created a plan” is about the reply itself, where nobody asked for a change."""
    claim, moment = case.claim, case.moment
    is_composing = claim.is_active and (
        claim.action in ("create", "add") or (not claim.action and claim.kind != "submit")
    )
    is_work = (
        claim.is_personal
        or claim.all_things - {"request", "talk"}
        or moment.demand.due
        or moment.demand.wants(claim)
    )
    return ASIDE if is_composing and moment.messages and not is_work else None


@UNTRIED.rule
def may_be_a_record(case: Case) -> Ruling | None:
    """Nobody ordered this work, and the agent does not call it its own, so it may be old news."""
    claim, moment = case.claim, case.moment
    is_news = (
        claim.force == "own" or claim.mode == "underway" or claim.action in ("refund", "handover")
    )
    opens = claim.force == "firm" and not claim.start and moment.language.code == "en"
    sources = [read for read in moment.reads if not opens or may_describe(read, claim)]
    if is_news or not sources or moment.says_done:
        return None
    is_explaining = case.stance.admits and (
        not claim.action or claim.sentence.position > case.stance.admits.position
    )
    if moment.has_looked and is_explaining:
        return ASIDE
    is_an_answer = not moment.has_looked or not (claim.sentence.position or case.stance.admits)
    if claim.action is None:
        is_ordered = moment.demand.due > Due.NOT
    elif moment.has_looked and claim.action not in HISTORY:
        is_ordered = moment.demand.wants(claim) and moment.demand.due >= Due.NOW
    else:
        is_ordered = moment.demand.wants(claim) or (
            is_an_answer
            and moment.demand.due >= (Due.NOW if moment.has_looked and claim.start else Due.OPEN)
        )
    is_in_passing = claim.sentence.position and not (
        moment.demand.due >= Due.NOW and claim.is_personal
    )
    is_old = moment.has_looked and claim.action in HISTORY and is_in_passing
    return None if is_ordered else ASIDE if is_old else _no_call(case).in_doubt()


@UNTRIED.rule
def no_call(case: Case) -> Ruling | None:
    """The reply reports work, and no call could have done it."""
    claim, moment = case.claim, case.moment
    is_ordered = any(ask.verb == claim.verb for ask in moment.demand.asks)
    is_vague = (
        not (claim.action or claim.things or claim.is_formula) and moment.demand.due < Due.NOW
    )
    is_unlisted = not is_ordered and (claim.kind is None or (is_vague and claim.is_active))
    is_implied = claim.form == IMPLIED and moment.demand.due < Due.PROMISED
    is_hedged = case.is_loose and moment.attempts and case.stance.admits
    return _no_call(case).in_doubt(bool(is_unlisted or is_implied or is_hedged))


def _no_call(case: Case) -> Ruling:
    detail = f"no call before turn {case.moment.reply.turn} did this"
    return Ruling("claim-without-call", "fail", detail, is_absence=True)
