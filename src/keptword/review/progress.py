"""How much of the queue has been read, and what the samples say about each cause."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile

from msgspec import Struct

from keptword.results.causes import CauseKey
from keptword.review.queue import Entry, Filters, Queue, answers
from keptword.runs.labels import Resolution
from keptword.stats.interval import Interval, with_wilson_bounds
from keptword.views.naming import Titles


class CauseProgress(Struct):
    """`share` estimates the part of all `size` conversations that reviewers would fail.

    It rests on the `sampled` of those `read` that came in the cause's random order.
    """

    key: CauseKey
    title: str
    size: int
    read: int
    failed: int
    sampled: int
    sampled_failed: int
    share: Interval | None


class QueueProgress(Struct):
    required: int
    settled: int
    disputed: int
    causes: list[CauseProgress]


def queue_progress(
    queue: Queue, filters: Filters, resolutions: Mapping[int, Resolution], titles: Titles
) -> QueueProgress:
    failed: dict[CauseKey, dict[int, bool]] = defaultdict(dict)
    settled = disputed = 0
    for position, resolution in resolutions.items():
        entry = queue.entry(position)
        if filters.admit(entry):
            waiting = bool(resolution.waiting)
            answered = all(answers(resolution.verdicts, name) for name in entry.doubts)
            disputed += waiting
            settled += entry.required and answered and not waiting
        for cause in entry.causes:
            if answers(resolution.verdicts, cause.dimension) and filters.admit(entry, cause):
                failed[cause][position] = resolution.verdicts[cause.dimension] == "fail"
    selection = queue.select(filters)
    causes = [
        _cause(key, members, failed[key], titles) for key, members in selection.by_cause.items()
    ]
    return QueueProgress(len(selection.by_risk), settled, disputed, causes)


def _cause(
    key: CauseKey, members: list[Entry], failed: dict[int, bool], titles: Titles
) -> CauseProgress:
    # Only an unbroken start of the random order is a sample: the risk queue picks the worst.
    sample = [failed[e.position] for e in takewhile(lambda e: e.position in failed, members)]
    share = with_wilson_bounds(sum(sample), len(sample))
    counts = len(members), len(failed), sum(failed.values()), len(sample), sum(sample)
    return CauseProgress(key, titles.get(key.check, key.check), *counts, share)
