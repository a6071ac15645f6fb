"""`keptword costs`: shows a ledger, and reconciles its unknown costs with an invoice."""

from pathlib import Path
from typing import Annotated

import typer

from keptword.cli.options import JsonOption
from keptword.cli.output import print_json, warn, write_stdout
from keptword.core.errors import ConfigError, RunError
from keptword.core.text import clean
from keptword.llm.prices import parse_dollars
from keptword.runs.layout import SEAL, encode_line

FolderArgument = Annotated[
    Path, typer.Argument(metavar="RUN", help="The --out folder of verify, run or qualify.")
]
ReconcileOption = Annotated[
    list[str] | None,
    typer.Option(
        "--reconcile",
        metavar="ATTEMPT=DOLLARS",
        help="Record what was invoiced for an attempt whose cost is unknown. May be repeated.",
    ),
]
AttemptsOption = Annotated[
    bool,
    typer.Option("--attempts", help="Print each request and response instead, as JSON Lines."),
]


def costs(
    run: FolderArgument,
    invoiced: ReconcileOption = None,
    attempts: AttemptsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show what model calls cost, and reconcile unknown costs with an invoice."""
    from keptword.llm.costs import read_attempts, read_costs, reconcile
    from keptword.llm.ledger_store import has_ledger
    from keptword.runs.reader import check_if_sealed, is_run
    from keptword.views.costs import describe_costs, describe_unknown

    check_if_sealed(run)
    if is_run(run) and not (run / SEAL).exists():
        warn(f"{run} is not finished, so these are its costs so far")
    if invoiced and has_ledger(run):
        reconcile(run, dict(map(_invoiced_amount, invoiced)))
    totals = read_costs(run)
    if totals is None:
        problem = "holds no ledger: no model was called" if run.is_dir() else "no such folder"
        raise RunError(problem, str(run))
    if attempts:
        for attempt in read_attempts(run):
            write_stdout(encode_line(attempt))
    elif as_json:
        print_json(totals)
    else:
        lines = describe_costs(totals)
        if totals.unknown_calls:
            lines.append("\nAttempts of unknown cost, for --reconcile ATTEMPT=DOLLARS:")
            unknown = (a for a in read_attempts(run) if a.cost_micro_usd is None)
            lines += [f"  {describe_unknown(attempt)}" for attempt in unknown]
        print(clean("\n".join(lines)))


def _invoiced_amount(text: str) -> tuple[int, int]:
    attempt, equals, dollars = text.partition("=")
    if not equals or not attempt.strip().isdecimal():
        raise ConfigError(f"cannot read {text!r}", "--reconcile", "Write it like 7=0.0042.")
    return int(attempt), parse_dollars(dollars, "--reconcile")
