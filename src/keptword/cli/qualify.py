"""`keptword qualify`: examines a model judge on labelled conversations."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from msgspec import to_builtins

from keptword.cli.judge_options import show_dry_run, with_judge_options
from keptword.cli.options import FormatOption, JsonOption, LabelsOption, LogPaths, PolicyOption
from keptword.cli.output import note, print_error, print_json, warn
from keptword.core.errors import ConfigError
from keptword.grading.judging.options import JudgeOptions


class LabelsFrom(StrEnum):
    people = "people"
    planted = "planted"


OutOption = Annotated[
    Path, typer.Option("--out", metavar="FOLDER", help="For the record and its ledger.")
]
LabelsFromOption = Annotated[
    LabelsFrom,
    typer.Option(
        "--labels-from",
        help="Whether people gave the labels, or faults were planted. "
        "With planted and no labels, keptword plants them.",
    ),
]
MaxErrorOption = Annotated[
    float,
    typer.Option(
        "--max-error", metavar="SHARE", help="Limit on false passes, and on false blocks."
    ),
]
ValidDaysOption = Annotated[
    int, typer.Option("--valid-days", metavar="N", min=1, max=3650, help="Until it expires.")
]


@with_judge_options
def qualify(
    paths: LogPaths,
    out: OutOption,
    labels_from: LabelsFromOption,
    labels: LabelsOption = None,
    policy: PolicyOption = None,
    max_error: MaxErrorOption = 0.05,
    valid_days: ValidDaysOption = 90,
    format: FormatOption = None,
    as_json: JsonOption = False,
    *,
    judge: JudgeOptions,
) -> None:
    """Examine a model judge on labelled conversations, so that its verdicts may count.

    Exit code: 0 if it qualifies on every labelled criterion, 1 if not, 2 for unreadable input.
    """
    from keptword.checks.policies import open_policy
    from keptword.grading.judging.runner import Judging, open_client
    from keptword.grading.judging.settings import build_judge, judge_settings
    from keptword.views.calibration import print_qualification
    from keptword.views.costs import describe_costs
    from keptword.workflows.qualify.examining import Terms, qualify_judge, require_unused
    from keptword.workflows.qualify.examples import gather_examples

    if not 0.001 <= max_error < 0.5:
        raise ConfigError(f"{max_error} is out of range", "--max-error", "Give 0.001 to below 0.5.")
    rules = open_policy(policy)
    judge = judge.reusing_runs_among(paths)
    build_judge(judge, rules)
    may_plant = labels_from is LabelsFrom.planted
    examples, left_out, errors = gather_examples(paths, labels, format, rules, may_plant=may_plant)
    for error in errors:
        print_error(error)
    for why, count in left_out.items():
        warn(f"labels left out, as they {why}: {count:,}")
    if judge.dry_run:
        show_dry_run(judge, rules, (example.case.trajectory for example in examples), as_json)
        raise typer.Exit(2 if errors else 0)
    judge_settings(judge, rules)
    require_unused(out)
    with open_client(judge, out) as client:
        terms = Terms(labels_from.value, max_error, valid_days)
        record = qualify_judge(Judging(judge, rules, client, out), examples, terms, out)
    for line in describe_costs(client.ledger.costs()):
        note(line)
    if as_json:
        print_json(to_builtins(record, order="deterministic"))
    else:
        print_qualification(record, out)
    raise typer.Exit(2 if errors else 0 if all(c.qualified for c in record.criteria) else 1)
