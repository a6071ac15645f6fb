"""`keptword export`: a run's good conversations as training data."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from keptword.cli.options import RunArgument
from keptword.cli.output import new_file, note
from keptword.core.text import counted

OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="Write here, and not on standard output."),
]


def export(path: RunArgument, out: OutOption = None) -> None:
    """Write the good conversations as chat fine-tuning data."""
    from keptword.runs.reader import Run
    from keptword.views.output.progress import progress
    from keptword.workflows.export import export_run

    run = Run(path)
    with (
        new_file(out) if out else nullcontext(sys.stdout.buffer) as file,
        progress("Exporting", len(run)) as advance,
    ):
        result = export_run(run, file.write, advance)
        file.flush()
    note(
        f"Exported {result.written:,} of {counted(len(run), 'conversation')}: "
        f"{result.written - result.cleared:,} accepted, {result.cleared:,} cleared by a reviewer."
    )
    if result.left_out:
        note("Left out:")
    for reason, number in result.left_out.most_common():
        note(f"{number:>7,}  {reason}")
