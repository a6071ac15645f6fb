"""`keptword convert`: prints what was understood of the logs."""

import typer

from keptword.cli.options import FormatOption, LogPaths
from keptword.cli.output import print_error, write_stdout
from keptword.core.errors import InputError
from keptword.runs.layout import encode_line


def convert(paths: LogPaths, format: FormatOption = None) -> None:
    """Print logs as trajectories, one a line.

    `verify` reads the output back with the same results, so secrets in it are not masked.
    """
    from keptword.checks.calls import with_readings
    from keptword.formats.reading import read_trajectories

    remedies: set[str | None] = set()
    for item in read_trajectories(paths, format=format):
        if isinstance(item, InputError):
            print_error(InputError(item.problem, item.where) if item.remedy in remedies else item)
            remedies.add(item.remedy)
        else:
            write_stdout(encode_line(with_readings(item)))
    if remedies:
        raise typer.Exit(2)
