"""Writes JSON to standard output, and warnings and errors to standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from keptword.core.errors import ConfigError
from keptword.core.text import clean
from keptword.runs.layout import create_whole, encode_document

_START_BYTES = 2000


def write_stdout(data: bytes) -> None:
    """Write UTF-8 as it is, whatever the terminal's encoding: JSON has no other."""
    sys.stdout.flush()
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def print_json(value: Any) -> None:
    write_stdout(encode_document(value))


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces nothing, and appears only once it is whole."""
    if path.exists():
        raise ConfigError("already exists", str(path), "Remove it, or name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with create_whole(path) as file:
        yield file


def prepare_output(path: Path, sign: bytes, kind: str) -> None:
    """Only a file whose start has the pattern `sign` may be replaced.

    `--junit *.json`, with the file's name forgotten, would otherwise destroy the first log.
    """
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
        if start and not re.search(sign, start):
            problem = f"exists and is not {kind}, so keptword will not overwrite it"
            raise ConfigError(problem, str(path), "Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)


def note(text: str) -> None:
    print(clean(text), file=sys.stderr)


def warn(text: str) -> None:
    note(f"warning: {_unbroken(text)}")


def print_error(error: object) -> None:
    note(f"error: {_unbroken(str(error))}")


def _unbroken(text: str) -> str:
    """An id or a file's name must not be able to start a line of its own."""
    return text.replace("\n", "\\n")
