"""What `trend` prints. The alerts come last, where the eye lands."""

from collections.abc import Iterator

from keptword.core.text import one_line
from keptword.trend.result import Alert, Trend
from keptword.views.naming import Titles
from keptword.views.output.console import plain_table, print_trimmed, safe_console
from keptword.views.output.lines import Line, line, print_lines
from keptword.views.trend import sections as words

_ROWS_SHOWN = 14
_ALERTS_SHOWN = 10
_STYLES = {"suspicious": "uncertain", "unchecked": "unchecked"}


def print_trend(trend: Trend, titles: Titles) -> None:
    console = safe_console()
    for table in words.tables(trend, titles, _ROWS_SHOWN):
        console.print(table.title, style="heading")
        drawn = plain_table(*table.headers, numeric=table.headers[1:])
        for row in table.rows:
            drawn.add_row(*row)
        print_trimmed(console, drawn)
        if table.left_out:
            console.print(f"The JSON has {table.left_out:,} more.", style="muted")
        console.print()
    for alert in trend.alerts[:_ALERTS_SHOWN]:
        print_lines([*_alert(alert, titles), line()])
    print_lines(line((one_line(note, 1000), "muted")) for note in trend.notes)
    rest = len(trend.alerts) - _ALERTS_SHOWN
    headline = words.headline(trend).capitalize() + (f", {rest:,} not shown" if rest > 0 else "")
    print_lines([line(words.totals(trend), (f" {headline}.", "fail" if trend.alerts else ""))])


def _alert(alert: Alert, titles: Titles) -> Iterator[Line]:
    status = f" ({alert.status})" if alert.status in _STYLES else ""
    yield line(
        ("ALERT ", _STYLES.get(alert.status, "fail")),
        (f"{words.alert_title(alert, titles)}{status}", "heading"),
        (f"  [{one_line(alert.cause)}]", "muted"),
    )
    yield line(f"  Worse {words.for_whom(alert)}, {words.since_when(alert)}:", indent=2)
    yield line(f"  {words.how_much(alert)}.", indent=2)
    for example in alert.examples:
        quote = f'  "{one_line(example.quote, 100)}"' if example.quote else ""
        yield line(f"    {one_line(example.id, 100)}", (quote, "muted"), indent=6)
