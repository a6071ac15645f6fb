"""`keptword calibrate`: a run's verdicts against labels."""

import typer

from keptword.cli.options import JsonOption, LabelsOption, RunArgument
from keptword.cli.output import print_error, print_json, warn
from keptword.views.text import one_line

_MOST_NAMED = 5


def calibrate(run: RunArgument, labels: LabelsOption = None, as_json: JsonOption = False) -> None:
    """Measure a run's verdicts against labels.

    Exit code: 0, or 2 if some labels cannot be read.
    """
    from keptword.runs.reader import Run
    from keptword.views.calibration import caveats, print_calibration
    from keptword.workflows.calibrate import calibrate_run

    calibration, errors = calibrate_run(Run(run), labels)
    for error in errors:
        print_error(error)
    for why, names in (
        ("they name no conversation of this run", calibration.unmatched_ids),
        ("their reviewers have no majority", calibration.tied_labels),
    ):
        if names:
            named = ", ".join(one_line(name, 80) for name in names[:_MOST_NAMED])
            warn(f"labels left out, as {why} ({len(names):,}): {named}")
    for caveat in caveats(calibration):
        warn(caveat)
    if as_json:
        print_json(calibration)
    else:
        print_calibration(calibration)
    raise typer.Exit(2 if errors else 0)
