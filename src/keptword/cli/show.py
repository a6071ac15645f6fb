"""`keptword show`: one conversation, and why each verdict was reached."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from keptword.cli.options import RunArgument, TriedPolicyOption
from keptword.cli.output import note, prepare_output

IdArgument = Annotated[
    str,
    typer.Argument(metavar="ID", help="The conversation's id, or at-N for its position from 0."),
]
HtmlOption = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Write a page that holds this conversation alone."),
]


def show(
    run: RunArgument, id: IdArgument, policy: TriedPolicyOption = None, html: HtmlOption = None
) -> None:
    """Show one conversation, why each verdict was reached, and how to correct it."""
    from keptword.checks.policies import open_policy
    from keptword.runs.reader import Run
    from keptword.views.conversation.explanation import (
        PAGE_SIGN,
        print_explanation,
        write_explanation,
    )
    from keptword.workflows.show import explain_conversation

    # A policy's own checks may print.
    with redirect_stdout(sys.stderr):
        explanation = explain_conversation(Run(run), id, open_policy(policy) if policy else None)
    if html is None:
        print_explanation(explanation)
        return
    prepare_output(html, PAGE_SIGN, "an earlier page of one conversation")
    write_explanation(html, explanation)
    note(f"Wrote {html}. Masking is best effort: read the page before you share it.")
