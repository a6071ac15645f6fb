"""`keptword revoke`: withdraws a judge's qualification."""

from pathlib import Path
from typing import Annotated

import typer

from keptword.core.text import clean


def revoke(
    qualification: Annotated[
        Path, typer.Argument(metavar="PATH", help="A record from `qualify`, or its folder.")
    ],
    reason: Annotated[
        str, typer.Option("--reason", metavar="TEXT", help="Kept in the record.")
    ] = "no reason given",
) -> None:
    """Withdraw a judge's qualification.

    The judge is advisory from now on. Stored runs keep their verdicts, and `audit` reports them as
    no longer current.
    """
    from keptword.judge.qualifications import revoke_qualification

    record = revoke_qualification(qualification, clean(reason))
    print(clean(f"The qualification of {record.judge} {record.revoked}."))
