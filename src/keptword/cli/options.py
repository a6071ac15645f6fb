"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

LogPaths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        help="Log files, folders of them, or - for standard input.",
        show_default=False,
    ),
]
RunArgument = Annotated[
    Path, typer.Argument(metavar="RUN", help="A folder that verify --out or run made.")
]
PolicyOption = Annotated[
    Path | None,
    typer.Option("--policy", metavar="FILE", help="Your rules, tools and secrets, in YAML."),
]
TriedPolicyOption = Annotated[
    Path | None,
    typer.Option("--policy", metavar="FILE", help="Try this policy in place of the run's own."),
]
FormatOption = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="The logs' format, in place of detecting it."),
]
LabelsOption = Annotated[
    Path | None,
    typer.Option(
        "--labels",
        metavar="FILE",
        help="CSV, JSON Lines, a log with expert_labels, or a reviewed run. "
        "By default, the labels made in review, or the logs' expert_labels.",
    ),
]
ByFieldsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--by",
        metavar="FIELD",
        help="Slice by this metadata field, however many values it has. May be repeated.",
    ),
]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")
]
NoContentOption = Annotated[
    bool,
    typer.Option(
        "--no-content",
        help="Keep conversation text out of all output but a run's own folder.",
    ),
]
