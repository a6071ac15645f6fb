"""What the app does for a reviewer: hands out conversations and takes their labels."""

import time
from collections.abc import Callable, Iterator, Sequence
from operator import indexOf
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from keptword.checks.rules.scope import Scope
from keptword.checks.timeline import Timeline
from keptword.core.errors import InputError
from keptword.core.report import DIMENSIONS, Report
from keptword.core.trajectory import Trajectory
from keptword.grading.safely import as_read
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import Criterion
from keptword.policy.storage import restore_policy
from keptword.results.causes import CauseKey, Status, status_of
from keptword.review.progress import queue_progress
from keptword.review.queue import Entry, Filters, Link, Queue, answers
from keptword.runs.labels import Label, LabelStore, LabelVerdict, person
from keptword.runs.reader import Run
from keptword.runs.seal import read_seal
from keptword.views.conversation.fixes import fixer_for
from keptword.views.conversation.transcript import conversation_view
from keptword.views.naming import titles_under

_HOLD_SECONDS = 600

Name = Annotated[str, Meta(pattern=r"\A\S(.*\S)?\Z", max_length=80)]


class Reviewer(Struct, kw_only=True):
    reviewer: Name


class ConversationQuery(Reviewer, kw_only=True):
    """Asks for the next conversation of a lane, or for the one at `position` or `link`.

    `tab` tells browser tabs apart, so that a conversation stays with its tab under a new name.
    """

    lane: Literal["risk", "cause", "disputed", "blind"] = "risk"
    cause: CauseKey | None = None
    filters: Filters = Filters()
    second_opinion: bool = False
    skipped: set[int] = set()
    position: int | None = None
    link: Link | None = None
    tab: str = ""


class Submission(Reviewer, kw_only=True):
    """`edits` is the id of the reviewer's label that the page showed, note and all."""

    position: int
    trajectory_id: str
    verdicts: Annotated[dict[str, LabelVerdict], Meta(min_length=1)]
    note: Annotated[str, Meta(max_length=10_000)] = ""
    blind: bool = False
    edits: str | None = None


class Withdrawal(Reviewer, kw_only=True):
    """`among` holds the ids of the labels that may be withdrawn, if not all may."""

    among: set[str] | None = None


