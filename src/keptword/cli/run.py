"""`keptword run`: agents in a sandbox, and with a candidate, the gate's decision."""

import os
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from keptword.cli.judge_options import show_judging, with_judge_options
from keptword.cli.options import (
    GATE_EXIT_CODES,
    JsonOption,
    NoContentOption,
    PolicyOption,
    SmallSuiteOption,
)
from keptword.cli.output import note, prepare_output, print_json, warn
from keptword.core.errors import ConfigError
from keptword.core.text import counted, one_line
from keptword.grading.judging.options import JudgeOptions
from keptword.runs.layout import DECISION_PAGE

if TYPE_CHECKING:
    from keptword.workflows.experiment.preview import Preview
    from keptword.workflows.experiment.result import Result

_CAUSES_SHOWN = 5
_AGENT_HELP = "module:function, PROVIDER/MODEL, a model's YAML file, or a name such as reference."


@with_judge_options
def run(
    suite: Annotated[
        str, typer.Argument(metavar="SUITE", help="A suite file, or refunds, or bookings.")
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder. Repeat to resume.")],
    agent: Annotated[str | None, typer.Option(metavar="A", help=_AGENT_HELP)] = None,
    candidate: Annotated[
        str | None, typer.Option(metavar="B", help="A second agent, to gate against the first.")
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="A stored run of this suite, to gate the agent against."),
    ] = None,
    small_suite: SmallSuiteOption = False,
    guard: Annotated[
        bool,
        typer.Option("--guard", help="Put the candidate, or the only agent, behind the guard."),
    ] = False,
    pin: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A file or folder that the result depends on."),
    ] = None,
    trials: Annotated[int, typer.Option(metavar="K", min=1, help="Repeats of each case.")] = 1,
    cases: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Run only the first N cases.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Draws the cases and the faults.")] = 0,
    customer: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="Let a model play the customer, in place of the script."
        ),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="An agent's time for one trial, over the suite's."),
    ] = None,
    policy: PolicyOption = None,
    gate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A gate file, in place of the suite's terms."),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML for CI.")
    ] = None,
    as_json: JsonOption = False,
    no_content: NoContentOption = False,
    *,
    judge: JudgeOptions,
) -> None:
    """Run agents in a sandbox; with two arms, end with the gate's decision.

    Exit code: 0 to ship, 1 to block, 3 if inconclusive. With one agent: 1 if a trial is
    rejected, else 3 if an outcome is unknown.
    """
    from keptword.views.costs import describe_costs
    from keptword.views.run.junit import JunitWriter
    from keptword.workflows.experiment.plan import ExperimentRequest, plan_experiment
    from keptword.workflows.experiment.preview import preview
    from keptword.workflows.experiment.result import read_result, write_trials
    from keptword.workflows.experiment.running import run_experiment

    request = ExperimentRequest(
        suite=suite,
        agent=agent,
        candidate=candidate,
        baseline=baseline,
        small_suite=small_suite,
        guard=guard,
        pinned=tuple(pin or ()),
        customer=customer,
        trials=trials,
        cases=cases,
        seed=seed,
        policy=policy,
        gate=gate,
        time_limit=time_limit,
        options=judge,
    )
    if junit:
        if junit.resolve().is_relative_to(out.resolve()):
            raise ConfigError("lies inside the run", str(junit), "Write it beside the run.")
        prepare_output(junit, rb"<testsuite", "JUnit XML")
    with JunitWriter(junit) if junit and not judge.dry_run else nullcontext() as tests:
        # What the user's code prints must not end up in the JSON.
        with redirect_stdout(sys.stderr):
            experiment = plan_experiment(request)
            planned = preview(experiment)
            for warning in planned.warnings:
                warn(warning)
            judging = None if judge.dry_run else run_experiment(experiment, out)
        if judge.dry_run:
            _show_preview(planned, as_json)
            _exit(0)
        result = read_result(out, content=not no_content)
        if tests:
            write_trials(tests, out, result.decision, content=not no_content)
    if judging:
        show_judging(judging)
    elif result.costs:
        note("\n".join(describe_costs(result.costs)))
    _show(result, as_json)
    _exit(_exit_code(result))


def _show_preview(planned: "Preview", as_json: bool) -> None:
    if as_json:
        print_json(planned)
    else:
        size = f"{counted(planned.trials, 'trial')} over {counted(planned.cases, 'case')}"
        print(f"This would run {size}. No agent or model was called.")


def _show(result: "Result", as_json: bool) -> None:
    from keptword.views.release.terminal import print_decision
    from keptword.views.run.terminal import print_summary

    for cause, trials in list(result.unknowns.items())[:_CAUSES_SHOWN]:
        warn(f"the outcome of {counted(trials, 'trial')} is unknown: {one_line(cause, 1000)}")
    if more := sum(list(result.unknowns.values())[_CAUSES_SHOWN:]):
        warn(f"the outcome of {counted(more, 'more trial')} is unknown; the report says why.")
    if as_json:
        print_json(result.flattened())
        return
    if result.summary.causes or not result.decision:
        print_summary(result.summary, Path(result.run))
    if result.decision:
        print(f"Decision: {one_line(str(Path(result.run, DECISION_PAGE)), 1000)}\n")
        print_decision(result.decision)


def _exit_code(result: "Result") -> int:
    if result.decision:
        return GATE_EXIT_CODES[result.decision.verdict]
    if result.summary.recommendations["reject"]:
        return GATE_EXIT_CODES["block"]
    return GATE_EXIT_CODES["inconclusive"] if result.unknowns else 0


def _exit(code: int) -> NoReturn:
    from keptword.sandbox.lanes import left_behind

    if left_behind.is_set():
        # Python would wait at exit for the threads of an agent that hangs.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    raise typer.Exit(code)
