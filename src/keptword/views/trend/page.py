"""The trend's own page, and the same breakdown for `report.html`."""

from collections.abc import Callable
from typing import Any

from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.trend.result import Example, Trend
from keptword.views.conversation.transcript import conversation_view
from keptword.views.naming import Facts, Titles
from keptword.views.output.pages import render_page
from keptword.views.trend import charts, sections

_ALERTS_SHOWN = 20
_CAUSES_CHARTED = 6
_ROWS_SHOWN = 100

LinkTo = Callable[[Example], str | None]
ConversationOf = Callable[[Example], tuple[Trajectory, Report] | None]


def examples_to_show(trend: Trend) -> list[Example]:
    return [example for alert in trend.alerts[:_ALERTS_SHOWN] for example in alert.examples]


def trend_page(
    trend: Trend,
    titles: Titles,
    *,
    facts: Facts | None = None,
    link_to: LinkTo = lambda example: None,
    conversation_of: ConversationOf = lambda example: None,
) -> str:
    """An example unfolds if `conversation_of` gives it, masked, and else may be a link."""
    shown = breakdown(trend, titles, link_to, conversation_of)
    return render_page("trend.html", styles=("trend.css",), facts=facts or [], breakdown=shown)


def breakdown(
    trend: Trend,
    titles: Titles,
    link_to: LinkTo,
    conversation_of: ConversationOf = lambda example: None,
) -> dict[str, Any]:
    """What the macros in `templates/trend_parts.html` take."""

    def view_of(example: Example) -> dict[str, Any] | None:
        pair = conversation_of(example)
        return conversation_view(*pair, titles) if pair else None

    has_course = len(trend.periods) > 1
    return {
        "trend": trend,
        "titles": titles,
        "words": sections,
        "charts": charts if has_course else None,
        "alerts": trend.alerts[:_ALERTS_SHOWN],
        "causes": trend.causes[:_CAUSES_CHARTED],
        "tables": sections.tables(trend, titles, _ROWS_SHOWN),
        "link_to": link_to,
        "view_of": view_of,
    }