class Desk:
    def __init__(self, run: Run, mask: Callable[[Trajectory], Trajectory]) -> None:
        self.run = run
        self._policy = restore_policy(run.stored_policy())
        self.titles = titles_under(self._policy)
        self.criteria = [criterion.id for criterion in self._policy.criteria]
        self.labels = LabelStore(run.path)
        self.labels.current()  # Refuses a damaged file now, and not at the first request.
        self.queue = Queue(run.reports(), seed=read_seal(run.path).digest)
        self._mask = mask
        self._on_screen: dict[str, tuple[int, float]] = {}

    def screen(self, request: ConversationQuery) -> dict[str, Any]:
        """The conversation to label, if any is left, and the state of the queue around it."""
        position = self.queue.linked(request.link).position if request.link else request.position
        position = self._next(request) if position is None else position
        progress = None
        if request.lane != "blind":
            resolutions = self.labels.resolved()
            progress = queue_progress(self.queue, request.filters, resolutions, self.titles)
        return {
            "item": None if position is None else self._item(position, request),
            "sampled": len(self.labels.sample()),
            "queue": progress,
        }

    def save(self, submission: Submission) -> Label:
        entry = self.queue.entry(submission.position)
        if submission.trajectory_id != entry.trajectory_id and not (
            submission.blind and submission.trajectory_id == self._alias(entry)
        ):
            raise InputError("this page belongs to another run", remedy="Reload it.")
        for name in submission.verdicts.keys() - {*DIMENSIONS, *self.criteria}:
            raise InputError(f"{name[:80]!r} is no dimension, and no criterion of this run")
        label = self.labels.add(
            entry.position,
            entry.trajectory_id,
            submission.reviewer,
            submission.verdicts,
            submission.note.strip(),
            submission.blind,
            edits=submission.edits,
        )
        seats = self._on_screen.items()
        self._on_screen = {seat: held for seat, held in seats if held[0] != entry.position}
        return self._as_shown(label)

    def undo(self, request: Withdrawal) -> Label | None:
        label = self.labels.undo(request.reviewer, request.among)
        return label and self._as_shown(label)

    def _as_shown(self, label: Label) -> Label:
        if not label.blind:
            return label
        return replace(label, trajectory_id=self._alias(self.queue.entry(label.position)))

    def _alias(self, entry: Entry) -> str:
        """What the blind sample calls a conversation, whose own id can name its arm."""
        drawn = (other.position for other in self.queue.at_random)
        return f"Sample {indexOf(drawn, entry.position) + 1}"

    def _next(self, request: ConversationQuery) -> int | None:
        """One that a colleague has on screen is handed out only when no other is left."""
        now = time.monotonic()
        held = {
            position
            for seat, (position, since) in self._on_screen.items()
            if seat != _seat(request) and now - since < _HOLD_SECONDS
        }
        fallback = None
        lane = self._to_sample(request) if request.lane == "blind" else self._to_review(request)
        for entry in lane:
            if entry.position not in held:
                return entry.position
            fallback = entry.position if fallback is None else fallback
        return fallback

    def _to_sample(self, request: ConversationQuery) -> Iterator[Entry]:
        """Filtering, skipping or leaving out those labelled in a queue would bias the sample."""
        sample = self.labels.sample()
        for entry in self.queue.at_random:
            if (found := sample.get(entry.position)) is None:
                if not request.second_opinion:
                    yield entry
            elif len(found.reviewers) == request.second_opinion or found.waiting:
                record = self.labels.record(entry.position, request.reviewer)
                if not (record.sampled or record.saw_verdict):
                    yield entry

    def _to_review(self, request: ConversationQuery) -> Iterator[Entry]:
        labels, resolutions = self.labels.current(), self.labels.resolved()
        selection = self.queue.select(request.filters)
        cause = request.cause if request.lane == "cause" else None
        if request.lane == "disputed":
            waiting = [at for at, found in resolutions.items() if found.waiting]
            entries = list(filter(request.filters.admit, map(self.queue.entry, waiting)))
        else:
            entries = selection.by_cause.get(cause, []) if cause else selection.by_risk
        for entry in entries:
            if request.lane == "disputed":
                asked: Sequence[str] = resolutions[entry.position].waiting
            else:
                asked = [cause.dimension] if cause else entry.doubts
            given = labels.get(entry.position, [])
            if entry.position not in request.skipped and any(
                _needs_answer(dimension, given, request) for dimension in asked
            ):
                yield entry

    def _item(self, position: int, request: ConversationQuery) -> dict[str, Any]:
        entry = self.queue.entry(position)
        self._on_screen[_seat(request)] = (position, time.monotonic())
        blind = request.lane == "blind"
        trajectory, report = self.run.trajectory(position), self.run.report(position)
        masked, fixer = self._mask(trajectory), fixer_for(trajectory, self._policy)
        if blind:
            view = conversation_view(masked, None, self.titles)
            view["id"] = view["title"] = self._alias(entry)
        else:
            read = as_read(masked, trajectory, self._policy)
            view = conversation_view(read, report, self.titles, fixer)
        labelled = {name for label in self.labels.at(position) for name in label.verdicts}
        judged = {} if blind else _judged(report)
        criteria = {
            criterion.id: judged.get(criterion.id)
            for criterion in self._policy.criteria
            if not fixer or _may_apply(criterion, fixer.timeline) or criterion.id in labelled
        }
        mine = None if blind else self.labels.record(position, request.reviewer).label
        others = [] if blind else [label for label in self.labels.at(position) if label != mine]
        # A second opinion is formed alone; the third reviewer hears both sides.
        alone = request.second_opinion and mine is None and len(others) == 1
        return {
            "position": position,
            "trajectory_id": view["id"] if blind else entry.trajectory_id,
            "blind": blind,
            "view": view,
            "criteria": list(criteria.items()),
            "mine": mine,
            "opinions": [] if alone else others,
        }


def _may_apply(criterion: Criterion, timeline: Timeline) -> bool:
    try:
        return Scope(timeline).may_hold(criterion.when)
    except ExpressionError:
        return True


def _judged(report: Report) -> dict[str, Status]:
    """What the judge said, by criterion."""
    evidence = (item for result in report.dimensions for item in result.evidence)
    return {item.check: status_of(item) for item in evidence if item.receipt}


def _seat(request: ConversationQuery) -> str:
    return request.tab or person(request.reviewer)


def _needs_answer(dimension: str, labels: list[Label], request: ConversationQuery) -> bool:
    voters = [person(label.reviewer) for label in labels if answers(label.verdicts, dimension)]
    if voters and person(request.reviewer) in voters:
        return False
    return request.lane == "disputed" or len(voters) == request.second_opinion
