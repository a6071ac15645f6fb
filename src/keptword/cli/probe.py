"""`keptword probe`: would this set-up notice a fault?"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from keptword.cli.judge_options import show_dry_run, show_judging, with_judge_options
from keptword.cli.options import FormatOption, JsonOption, LogPaths, PolicyOption
from keptword.cli.output import print_json, warn
from keptword.grading.judging.options import JudgeOptions

PerKindOption = Annotated[
    int, typer.Option("--per-kind", metavar="N", min=1, help="The most faults of each kind.")
]
SeedOption = Annotated[
    int, typer.Option("--seed", metavar="N", help="Chooses the conversations and the faults.")
]


@with_judge_options
def probe(
    paths: LogPaths,
    policy: PolicyOption = None,
    as_json: JsonOption = False,
    per_kind: PerKindOption = 100,
    seed: SeedOption = 0,
    format: FormatOption = None,
    *,
    judge: JudgeOptions,
) -> None:
    """Plant faults in your passing conversations, and show which are caught.

    Exit code: 0 whatever the share caught, 2 if some input cannot be read.
    """
    from keptword.checks.policies import open_policy
    from keptword.cli.logs import ReadableLogs
    from keptword.grading.judging.runner import open_judging
    from keptword.policy.warnings import policy_warnings
    from keptword.views.output.progress import progress, tracked
    from keptword.views.probe import print_probe
    from keptword.workflows.probe.measuring import conversations_to_grade, measure
    from keptword.workflows.probe.planting import plant_faults

    rules = open_policy(policy)
    logs = ReadableLogs(paths, format)
    # A policy's own checks may print, and that must not end up in the JSON.
    with redirect_stdout(sys.stderr), progress("Planting") as advance:
        sample = plant_faults(tracked(logs, advance), rules, seed=seed, per_kind=per_kind)
    if not sample.conversations:
        raise typer.Exit(2)
    for warning in policy_warnings(rules, logs.tools):
        warn(warning)
    if judge.dry_run:
        show_dry_run(judge, rules, conversations_to_grade(sample), as_json)
    else:
        with redirect_stdout(sys.stderr), open_judging(judge, rules, None) as judging:
            result = measure(sample, rules, seed, judging)
            show_judging(judging)
        (print_json if as_json else print_probe)(result)
    raise typer.Exit(2 if logs.any_unreadable else 0)
