"""Adds up any number of reports in bounded memory: what `summary.json` holds and views show."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct, field

from keptword.core.catalog import CHECKS
from keptword.core.report import DIMENSIONS, Dimension, Evidence, Recommendation, Report
from keptword.core.text import counted
from keptword.core.trajectory import Source, Trajectory
from keptword.results.causes import (
    STATUSES,
    CauseKey,
    Status,
    cause_rank,
    cause_title,
    findings,
    most_telling,
    risk,
    status_of,
)
from keptword.results.excerpt import ExcerptLine, excerpt

SUMMARY_SCHEMA = "keptword.summary/1"
RECOMMENDATIONS: tuple[Recommendation, ...] = ("reject", "review", "accept")

_BLOCKS = ("blocked-reply", "blocked-call")
_ARMS_SHOWN = 4
_SUBJECTS_SHOWN = 5
_SUBJECTS_COUNTED = 10_000

MaskedTrajectory = Callable[[], Trajectory]


class Example(Struct):
    """The worst conversation that shows a cause; `position` is its place in the run."""

    position: int
    trajectory_id: str
    source: Source
    evidence: Evidence
    excerpt: list[ExcerptLine]


class Cause(Struct):
    """`subjects` counts conversations for the commonest tools, fields or labels concerned."""

    status: Status
    dimension: Dimension
    check: str
    title: str
    remedy: str | None
    conversations: int
    subjects: dict[str, int]
    example: Example

    @property
    def key(self) -> CauseKey:
        return CauseKey(self.status, self.dimension, self.check)


class Tally(Struct):
    conversations: int
    recommendations: dict[Recommendation, int]
    dimensions: dict[Dimension, dict[Status, int]]


class Blocked(Struct):
    """How often the guard stepped in."""

    conversations: int = 0
    replies: int = 0
    calls: int = 0


class Summary(Tally, kw_only=True):
    """The whole run's tally, and one for each arm. Causes come in the order to read them."""

    schema: str = SUMMARY_SCHEMA
    review_required: int
    eligible_for_learning: int
    crashed: int
    judged: int
    unreadable: int
    arms: dict[str, Tally]
    causes: list[Cause]
    blocked: Blocked = field(default_factory=Blocked)

    @property
    def guard_note(self) -> str | None:
        blocked = self.blocked
        if not blocked.conversations:
            return None
        share = f"{blocked.conversations:,} of {counted(self.conversations, 'conversation')}"
        held = f"{counted(blocked.replies, 'draft')} and {counted(blocked.calls, 'call')}"
        return f"The guard stepped in on {share}, and held back {held}."

    @property
    def compared_arms(self) -> dict[str, Tally]:
        """The arms that views show apart: a few, which between them hold every conversation."""
        covered = sum(tally.conversations for tally in self.arms.values()) == self.conversations
        return self.arms if covered and 1 < len(self.arms) <= _ARMS_SHOWN else {}


class _CauseCount:
    def __init__(self, rank: tuple[float, int], example: Example) -> None:
        self.rank = rank
        self.example = example
        self.conversations = 0
        self.subjects: Counter[str] = Counter()

    def count_subject(self, subject: str) -> None:
        if subject in self.subjects or len(self.subjects) < _SUBJECTS_COUNTED:
            self.subjects[subject] += 1


_Profile = tuple[str | None, Recommendation, tuple[Status, ...]]


