"""What has been graded since the server started, for counters that only ever rise."""

import math
import threading
from collections import Counter
from collections.abc import Iterable

from keptword.core.report import Report
from keptword.formats.circumstances import RELEASE
from keptword.formats.values import as_name
from keptword.trend.counting import Cause, causes_of

EVERY_CONVERSATION = Cause("", "")

_MOST_RELEASES = 20
_LONGEST_NAME = 100
_RECENT_SECONDS = 600


class Tally:
    """Safe from any thread. It knows only the releases that were seen last."""

    def __init__(self) -> None:
        self._by_release: dict[str, Counter[Cause]] = {}
        self._lock = threading.Lock()
        self.unreadable = self._unreadable_in_a_row = 0
        self._unreadable_at = -math.inf

    def add(self, report: Report, replaced: Iterable[Report]) -> None:
        """A conversation that went on adds only what its earlier copies did not show."""
        release = _release_of(report)
        causes = _causes(report).difference(*map(_causes, replaced))
        with self._lock:
            self._by_release[release] = self._by_release.pop(release, Counter())
            self._by_release[release].update(causes)
            if len(self._by_release) > _MOST_RELEASES:
                del self._by_release[next(iter(self._by_release))]

    def add_unreadable(self, count: int, now: float) -> None:
        with self._lock:
            if count:
                self.unreadable += count
                self._unreadable_in_a_row = self.lately_unreadable(now) + count
                self._unreadable_at = now

    def lately_unreadable(self, now: float) -> int:
        """How many records were lost since ten minutes last passed without one."""
        return self._unreadable_in_a_row if now - self._unreadable_at < _RECENT_SECONDS else 0

    def by_release(self) -> dict[str, Counter[Cause]]:
        with self._lock:
            return {release: counts.copy() for release, counts in self._by_release.items()}


def _causes(report: Report) -> set[Cause]:
    return {EVERY_CONVERSATION, *causes_of(report)}


def _release_of(report: Report) -> str:
    return (as_name(report.metadata.get(RELEASE)) or "")[:_LONGEST_NAME]
