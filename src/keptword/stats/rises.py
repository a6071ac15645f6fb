"""Finds the stretches of time in which a rate was above what it had been.

This is a CUSUM for rates that are not known beforehand: every stretch is set against all that came
before it by a likelihood ratio, and the one that stands out most gives both the alarm and its date.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]
"""Three rows, with a column for each period: events, trials, and the events' weight.

The weight is the number of events if they are independent. A cluster of k events weighs k².
"""

CLEAR = 7.0
"""A log-likelihood ratio that chance gives about once in 10,000 single comparisons."""

FEWEST_EVENTS = 3
_SMALLEST_ODDS_RATIO = 1.5
_MOST_SEARCHES = 12
# More than CLEAR, since the end of a rise is put just where the rate seems to fall.
_FALLEN = 10.0


class Rise(NamedTuple):
    """Periods `start` up to `end`, and the counts that they were set against."""

    start: int
    end: int
    before: Counts
    strength: float

    def overlaps(self, other: "Rise") -> bool:
        return self.start < other.end and other.start < self.end


def excess(these: Counts, those: Counts) -> Any:
    """The log-likelihood ratio for `these` having the higher rate, or 0 if they have not."""
    (x, n, weight), (y, m, _) = these, those
    ratio = _fit(x, n) + _fit(y, m) - _fit(x + y, n + m)
    return np.where(x * m > y * n, ratio * x / np.maximum(weight, 1), 0.0)


def find_rises(counts: Counts, peers: Counts, threshold: float) -> list[Rise]:
    """In time order. `peers` count as the past up to the end of a stretch, and not its start."""
    rest, peers = counts.copy(), peers.copy()
    rises = []
    for _ in range(_MOST_SEARCHES):
        if rise := _strongest(rest, peers, threshold):
            rises.append(rise)
            rest[:, rise.start : rise.end] = 0
        elif mended := _end_of_a_bad_start(rest + peers, threshold):
            rest[:, :mended] = peers[:, :mended] = 0
        else:
            break
    rises.sort(key=lambda rise: rise.start)
    if rises:
        rises[0] = _from_its_start(rises[0], counts)
    return list(_joined(rises, counts))


def _strongest(counts: Counts, peers: Counts, threshold: float) -> Rise | None:
    """A coarse search over stretches from one event to another, then each end in turn."""
    if counts[0].sum() < FEWEST_EVENTS:
        return None
    own, others = _running(counts), _running(peers)

    def strengths(starts: Any, ends: Any) -> Any:
        starts, ends = np.broadcast_arrays(starts, ends)
        earlier = own.take(starts, axis=1)
        during, before = own.take(ends, axis=1) - earlier, others.take(ends, axis=1) + earlier
        (x, n, _), (y, m, _) = during, before
        matters = (x >= FEWEST_EVENTS) & (x * (m - y) >= _SMALLEST_ODDS_RATIO * y * (n - x))
        found = np.zeros(len(matters))
        found[matters] = excess(during.compress(matters, axis=1), before.compress(matters, axis=1))
        return found

    periods = np.flatnonzero(counts[0])
    firsts, lasts = _stretches(len(periods))
    coarse = strengths(periods[firsts], periods[lasts] + 1)
    if coarse.max() < threshold / 2:
        return None
    end = periods[lasts[coarse.argmax()]] + 1
    starts = periods[periods < end]
    start = starts[strengths(starts, end).argmax()]
    ends = periods[periods >= start] + 1
    found = strengths(start, ends)
    end = ends[found.argmax()]
    rise = Rise(int(start), int(end), own[:, start] + others[:, end], float(found.max()))
    return rise if rise.strength >= threshold else None


@lru_cache(maxsize=64)
def _stretches(size: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """First and last indices, such that every stretch is close to one of them."""
    firsts, lasts, length = [], [], 1
    while length <= size:
        lasts.append(np.arange(size - 1, length - 2, -max(1, length // 8)))
        firsts.append(lasts[-1] - length + 1)
        length += max(1, length // 4)
    return np.concatenate(firsts), np.concatenate(lasts)


def _end_of_a_bad_start(counts: Counts, threshold: float) -> int:
    """A fault that was there from the first, and was mended, must not hide its own return."""
    running = _running(counts)
    found = excess(running, running[:, -1:] - running)
    return int(found.argmax()) if found.max() >= threshold else 0


def _from_its_start(rise: Rise, counts: Counts) -> Rise:
    """A series that was never any better has been worse than its peers since it began."""
    earlier = counts[:, : rise.start].sum(axis=1)
    is_alike = excess(counts[:, rise.start : rise.end].sum(axis=1), earlier) < CLEAR / 2
    if is_alike and rise.before[1] > 2 * earlier[1]:
        return rise._replace(start=int(np.flatnonzero(counts[1])[0]), before=rise.before - earlier)
    return rise


def _joined(rises: list[Rise], counts: Counts) -> Iterator[Rise]:
    """A rise lasts until the rate has clearly fallen again."""
    while rises:
        rise = rises.pop(0)
        while True:
            following = rises[0].start if rises else counts.shape[1]
            during = counts[:2, rise.start : rise.end].sum(axis=1)[[0, 1, 0]]
            if excess(during, counts[:, rise.end : following].sum(axis=1)) >= _FALLEN:
                break
            if not rises:
                rise = rise._replace(end=following)
                break
            rise = rise._replace(end=max(rise.end, rises.pop(0).end))
        yield rise


def _running(counts: Counts) -> Counts:
    return np.concatenate((np.zeros((3, 1)), counts.cumsum(axis=1)), axis=1)


def _fit(events: Any, trials: Any) -> Any:
    """The log-likelihood of the counts at their own rate."""
    events, others, trials = (np.maximum(n, 1e-9) for n in (events, trials - events, trials))
    return events * np.log(events / trials) + others * np.log(others / trials)
