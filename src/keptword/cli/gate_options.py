"""What the gate's commands share. An option that is given wins over the gate file."""

from pathlib import Path
from typing import Annotated, Any

import typer

EXIT_CODES = {"ship": 0, "block": 1, "inconclusive": 3}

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


def overrides(
    metric: str | None, margin: float | None, sequential: bool, small_suite: bool = False
) -> dict[str, Any]:
    given = {
        "metric": metric,
        "margin": margin,
        "sequential": sequential or None,
        "small_suite": small_suite or None,
    }
    return {name: value for name, value in given.items() if value is not None}
