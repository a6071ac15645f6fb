"""`keptword plan`: how many cases a release decision takes."""

from typing import Annotated

import typer

from keptword.cli.options import (
    FormatOption,
    GateOption,
    JsonOption,
    MarginOption,
    MetricOption,
    PolicyOption,
    SequentialOption,
    gate_overrides,
)
from keptword.cli.output import print_json

PilotArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PILOT]...",
        help="An earlier baseline and candidate, or a run with both, to measure noise and cost on.",
        show_default=False,
    ),
]
CasesOption = Annotated[
    int | None,
    typer.Option(
        "--cases",
        metavar="N",
        min=1,
        max=1_000_000,
        help="How many independent cases or customers you have, to see what they can show.",
    ),
]
TrialsOption = Annotated[
    int | None,
    typer.Option("--trials", metavar="K", min=1, help="Trials of each case. The default is 1."),
]
DifferenceOption = Annotated[
    float,
    typer.Option(
        "--difference",
        metavar="X",
        help="How much better you expect the candidate to be: 0.05 is 5 points.",
    ),
]


def plan(
    pilot: PilotArgument = None,
    cases: CasesOption = None,
    trials: TrialsOption = None,
    difference: DifferenceOption = 0.0,
    metric: MetricOption = None,
    margin: MarginOption = None,
    sequential: SequentialOption = False,
    gate: GateOption = None,
    policy: PolicyOption = None,
    as_json: JsonOption = False,
    format: FormatOption = None,
) -> None:
    """Say how many cases a release decision takes, before any is run."""
    from keptword.workflows.compare.arms import CompareRequest
    from keptword.workflows.compare.plan import make_plan

    request = CompareRequest(
        paths=pilot or [],
        gate_file=gate,
        overrides=gate_overrides(metric, margin, sequential),
        policy_file=policy,
        format=format,
    )
    result = make_plan(request, trials=trials, clusters=cases, difference=difference)
    if as_json:
        print_json(result)
    else:
        from keptword.views.release.plan import print_plan

        print_plan(result)
