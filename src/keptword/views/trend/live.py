"""The page of `serve`: the trend, with the rollouts and the newest conversations."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from keptword.core.report import Report
from keptword.core.text import one_line
from keptword.formats.circumstances import RELEASE, time_of
from keptword.formats.traces.step import iso_time
from keptword.formats.values import as_name
from keptword.release.rollout.record import Record
from keptword.release.rollout.routing import status_of
from keptword.results import causes
from keptword.trend.result import Trend
from keptword.views.naming import Facts, Titles, date_and_time
from keptword.views.output.pages import render_page
from keptword.views.release.rollout import (
    STEP_HEADERS,
    explain_standing,
    rollout_headline,
    step_cells,
)
from keptword.views.trend.page import breakdown

_TONES = {"rolled_back": "fail", "restricted": "suspicious", "full": "pass"}
_ROLLOUTS_SHOWN = 3


class Standing(NamedTuple):
    """The reports come newest first. In the trend, an example's position is its number."""

    trend: Trend
    rejected: list[Report]
    latest: list[Report]


def live_page(
    standing: Standing | None,
    rollouts: Mapping[str, Record],
    *,
    titles: Titles,
    facts: Facts,
    troubles: list[str],
    link_to: Callable[[int | None], str],
    now: float,
) -> str:
    """There is no `standing` while the runs are being read."""
    newest = sorted(rollouts.items(), key=lambda item: item[1].changes[-1].at, reverse=True)
    shown: dict[str, Any] = {
        "styles": ("trend.css", "live.css"),
        "scripts": ("live.js",),
        "served": True,
        "facts": facts,
        "troubles": troubles,
        "rollouts": [_rollout(name, record, now) for name, record in newest[:_ROLLOUTS_SHOWN]],
    }
    if standing is None or not standing.trend.conversations:
        return render_page("live_empty.html", is_reading=standing is None, **shown)
    lists = {"Newest rejections": standing.rejected, "Newest conversations": standing.latest}
    return render_page(
        "live.html",
        breakdown=breakdown(standing.trend, titles, lambda example: link_to(example.position)),
        lists={
            title: [_row(report, titles) | {"link": link_to(report.source.index)} for report in of]
            for title, of in lists.items()
        },
        **shown,
    )


def _rollout(name: str, record: Record, now: float) -> dict[str, Any]:
    status = status_of(record, now)
    return {
        "name": name,
        "tone": "suspicious" if status.stale else _TONES.get(status.stage, ""),
        "headline": rollout_headline(status),
        "reasons": explain_standing(record, status),
        "headers": STEP_HEADERS,
        "steps": [step_cells(step) for step in record.steps],
    }


def _row(report: Report, titles: Titles) -> dict[str, str]:
    found = (cause for cause, _ in causes.findings(report))
    worst = min(found, key=lambda cause: causes.cause_rank(cause, 1), default=None)
    is_shown = worst and report.release_recommendation != "accept"
    time = iso_time(time_of(report.metadata) or 0)
    return {
        "id": one_line(report.trajectory_id, 60),
        "recommendation": report.release_recommendation,
        "cause": titles.get(worst.check, worst.check) if worst and is_shown else "",
        "about": ", ".join(
            filter(None, [time and date_and_time(time), as_name(report.metadata.get(RELEASE))])
        )[:100],
    }
