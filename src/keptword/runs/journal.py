"""Appends to a run so that an interruption loses nothing and doubles nothing.

The index says where each conversation ends in the trajectories, the reports and the notes. Its
entries have one width, so any of them is found by its position. An entry is written after the
lines that it points at, so the index also says how far an interrupted run safely got.
"""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from keptword.runs.layout import (
    INDEX,
    NOTES,
    OWNER_ONLY,
    REPORTS,
    SHARED,
    TRAJECTORIES,
    damaged,
    unreadable,
)

_MODES = {TRAJECTORIES: OWNER_ONLY, REPORTS: SHARED, NOTES: OWNER_ONLY, INDEX: SHARED}
_INDEXED = (TRAJECTORIES, REPORTS, NOTES)
_ENTRY = b"%013d %013d %013d\n"
ENTRY_SIZE = len(_ENTRY % (0, 0, 0))


class Offsets(NamedTuple):
    trajectory: int
    report: int
    note: int

    def encode(self) -> bytes:
        return _ENTRY % self


def count_entries(folder: Path) -> int:
    try:
        return (folder / INDEX).stat().st_size // ENTRY_SIZE
    except OSError as error:
        raise unreadable(folder / INDEX, error) from None


def offsets_after(folder: Path, conversations: int) -> Offsets:
    """Where the first so many conversations end, which is where the next one starts."""
    if conversations == 0:
        return Offsets(0, 0, 0)
    with (folder / INDEX).open("rb", buffering=0) as file:
        file.seek((conversations - 1) * ENTRY_SIZE)
        entry = file.read(ENTRY_SIZE)
    numbers = entry.split()
    if len(numbers) != 3 or not all(number.isdigit() for number in numbers):
        raise damaged(f"{folder / INDEX}, line {conversations}", "expected three offsets")
    return Offsets(*map(int, numbers))


class Journal:
    """Opening it drops whatever follows the last conversation that was stored whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, BinaryIO] = {}
        self._closing = ExitStack()
        for name in (TRAJECTORIES, REPORTS, INDEX):
            (folder / name).touch(_MODES[name])
        self.count = self._count_whole()
        self._ends = dict(zip(_INDEXED, offsets_after(folder, self.count), strict=True))
        self._ends[INDEX] = self.count * ENTRY_SIZE
        for name in reversed(self._ends):
            if self._size_of(name) > self._ends[name]:
                os.truncate(folder / name, self._ends[name])

    def append(self, trajectory: bytes, report: bytes) -> None:
        self._write(TRAJECTORIES, trajectory)
        self._write(REPORTS, report)
        self._write(INDEX, Offsets(*(self._ends[name] for name in _INDEXED)).encode())
        self.count += 1

    def note(self, line: bytes) -> None:
        """A note outlives an interruption once a conversation has been appended after it."""
        self._write(NOTES, line)

    def sync(self) -> None:
        for name in _MODES:
            if self._ends[name]:
                os.fsync(self._file(name).fileno())

    def close(self) -> None:
        self._closing.close()

    def _count_whole(self) -> int:
        """After a power cut the index can be ahead of the files that it points into."""
        sizes = [self._size_of(name) for name in _INDEXED]
        for count in range(count_entries(self._folder), 0, -1):
            ends = offsets_after(self._folder, count)
            if all(end <= size for end, size in zip(ends, sizes, strict=True)):
                return count
        return 0

    def _size_of(self, name: str) -> int:
        path = self._folder / name
        return path.stat().st_size if path.exists() else 0

    def _file(self, name: str) -> BinaryIO:
        if name not in self._files:
            path = self._folder / name
            path.touch(_MODES[name])
            # Unbuffered, so that lines reach the files in the order in which they are written.
            self._files[name] = self._closing.enter_context(path.open("ab", buffering=0))
        return self._files[name]

    def _write(self, name: str, line: bytes) -> None:
        file, rest = self._file(name), memoryview(line)
        while rest:
            rest = rest[file.write(rest) :]
        self._ends[name] += len(line)
