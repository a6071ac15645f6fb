import pytest

from support.traffic import DAY, LIE, live_report, traffic, trend_on


def canary(day, lot):
    return "v2" if day >= 3 and lot < 0.4 else "v1"


def cutover(day, lot):
    return "v2" if day >= 3 else "v1"


def alerts_on(chance, **settings):
    return trend_on(traffic(chance, **settings)).alerts


def wheres(chance, **settings):
    return [alert.where for alert in alerts_on(chance, **settings)]


@pytest.mark.parametrize("seed", range(3))
def test_steady_traffic_raises_none_though_a_slice_is_always_worse(seed):
    def chance(day, release, plan):
        return 0.1 if plan == "enterprise" else 0.01

    assert wheres(chance, release=canary, seed=seed) == []


@pytest.mark.parametrize("release", [canary, cutover])
def test_a_bad_release_is_named_with_the_slice_that_it_hurts_most(release):
    def chance(day, release, plan):
        return 0.008 if release == "v1" else 0.35 if plan == "enterprise" else 0.06

    whole, part = alerts_on(chance, release=release)
    assert (whole.where, part.where) == ({"release": "v2"}, {"release": "v2", "plan": "enterprise"})
    assert (whole.cause, whole.since[:13], whole.until) == (LIE, "2025-03-06T00", None)
    assert part.during.count / part.during.of == pytest.approx(0.35, abs=0.07)
    assert part.before.count / part.before.of < 0.03
    assert len(part.examples) == 3


def test_a_release_that_is_worse_from_the_first_hour_is_named_and_a_better_one_is_not():
    def both(day, lot):
        return "v10" if lot < 0.5 else "v9"

    def worse(name):
        return lambda day, release, plan: 0.08 if release == name else 0.01

    assert wheres(worse("v10"), release=both) == [{"release": "v10"}]
    assert wheres(worse("v9"), release=both) == []


@pytest.mark.parametrize("release", [canary, cutover])
def test_an_outage_is_not_laid_to_a_release(release):
    [alert] = alerts_on(lambda day, *_: 0.15 if 5 <= day < 6 else 0.01, release=release)
    assert alert.where == {}
    assert "2025-03-07T21" < alert.since < "2025-03-08T03"
    assert "2025-03-08T18" < alert.until < "2025-03-09T03"


def test_one_slice_alone_is_named_alone():
    def chance(day, release, plan):
        return 0.3 if day >= 4 and plan == "enterprise" else 0.01

    assert wheres(chance) == [{"plan": "enterprise"}]


def test_two_incidents_are_two_alerts_and_the_open_one_comes_first():
    alerts = alerts_on(
        lambda day, *_: 0.5 if 2 <= day < 2.5 else 0.08 if day >= 12 else 0.01, days=14
    )
    assert [alert.until is None for alert in alerts] == [True, False]


def test_a_fault_that_was_mended_and_returns_is_found():
    [alert] = alerts_on(lambda day, *_: 0.2 if day < 3 else 0.01 if day < 6 else 0.1)
    assert "2025-03-08T20" < alert.since < "2025-03-09T06"


def test_an_alert_ends_when_its_release_is_withdrawn():
    def withdrawn(day, lot):
        return "v2" if 3 <= day < 4 and lot < 0.5 else "v1"

    [alert] = alerts_on(
        lambda _, release, plan: 0.2 if release == "v2" else 0.01, release=withdrawn
    )
    assert "2025-03-06T22" < alert.until < "2025-03-07T01"


def test_going_blind_is_an_alert_and_no_improvement():
    finding = {"check": "calls-not-captured", "verdict": "unchecked"}
    trend = trend_on(traffic(lambda day, *_: day >= 6, **finding))
    assert [(alert.cause, alert.status) for alert in trend.alerts] == [tuple(finding.values())]
    assert (trend.rejected, trend.unchecked) == (0, 600)


@pytest.mark.parametrize(("customers", "alerts"), [(1, 0), (30, 1)])
def test_one_customer_who_keeps_trying_is_no_trend(customers, alerts):
    burst = [live_report(n, 6 * DAY + n, LIE, user_id=f"x{n % customers}") for n in range(30)]
    assert len(trend_on([*traffic(lambda *_: 0.01), *burst]).alerts) == alerts


def test_a_rise_spread_over_many_causes_is_found():
    reports = [
        live_report(n, 60 * n, f"rule-{n % 97}" if n > 3000 and n % 10 == 0 else None)
        for n in range(3500)
    ]
    assert [alert.cause for alert in trend_on(reports).alerts] == ["any-failure"]


def test_a_rise_within_minutes_is_found():
    reports = [
        live_report(n, n / 10, LIE if n > 2000 and n % 5 == 0 else None) for n in range(2400)
    ]
    [alert] = trend_on(reports).alerts
    assert alert.since == "2025-03-03T00:03:20+00:00"
