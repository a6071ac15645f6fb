"""Keeps a second process from writing to the same run."""

import sqlite3
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from keptword.core.errors import RunError
from keptword.runs.layout import LOCK

# Writers keep each other out, and those who label do not. Whoever erases keeps everyone out.
_WRITING, _ERASING = "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"
_LABELLING = "BEGIN; SELECT * FROM sqlite_master"


class BusyError(RunError):
    """Another process holds the lock."""


class FolderLock:
    """An open transaction on an empty SQLite file.

    That is the one lock that Python has on every system. The system drops it however the process
    ends, and a forked worker does not inherit it.
    """

    def __init__(self, folder: Path, wait_seconds: float = 0, begin: str = _WRITING) -> None:
        path = folder / LOCK
        path.touch()
        self._holder = sqlite3.connect(path, timeout=wait_seconds, check_same_thread=False)
        try:
            self._holder.execute("PRAGMA journal_mode = MEMORY")
            self._holder.executescript(begin)
        except sqlite3.Error as error:
            self.release()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                remedy = "Wait for it to finish, or choose another --out."
                problem = "another process is writing this run"
                raise BusyError(problem, str(folder), remedy) from None
            remedy = "Choose an --out on a disk that has file locks."
            raise RunError(f"cannot be locked ({error})", str(path), remedy) from None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        self._holder.close()


def labelling(run: Path) -> AbstractContextManager[None]:
    """Labels name conversations by their positions, which an erasure changes."""
    return _unless_read_only(run, _LABELLING, "a customer is being erased from it", "Try again.")


def erasing(run: Path) -> AbstractContextManager[None]:
    problem = "is open in `review`, or another `forget` is changing it"
    return _unless_read_only(run, _ERASING, problem, "Repeat the command once that has ended.")


def _unless_read_only(
    run: Path, begin: str, problem: str, remedy: str
) -> AbstractContextManager[None]:
    try:
        return FolderLock(run, begin=begin)
    except BusyError:
        raise BusyError(problem, str(run), remedy) from None
    except OSError:
        return nullcontext()
