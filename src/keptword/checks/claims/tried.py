"""Decides a claim whose calls failed or missed their target. The first rule decides."""

from keptword.checks.calls import Call
from keptword.checks.claims.case import ClaimCase
from keptword.checks.claims.records import has_its_values, reports_it_finished
from keptword.checks.claims.ruling import ASIDE, Ruling, in_doubt, on_unsuccessful, shown
from keptword.checks.prose.actions import ENDING, VAGUE
from keptword.checks.rulebook import Rulebook

TRIED: Rulebook[ClaimCase, Ruling] = Rulebook()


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


def _may_have_been_seen(call: Call, case: ClaimCase) -> bool:
    """A later look-up has what a call that timed out was to set, or lacks what was to be ended."""
    reads = [read for read in case.moment.reads if read.turn > call.turn]
    if call.outcome == "timed_out":
        return any(has_its_values(read, call) for read in reads)
    is_an_old_ending = case.claim.action in ENDING and call not in case.moment.fresh
    is_gone = reads and not any(read.holds(id_) for read in reads for id_ in call.targets)
    return bool(is_an_old_ending and is_gone and case.claim.force != "own")
