"""Notices which of the user's files an agent or a world reads, such as a prompt."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from keptword.core.hashing import hash_file
from keptword.sandbox.importing import is_own

_WRITING = os.O_WRONLY | os.O_RDWR
_PATHS_CHANGED = {"os.rename": 2, "os.remove": 1}
_NOT_FILES = ("/proc", "/sys", "/dev")
_watching: list["Reads"] = []


class Reads:
    """The hash of each file under `folders` as it was first read. Thread-safe.

    A file that this process also writes, such as a cache or a log, is no input and has None.
    """

    def __init__(self, folders: Iterable[Path]) -> None:
        self.folders = list(folders)
        self._hashes: dict[Path, str | None] = {}
        self._lock = threading.RLock()

    def hashes(self) -> dict[Path, str | None]:
        with self._lock:
            return dict(self._hashes)

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install_hook()
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def notice(self, name: str, is_written: bool) -> None:
        # The path is kept as it was named, so that a link that is pointed elsewhere is a change.
        path = Path(os.path.abspath(name))  # noqa: PTH100
        is_system = any(map(path.is_relative_to, _NOT_FILES)) or "__pycache__" in path.parts
        if is_system or not is_own(path, self.folders) or not str(path).isprintable():
            return
        with self._lock:
            if is_written:
                self._hashes[path] = None
            elif path not in self._hashes and path.is_file():
                self._hashes[path] = None  # Hashing opens the file, and so comes back here.
                self._hashes[path] = hash_file(path)


@cache
def _install_hook() -> None:
    """A hook cannot be removed, so one serves the whole process."""
    sys.addaudithook(_hook)


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watching or (event != "open" and event not in _PATHS_CHANGED):
        return
    is_written = event != "open" or bool(arguments[2] & _WRITING)
    for name in arguments[: _PATHS_CHANGED.get(event, 1)]:
        # Whatever is raised here would come out of the agent's own `open`.
        with suppress(OSError, TypeError, ValueError):
            for reads in list(_watching):
                reads.notice(os.fsdecode(name), is_written)
