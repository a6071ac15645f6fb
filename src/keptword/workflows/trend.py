"""The trend of some traffic, and its page."""

from collections.abc import Collection, Sequence
from pathlib import Path

from keptword.grading.traffic import Traffic
from keptword.runs.layout import removed_on_failure
from keptword.trend.counting import TrendCounter
from keptword.trend.result import Trend
from keptword.trend.summing import trend_of
from keptword.views.naming import listed, short_path, titles_under


def read_trend(traffic: Traffic, by: Collection[str] = (), *, content: bool = True) -> Trend:
    counter = TrendCounter(by, content=content)
    for report, run, position in traffic.distinct():
        counter.add(report, run, position)
    trend = trend_of(counter)
    trend.notes += traffic.notes()
    return trend


def write_trend_page(
    path: Path, trend: Trend, traffic: Traffic, inputs: Sequence[str], *, content: bool = True
) -> None:
    from keptword.views.trend.page import examples_to_show, trend_page

    places = {(example.run, example.position) for example in examples_to_show(trend) if content}
    conversations = traffic.masked(places)
    page = trend_page(
        trend,
        titles_under(traffic.policy),
        facts=[("From", listed(map(short_path, inputs)))],
        conversation_of=lambda example: conversations.get((example.run, example.position)),
    )
    with removed_on_failure(path):
        path.write_text(page, encoding="utf-8", errors="replace", newline="\n")
