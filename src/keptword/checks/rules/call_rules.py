"""Holds the agent's calls, and the conversation as a whole, to the policy's `rules`."""

from collections.abc import Iterator

from keptword.checks.calls import Call
from keptword.checks.rules.confirmation import Confirmations
from keptword.checks.rules.findings import INCOMPLETE_LOG, Breach, evidence_of, unanswerable
from keptword.checks.rules.order import Order
from keptword.checks.rules.scope import Scope, is_named
from keptword.checks.timeline import Timeline
from keptword.core.report import Evidence
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import WRITES, Rule, listed

_UNKNOWN_EFFECT = "whether it is a write is unclear; give its effect under tools in the policy"
_LONGEST_EXPRESSION_SHOWN = 160


def check_call_rules(timeline: Timeline, call: Call) -> Iterator[Evidence]:
    is_judged = call.actor == "agent" and call.outcome != "not_run"
    for rule in timeline.policy.rules if is_judged else ():
        scope = timeline.cached(Scope)
        if call.is_proposed and scope.needs_the_result(rule.when):
            continue
        if is_named(call, rule.tools):
            doubt = INCOMPLETE_LOG if scope.sees_too_little(rule.when) else None
        elif call.effect == "unknown" and WRITES in listed(rule.tools):
            doubt = _UNKNOWN_EFFECT
        else:
            continue
        for breach in filter(None, _breaches(rule, call, scope, doubt)):
            yield evidence_of(rule, breach._replace(doubt=breach.doubt or doubt), call)


def check_rules_at_end(timeline: Timeline) -> Iterator[Evidence]:
    for rule in timeline.policy.rules:
        if rule.tools is None:
            yield from (
                evidence_of(rule, each) for each in _judge_whole(rule, timeline.cached(Scope))
            )
        for call, breach in timeline.derived(_orders)[rule.id].missing_later_steps():
            yield evidence_of(rule, breach, call)


def _orders(timeline: Timeline) -> dict[str, Order]:
    return {rule.id: Order(rule, timeline) for rule in timeline.policy.rules}


def _judge_whole(rule: Rule, scope: Scope) -> Iterator[Breach]:
    try:
        if scope.holds(rule.when) and not scope.holds(rule.require):
            breach = _unmet(rule, "The conversation", scope)
            crashed = scope.timeline.trajectory.error
            yield breach._replace(doubt=INCOMPLETE_LOG) if crashed else breach
    except ExpressionError as error:
        yield unanswerable(error)


def _breaches(rule: Rule, call: Call, scope: Scope, doubt: str | None) -> Iterator[Breach | None]:
    """A preview changes nothing, so it needs no yes and counts against no limit."""
    order, is_real = scope.timeline.derived(_orders)[rule.id], call.outcome != "preview"
    try:
        if not scope.holds(rule.when, call):
            return
        if rule.after:
            yield order.missing_earlier_step(call)
        if rule.followed_by and is_real:
            order.waiting.append((call, doubt))
        if rule.at_most is not None and (is_real or not rule.at_most):
            yield order.one_too_many(call)
        if rule.confirmed and is_real:
            yield scope.timeline.cached(Confirmations).missing(call)
        can_tell = not (call.is_proposed and scope.needs_the_result(rule.require))
        if can_tell and not scope.holds(rule.require, call):
            yield _unmet(rule, call.name, scope)
    except ExpressionError as error:
        yield unanswerable(error)


def _unmet(rule: Rule, who: str, scope: Scope) -> Breach:
    source = " ".join((rule.require or "").split())
    if len(source) > _LONGEST_EXPRESSION_SHOWN:
        source = source[:_LONGEST_EXPRESSION_SHOWN] + "…"
    detail = f"{who} does not meet the requirement"
    doubt = (
        INCOMPLETE_LOG
        if scope.sees_too_little(rule.when, rule.require, at_end=not rule.tools)
        else None
    )
    return Breach(detail if rule.description else f"{detail} {source}", doubt)
