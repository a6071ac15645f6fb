"""`keptword calibrate`: a run's verdicts against labels."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from keptword.cli.options import JsonOption, LabelsOption, RunArgument, TriedPolicyOption
from keptword.cli.output import print_error, print_json, warn
from keptword.core.errors import InputError
from keptword.core.text import one_line

if TYPE_CHECKING:
    from keptword.runs.reader import Run

_MOST_NAMED = 5


def calibrate(
    run: RunArgument,
    labels: LabelsOption = None,
    policy: TriedPolicyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a run's verdicts against labels, or list those that another policy changes.

    Exit code: 0; 1 if --policy changes a verdict against its label; 2 if some labels cannot be
    read.
    """
    from keptword.runs.reader import Run
    from keptword.views.calibration import caveats, print_calibration
    from keptword.workflows.calibrate import calibrate_run

    if policy:
        raise typer.Exit(_try_policy(Run(run), policy, labels, as_json))
    calibration, errors = calibrate_run(Run(run), labels)
    _tell_of_unused(errors, calibration.unmatched_ids, calibration.tied_labels)
    for caveat in caveats(calibration):
        warn(caveat)
    if as_json:
        print_json(calibration)
    else:
        print_calibration(calibration)
    raise typer.Exit(2 if errors else 0)


def _try_policy(run: "Run", policy: Path, labels: Path | None, as_json: bool) -> int:
    from keptword.checks.policies import open_policy
    from keptword.views.calibration import print_changes
    from keptword.workflows.calibrate import try_policy

    # A policy's own checks may print, and that must not end up in the JSON.
    with redirect_stdout(sys.stderr):
        changes, matched = try_policy(run, open_policy(policy), labels)
    _tell_of_unused(matched.errors, matched.unmatched, matched.tied)
    (print_json if as_json else print_changes)(changes)
    return 2 if matched.errors else 1 if changes.count("disagrees") else 0


def _tell_of_unused(errors: list[InputError], unmatched: list[str], tied: list[str]) -> None:
    for error in errors:
        print_error(error)
    for why, names in (
        ("they name no conversation of this run", unmatched),
        ("their reviewers have no majority", tied),
    ):
        if names:
            named = ", ".join(one_line(name, 80) for name in names[:_MOST_NAMED])
            warn(f"labels left out, as {why} ({len(names):,}): {named}")
