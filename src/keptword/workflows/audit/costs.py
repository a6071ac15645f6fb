"""A run's costs, added up again from its ledger and from what its Python agents declared."""

from collections.abc import Iterator
from typing import Any

import msgspec

from keptword.llm.costs import check_ledger, read_costs
from keptword.llm.ledger_store import LEDGER_FILE
from keptword.llm.prices import micro_usd
from keptword.results.audit import AuditedCosts, Problem, total_of
from keptword.runs import layout
from keptword.runs.manifest import differences
from keptword.runs.reader import Run
from keptword.sandbox.pins import Pins


def problems(run: Run) -> Iterator[Problem]:
    for problem in check_ledger(run.path):
        yield Problem(LEDGER_FILE, problem.removeprefix(f"{LEDGER_FILE}: "))
    stored = run.read_json(layout.SUMMARY, dict[str, Any]).get("costs")
    booked = msgspec.to_builtins(read_costs(run.path, reconciled=False))
    if found := differences({"costs": stored}, {"costs": booked}):
        yield Problem(layout.SUMMARY, f"does not agree with the ledger: {found[0]}")


def add_up(run: Run) -> AuditedCosts:
    """What the run itself spent, as sealed: the costs in an imported log are not part of it."""
    booked = read_costs(run.path, reconciled=False)
    roles = booked.by_role if booked else {}
    parts = {role: spend.known_subtotal_micro_usd for role, spend in roles.items()}
    declared = _declared_costs(run)
    if declared:
        parts["declared"] = sum(micro_usd(cost) for cost in declared if cost is not None)
    return total_of(parts, (booked.unknown_calls if booked else 0) + declared.count(None))


def _declared_costs(run: Run) -> list[float | None]:
    if run.manifest.kind != "experiment":
        return []
    agents = Pins.from_settings(run.manifest.settings).agents
    return [
        report.cost_usd
        for report in run.reports()
        if "function" in agents.get(report.arm or "", {})
    ]
