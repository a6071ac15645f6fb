"""What `plan` prints: how many clusters a decision takes, and what a given suite can show."""

from collections.abc import Iterator

from keptword.core.text import counted
from keptword.release.planning import Plan, Reach, Size
from keptword.views.output.console import plain_table, print_trimmed, safe_console


def print_plan(plan: Plan) -> None:
    console = safe_console()
    headers = ["Margin", "Clusters if identical", "Clusters for 80% to ship", "Conversations"]
    headers += ["Cost"] * (plan.cost_usd is not None)
    table = plain_table(*headers, numeric=headers)
    for size in [plan, *plan.alternatives]:
        table.add_row(*_cells(size), style=None if size is plan else "muted")
    print_trimmed(console, table)
    console.print()
    for line in _explanation(plan):
        console.print(line, soft_wrap=True)


def _headline(plan: Plan) -> str:
    """The one thing to know before any money is spent."""
    sentence = (
        f"At a margin of {plan.margin:g}, arms that never disagree ship from "
        f"{counted(plan.clusters_if_identical, 'cluster')}"
    )
    if plan.reach is None:
        return f"{sentence}."
    short = plan.reach.clusters < plan.clusters_if_identical
    consequence = ", so only a clearly better candidate can ship" if short else ""
    return f"{sentence}; this suite has {plan.reach.clusters:,}{consequence}."


def _cells(size: Size) -> list[str]:
    counts = (size.clusters_if_identical, size.clusters, size.conversations)
    cost = [] if size.cost_usd is None else [f"${size.cost_usd:,.2f}"]
    return [f"{size.margin:g}", *(f"{count:,}" for count in counts), *cost]


def _explanation(plan: Plan) -> Iterator[str]:
    yield _headline(plan)
    candidate = f"that differs by {plan.difference:+g}" if plan.difference else "that is as good"
    origin = "typical of noisy tasks; give a pilot to measure yours"
    if plan.pilot:
        origin = f"from a pilot of {counted(plan.pilot.clusters, 'cluster')}"
    yield (
        f"A candidate {candidate} has an 80% chance to ship with about "
        f"{counted(plan.clusters, 'cluster')}, at {counted(plan.trials, 'trial')} a case."
    )
    if plan.reach:
        yield _reach(plan.reach)
    looks = "any number of looks" if plan.sequential else "one look"
    yield f"This assumes {looks}, and a variance of {plan.variance:.3g} ({origin})."
    yield "A cluster is a customer, or a case where the data names none."


def _reach(reach: Reach) -> str:
    suite = counted(reach.clusters, "cluster")
    likely = "no margin" if reach.margin is None else f"a margin of about {reach.margin:g}"
    if reach.margin_if_identical is None:
        return f"With {suite}, expect to support {likely}."
    return (
        f"With {suite}, expect to support {likely}, "
        f"or {reach.margin_if_identical:g} if the arms never disagree."
    )
