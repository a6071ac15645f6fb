"""Finds what rose, and for each rise the customers that it is really about.

When one release fails one slice, the rate also rises for the release, for the slice, for all
traffic and for every slice that overlaps. Only the narrowest groups that explain it are reported.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from keptword.stats.rises import CLEAR, FEWEST_EVENTS, Counts, Rise, excess, find_rises
from keptword.trend.counting import REJECTED, UNCHECKED, Cause
from keptword.trend.series import Group, Series

# With the logarithm of the number of series, this holds false alerts down for all of them
# together. benchmarks/production_simulation.py measures how far.
_THRESHOLD = 10.0


class Sighting(NamedTuple):
    cause: Cause
    group: Group
    rise: Rise


def find_sightings(series: Series) -> list[Sighting]:
    """A rise in rejections as a whole is reported only where no single cause shows it."""
    if len(series.periods) == 0:
        return []
    several = len(series.releases) > 1 or any(
        series.size(Group(release)) < series.size(Group()) for release in series.releases
    )
    releases = series.releases if several else []
    causes = [cause for cause in series.causes if cause != UNCHECKED]
    family = len(causes) * (1 + len(releases)) * (1 + len(series.fields))
    threshold = _THRESHOLD + math.log(max(family, 1))
    found = [
        sighting
        for cause in causes
        for sighting in _narrowest(
            series, list(_rises(series, cause, releases, threshold)), threshold
        )
    ]
    failures = [sighting.rise for sighting in found if sighting.cause.status == "fail"]
    return [s for s in found if s.cause != REJECTED or not any(map(s.rise.overlaps, failures))]


def _rises(
    series: Series, cause: Cause, releases: list[str], threshold: float
) -> Iterator[Sighting]:
    """A release has little past of its own, so it is also set against the older ones."""
    for field in (None, *series.fields):
        if series.count(Group(None, field), cause) < FEWEST_EVENTS:
            continue
        counts = series.counts(Group(None, field), cause)
        for rise in find_rises(counts, np.zeros_like(counts), threshold):
            yield Sighting(cause, Group(None, field), rise)
        groups = [Group(name, field) for name in releases if series.cells[Group(name, field)]]
        own = [series.counts(group, cause) for group in groups]
        older = counts - sum(own)
        for group, counts in zip(groups, own, strict=True):
            for rise in find_rises(counts, older, threshold):
                yield Sighting(cause, group, rise)
            older += counts


def _narrowest(series: Series, sightings: list[Sighting], threshold: float) -> list[Sighting]:
    distinct = [
        sighting
        for sighting in sightings
        if _slice_stands_out(series, sighting, sightings, threshold)
        and _release_stands_out(series, sighting)
    ]
    kept = [sighting for sighting in distinct if not _is_explained(series, sighting, distinct)]
    for sighting in sorted(sightings, key=lambda sighting: -sighting.rise.strength):
        if not any(sighting.rise.overlaps(other.rise) for other in kept):
            kept.append(sighting)
    return kept


def _slice_stands_out(
    series: Series, sighting: Sighting, sightings: list[Sighting], threshold: float
) -> bool:
    """In a rise for everybody, some slice is sure to be worst at some time, which is no news."""
    cause, group, rise = sighting
    if group.field is None:
        return True
    wider = Group(group.release)
    own = series.counts(group, cause)
    rest = series.counts(wider, cause) - own
    bars = [(s.rise, CLEAR) for s in sightings if s.group == wider and s.rise.overlaps(rise)]
    return any(
        excess(_during(own, stretch), _during(rest, stretch)) >= bar
        for stretch, bar in [(rise, threshold), *bars]
    )


def _release_stands_out(series: Series, sighting: Sighting) -> bool:
    cause, group, rise = sighting
    if group.release is None:
        return True
    counts = series.counts(group, cause)
    during = _during(counts, rise)
    rest = _during(series.counts(Group(None, group.field), cause), rise) - during
    # A release that has replaced the others has none to stand out from. It is named if it was
    # like this from its start, and they were not.
    came_with_it = excess(during, counts[:, : rise.start].sum(axis=1)) < CLEAR
    is_alone = rest[1] < during[1] and excess(rest, rise.before) < CLEAR / 2
    return bool(excess(during, rest) >= CLEAR or (came_with_it and is_alone))


def _is_explained(series: Series, sighting: Sighting, distinct: list[Sighting]) -> bool:
    """Whether nothing is left of the rise without the narrower groups that rose with it."""
    cause, group, rise = sighting
    parts: dict[tuple[str, ...], set[Group]] = defaultdict(set)
    for other in distinct:
        if other.rise.overlaps(rise) and group.where.items() < other.group.where.items():
            parts[tuple(other.group.where)].add(other.group)
    whole = _during(series.counts(group, cause), rise)
    for groups in parts.values():
        rest = whole - sum(_during(series.counts(part, cause), rise) for part in groups)
        if excess(np.maximum(rest, 0), rise.before) < CLEAR:
            return True
    return False


def _during(counts: Counts, rise: Rise) -> Counts:
    total: Counts = counts[:, rise.start : rise.end].sum(axis=1)
    return total
