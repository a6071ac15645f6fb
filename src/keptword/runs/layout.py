"""The names of the files in a run folder, and how their bytes are written and read."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from keptword.core.errors import RunError, schema_version

MANIFEST = "manifest.json"
REPORTS = "reports.jsonl"
INDEX = "index.txt"
SUMMARY = "summary.json"
PAGE = "report.html"
DECISION = "decision.json"
DECISION_MARKDOWN = "decision.md"
DECISION_PAGE = "decision.html"
SEAL = "seal.json"
EVIDENCE = "evidence"
TRAJECTORIES = f"{EVIDENCE}/trajectories.jsonl"
NOTES = f"{EVIDENCE}/notes.jsonl"
TRIALS = f"{EVIDENCE}/trials"
ANNOTATIONS = "annotations"
SERVED_RUNS = "runs"
# The source file that a server gives its conversations, which it numbers without repeats.
SERVED_SOURCE = "served"
LOCK = ".lock"

PARTIAL_SUFFIX = ".partial"
OWNER_ONLY = 0o600
SHARED = 0o666

# JSON allows these unescaped, but terminals obey some, and `str.splitlines` splits at others.
_CONTROLS_AND_SEPARATORS = (re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xe2\x80[\xa8\xa9]"))

T = TypeVar("T")


class OtherFormatError(RunError):
    """A newer or older keptword wrote it. It may well be intact, but this version cannot tell."""


def encode_line(value: Any) -> bytes:
    line = msgspec.json.encode(value) + b"\n"
    if not line.isascii():
        for pattern in _CONTROLS_AND_SEPARATORS:
            line = pattern.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), line)
    return line


def encode_document(value: Any) -> bytes:
    return msgspec.json.format(encode_line(value), indent=2) + b"\n"


def decode(data: bytes, kind: type[T], where: str, schema: str | None = None) -> T:
    """An earlier version of the `schema` is read if it fits `kind`, and a later one never."""
    found = schema
    try:
        if schema is not None:
            found = msgspec.json.decode(data, type=_Versioned).schema
            _require_schema(found, schema, where)
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if found != schema:
            raise _too_old(found, schema, where) from None
        raise damaged(where, str(error)) from None


def read_document(path: Path, kind: type[T], schema: str | None = None) -> T:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    return decode(data, kind, str(path), schema)


def damaged(where: str, cause: str) -> RunError:
    return RunError(f"is damaged ({cause})", where, "Restore it from a copy, or make a new run.")


def unreadable(path: Path, error: OSError) -> RunError:
    private = isinstance(error, PermissionError) and EVIDENCE in path.parts
    remedy = "Only a run's owner can read its evidence." if private else None
    return RunError(f"cannot be read ({error.strerror})", str(path), remedy)


@contextmanager
def create_whole(path: Path, mode: int = SHARED) -> Iterator[BinaryIO]:
    """Write a file that appears under its name only once all of it is on the disk."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        with (
            _naming(path),
            open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
        ):
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def append_lines(path: Path, values: Iterable[Any]) -> None:
    """They are on the disk before this returns."""
    with path.open("ab") as file:
        file.writelines(map(encode_line, values))
        file.flush()
        os.fsync(file.fileno())


def drop_unfinished_line(path: Path) -> None:
    """A crash can cut the last line short."""
    with path.open("r+b") as file:
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))


@contextmanager
def removed_on_failure(path: Path) -> Iterator[None]:
    """For an output that is written in place, because it may be a link, a pipe or a device."""
    try:
        with _naming(path):
            yield
    except BaseException:
        with suppress(OSError):
            if path.is_file():
                os.truncate(path, 0)
                if not path.is_symlink():
                    path.unlink()
        raise


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The error of a full disk names no file by itself."""
    try:
        yield
    except OSError as error:
        if error.strerror and error.filename is None:
            error.filename = str(path)
        raise


class _Versioned(msgspec.Struct):
    schema: str


def _require_schema(found: str, known: str, where: str) -> None:
    if found == known:
        return
    version = schema_version(found, known)
    if version is None:
        raise damaged(where, f"its schema is {found[:60]!r}, not {known!r}")
    if version > int(known.partition("/")[2]):
        problem = f"was written by a newer keptword ({found}; this one reads {known})"
        raise OtherFormatError(problem, where, "Upgrade keptword.")
    if version == 0:
        raise _too_old(found, known, where)


def _too_old(found: str | None, known: str | None, where: str) -> OtherFormatError:
    problem = f"was written by an older keptword ({found}; this one reads {known})"
    return OtherFormatError(problem, where, "Open it with that version, or make it anew.")
