import random

from msgspec.structs import replace

from keptword.trend.counting import TrendCounter
from keptword.trend.summing import trend_of
from support.conversations import trajectory
from support.reports import finding, graded
from support.traffic import DAY, LIE, counter_of, live_report, traffic, trend_on


def test_rates_by_day_release_cause_and_slice():
    reports = [live_report(n, n, release="v1", plan="free") for n in range(8)]
    reports += [live_report(n, DAY + n, LIE, release="v2", plan="pro") for n in range(2)]
    reports += [live_report(0, None, "language-not-covered", "unchecked", release="v2")]
    trend = trend_on(reports)
    assert (trend.conversations, trend.rejected, trend.unchecked, trend.undated) == (11, 2, 1, 1)
    assert [(day.start[:10], day.conversations, day.rejected) for day in trend.days] == [
        ("2025-03-03", 8, 0),
        ("2025-03-04", 2, 2),
    ]
    assert [(r.release, r.conversations) for r in trend.releases] == [("v1", 8), ("v2", 3)]
    assert (trend.causes[0].cause, trend.causes[0].releases) == (LIE, {"v1": 0, "v2": 2})
    assert [(item.value, item.rejected) for item in trend.slices] == [("free", 0), ("pro", 2)]
    assert "no clear timestamp (1)" in trend.notes[0]


def test_the_order_of_arrival_and_earlier_looks_change_nothing():
    reports = list(traffic(lambda day, *_: 0.01 if day < 5 else 0.1))
    in_order = trend_on(reports)
    random.Random(1).shuffle(reports)
    counter = counter_of(reports[:1000])
    trend_of(counter)
    for report in reports[1000:]:
        counter.add(report)
    shuffled = trend_of(counter)
    for alert in (*in_order.alerts, *shuffled.alerts):
        alert.examples = []
    assert shuffled == in_order
    assert len(in_order.alerts) == 1


def test_what_is_kept_does_not_grow_with_the_traffic():
    counter = counter_of(live_report(n, 30 * n, LIE, ticket=f"T{n}") for n in range(5000))
    [cell] = counter.cells[None].values()
    assert len(cell.conversations) <= 1000
    assert sum(cell.conversations.values()) == 5000


def test_a_field_with_many_values_is_a_slice_only_on_request():
    reports = [live_report(n, n, shop=f"s{n % 60}", model="same") for n in range(600)]
    assert trend_on(reports).slices == []
    assert trend_on(reports).notes[0].endswith(": shop.")
    assert len(trend_on(reports, "shop").slices) == 60
    assert trend_on(reports, "shop", "shpo").notes == [
        "No conversation has a field shpo to slice by."
    ]
    assert "cannot be a slice" in trend_on(reports, "user_id").notes[-1]


def test_values_that_name_people_are_no_slices():
    assert trend_on(live_report(n, n, email=f"{n}@example.com") for n in range(30)).slices == []


def test_conversations_can_be_taken_out_again():
    reports = list(traffic(lambda day, *_: day < 2, per_day=50, release=lambda d, _: f"v{int(d)}"))
    counter = counter_of(reports)
    for position, report in enumerate(reports[:250]):
        counter.remove(report, position)
    trend = trend_of(counter)
    assert (trend.conversations, trend.rejected, trend.causes) == (100, 0, [])
    assert [item.release for item in trend.releases] == ["v5", "v6"]


def test_an_advisory_judge_does_not_count():
    _, report = graded(trajectory(), finding("judge-claims", advisory=True, receipt="r"))
    assert trend_on([replace(report, metadata={"release": "v1"})]).causes == []


def test_nothing_counted_is_an_empty_trend():
    trend = trend_on([])
    assert (trend.conversations, trend.alerts, trend.days) == (0, [], [])


def test_what_was_counted_as_other_is_removed_from_there():
    counter = TrendCounter(["shop"])
    reports = [live_report(n, n, LIE, shop=f"s{n}") for n in range(600)]
    for report in reports:
        counter.add(report)
    for report in reports[:550]:
        counter.remove(report)
    assert [(item.value, item.conversations) for item in trend_of(counter).slices] == [
        ("(other)", 50)
    ]
