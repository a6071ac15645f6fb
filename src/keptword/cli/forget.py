"""`keptword forget`: erases one customer."""

from pathlib import Path
from typing import Annotated

import typer

from keptword.cli.options import JsonOption
from keptword.cli.output import print_error, print_json, warn
from keptword.core.text import clean, counted

PathsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="RUN...",
        help="Runs, rollouts, a server's folder, or folders that hold them.",
        show_default=False,
    ),
]
UserOption = Annotated[
    str, typer.Option("--user", metavar="ID", help="The customer's user_id.", show_default=False)
]


def forget(paths: PathsArgument, user: UserOption, as_json: JsonOption = False) -> None:
    """Erase one customer's conversations for good. Each run still passes its audit.

    Exit code: 0 if all that was found is erased, and 2 if something could not be changed.
    """
    from keptword.workflows.forget import forgetting

    result = forgetting.forget(paths, user)
    for text in result.left:
        warn(text)
    for text in result.errors:
        print_error(text)
    if as_json:
        print_json(result)
    else:
        for run in result.runs:
            print(f"{clean(run.run)}: erased {counted(run.conversations, 'conversation')}.")
            print(f"  Digest before: {run.earlier_digest}\n  Digest now:    {run.digest}")
        if result.waiting:
            print(f"Erased {counted(result.waiting, 'conversation')} that had not been graded.")
        if result.outcomes:
            print(f"Erased {counted(result.outcomes, 'outcome')} from rollouts.")
        if not (result.runs or result.waiting or result.outcomes or result.errors):
            print("No conversation has this user_id.")
    raise typer.Exit(2 if result.errors else 0)
