"""The one thread that changes a server's runs, and works out all that follows from them."""

import logging
import math
import os
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from keptword.core.errors import KeptwordError
from keptword.core.report import Report
from keptword.policy.model import Policy
from keptword.release.rollout.record import Record
from keptword.trend.counting import DAY, TrendCounter
from keptword.trend.summing import trend_of
from keptword.views.naming import titles_under
from keptword.views.trend.live import Standing
from keptword.workflows.serve.archive import Archive, counted_reports
from keptword.workflows.serve.database import Database
from keptword.workflows.serve.folder import ServerFolder
from keptword.workflows.serve.grading import Grader
from keptword.workflows.serve.inbox import Arrival, Inbox
from keptword.workflows.serve.notices import Notices
from keptword.workflows.serve.outbox import Endpoint, Outbox
from keptword.workflows.serve.rollouts import Rollouts
from keptword.workflows.serve.tally import Tally
from keptword.workflows.serve.verdicts import verdict_events

_BATCH_FOR_EACH_WORKER = 100
_IDLE_SECONDS = 0.1
_RETRY_SECONDS = 3
_DRAINING_SECONDS = 3
_EXPIRING_SECONDS = 1
_QUIET_LOOK_SECONDS = 60
_LATEST_SHOWN = 10
_LOG = logging.getLogger("keptword")


class Settings(Struct, kw_only=True):
    policy: Policy
    by: list[str] = []
    quiet_seconds: float = 60
    keep_days: int = 30
    workers: int = 1
    endpoints: list[Endpoint] = []


