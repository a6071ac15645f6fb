"""`keptword init`: drafts a policy from what some logs show."""

from pathlib import Path
from typing import Annotated

import typer

from keptword.cli.options import FormatOption, LogPaths
from keptword.cli.output import new_file, note, print_error, write_stdout
from keptword.core.errors import InputError, KeptwordError


def init(
    paths: LogPaths,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the draft to a new file, not standard output."),
    ] = None,
    format: FormatOption = None,
) -> None:
    """Draft a policy from the logs: their tools, and how the agent reports them."""
    from keptword.cli.logs import ReadableLogs
    from keptword.workflows.init.draft import draft_policy
    from keptword.workflows.init.survey import Survey

    logs, survey = ReadableLogs(paths, format), Survey()
    any_crashed = False
    for trajectory in logs:
        try:
            survey.add(trajectory)
        except KeptwordError as error:
            print_error(error)
            any_crashed = True
    if not survey.conversations:
        raise InputError("there is no conversation to draft a policy from")
    draft = draft_policy(survey).encode()
    if out:
        with new_file(out) as file:
            file.write(draft)
        note(f"Wrote {out}. Read it, then pass it to verify with --policy.")
    else:
        write_stdout(draft)
    if logs.any_unreadable or any_crashed:
        raise typer.Exit(2)
