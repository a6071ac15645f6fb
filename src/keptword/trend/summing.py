"""From what was counted to the trend: its tables and its alerts."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import asdict

from keptword.formats.circumstances import NOT_SHARED, Field
from keptword.formats.traces.step import iso_time
from keptword.stats.rises import Counts
from keptword.trend.alerts import Sighting, find_sightings
from keptword.trend.counting import (
    DAY,
    MOST_FIELDS,
    MOST_VALUES,
    REJECTED,
    UNCHECKED,
    UNDATED,
    Cause,
    TrendCounter,
)
from keptword.trend.result import Alert, CauseCount, Period, Rate, Release, Share, Slice, Trend
from keptword.trend.series import Group, Series

_CHART_SECONDS = (DAY, 21_600, 3600, 900, 60, 10)
_FEWEST_POINTS = 5
_STATUSES = ("fail", "reject", "suspicious", "unchecked")
_EXAMPLES = 3
# A group that would have had this many more conversations, and had none, has been withdrawn.
_MISSED_IF_GONE = 20


def trend_of(counter: TrendCounter) -> Trend:
    """Takes time with the number of causes and slices, and not with that of conversations."""
    series = Series(counter)
    seconds = _chart_seconds(series)
    undated = sum(cell.conversations.get(UNDATED, 0) for cell in series.cells[Group()])
    alerts = [_alert(series, sighting, seconds) for sighting in find_sightings(series)]
    alerts.sort(key=lambda a: (a.until is not None, _STATUSES.index(a.status), -a.during.count))
    return Trend(
        **asdict(_rate(series, Group())),
        alerts=alerts,
        days=_periods(series, DAY),
        releases=[_release(series, name) for name in series.releases],
        causes=_causes(series, seconds),
        slices=[_slice(series, field) for field in series.fields],
        period_seconds=seconds,
        periods=_periods(series, seconds),
        undated=undated,
        notes=list(_notes(counter, series, undated)),
    )


def _chart_seconds(series: Series) -> int:
    lengths = [seconds for seconds in _CHART_SECONDS if seconds >= series.period_seconds]
    enough = (seconds for seconds in lengths if len(_starts(series, seconds)) >= _FEWEST_POINTS)
    return next(enough, DAY)


def _starts(series: Series, seconds: int) -> dict[int, int]:
    """The start of each longer period, and the first column that falls in it."""
    starts: dict[int, int] = {}
    for column, period in enumerate(series.periods):
        starts.setdefault(period - period % seconds, column)
    return starts


def _summed(series: Series, group: Group, cause: Cause, seconds: int) -> list[Share]:
    if not series.periods:
        return []
    columns = list(_starts(series, seconds).values())
    return [_share(each) for each in np.add.reduceat(series.counts(group, cause), columns, 1).T]


def _periods(series: Series, seconds: int) -> list[Period]:
    def rates(group: Group) -> list[Rate]:
        rejected, unchecked = (_summed(series, group, c, seconds) for c in (REJECTED, UNCHECKED))
        return [Rate(a.of, a.count, b.count) for a, b in zip(rejected, unchecked, strict=True)]

    by_release = {name: rates(Group(name)) for name in series.releases}
    return [
        Period(
            **asdict(rate),
            start=_written(start),
            releases={name: own[at] for name, own in by_release.items() if own[at].conversations},
        )
        for at, (start, rate) in enumerate(
            zip(_starts(series, seconds), rates(Group()), strict=True)
        )
    ]


def _rate(series: Series, group: Group) -> Rate:
    return Rate(series.size(group), series.count(group, REJECTED), series.count(group, UNCHECKED))


def _release(series: Series, name: str) -> Release:
    since = iso_time(series.first_seen(name) or 0)
    return Release(**asdict(_rate(series, Group(name))), release=name, since=since)


def _slice(series: Series, field: Field) -> Slice:
    rates = {name: _rate(series, Group(name, field)) for name in series.releases}
    return Slice(
        **asdict(_rate(series, Group(None, field))),
        field=field[0],
        value=field[1],
        releases={name: rate for name, rate in rates.items() if rate.conversations},
    )


def _causes(series: Series, seconds: int) -> list[CauseCount]:
    causes = [
        CauseCount(
            cause.check,
            cause.status,
            series.count(Group(), cause),
            {name: series.count(Group(name), cause) for name in series.releases},
            [share.count for share in _summed(series, Group(), cause, seconds)],
        )
        for cause in series.causes
        if cause not in (REJECTED, UNCHECKED)
    ]
    return sorted(causes, key=lambda item: (_STATUSES.index(item.status), -item.conversations))


def _alert(series: Series, sighting: Sighting, seconds: int) -> Alert:
    cause, group, rise = sighting
    counts = series.counts(group, cause)
    since, last = series.periods[rise.start], series.periods[rise.end - 1]
    end = _end(counts[1], series.counts(Group(), cause)[1], rise.start, rise.end)
    examples = [
        found.example
        for cell in series.cells[group]
        for period, found in cell.found.get(cause, {}).items()
        if found.example and since <= period <= last
    ]
    examples.sort(key=lambda example: example.timestamp or "", reverse=True)
    periods = _summed(series, group, cause, seconds)
    wider = zip(_summed(series, Group(None, group.field), cause, seconds), periods, strict=True)
    return Alert(
        cause=cause.check,
        status=cause.status,
        where=group.where,
        since=_written(since),
        until=None if end is None else _written(series.periods[end - 1] + series.period_seconds),
        before=_share(rise.before),
        during=_share(counts[:, rise.start : rise.end].sum(axis=1)),
        examples=examples[:_EXAMPLES],
        periods=periods,
        other_releases=[Share(a.count - b.count, a.of - b.of) for a, b in wider if group.release],
    )


def _end(own: Counts, everybody: Counts, start: int, end: int) -> int | None:
    """A rise is over when the rate has fallen, or when its group no longer has any traffic."""
    if end < len(own):
        return end
    end = int(np.flatnonzero(own)[-1]) + 1
    share = own[start:end].sum() / everybody[start:end].sum()
    return end if share * everybody[end:].sum() >= _MISSED_IF_GONE else None


def _notes(counter: TrendCounter, series: Series, undated: int) -> Iterator[str]:
    if undated:
        yield (
            f"Conversations with no clear timestamp ({undated:,}) are in no day and raise no "
            "alert. Give each one, as in 2025-03-09T10:01:00Z."
        )
    if counter.too_varied:
        yield (
            f"Fields with more than {MOST_VALUES} values are slices only if trend --by names them: "
            f"{', '.join(sorted(counter.too_varied))}."
        )
    if counter.has_more_fields:
        yield f"After the first {MOST_FIELDS} fields, only those that trend --by names are slices."
    for name in counter.by:
        if name in NOT_SHARED:
            yield f"The field {name} tells conversations apart, and cannot be a slice."
        elif name not in counter.values:
            yield f"No conversation has a field {name} to slice by."
    events, _, weight = series.counts(Group(), REJECTED).sum(axis=1)
    if weight > 3 * events:
        yield "A few user_id values have many of the rejections, which makes alerts slower to come."


def _share(counts: Counts) -> Share:
    return Share(int(counts[0]), int(counts[1]))


def _written(seconds: int) -> str:
    return iso_time(seconds) or ""
