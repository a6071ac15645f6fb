"""What there is to review in a run, and in what order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from keptword.core.errors import InputError
from keptword.core.report import DIMENSIONS, Dimension, Report
from keptword.results.causes import MOST_HARMFUL_FIRST, STATUSES, CauseKey, findings, risk


class Entry(Struct, gc=False):
    """As little of a report as the queue needs, since a run can hold 100,000."""

    position: int
    trajectory_id: str
    arm: str | None
    trial: int | None
    risk: int
    required: bool
    causes: tuple[CauseKey, ...]
    slices: tuple[str, ...]

    @property
    def doubts(self) -> Sequence[Dimension]:
        """The dimensions that a person must answer before it leaves the queue."""
        return [cause.dimension for cause in self.causes] or DIMENSIONS


class Link(Struct, frozen=True, kw_only=True):
    """A conversation as an address names it. `copy` counts, from 1, those that the rest fits."""

    id: str
    arm: str | None = None
    trial: int | None = None
    copy: Annotated[int, Meta(ge=1)] = 1


class Filters(Struct, frozen=True, kw_only=True):
    dimension: Dimension | None = None
    slice: str | None = None

    def admit(self, entry: Entry, cause: CauseKey | None = None) -> bool:
        if self.slice is not None and self.slice not in entry.slices:
            return False
        causes = entry.causes if cause is None else (cause,)
        return self.dimension is None or any(key.dimension == self.dimension for key in causes)


class Selection(Struct):
    """Those that need a person, riskiest first, and each cause's members in random order."""

    by_risk: list[Entry]
    by_cause: dict[CauseKey, list[Entry]]


class Queue:
    """`seed` fixes the random orders, so that every reviewer and restart draws the same sample."""

    def __init__(self, reports: Iterable[Report], seed: str) -> None:
        shared: dict[tuple[CauseKey, ...], tuple[CauseKey, ...]] = {}
        self.entries: list[Entry] = []
        for position, report in enumerate(reports):
            causes = tuple(dict.fromkeys(key for key, _ in findings(report)))
            self.entries.append(
                Entry(
                    position,
                    report.trajectory_id,
                    report.arm,
                    report.trial,
                    risk(report),
                    report.review.required,
                    shared.setdefault(causes, causes),
                    tuple(report.slices),
                )
            )
        self.slices = sorted({name for entry in self.entries for name in entry.slices})
        self.by_risk = sorted((e for e in self.entries if e.required), key=lambda e: -e.risk)
        self.at_random = _shuffled(self.entries, seed)
        members: dict[CauseKey, list[Entry]] = defaultdict(list)
        # Its own order: reading the head of a cause must not use up the head of the blind sample.
        for entry in _shuffled([entry for entry in self.entries if entry.causes], f"{seed} causes"):
            for cause in entry.causes:
                members[cause].append(entry)
        self.by_cause = dict(sorted(members.items(), key=lambda group: _group_rank(*group)))
        self._selections: dict[Filters, Selection] = {}

    def entry(self, position: int) -> Entry:
        if not 0 <= position < len(self.entries):
            raise InputError(f"the run has no conversation at position {position}")
        return self.entries[position]

    def linked(self, link: Link) -> Entry:
        fitting = [
            entry
            for entry in self.entries
            if entry.trajectory_id == link.id
            and link.arm in (None, entry.arm)
            and link.trial in (None, entry.trial)
        ]
        if len(fitting) < link.copy:
            raise InputError(f"the run has no conversation {link.id[:80]!r}")
        return fitting[link.copy - 1]

    def select(self, filters: Filters) -> Selection:
        if filters not in self._selections:
            by_cause = {
                cause: admitted
                for cause, members in self.by_cause.items()
                if (admitted := [entry for entry in members if filters.admit(entry, cause)])
            }
            by_risk = list(filter(filters.admit, self.by_risk))
            self._selections[filters] = Selection(by_risk, by_cause)
        return self._selections[filters]


def answers(verdicts: Mapping[str, str], name: str) -> bool:
    """The outcome or a criterion can be not applicable: of a leak, that word settles nothing."""
    verdict = verdicts.get(name)
    may_not_apply = name == "task_resolution" or name not in DIMENSIONS
    return verdict in ("pass", "fail") or (verdict is not None and may_not_apply)


def _shuffled(entries: Sequence[Entry], seed: str) -> list[Entry]:
    """By hash and not by `random`, whose shuffle may change between Python versions."""
    return sorted(entries, key=lambda e: hashlib.sha256(f"{seed} {e.position}".encode()).digest())


def _group_rank(cause: CauseKey, members: list[Entry]) -> tuple[int, int, int]:
    return STATUSES.index(cause.status), MOST_HARMFUL_FIRST.index(cause.dimension), -len(members)
