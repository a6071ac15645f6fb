"""Lays out rates over time for `templates/trend_parts.html` to draw."""

from collections.abc import Sequence
from typing import NamedTuple

from keptword.core.text import one_line
from keptword.trend.counting import DAY
from keptword.trend.result import Alert, CauseCount, Share, Trend
from keptword.views.trend.sections import compared_releases, share

_TOPS = (0.004, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 1.0)
_MOST_LABELS = 5
_FEWEST_FOR_A_RATE = 20
_TOP_PIXEL, _HEIGHT = 10, 130


class Point(NamedTuple):
    """A `faint` point rests on too few conversations to set the scale."""

    x: str
    y: float
    faint: bool
    label: str


class Curve(NamedTuple):
    name: str
    style: str
    points: list[Point]


class Chart(NamedTuple):
    """Periods without traffic take no room. `marked` is the left edge and width of an alert."""

    curves: list[Curve]
    rates: list[tuple[float, str]]
    times: list[tuple[str, str]]
    marked: tuple[str, str] | None = None


def rejections_chart(trend: Trend) -> Chart:
    periods = trend.periods
    curves = [("all traffic", "all", [Share(p.rejected, p.conversations) for p in periods])]
    for age, name in enumerate(reversed(compared_releases(trend))):
        rates = [period.releases.get(name) for period in periods]
        shares = [Share(r.rejected, r.conversations) if r else Share(0, 0) for r in rates]
        curves.append((one_line(name, 60), f"release-{age}", shares))
    if trend.unchecked:
        shares = [Share(period.unchecked, period.conversations) for period in periods]
        curves.append(("unchecked", "unchecked", shares))
    return _chart(trend, curves)


def cause_chart(trend: Trend, cause: CauseCount) -> Chart:
    counts = zip(cause.periods, trend.periods, strict=True)
    shares = [Share(count, period.conversations) for count, period in counts]
    return _chart(trend, [("", cause.status, shares)])


def alert_chart(trend: Trend, alert: Alert) -> Chart:
    starts = [period.start for period in trend.periods]
    first = sum(start <= alert.since for start in starts) - 1
    end = sum(start < alert.until for start in starts) if alert.until else len(starts)
    marked = (_across(first, len(starts)), _across(end - first, len(starts)))
    others = [("other releases", "all", alert.other_releases)] if alert.other_releases else []
    curves = [*others, ("", alert.status, alert.periods)]
    return _chart(trend, curves, alert.during.count / alert.during.of)._replace(marked=marked)


def _chart(
    trend: Trend, curves: Sequence[tuple[str, str, list[Share]]], reaching: float = 0
) -> Chart:
    shares = [item for _, _, items in curves for item in items if item.of]
    firm = [item for item in shares if item.of >= _FEWEST_FOR_A_RATE and item.count] or shares
    highest = max(item.count / item.of for item in firm)
    top = next(top for top in _TOPS if top >= max(highest, reaching))
    labels = [_label(period.start, trend) for period in trend.periods]
    places = [_across(index + 0.5, len(labels)) for index in range(len(labels))]

    def height(rate: float) -> float:
        return round(_TOP_PIXEL + _HEIGHT * (1 - min(rate / top, 1)), 1)

    def points(items: list[Share]) -> list[Point]:
        return [
            Point(x, height(item.count / item.of), faint, f"{label}: {share(item)}")
            for x, label, item in zip(places, labels, items, strict=True)
            if item.of
            for faint in [item.of < _FEWEST_FOR_A_RATE]
        ]

    step = -(-len(labels) // _MOST_LABELS)
    return Chart(
        [Curve(name, style, points(items)) for name, style, items in curves],
        [(height(rate), f"{100 * rate:g}%") for rate in (0, top / 2, top)],
        list(zip(places, labels, strict=True))[(len(labels) - 1) % step :: step],
    )


def _across(columns: float, total: int) -> str:
    return f"{100 * columns / total:.2f}%"


def _label(start: str, trend: Trend) -> str:
    if trend.period_seconds == DAY:
        is_one_year = trend.days[0].start[:4] == trend.days[-1].start[:4]
        return start[5:10] if is_one_year else start[:10]
    clock = start[11:19] if trend.period_seconds < 60 else start[11:16]
    return f"{start[5:10]} {clock}" if len(trend.days) > 1 else clock
