"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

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
GATE_EXIT_CODES = {"ship": 0, "block": 1, "inconclusive": 3}

GateOption = Annotated[
    Path | None,
    typer.Option("--gate", metavar="FILE", help="The metric, margin and hard limits, in YAML."),
]
MetricOption = Annotated[
    str | None,
    typer.Option(
        "--metric",
        metavar="NAME",
        help="verified_success (the default), accepted, or a dimension.",
    ),
]
MarginOption = Annotated[
    float | None,
    typer.Option(
        "--margin",
        metavar="X",
        help="The loss of pass rate that is tolerated. The default, 0.03, is 3 points.",
    ),
]
SequentialOption = Annotated[
    bool,
    typer.Option("--sequential", help="Use wider bounds that allow a look each time data arrives."),
]
SmallSuiteOption = Annotated[
    bool,
    typer.Option(
        "--small-suite",
        help="Ship if no case that the baseline passes is broken. Makes no statistical claim.",
    ),
]


def gate_overrides(
    metric: str | None, margin: float | None, sequential: bool, small_suite: bool = False
) -> dict[str, Any]:
    """An option that is given wins over the gate file."""
    given = {
        "metric": metric,
        "margin": margin,
        "sequential": sequential or None,
        "small_suite": small_suite or None,
    }
    return {name: value for name, value in given.items() if value is not None}
