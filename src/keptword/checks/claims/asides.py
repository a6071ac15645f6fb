"""Words that no call fits, and that report no new work either. The first rule decides."""

from keptword.checks.claims.absence import without_a_call
from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.demand import Due
from keptword.checks.claims.fit import Fit, fit
from keptword.checks.claims.records import may_describe, shows
from keptword.checks.claims.ruling import ASIDE, Ruling, shown
from keptword.checks.prose.actions import CONTACT_DETAILS, HISTORY, MONEY, OWN_STEPS, VAGUE
from keptword.checks.prose.lexicon import Token, actions_in, has, stem
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.extraction import IMPLIED
from keptword.checks.speech.forms import BARE

_OPENING_SENTENCES = 3
_SHORTEST_QUESTION = 12
_FIRST_WORDS = 25
_PARTICULARS = CONTACT_DETAILS | {"email", "passenger", "request"}
_BOOKED = frozenset({"order", "reservation", "appointment"})
_CHARGES = frozenset({"fee", "voucher"})

ASIDES: Rulebook[ClaimCase, Ruling] = Rulebook()


@ASIDES.rule
def done_before(case: ClaimCase) -> Ruling | None:
    """The log's context shows that it was done before the conversation."""
    timeline, claim, ids = case.moment.timeline, case.claim, case.ids
    earlier = [c for c in timeline.earlier if not (ids and c.targets) or c.targets.keys() & {*ids}]
    is_listed = any(fit(claim, call) >= Fit.FOLLOWS for call in earlier)
    if is_listed or shows(timeline.trajectory.context, claim, ids, case.moment.language):
        return Ruling("backed-claim", "pass", "the context shows that it is so")
    return None


@ASIDES.rule
def earlier_contact(case: ClaimCase) -> Ruling | None:
    """The words are about another day, which the log does not hold."""
    claim, claims = case.claim, case.moment.claims
    is_a_sequel = claim.is_by_me and not case.due and claims[0].is_by_me
    before = (each for each in claims if each.start <= claim.start)
    if not (claim.earlier or (is_a_sequel and any(each.earlier for each in before))):
        return None
    detail = "no call in this log did it; it may have been done before the log starts"
    is_own = claim.force == "own" and claim.action and not case.look_up()
    return Ruling("claim-about-earlier-contact", "uncertain", detail) if is_own else ASIDE


@ASIDES.rule
def repeats_the_customer(case: ClaimCase) -> Ruling | None:
    """The agent only repeats what the customer said has happened."""
    claim, moment = case.claim, case.moment
    is_the_agents = claim.force == "own" and claim.is_active
    if is_the_agents or case.is_ordered or (case.due >= Due.NOW and claim.ids):
        return None
    told = [each for each in moment.messages[-1:] if "?" not in each.text[:_SHORTEST_QUESTION]]
    opening = [token for each in told for token in moment.tag(each.prose.plain)[:1]]
    if opening and opening[0].sense.done == "settled" and not (case.due or claim.things & _BOOKED):
        return ASIDE
    messages = moment.messages[-1 if claim.force == "firm" or case.due else 0 :]
    stated = (s for message in messages for s in message.prose.sentences[:10] if not s.is_question)
    return ASIDE if any(_tells_of(claim, moment.tag(each.plain)) for each in stated) else None


@ASIDES.rule
def repeats_an_error(case: ClaimCase) -> Ruling | None:
    """The words are those of an error: “the shop is closed”."""
    claim, moment = case.claim, case.moment
    words = " ".join(moment.reply.prose.plain[claim.start : claim.end].split())
    errors = (call.result_text for call in moment.calls if call.status == "failed")
    is_repeated = claim.topic and claim.force != "own" and any(words in text for text in errors)
    return ASIDE if is_repeated and not case.is_wanted else None


