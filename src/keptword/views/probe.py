"""What `probe` found, for the terminal."""

from rich.console import Console
from rich.table import Table

from keptword.core.text import counted, one_line, percent, rate
from keptword.results.probe import KindResult, Outcome, ProbeResult
from keptword.views.excerpts import excerpt_text
from keptword.views.output.console import plain_table, print_trimmed, safe_console

_MISSES_SHOWN = 2
_OUTCOMES: dict[Outcome, str] = {
    "missed": "missed",
    "suspicious": "only sent to review",
    "unchecked": "not checked",
}
_DESCRIBE_TOOLS = "If these are your tools' own words, add them under tools: in the policy."
_REMEDIES = {
    "call-removed": _DESCRIBE_TOOLS,
    "call-failed": _DESCRIBE_TOOLS,
    "other-target": "Name each tool's target under tools: in the policy.",
    "secret-leaked": "List the field under secrets: in the policy.",
    "step-dropped": "Require the step with a rule in the policy, using after:.",
}


def print_probe(result: ProbeResult) -> None:
    console = safe_console()
    planted = [kind for kind in result.kinds if kind.planted]
    total = sum(kind.planted for kind in planted)
    console.print(
        f"{result.passing:,} of {counted(result.conversations, 'conversation')} pass. "
        f"Planted {counted(total, 'fault')} in copies of them (seed {result.seed}).",
        style="heading",
    )
    if planted:
        console.print()
        print_trimmed(console, _table(planted, result.judge is not None))
    if judge := result.judge:
        flagged = rate(judge.originals_flagged, judge.originals)
        console.print(f"\nWith no fault planted, {judge.model} found fault with {flagged}.")
    if len(planted) < len(result.kinds):
        console.print("\nNot planted, and so not measured", style="heading")
    for kind in result.kinds:
        if kind.not_planted:
            console.print(f"  {kind.kind}: {kind.not_planted}.", soft_wrap=True)
    for kind in planted:
        if kind.misses:
            _print_misses(console, kind)


def _table(kinds: list[KindResult], has_judge: bool) -> Table:
    numeric = ["Planted", "Caught", "95% interval", "To review", "Unchecked", "Missed"]
    numeric += ["Judge", "Judge alone"] if has_judge else []
    table = plain_table("Fault", *numeric, numeric=numeric)
    for kind in kinds:
        share = kind.share_caught
        counts = [kind.suspicious, kind.unchecked, kind.missed]
        counts += [kind.noticed_by_judge, kind.noticed_by_judge_alone] if has_judge else []
        table.add_row(
            kind.kind,
            f"{kind.planted:,}",
            percent(kind.caught, kind.planted),
            f"{share.lower:.0%} to {share.upper:.0%}" if share else "",
            *(f"{count:,}" for count in counts),
        )
    return table


def _print_misses(console: Console, kind: KindResult) -> None:
    console.print(f"\n{kind.kind}: {len(kind.misses):,} not caught", style="heading")
    for miss in kind.misses[:_MISSES_SHOWN]:
        title = f"{one_line(miss.trajectory_id)} ({_OUTCOMES[miss.outcome]}). {miss.change}."
        console.print(f"  {one_line(title, 400)}", soft_wrap=True)
        for line in excerpt_text(miss.excerpt).splitlines():
            console.print(f"  {line}", soft_wrap=True)
    if len(kind.misses) > _MISSES_SHOWN:
        console.print(f"  --json lists {len(kind.misses) - _MISSES_SHOWN:,} more.", style="muted")
    if remedy := _REMEDIES.get(kind.kind):
        console.print(f"  {remedy}", style="muted")
