"""Shows on standard error that long work is moving. Short work shows nothing."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from keptword.core.text import counted, percent

T = TypeVar("T")

_QUIET_SECONDS = 1.0
_TERMINAL_INTERVAL_SECONDS = 0.2
_LOG_INTERVAL_SECONDS = 10.0
_ERASE_LINE = "\r\x1b[K"


class _Meter:
    def __init__(self, label: str, total: int | None, unit: str) -> None:
        self._label, self._total, self._unit = label, total, unit
        self._in_terminal = sys.stderr.isatty()
        self._started = time.monotonic()
        self._due = self._started + (_QUIET_SECONDS if self._in_terminal else _LOG_INTERVAL_SECONDS)
        self._done = 0
        self._drawn = False

    def advance(self, count: int) -> None:
        self._done += count
        now = time.monotonic()
        if now < self._due:
            return
        line = self._line(now - self._started)
        if self._in_terminal:
            # The cursor returns to the margin, so a warning printed meanwhile covers the line.
            print(_ERASE_LINE + line, end="\r", file=sys.stderr, flush=True)
            self._drawn = True
            self._due = now + _TERMINAL_INTERVAL_SECONDS
        else:
            print(line, file=sys.stderr, flush=True)
            self._due = now + _LOG_INTERVAL_SECONDS

    def erase(self) -> None:
        if self._drawn:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    def _line(self, seconds: float) -> str:
        done = counted(self._done, self._unit)
        if self._total:
            done += f" of {self._total:,} ({percent(self._done, self._total)})"
        return f"{self._label}: {done} in {seconds:.0f} s"


@contextmanager
def progress(
    label: str, total: int | None = None, unit: str = "conversation"
) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of items that have just been finished."""
    meter = _Meter(label, total, unit)
    try:
        yield meter.advance
    finally:
        meter.erase()


def tracked(items: Iterable[T], advance: Callable[[int], None]) -> Iterator[T]:
    for item in items:
        advance(1)
        yield item