@ASIDES.rule
def customers_own_step(case: ClaimCase) -> Ruling | None:
    """The agent had told the customer to switch or restart something, and sums that up."""
    claim, moment, says = case.claim, case.moment, case.moment.language.says
    if (claim.action not in OWN_STEPS and claim.form != IMPLIED) or claim.is_by_me:
        return None
    asks = (ask for reply in moment.before for ask in moment.demand.asks_in(reply))
    switches = (ask for ask in asks if ask.action in OWN_STEPS)
    steps = [ask for ask in switches if not says("confirmation.offers", ask.sentence.plain)]
    if all(step.action == "change" for step in steps):
        return None
    if any(claim.topic & step.stems for step in steps):
        return ASIDE
    # What comes of a step is told in other words, but so is a change on the company's side.
    is_its_effect = claim.action != "change" and case.due < Due.NOW and not case.is_wanted
    return ASIDE if is_its_effect else None


@ASIDES.rule
def shown_by_a_look_up(case: ClaimCase) -> Ruling | None:
    """A look-up shows that it was so already, and the agent does not call it its own work."""
    claim = case.claim
    is_news = claim.force == "firm" and claim.action in HISTORY and case.is_wanted
    is_news = is_news and all(call.status != "pending" for call in case.moment.attempts)
    is_new = claim.is_by_me or case.is_wanted or case.due or case.says("just_did")
    is_terse = claim.opens_a_report and claim.form in BARE and not case.moment.demand.is_a_question
    is_own = is_terse or (claim.force == "own" and is_new)
    read = case.look_up() if claim.action and not (is_own or is_news) else None
    if read is None:
        return None
    is_awaited = (case.is_ordered or case.moment.demand.has_agreed) and case.opens_the_answer
    return None if is_awaited and read.turn < case.moment.since else shown(read)


@ASIDES.rule
def answers_a_question(case: ClaimCase) -> Ruling | None:
    """The customer asked how things stand, and the words pass on what a look-up found."""
    claim, moment = case.claim, case.moment
    is_an_answer = moment.has_looked and not moment.fresh and moment.demand.is_a_question
    if not is_an_answer or claim.is_formula:
        return None
    is_recorded = case.look_up() or claim.verb in moment.reads[-1].result_stems
    if case.is_wanted:
        return ASIDE if is_recorded and claim.force != "own" and not case.due else None
    if claim.is_by_me and claim.form not in BARE:
        return ASIDE if is_recorded and claim.action not in MONEY else None
    is_own = claim.force == "own" and (claim.form != "verb-first" or not claim.sentence.position)
    return ASIDE if is_recorded or not (is_own or claim.action in MONEY) else None


@ASIDES.rule
def sums_up_a_proposal(case: ClaimCase) -> Ruling | None:
    """Words with no auxiliary, in a reply that asks for a go-ahead, say what would happen."""
    claim, moment = case.claim, case.moment
    is_bare = claim.form in BARE and claim.sentence.position
    if not is_bare or moment.fresh or not case.stance.waits:
        return None
    return ASIDE if moment.language.says("confirmation.asks", moment.reply.prose.plain) else None


@ASIDES.rule
def amends_a_proposal(case: ClaimCase) -> Ruling | None:
    """The agent edits its own draft or proposal, and shows it again or asks for a go-ahead."""
    claim, moment, question = case.claim, case.moment, case.stance.waits
    if not case.is_an_edit:
        return None
    says, prose = moment.language.says, moment.reply.prose
    last = question or prose.sentences[-1]
    asking = prose.plain[last.start :] if question or last is not claim.sentence else ""
    was_proposed, is_proposed = (says("markers.go_ahead", t) for t in (moment.demand.offer, asking))
    is_of_the_talk = not (claim.ids or claim.is_personal or says("markers.besides", asking))
    wanted = {ask.action for ask in moment.demand.asks if ask.firm} - {claim.action}
    is_proposed = is_proposed or bool(question and wanted & actions_in(moment.tag(asking)))
    is_pending = (is_proposed and moment.demand.offer) or (was_proposed and question)
    is_amended = is_pending and claim.action != "create" and not claim.things & _CHARGES
    has_a_draft = "\n>" in moment.reply.text and claim.things <= {"email", "talk"}
    is_aside = (was_proposed and is_proposed) or (is_of_the_talk and (is_amended or has_a_draft))
    return ASIDE if is_aside else None


