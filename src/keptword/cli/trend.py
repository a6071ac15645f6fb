"""`keptword trend`: rates over time, and what got worse."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from keptword.cli.options import (
    ByFieldsOption,
    FormatOption,
    JsonOption,
    NoContentOption,
    PolicyOption,
)
from keptword.cli.output import prepare_output, print_error, print_json
from keptword.core.errors import InputError

TrafficPaths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        help="Logs, runs, folders of either, or - for standard input.",
        show_default=False,
    ),
]
HtmlOption = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Also write a page with charts and examples."),
]


def trend(
    paths: TrafficPaths,
    by: ByFieldsOption = None,
    policy: PolicyOption = None,
    as_json: JsonOption = False,
    html: HtmlOption = None,
    no_content: NoContentOption = False,
    format: FormatOption = None,
) -> None:
    """Show rates over time, and what got worse, since when and for whom.

    Exit code: 0 with no alert, 1 with any, 2 if some input cannot be read.
    """
    from keptword.grading.traffic import open_traffic
    from keptword.views.naming import titles_under
    from keptword.workflows.trend import read_trend, write_trend_page

    if html:
        prepare_output(html, rb"<title>Trend: ", "an earlier trend page")
    # A policy's own checks may print, and that must not end up in the JSON.
    with redirect_stdout(sys.stderr), open_traffic(paths, policy, format, print_error) as traffic:
        found = read_trend(traffic, by or (), content=not no_content)
        if not found.conversations:
            raise InputError("there is no conversation to show a trend of")
        if html:
            write_trend_page(html, found, traffic, paths, content=not no_content)
    if as_json:
        print_json(found)
    else:
        from keptword.views.trend.terminal import print_trend

        print_trend(found, titles_under(traffic.policy))
    raise typer.Exit(2 if traffic.unreadable else 1 if found.alerts else 0)
