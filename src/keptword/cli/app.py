"""Puts the commands together, and turns whatever stops one into a message and an exit code."""

import io
import logging
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from keptword.cli import INTERRUPTED
from keptword.cli.output import note, print_error, warn
from keptword.core.errors import KeptwordError
from keptword.core.version import VERSION

# Each name is a module in this package that holds a function of the same name.
_JOBS = {
    "In logs": ("verify", "show", "init", "probe", "convert", "audit"),
    "In CI": ("case", "run", "compare", "plan"),
    "Before a reply": (),
    "In production": ("serve", "trend", "rollout", "forget"),
    "With people's labels": ("review", "calibrate", "export"),
    "With a model judge": ("qualify", "revoke", "costs"),
}
COMMANDS = tuple(name for names in _JOBS.values() for name in names)
_THE_GUARD = "Use `keptword.Guard` in Python, or the guard that `serve` offers over HTTP."

# Never 1, which says that the agent was rejected.
_ERROR = 2
_PIPE_CLOSED = 141


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for job, names in _JOBS.items():
            rows = [(name.ljust(width), self.commands[name].short_help) for name in names]
            with formatter.section(job):
                if rows:
                    formatter.write_dl(rows)
                else:
                    formatter.write_text(_THE_GUARD)


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    # Plain help, since Rich would double the time that it takes.
    app = typer.Typer(
        cls=_ByJob,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )

    @app.callback()
    def keptword(
        version: Annotated[
            bool,
            typer.Option(
                "--version", callback=_show_version, is_eager=True, help="Show the version."
            ),
        ] = False,
    ) -> None:
        """Check what a tool-using AI agent said against what it did."""

    for name in names:
        command = getattr(import_module(f"keptword.cli.{name}"), name)
        # Given outright, since Typer would cut it short to fit one line.
        headline = (command.__doc__ or "").partition("\n")[0]
        app.command(name, short_help=headline)(_guarded(command))
    return app


def run_command() -> None:
    _fill_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logging.getLogger("keptword").addHandler(_Warnings())
    chosen = [name for name in sys.argv[1:2] if name in COMMANDS]
    build_app(chosen or COMMANDS)(prog_name="keptword")


def _fill_closed_streams() -> None:
    """A service or scheduler may start us with a standard stream closed, which makes it None."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"keptword {VERSION}")
        raise typer.Exit


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            try:
                command(*arguments, **options)
            finally:
                sys.stdout.flush()
        except (typer.Exit, typer.Abort, typer.BadParameter):
            raise
        except (Exception, KeyboardInterrupt) as error:
            if os.environ.get("KEPTWORD_DEBUG"):
                traceback.print_exc()
            raise typer.Exit(_explain(error)) from None

    return run


def _explain(error: BaseException) -> int:
    """Say what stopped the command, and return the exit code."""
    _drop_unwritable_output()
    match error:
        case BrokenPipeError():
            return _PIPE_CLOSED
        case KeyboardInterrupt():
            note(" ".join(["Interrupted.", *getattr(error, "__notes__", [])]))
            return INTERRUPTED
        case KeptwordError():
            print_error(error)
        case OSError(filename=None):
            print_error(error.strerror or error)
        case OSError():
            print_error(f"{error.filename}: {error.strerror}")
        case _:
            print_error(
                f"keptword itself failed ({type(error).__name__}). "
                "Repeat the command with KEPTWORD_DEBUG=1 to see where, and please report it."
            )
    return _ERROR


def _drop_unwritable_output() -> None:
    """Python flushes once more as it exits, and would then complain and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
