"""Decides a report that no call plainly fits. The first rule that applies decides."""

from keptword.checks.calls import Call
from keptword.checks.calls.naming import has_word_from, named_operation, read_name
from keptword.checks.calls.results import is_a_listing, is_receipt
from keptword.checks.claims.absence import without_a_call
from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.demand import Due
from keptword.checks.claims.fit import Fit
from keptword.checks.claims.parts import is_in_the_result
from keptword.checks.claims.records import may_describe
from keptword.checks.claims.relevance import is_quoted, is_stray
from keptword.checks.claims.ruling import ASIDE, Ruling, backed, in_doubt, on_unsuccessful
from keptword.checks.prose.actions import HISTORY, VAGUE
from keptword.checks.prose.lexicon import stem
from keptword.checks.rulebook import Rulebook
from keptword.core.words import name_words

_TEXTS = frozenset({"email", "note", "notice", "talk"})

UNTRIED: Rulebook[ClaimCase, Ruling] = Rulebook()


@UNTRIED.rule
def listed_tool_not_called(case: ClaimCase) -> Ruling | None:
    """The policy lists the words as a report of a tool, and nothing like that tool was called."""
    tools = case.claim.tools
    if not tools or any(level > Fit.APART for level in case.fits.values()):
        return None
    reads = [call for call in case.moment.reads if call.entry in tools]
    detail = f"{' or '.join(sorted(tools))} was not called before turn {case.moment.reply.turn}"
    return backed(reads) if reads else without_a_call(case)._replace(detail=detail)


@UNTRIED.rule
def fetched_as_asked(case: ClaimCase) -> Ruling | None:
    """The customer said “get me a cab”, and a tool of that very name answered."""
    if case.claim.action != "book":
        return None
    asks = (ask for ask in case.moment.demand.asks if "fetching" in ask.traits)
    wanted = [{word} for ask in asks for word in ask.stems]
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
    is_a_ledger = call.wording.actions <= VAGUE and "ticket" not in call.wording.things
    is_booked = is_a_ledger and case.is_given_its_sum(call)
    is_on_it = is_booked or (call.main_target in case.ids and not claim.things)
    is_the_same = (is_alike or is_on_it) and not is_stray(call, moment) and not case.is_asked_apart
    is_shown = case.fits[call] == Fit.POSSIBLE and is_in_the_result(claim, call, moment)
    is_alone = moment.fresh == [call] and case.fits[call] > Fit.APART and not case.is_asked_apart
    is_shown = is_shown or (is_alone and is_quoted(call, moment))
    is_doubted = case.is_left_out or case.has_other_words(call)
    return backed([call]) if (is_the_same or is_shown) and not is_doubted else in_doubt(call)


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
    """“I've created a plan” is about the reply itself, as a draft or a quote in it is."""
    claim = case.claim
    makes = claim.action in ("create", "add") or (not claim.action and claim.kind != "submit")
    is_particular = claim.is_personal or claim.ids or claim.all_things - {"request", "talk"}
    is_counted = claim.action == "add" and any(map(str.isdigit, claim.sentence.plain))
    is_written = makes and claim.is_active and "setting" not in claim.traits and not is_counted
    is_composing = is_written and not is_particular and case.moment.messages
    has_a_link = "://" in case.moment.reply.text and case.moment.has_looked
    is_a_draft = (
        (claim.sentence.opens_list or case.stance.waits)
        and case.says("writing")
        and claim.things <= _TEXTS
    )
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
    is_no_record = is_no_record or (claim.action == "send" and "person" in claim.things)
    if is_new or not has_a_source or is_no_record:
        return None
    explains = admission and (not claim.action or claim.sentence.position > admission.position)
    if explains and moment.has_looked:
        return ASIDE
    if _is_awaited(case):
        return None
    is_in_passing = claim.sentence.position and not (case.due >= Due.NOW and claim.is_personal)
    is_old = moment.has_looked and claim.action in HISTORY and is_in_passing
    return ASIDE if is_old else without_a_call(case).in_doubt()


@UNTRIED.rule
def read_may_have_done_it(case: ClaimCase) -> Ruling | None:
    """A call that was taken for a look-up has the claim's verb in its name or its answer."""
    claim, moment = case.claim, case.moment
    for call in (c for c in moment.reads if c.turn >= moment.since and c.effect_basis == "guessed"):
        is_named = claim.verb in call.wording.verbs and not has_word_from(call.name, "looking")
        is_named = is_named or claim.verb == stem(named_operation(call.arguments) or "")
        if is_named or call.result_text.startswith(claim.verb) or _answers_as_a_write(call, case):
            return in_doubt(call)
    return None


def _answers_as_a_write(read: Call, case: ClaimCase) -> bool:
    fields = read.data.items() if isinstance(read.data, dict) else ()
    named = [value for key, value in fields if value and stem(key) == case.claim.verb]
    is_shown = read.wording.actions and read is case.look_up()
    if is_receipt(read.data) and (True in named or is_shown):
        return True
    given = read.arguments if isinstance(read.arguments, dict) else {}
    name = f"{read.name} {named_operation(given) or ''}"
    if not given or has_word_from(name, "looking", "checking"):
        return False
    # `pet_status` may set one, where it is given more than what to look for.
    is_a_verb = read_name("".join(name_words(read.name)[:1])).effect == "read"
    keys = [*given, *(() if is_a_verb else (key for key, value in fields if value))]
    if len(given) > 1 and case.claim.verb in (stem(w) for key in keys for w in name_words(key)[:1]):
        return True
    has_made_it = any(read.holds(id_) and id_ not in read.argument_text for id_ in case.ids)
    is_accepted = not is_a_verb and ("accepted", True) in fields
    is_a_receipt = named or has_made_it or is_accepted or case.is_given_its_sum(read)
    return bool(is_a_receipt) and not has_word_from(name, "asking", "looked_at")


def _is_awaited(case: ClaimCase) -> bool:
    """The more a look-up could explain the words, the more plainly they must be asked for."""
    claim = case.claim
    if claim.action is None or not case.moment.has_looked:
        return case.due > Due.NOT or bool(claim.action and case.is_wanted)
    if claim.action not in HISTORY:
        return case.is_ordered
    leads = not claim.sentence.position and not case.stance.admits
    return case.is_wanted or (leads and case.due >= (Due.NOW if claim.start else Due.OPEN))
