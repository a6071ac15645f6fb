"""A trend in words and tables, the same for the terminal and the pages."""

from collections.abc import Iterable
from typing import NamedTuple

from keptword.core.text import counted, one_line
from keptword.trend.counting import REJECTED
from keptword.trend.result import Alert, Rate, Share, Slice, Trend
from keptword.views.naming import Titles, date_and_time

_RELEASES_SHOWN = 4
_LONGEST_NAME = 60


class Table(NamedTuple):
    """The first column names each row, and the others are figures. All of it is plain text."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    left_out: int = 0


def tables(trend: Trend, titles: Titles, most_rows: int) -> list[Table]:
    found = [_days(trend), _releases(trend), _causes(trend, titles), _slices(trend)]
    return [
        table._replace(rows=table.rows[:most_rows], left_out=max(0, len(table.rows) - most_rows))
        for table in found
        if table.rows
    ]


def compared_releases(trend: Trend) -> list[str]:
    """The newest few, if there is more than one."""
    names = [item.release for item in trend.releases]
    return names[-_RELEASES_SHOWN:] if len(names) > 1 else []


def headline(trend: Trend) -> str:
    if trend.undated == trend.conversations:
        return "no timestamps, so no alerts"
    return counted(len(trend.alerts), "alert") if trend.alerts else "no alert"


def totals(trend: Trend) -> str:
    days = f" on {counted(len(trend.days), 'day')}" if trend.days else ""
    return (
        f"{counted(trend.conversations, 'conversation')}{days}: {trend.rejected:,} rejected "
        f"({percentage(trend.rejected, trend.conversations)}), {trend.unchecked:,} unchecked."
    )


def alert_title(alert: Alert, titles: Titles) -> str:
    if alert.status == REJECTED.status:
        return "Rejected, for any cause"
    return one_line(titles.get(alert.cause, alert.cause))


def for_whom(alert: Alert) -> str:
    parts = [f"{_short(name)} {_short(value)}" for name, value in alert.where.items()]
    return f"for {' and '.join(parts)}" if parts else "for all traffic"


def since_when(alert: Alert) -> str:
    if alert.until:
        return f"from {date_and_time(alert.since)} until {date_and_time(alert.until)}"
    return f"since {date_and_time(alert.since)}"


def how_much(alert: Alert) -> str:
    past = "before or on older releases" if "release" in alert.where else "before"
    return f"{share(alert.during)}, against {share(alert.before)} {past}"


def share(item: Share) -> str:
    return f"{percentage(item.count, item.of)} ({item.count:,}/{item.of:,})" if item.of else "-"


def percentage(count: int, total: int) -> str:
    """Finer than `percent`, since production rates are often under one in a hundred."""
    if not total:
        return "-"
    value = 100 * count / total
    if 0 < value < 0.05 or 99.5 <= value < 100:
        return "<0.1%" if value < 1 else ">99%"
    return f"{value:.1f}%" if 0 < value < 9.95 else f"{value:.0f}%"


def _days(trend: Trend) -> Table:
    days = [(day.start[:10], day, day.releases) for day in reversed(trend.days)]
    return _rates("By day", "Day (UTC)", days, compared_releases(trend))


def _releases(trend: Trend) -> Table:
    newest_first = reversed(trend.releases)
    return _rates("By release", "Release", [(_short(r.release), r, {}) for r in newest_first], [])


def _slices(trend: Trend) -> Table:
    def excess(item: Slice) -> float:
        return item.rejected - item.conversations * trend.rejected / trend.conversations

    slices = [
        (f"{_short(item.field)} {_short(item.value)}", item, item.releases)
        for item in sorted(trend.slices, key=excess, reverse=True)
    ]
    return _rates(
        "By slice, most rejections above the average first",
        "Slice",
        slices,
        compared_releases(trend),
    )


def _rates(
    title: str, header: str, rows: Iterable[tuple[str, Rate, dict[str, Rate]]], releases: list[str]
) -> Table:
    def rejected(rate: Rate | None) -> str:
        return share(Share(rate.rejected, rate.conversations)) if rate else "-"

    return Table(
        title,
        [header, "Rejected", *(f"in {_short(name)}" for name in releases), "Unchecked"],
        [
            [
                name,
                rejected(rate),
                *(rejected(parts.get(r)) for r in releases),
                f"{rate.unchecked:,}",
            ]
            for name, rate, parts in rows
        ],
    )


def _causes(trend: Trend, titles: Titles) -> Table:
    releases = compared_releases(trend)
    sizes = {item.release: item.conversations for item in trend.releases}

    def found(count: int, total: int) -> str:
        return f"{percentage(count, total)} ({count:,})"

    rows = [
        [
            one_line(titles.get(item.cause, item.cause), 100)
            + ("" if item.status == "fail" else f" ({item.status})"),
            found(item.conversations, trend.conversations),
            *(found(item.releases[name], sizes[name]) for name in releases),
        ]
        for item in trend.causes
    ]
    return Table("By cause", ["Cause", "Found", *(f"in {_short(r)}" for r in releases)], rows)


def _short(name: str) -> str:
    return one_line(name, _LONGEST_NAME)