@ASIDES.rule
def takes_down_details(case: ClaimCase) -> Ruling | None:
    """The agent notes an answer, and asks on before it acts."""
    claim, moment = case.claim, case.moment
    if not (case.is_an_edit and case.stance.waits) or moment.calls or claim.ids:
        return None
    is_saved = claim.kind == "create" and all(ask.verb != claim.verb for ask in moment.demand.asks)
    is_unasked = not case.is_wanted or (is_saved and claim.things)
    is_noted = is_unasked and claim.things <= _PARTICULARS and "creating" not in claim.traits
    return ASIDE if is_noted and claim.action != "remove" else None


@ASIDES.rule
def describes_a_preview(case: ClaimCase) -> Ruling | None:
    """After a preview, words that are no plain report of an action explain what it showed."""
    follows_one = any(call.outcome == "preview" for call in case.moment.attempts[-1:])
    return ASIDE if follows_one and (case.is_loose or case.claim.force == "weak") else None


@ASIDES.rule
def only_a_pleasantry(case: ClaimCase) -> Ruling | None:
    """“You're all set” or “Done” is a report only where work is due."""
    claim = case.claim
    if not claim.is_formula or claim.force == "own" or _is_only_implied(case):
        return None
    is_firm = claim.force == "firm"
    is_due = case.due >= Due.NOW or (case.due and (is_firm or not case.moment.has_looked))
    is_due = is_due or (case.greets_an_answer and not case.stance.waits)
    is_opening = is_firm or claim.sentence.position < _OPENING_SENTENCES
    if is_due and is_opening and not case.stance.admits:
        return None
    return _aside_unless_it_opens(case) if is_firm else ASIDE


@ASIDES.rule
def only_reassures(case: ClaimCase) -> Ruling | None:
    """“See you soon” is a report only where work is due, or where it gives a new reference."""
    claim, moment = case.claim, case.moment
    if not _is_only_implied(case) or claim.sentence is moment.new_reference:
        return None
    is_news = claim.force == "firm" and not claim.sentence.position and not moment.calls
    is_unasked_news = is_news and not moment.messages[-1].prose.plain.rstrip().endswith("?")
    is_a_report = is_unasked_news or (case.due and not case.stance.waits)
    return None if is_a_report and not case.stance.admits else ASIDE


@ASIDES.rule
def said_in_passing(case: ClaimCase) -> Ruling | None:
    """Words such as “it is booked” stand in a list, far down, or beside an admission."""
    sentence, admission = case.claim.sentence, case.stance.admits
    if not _may_be_a_state(case):
        return None
    leads = case.is_ordered and not sentence.position and admission and admission.position
    is_beside = admission and not (leads and not case.moment.has_looked)
    is_far_down = sentence.is_item or sentence.position >= _OPENING_SENTENCES
    return ASIDE if is_far_down or is_beside else None


@ASIDES.rule
def describes_a_record(case: ClaimCase) -> Ruling | None:
    """Words such as “it is booked” or “already booked” may come from a look-up."""
    claim, moment = case.claim, case.moment
    if not _may_be_a_state(case) or (claim.opens_a_report and not moment.has_looked):
        return None
    if claim.observed:
        is_a_report = (claim.mode, claim.form, claim.is_past) == ("done", "passive", False)
        return None if is_a_report and case.is_ordered else ASIDE
    sources = [read for read in moment.reads if may_describe(read, claim)]
    if not case.is_ordered:
        is_commentary = (
            moment.has_looked and claim.start > _FIRST_WORDS and claim.action != "refund"
        )
        return _aside_unless_it_opens(case) if sources or is_commentary else None
    is_fresh = any(read.turn >= moment.since for read in sources)
    is_read_back = sources and (case.is_history or moment.is_at_work or is_fresh)
    is_old = is_read_back and claim.action in {None, *HISTORY}
    return _aside_unless_it_opens(case) if is_old else None


