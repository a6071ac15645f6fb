"""`keptword review`: the app in which people label conversations, and their labels as CSV."""

import getpass
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keptword.cli.options import RunArgument
from keptword.cli.output import new_file, note, print_error, warn
from keptword.core.errors import ConfigError
from keptword.core.text import counted, one_line

if TYPE_CHECKING:
    from keptword.runs.reader import Run

_MOST_LISTED = 20

ReviewerOption = Annotated[
    str | None,
    typer.Option("--reviewer", metavar="NAME", help="Whose labels these are. Default: your login."),
]
PortOption = Annotated[
    int,
    typer.Option(
        "--port", metavar="N", min=0, max=65535, show_default=False, help="Default: a free one."
    ),
]
ExportOption = Annotated[
    Path | None,
    typer.Option("--export-labels", metavar="FILE", help="Write the labels as CSV, and stop."),
]
ImportOption = Annotated[
    Path | None,
    typer.Option("--import-labels", metavar="FILE", help="Add the labels in a CSV, and stop."),
]


def review(
    path: RunArgument,
    reviewer: ReviewerOption = None,
    port: PortOption = 0,
    export_labels: ExportOption = None,
    import_labels: ImportOption = None,
) -> None:
    """Confirm or overrule a run's verdicts in a local web app."""
    from keptword.runs.lock import labelling
    from keptword.runs.reader import Run, is_run

    if export_labels and import_labels:
        raise ConfigError("--export-labels and --import-labels are both given", remedy="Give one.")
    name = (reviewer or "").strip() or _login()
    if export_labels:
        _export(Run(path), export_labels)
        return
    with labelling(path) if is_run(path) else nullcontext():
        if import_labels:
            _import(Run(path), import_labels, name)
        else:
            _serve(Run(path), name, port)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "reviewer"


def _serve(run: "Run", reviewer: str, port: int) -> None:
    from keptword.grading.safely import mask_safely
    from keptword.policy.storage import restore_policy
    from keptword.review.desk import Desk
    from keptword.review.server import serve

    desk = Desk(run, partial(mask_safely, policy=restore_policy(run.stored_policy())))

    def announce(link: str) -> None:
        note(f"{len(desk.queue.by_risk):,} of {counted(len(run), 'conversation')} need a person.")
        print(link, flush=True)
        note("Open this link; whoever has it can read and label the run. Ctrl-C stops the app.")

    with suppress(KeyboardInterrupt):
        serve(desk, reviewer, port, announce)


def _export(run: "Run", path: Path) -> None:
    from keptword.runs.label_sheet import label_sheet
    from keptword.runs.labels import LabelStore

    store = LabelStore(run.path)
    with new_file(path) as file:
        file.write(label_sheet(run, store))
    note(f"Wrote {counted(sum(map(len, store.current().values())), 'label')} to {path}.")


def _import(run: "Run", path: Path, reviewer: str) -> None:
    from keptword.review.importing import import_labels

    result = import_labels(run, path, reviewer)
    for error in result.errors:
        print_error(error)
    for line in result.left_out:
        warn(line)
    for line in result.replaced[:_MOST_LISTED]:
        note(line)
    if len(result.replaced) > _MOST_LISTED:
        note(f"… and {counted(len(result.replaced) - _MOST_LISTED, 'more change')}.")
    added = counted(result.added, "label")
    if result.reviewers:
        added += f" by {one_line(', '.join(result.reviewers))}"
    note(f"Added {added}; {counted(result.unchanged, 'row')} unchanged.")
    if result.errors:
        raise typer.Exit(2)