class _Chore:
    """Work that waits `seconds` between turns, and longer if it would take a tenth of the time."""

    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self._seconds, self._clock = seconds, clock
        self._last = -math.inf
        # One slow turn, such as the one that imports SciPy, must not put a rollback off.
        self._took = deque([0.0, 0.0], maxlen=2)

    def is_due(self, after: float = 0) -> bool:
        return abs(self._clock() - self._last) >= max(self._seconds, 9 * min(self._took), after)

    @contextmanager
    def doing(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._last = self._clock()
        self._took.append(time.monotonic() - started)


class Keeper:
    """Other threads may read `standing`, `failure` and `troubles`, and use `tally`.

    A conversation is first stored in a run and then settled in the inbox. Whatever stops the
    keeper, it starts again by dropping what was stored and not settled.
    """

    def __init__(
        self,
        folder: ServerFolder,
        database: Database,
        settings: Settings,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.folder, self.settings, self.clock = folder, settings, clock
        self.inbox, self.outbox = Inbox(database), Outbox(database)
        self.archive = Archive(folder.runs)
        self.titles = titles_under(settings.policy)
        self.tally = Tally()
        self.standing: Standing | None = None
        self.failure: str | None = None
        self._targets = {endpoint.target for endpoint in settings.endpoints}
        self._notices = Notices(self.outbox, self.titles) if "webhook" in self._targets else None
        self._grader = Grader(
            settings.policy, settings.workers, lambda: self.tally.add_unreadable(1, clock())
        )
        # A conversation was not quiet just because no server was there to hear it.
        self.inbox.put_off_traces(clock() + settings.quiet_seconds)
        self._begin_afresh()

    @property
    def troubles(self) -> list[str]:
        lasting = [*self._damaged.values(), *self._rollouts.troubles.values()]
        return [self.failure, *lasting] if self.failure else lasting

    def run(self, stopped: threading.Event) -> None:
        with closing(self._grader):
            while not stopped.is_set():
                try:
                    if self.folder.is_wanted():
                        self.standing = None  # It may quote a customer who is being erased.
                    else:
                        self._take_turn(stopped)
                    stopped.wait(_IDLE_SECONDS)
                except Exception as error:
                    self._fail(error)
                    stopped.wait(_RETRY_SECONDS)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Reads the runs anew, and on leaving without an error seals them."""
        with self.folder.turn(), closing(self.archive):
            self._begin_afresh()
            self._number = self.archive.recover(self.inbox.last_number())
            for run in self.archive.older_than(self._oldest_kept()):
                self.archive.delete(run)
            self.inbox.set_last_number(self._number)
            self._count_stored()
            self._sum_up()
            yield
            self.archive.seal()

    def step(self) -> bool:
        """Grades one batch and does the chores that are due. Returns whether there was a batch."""
        most = _BATCH_FOR_EACH_WORKER * self.settings.workers
        has_new_rollout = self._rollouts.discover()
        if arrivals := self.inbox.due(self.clock(), most):
            self._keep(arrivals)
        self.archive.rotate(self.clock())
        if self._tidying.is_due():
            self._tidy()
        if has_new_rollout or self._looking.is_due(0 if self._unseen else _QUIET_LOOK_SECONDS):
            self._look()
        if self._unsummed and self._summing.is_due():
            self._sum_up()
        return bool(arrivals)

    def _take_turn(self, stopped: threading.Event) -> None:
        with self.turn():
            while self._is_as_left and not self.folder.is_wanted():
                is_behind = self.step()
                self.failure = None
                if stopped.wait(0 if is_behind else _IDLE_SECONDS):
                    deadline = time.monotonic() + _DRAINING_SECONDS
                    while self.step() and time.monotonic() < deadline:
                        pass
                    return

    def _begin_afresh(self) -> None:
        self._counter = TrendCounter(self.settings.by)
        self._rollouts = Rollouts(self.folder.rollouts, self.settings.policy)
        self._latest: deque[Report] = deque(maxlen=_LATEST_SHOWN)
        self._rejected: deque[Report] = deque(maxlen=_LATEST_SHOWN)
        self._damaged: dict[Path, str] = {}
        self._summing, self._looking = _Chore(1, self.clock), _Chore(2, self.clock)
        self._tidying = _Chore(10, self.clock)
        self._unsummed = self._unseen = self._is_as_left = True
        self._number = 0

    def _count_stored(self) -> None:
        for run in self.archive.runs:
            try:
                for report in counted_reports(run.path):
                    self._count(report)
            except KeptwordError as error:
                self._damaged[run.path] = trouble = f"A run is not counted: {error}"
                _LOG.warning(trouble)

    def _keep(self, arrivals: list[Arrival]) -> None:
        now = self.clock()
        pairs = list(self._grader.grade(arrivals, self._number + 1))
        graded = [(arrival, report) for arrival, (_, report) in zip(arrivals, pairs, strict=True)]
        self.archive.store(pairs, self.settings.policy, now)
        later = {old: report.source.index for arrival, report in graded for old in arrival.earlier}
        replaced = self.archive.replace(later, self._damaged)
        self._tell_rollouts(self._rollouts.add([report for _, report in graded], now))
        with self.inbox.database.writing():
            for arrival, report in graded:
                self.inbox.settled(arrival, report.source.index)
                if "verdicts" in self._targets:
                    events = verdict_events(report, arrival, self.titles, now)
                    self.outbox.put("verdicts", events, now)
        self._number += len(graded)
        for arrival, report in graded:
            earlier = [replaced.pop(number) for number in arrival.earlier if number in replaced]
            for old in earlier:
                self._discount(old)
            self._count(report)
            self.tally.add(report, earlier)
        self._unseen = True

    def _count(self, report: Report) -> None:
        self._counter.add(report, position=report.source.index)
        self._latest.append(report)
        if report.release_recommendation == "reject":
            self._rejected.append(report)
        self._unsummed = True

    def _discount(self, report: Report) -> None:
        self._counter.remove(report, report.source.index)
        for shown in (self._latest, self._rejected):
            for same in [item for item in shown if item.source == report.source]:
                shown.remove(same)
        self._unsummed = True

    def _tidy(self) -> None:
        with self._tidying.doing():
            self._is_as_left = self.archive.is_as_left()
            if not self._is_as_left:
                return
            for run in self.archive.older_than(self._oldest_kept())[:1]:
                with suppress(KeptwordError):  # A damaged run was not counted.
                    for report in counted_reports(run.path):
                        self._discount(report)
                self.archive.delete(run)
                self._damaged.pop(run.path, None)
            now, oldest = self.clock(), self._oldest_kept()
            deadline = time.monotonic() + _EXPIRING_SECONDS
            while self.inbox.expire(now, oldest) | self.outbox.expire(now):
                if time.monotonic() > deadline:
                    break
            self.inbox.database.empty_log()  # It holds copies of what has been deleted.
            self.archive.seal_meanwhile()

    def _look(self) -> None:
        with self._looking.doing():
            now = self.clock()
            self._tell_rollouts(self._rollouts.look(now, self.tally.lately_unreadable(now)))
            self._unseen = False

    def _sum_up(self) -> None:
        with self._summing.doing():
            trend = trend_of(self._counter)
            self.standing = Standing(trend, [*reversed(self._rejected)], [*reversed(self._latest)])
            self._unsummed = False
            if self._notices:
                self._notices.tell_alerts(trend, self.clock())

    def _tell_rollouts(self, records: Mapping[str, Record]) -> None:
        if self._notices and records:
            self._notices.tell_rollouts(records, self.clock())

    def _oldest_kept(self) -> float:
        return self.clock() - self.settings.keep_days * DAY

    def _fail(self, error: Exception) -> None:
        if os.environ.get("KEPTWORD_DEBUG"):
            traceback.print_exc()
        is_explained = isinstance(error, KeptwordError | OSError)
        cause = error if is_explained else f"keptword itself failed ({type(error).__name__})"
        failure = f"Grading has stopped, and is being tried again: {cause}"
        if failure != self.failure:
            _LOG.warning(failure)
        self.failure = failure