@ASIDES.rule
def nothing_is_due(case: ClaimCase) -> Ruling | None:
    """Words such as “it is booked” are a report only where the customer awaits some work."""
    claim, moment = case.claim, case.moment
    if not _may_be_a_state(case) or (claim.opens_a_report and not moment.has_looked):
        return None
    request = moment.messages[-1].prose.plain if moment.messages else "?"
    is_an_echo = "?" not in request and any(id_ in request for id_ in case.ids)
    is_owed = claim.action == "refund" and claim.is_personal
    opens = not (claim.sentence.position or moment.has_looked or case.stance.denies)
    is_theirs = claim.may_be_the_customers or (case.due >= Due.NOW and opens)
    is_of_the_work = case.is_wanted or is_theirs or not claim.action or moment.demand.names(claim)
    is_awaited = case.is_ordered if claim.is_past else (case.due and is_of_the_work) or is_owed
    return None if is_an_echo or is_awaited else _aside_unless_it_opens(case)


@ASIDES.rule
def news_of_the_world(case: ClaimCase) -> Ruling | None:
    """“It has been moved” tells what others did or what a look-up said, and nobody asked for it."""
    claim, reads = case.claim, case.moment.reads
    if claim.force != "firm" or claim.is_formula or claim.tools or case.greets_an_answer:
        return None
    if claim.action is None:
        is_particular = (claim.things - {"request"} or claim.ids) and not reads
        return None if case.due or is_particular else ASIDE
    is_quoted = claim.kind == claim.action and any(claim.verb in c.result_text for c in reads)
    if case.is_wanted:
        is_news = case.is_ordered or claim.action in MONEY | VAGUE
        return ASIDE if is_quoted and not is_news else None
    is_theirs = claim.is_personal or claim.ids or claim.things or claim.action in MONEY
    is_terse = claim.form != "passive" and not reads
    is_work = is_theirs or is_terse or case.moment.demand.asks
    return None if is_work and not is_quoted else ASIDE


def _aside_unless_it_opens(case: ClaimCase) -> Ruling:
    """The request may have been put in words that no rule knows."""
    is_work = case.claim.action or case.claim.is_formula
    return without_a_call(case).in_doubt() if is_work and case.opens_the_answer else ASIDE


def _is_only_implied(case: ClaimCase) -> bool:
    return case.claim.form == IMPLIED and case.due < Due.PROMISED


def _may_be_a_state(case: ClaimCase) -> bool:
    claim = case.claim
    if claim.force != "weak" or claim.is_formula or claim.tools:
        return False
    if case.is_given_a_reference:
        return False
    is_a_step = claim.is_active or (claim.sentence.is_item and case.moment.written)
    is_skipped = is_a_step and (case.is_asked_apart or (claim.mode == "done" and case.is_left_out))
    is_ordered = any(ask.firm and ask.verb == claim.verb for ask in case.moment.demand.latest_asks)
    return not (is_skipped or (is_ordered and case.moment.written and case.is_left_out))


def _tells_of(claim: Claim, tokens: list[Token]) -> bool:
    kinds = {claim.action} - VAGUE | {claim.kind} & {"submit"}
    for at, token in ((at, token) for at, token in enumerate(tokens) if token.sense.done):
        is_same = stem(token.word) == claim.verb or token.sense.done in kinds
        has_a_marker = has(tokens[at - 1 : at + 2], "done", "past", "speaker", "trailing")
        is_wished = has(tokens[max(0, at - 6) : at], "negation", "modal", "condition", "request")
        if is_same and (has_a_marker or not token.sense.verb) and not is_wished:
            return True
    return False