class SummaryBuilder:
    """Takes reports in input order."""

    def __init__(self) -> None:
        self._size = 0
        self._profiles: Counter[_Profile] = Counter()
        self._flags: Counter[str] = Counter()
        self._causes: dict[CauseKey, _CauseCount] = {}

    def add(self, report: Report, masked: MaskedTrajectory | None = None) -> None:
        """`masked` is called only when this report is the worst example of a cause so far."""
        statuses = tuple([status_of(result) for result in report.dimensions])
        self._profiles[report.arm, report.release_recommendation, statuses] += 1
        self._flags["review"] += report.review.required
        self._flags["eligible"] += report.eligible_as_automatic_learning_signal
        self._flags["crashed"] += report.error is not None
        self._flags["judged"] += any(
            item.receipt or item.check == "judge-error"
            for result in report.dimensions
            for item in result.evidence
        )
        checks = (item.check for result in report.dimensions for item in result.evidence)
        if blocks := [check for check in checks if check in _BLOCKS]:
            self._flags.update(["blocked", *blocks])
        by_cause: dict[CauseKey, list[Evidence]] = {}
        for key, evidence in findings(report):
            by_cause.setdefault(key, []).append(evidence)
        for key, items in by_cause.items():
            self._add_cause(key, items, report, masked)
        self._size += 1

    def summary(self, unreadable: int = 0) -> Summary:
        whole = _tally(self._profiles)
        by_arm: dict[str, dict[_Profile, int]] = defaultdict(dict)
        for profile, conversations in self._profiles.items():
            if profile[0] is not None:
                by_arm[profile[0]][profile] = conversations
        causes = [_cause(key, count) for key, count in self._causes.items()]
        causes.sort(key=lambda cause: cause_rank(cause.key, cause.conversations))
        return Summary(
            whole.conversations,
            whole.recommendations,
            whole.dimensions,
            review_required=self._flags["review"],
            eligible_for_learning=self._flags["eligible"],
            crashed=self._flags["crashed"],
            judged=self._flags["judged"],
            unreadable=unreadable,
            arms={arm: _tally(by_arm[arm]) for arm in sorted(by_arm)},
            causes=causes,
            blocked=Blocked(*(self._flags[name] for name in ("blocked", *_BLOCKS))),
        )

    def _add_cause(
        self, key: CauseKey, items: list[Evidence], report: Report, masked: MaskedTrajectory | None
    ) -> None:
        evidence = most_telling(items)
        rank = (evidence.confidence, risk(report))
        count = self._causes.get(key)
        if count is None or rank > count.rank:
            lines = excerpt(masked(), evidence) if masked else []
            example = Example(self._size, report.trajectory_id, report.source, evidence, lines)
            count = self._causes.setdefault(key, _CauseCount(rank, example))
            count.rank, count.example = rank, example
        count.conversations += 1
        for subject in dict.fromkeys(item.subject for item in items if item.subject):
            count.count_subject(subject)


def scored(counts: dict[Status, int]) -> int:
    """How many conversations a dimension was able to examine."""
    return counts["pass"] + counts["fail"] + counts["suspicious"]


def _tally(profiles: dict[_Profile, int]) -> Tally:
    tally = Tally(
        sum(profiles.values()),
        dict.fromkeys(RECOMMENDATIONS, 0),
        {dimension: dict.fromkeys(STATUSES, 0) for dimension in DIMENSIONS},
    )
    for (_, recommendation, statuses), conversations in profiles.items():
        tally.recommendations[recommendation] += conversations
        for dimension, status in zip(DIMENSIONS, statuses, strict=True):
            tally.dimensions[dimension][status] += conversations
    return tally


def _cause(key: CauseKey, count: _CauseCount) -> Cause:
    info = CHECKS.get(key.check)
    commonest = sorted(count.subjects.items(), key=lambda pair: (-pair[1], pair[0]))
    return Cause(
        *key,
        title=cause_title(key.check),
        remedy=info.remedy if info else None,
        conversations=count.conversations,
        subjects=dict(commonest[:_SUBJECTS_SHOWN]),
        example=count.example,
    )


class Gap(NamedTuple):
    conversations: int
    what: str
    remedy: str


def gaps(summary: Summary) -> list[Gap]:
    """What a run did not check, and how to switch each part on."""
    # One cause, such as an uncovered language, can leave several dimensions unchecked.
    by_check: dict[str, Gap] = {}
    for cause in summary.causes:
        if cause.status == "unchecked":
            gap = Gap(cause.conversations, _described(cause), cause.remedy or "")
            by_check.setdefault(cause.check, gap)
    found = list(by_check.values())
    if no_outcome := summary.dimensions["task_resolution"]["not_applicable"]:
        info = CHECKS["no-ground-truth"]
        found.append(Gap(no_outcome, info.title, info.remedy or ""))
    if not summary.judged:
        what = "No model judged tone and free-text statements"
        found.append(Gap(summary.conversations, what, "Add --judge PROVIDER/MODEL."))
    elif unjudged := summary.conversations - summary.judged:
        found.append(Gap(unjudged, "The judge was not sent these conversations", ""))
    return found


def _described(cause: Cause) -> str:
    """A user's own rule has no remedy in the catalog, so its example says what went wrong."""
    detail = cause.example.evidence.detail.rstrip(".")
    if cause.remedy is None and detail != cause.title:
        return f"{cause.title}: {detail}"
    return f"{cause.title} ({', '.join(cause.subjects)})" if cause.subjects else cause.title
