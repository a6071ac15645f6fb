"""Words a ledger's costs."""

from keptword.core.text import counted, one_line
from keptword.llm.costs import Attempt, Costs, Spend
from keptword.llm.prices import format_dollars

_SPENDERS = {"agent": "agent", "simulator": "simulated customer", "judge": "judge"}


def describe_costs(costs: Costs) -> list[str]:
    """Plain lines: the total, each spender's share, and whatever was refused."""
    lines = [f"Model costs: {_spend(costs)}"]
    if len(costs.by_role) > 1:
        lines += [f"  {_SPENDERS[role]}: {_spend(spend)}" for role, spend in costs.by_role.items()]
    elif costs.by_role:
        lines[0] += f", all by the {_SPENDERS[next(iter(costs.by_role))]}"
    if costs.budget_micro_usd is not None:
        committed = format_dollars(costs.committed_micro_usd)
        lines.append(f"Budget: {committed} of {format_dollars(costs.budget_micro_usd)} committed")
    if costs.reused_replies:
        lines.append(f"Reused from earlier runs: {counted(costs.reused_replies, 'call')}")
    lines += [f"Refused: {counted(n, 'call')} ({cause})" for cause, n in costs.refusals.items()]
    if costs.halted == "overrun":
        lines.append("Stopped: a call cost more than its reservation")
    return lines


def describe_unknown(attempt: Attempt) -> str:
    """What it takes to find the call on an invoice, and why it has no cost."""
    why = attempt.error or "no usage was reported"
    if attempt.latency_ms is None:
        why = "it was not seen to end"
    elif attempt.model.price is None:
        why = "the model has no price"
    facts = [attempt.started_at, str(attempt.model), attempt.response_id]
    held = format_dollars(attempt.reserved_micro_usd)
    return one_line(f"{attempt.id}: {', '.join(filter(None, facts))}, {held} held: {why}", 300)


def _spend(spend: Spend) -> str:
    known = format_dollars(spend.known_subtotal_micro_usd)
    calls = counted(spend.calls, "call")
    if not spend.unknown_calls:
        return f"{known} for {calls}"
    return f"unknown ({known} known; no cost for {spend.unknown_calls:,} of {calls})"
