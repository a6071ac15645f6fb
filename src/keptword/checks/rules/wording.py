"""Holds the agent's replies to the policy's `wording`: forbidden, required and approved."""

from collections.abc import Iterator

from keptword.checks.calls import Call
from keptword.checks.rules.findings import INCOMPLETE_LOG, Breach, evidence_of, unanswerable
from keptword.checks.rules.scope import Scope, is_named
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import Wording, listed
from keptword.policy.phrases import find_phrase, is_made_of


def check_wording(timeline: Timeline, reply: Utterance) -> Iterator[Evidence]:
    for wording in timeline.policy.wording:
        if not wording.required and (
            breach := _judge_reply(wording, reply, timeline.cached(Scope))
        ):
            yield evidence_of(wording, breach)


def check_required_wording(timeline: Timeline) -> Iterator[Evidence]:
    for wording in timeline.policy.wording:
        yield from _check_required(wording, timeline.cached(Scope)) if wording.required else ()


def _judge_reply(wording: Wording, reply: Utterance, scope: Scope) -> Breach | None:
    if wording.approved:
        approved = is_made_of(listed(wording.approved), reply.text)
        detail, words = "The reply is not an approved message", None if approved else reply.text
    else:
        detail, words = "The reply uses forbidden wording", _find(wording.forbidden, reply)
    if words is None:
        return None
    quote = Utterance(reply.turn, words)
    try:
        if not scope.holds(wording.when, reply):
            return None
    except ExpressionError as error:
        return unanswerable(error)._replace(quote=quote)
    return Breach(detail, INCOMPLETE_LOG if scope.sees_too_little(wording.when) else None, quote)


def _check_required(wording: Wording, scope: Scope) -> Iterator[Evidence]:
    try:
        if not scope.holds(wording.when):
            return
    except ExpressionError as error:
        yield evidence_of(wording, unanswerable(error))
        return
    trajectory = scope.timeline.trajectory
    doubt = INCOMPLETE_LOG if trajectory.partial or trajectory.unread or trajectory.error else None
    phrases = " or ".join(f'"{phrase}"' for phrase in listed(wording.required))
    turns = [reply.turn for reply in scope.timeline.replies if _find(wording.required, reply)]
    for moment, call in _omissions(wording, turns, scope):
        yield evidence_of(wording, Breach(f"The agent did not say {phrases}{moment}", doubt), call)


def _omissions(
    wording: Wording, turns: list[int], scope: Scope
) -> Iterator[tuple[str, Call | None]]:
    if not (wording.before or wording.after or turns):
        yield "", None
    for call in (c for c in scope.timeline.calls if c.actor == "agent" and c.outcome != "not_run"):
        if is_named(call, wording.before) and not (turns and turns[0] < call.turn):
            yield f" before {call.name}", call
        went_through = call.status in ("ok", "pending")
        if went_through and is_named(call, wording.after) and not (turns and turns[-1] > call.turn):
            yield f" after {call.name}", call


def _find(phrases: str | list[str] | None, reply: Utterance) -> str | None:
    """A reply inside JSON is searched as the customer would see it, too."""
    texts = dict.fromkeys((reply.text, reply.prose.original))
    return next(
        filter(None, (find_phrase(p, text) for p in listed(phrases) for text in texts)), None
    )
