"""Identifies a run's logs by their content, so that a resumed run is known to read the same."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from msgspec.structs import replace

from keptword.core.hashing import hash_file
from keptword.formats.files import STDIN, LogFile

_OPEN_FILES = Path("/proc/self/fd")


class PinnedLogs(NamedTuple):
    """A file that cannot be opened has no hash; the reader will say why."""

    files: list[LogFile]
    hashes: dict[str, str | None]

    def first_changed(self) -> str | None:
        """The path of a log that has been rotated, cut or added to since it was pinned."""
        changed = (file.path for file in self.files if _hash_of(file) != self.hashes[file.path])
        return next(changed, None)


@contextmanager
def pinned_logs(files: list[LogFile]) -> Iterator[PinnedLogs]:
    with ExitStack() as copies:
        pinned = [_saved(file, copies) if _is_stream(file) else file for file in files]
        yield PinnedLogs(pinned, {file.path: _hash_of(file) for file in pinned})


def _is_stream(file: LogFile) -> bool:
    with suppress(OSError):
        return file.location == STDIN or Path(file.location).is_fifo()
    return False


def _saved(file: LogFile, copies: ExitStack) -> LogFile:
    """A stream can be read only once, so it is copied to a file that only its owner can read."""
    copy, name = copies.enter_context(_temporary_file())
    if file.location == STDIN:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    else:
        with Path(file.location).open("rb") as stream:
            shutil.copyfileobj(stream, copy)
    copy.flush()
    return replace(file, stored_at=name)


@contextmanager
def _temporary_file() -> Iterator[tuple[IO[bytes], str]]:
    """Nameless where it can still be reopened, so that `kill -9` leaves no secrets behind."""
    if _OPEN_FILES.is_dir():
        with tempfile.TemporaryFile() as file:
            yield file, str(_OPEN_FILES / str(file.fileno()))
    else:
        # Windows would not let a `NamedTemporaryFile` be opened a second time.
        with (
            tempfile.TemporaryDirectory(prefix="keptword-") as folder,
            Path(folder, "input").open("wb") as named,
        ):
            yield named, named.name


def _hash_of(file: LogFile) -> str | None:
    with suppress(OSError):
        if file.can_be_reread:
            return hash_file(Path(file.location))
    return None
