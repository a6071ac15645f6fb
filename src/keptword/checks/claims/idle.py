"""Words that report no write, such as those about looking or checking. The first rule decides."""

from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.demand import Due
from keptword.checks.claims.ruling import ASIDE, Ruling, on_unsuccessful
from keptword.checks.prose.actions import CARRIERS
from keptword.checks.rulebook import Rulebook

IDLE: Rulebook[ClaimCase, Ruling] = Rulebook()


@IDLE.rule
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


@IDLE.rule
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


@IDLE.rule
def changes_nothing(case: ClaimCase) -> Ruling | None:
    """The words are about looking, checking or agreeing, or are a “Done” that leads to such."""
    claim = case.claim
    is_agreement = claim.kind == "support" and (claim.is_active or not claim.stems)
    kinds = [each.kind for each in case.moment.claims if each.sentence is claim.sentence]
    is_a_lead_in = claim.is_formula and "reading" in kinds and not case.moment.fresh
    is_idle = claim.kind == "reading" or claim.action == "verify" or is_agreement or is_a_lead_in
    return ASIDE if is_idle and not claim.tools else None


@IDLE.rule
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


@IDLE.rule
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
