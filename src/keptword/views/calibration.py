"""Shows a calibration, what a policy changes, and a judge's qualification, in the terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.table import Table

from keptword.calibration.agreement import DimensionAgreement
from keptword.calibration.changes import Agreement, PolicyChanges
from keptword.calibration.comparison import Calibration, Disagreement
from keptword.core.catalog import DIMENSION_TITLES, dimension_label
from keptword.core.qualification import ErrorRate, Qualification
from keptword.core.report import Dimension
from keptword.core.text import counted, one_line
from keptword.results.summary import RECOMMENDATIONS
from keptword.stats.interval import Interval
from keptword.views.output.console import plain_table, safe_console

_WIDE = 110
_MOST_LISTED = 20
_LABEL_SOURCES = {"people": "labels by people", "planted": "planted faults"}


def print_calibration(calibration: Calibration) -> None:
    console = safe_console()
    console.print(
        f"Agreement {_number(calibration.agreement)} on {counted(calibration.labels, 'label')}, "
        f"from {calibration.labelled_conversations:,} of "
        f"{counted(calibration.conversations, 'conversation')}\n",
        style="heading",
    )
    console.print(_agreement_table(calibration.dimensions, console.width))
    if calibration.blind_sample and calibration.blind_sample != calibration.dimensions:
        console.print("\nOn the blind sample alone\n", style="heading")
        console.print(_agreement_table(calibration.blind_sample, console.width))
    console.print("95% intervals in brackets. Undefined: nothing to divide by.", style="muted")
    if undecided := sum(item.undecided for item in calibration.dimensions.values()):
        console.print(
            f"Uncertain or not applicable, and so counted as disagreeing: {undecided:,}.",
            style="muted",
        )
    _list(console, "Disputed labels, which the record contradicts", calibration.disputed)
    if calibration.disputed:
        without = _number(calibration.agreement_without_disputed)
        console.print(f"Without them, agreement is {without}.")
    _list(console, "Other disagreements", calibration.other_disagreements)


def caveats(calibration: Calibration) -> Iterator[str]:
    """Why recall may not hold for the whole run."""
    if calibration.not_sampled and calibration.labelled_conversations < calibration.conversations:
        yield (
            f"{calibration.not_sampled:,} of {calibration.labelled_conversations:,} labelled "
            "conversations are not from the blind sample. Unless they were drawn at random, recall "
            "is overstated: a queue holds only what the verifier flagged. "
            + (
                "Take it from the blind sample's figures."
                if calibration.blind_sample
                else "Label the blind sample in `keptword review`."
            )
        )
    if calibration.sampled_not_blind:
        yield (
            f"the blind sample's figures leave out "
            f"{counted(calibration.sampled_not_blind, 'conversation')} that no blind vote settles, "
            "and so may understate recall. Let another reviewer label the sample."
        )


def print_changes(result: PolicyChanges) -> None:
    """Changes against a label come first, and then those that nobody has labelled."""
    console = safe_console()
    groups: dict[Agreement | None, str] = {
        "disagrees": "Against the label",
        None: "With no label",
        "agrees": "Towards the label",
    }
    for agreement, title in groups.items():
        changes = [change for change in result.changes if change.agreement == agreement]
        if not changes:
            continue
        console.print(f"{title} ({len(changes):,})", style="heading")
        for item in changes[:_MOST_LISTED]:
            what = f"{dimension_label(item.dimension)} was {item.was}, now {item.now}"
            what += f", labelled {item.label}" if item.label else ""
            what += f"  [{one_line(', '.join(item.checks))}]" if item.checks else ""
            console.print(f"  {one_line(item.trajectory_id)}: {what}", soft_wrap=True)
        if len(changes) > _MOST_LISTED:
            rest = len(changes) - _MOST_LISTED
            console.print(f"  and {rest:,} more, which --json lists", style="muted")
        console.print()
    changed = len({change.position for change in result.changes})
    console.print(
        f"The policy changes {counted(len(result.changes), 'verdict')}, in {changed:,} of "
        f"{counted(result.conversations, 'conversation')}.",
        style="heading",
    )
    were, now = result.recommendations_were, result.recommendations_now
    console.print(", ".join(f"{name} {were[name]:,} -> {now[name]:,}" for name in RECOMMENDATIONS))
    if result.to_judge_again:
        console.print(
            f"The judge would have to read {counted(result.to_judge_again, 'conversation')} "
            "again. There, only code's verdicts were compared.",
            soft_wrap=True,
        )


def print_qualification(record: Qualification, folder: Path) -> None:
    console = safe_console()
    console.print(f"{record.judge}, on {_LABEL_SOURCES[record.labels_from]}\n", style="heading")
    table = plain_table("Criterion", "False passes", "False blocks", "No verdict", "Result")
    for item in record.criteria:
        table.add_row(
            item.criterion,
            _errors(item.false_pass),
            _errors(item.false_block),
            f"{item.abstention_rate:.0%}",
            "qualified" if item.qualified else "not qualified",
            style=None if item.qualified else "uncertain",
        )
    console.print(table)
    console.print("Bounds are exact, one-sided 95%. No verdict counts as an error.", style="muted")
    for item in record.criteria:
        if item.reasons:
            console.print(f"\n{item.criterion}", style="heading")
            console.print("\n".join(f"  {reason}" for reason in item.reasons), soft_wrap=True)
    if qualified := ", ".join(item.criterion for item in record.criteria if item.qualified):
        until = f"{record.expires_at:%Y-%m-%d}"
        advice = f"Valid for {qualified} until {until}. Use it with --qualification {folder}"
    else:
        advice = f"The judge stays advisory. The record is in {folder}"
    console.print(f"\n{advice}", soft_wrap=True)


def _agreement_table(dimensions: dict[Dimension, DimensionAgreement], width: int) -> Table:
    """The identifiers are left out where a narrow terminal would fold them."""
    table = plain_table(
        *("Dimension", "Labels", "Agreement", "Kappa", "Failure precision", "Failure recall"),
        numeric=["Labels"],
    )
    for dimension, item in dimensions.items():
        figures = (item.agreement, item.kappa, item.failure_precision, item.failure_recall)
        name = dimension_label(dimension) if width >= _WIDE else DIMENSION_TITLES[dimension]
        table.add_row(name, f"{item.labels:,}", *map(_interval, figures))
    return table


def _list(console: Console, title: str, items: list[Disagreement]) -> None:
    if not items:
        return
    console.print(f"\n{title} ({len(items):,})", style="heading")
    for item in items[:_MOST_LISTED]:
        dimension = dimension_label(item.dimension)
        what = f"{dimension} is labelled {item.label}, and the verdict is {item.verdict}"
        console.print(f"  {one_line(item.trajectory_id, 60)}: {what}", soft_wrap=True)
        if item.contradiction:
            console.print(f"    {one_line(item.contradiction)}", style="muted", soft_wrap=True)
    if len(items) > _MOST_LISTED:
        console.print(
            f"  and {len(items) - _MOST_LISTED:,} more, which --json lists", style="muted"
        )


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _interval(value: Interval | None) -> str:
    if value is None:
        return "undefined"
    return f"{value.estimate:.2f} [{value.lower:.2f},{value.upper:.2f}]"


def _errors(rate: ErrorRate) -> str:
    return f"{rate.errors}/{rate.labels}, at most {rate.upper_bound:.1%}"
