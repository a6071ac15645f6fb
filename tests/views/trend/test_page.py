from msgspec.structs import replace

from keptword.views.naming import titles_under
from keptword.views.trend.page import trend_page
from keptword.views.trend.terminal import print_trend
from support.pages import cut_off, watched_page
from support.reports import HOSTILE, false_claim, finished_run, hostile, kept_word
from support.traffic import DAY, START, live_report, traffic, trend_on, written


def bad_week():
    def release(day, lot):
        return "v2" if day >= 3 and lot < 0.5 else "v1"

    return trend_on(traffic(lambda _, r, plan: 0.2 if r == "v2" else 0.01, release=release))


def saved(tmp_path, trend, **options):
    path = tmp_path / "trend.html"
    path.write_text(trend_page(trend, titles_under(), **options), "utf-8")
    return path.as_uri()


def test_an_alert_has_its_chart_and_unfolds_its_examples(browser, tmp_path):
    url = saved(tmp_path, bad_week(), conversation_of=lambda example: false_claim())
    with watched_page(browser, url, size=(390, 800)) as page:
        alert = page.locator(".alert")
        assert "worse for release v2 since 2025-03-06 00:00 UTC" in alert.inner_text()
        new, old = (alert.locator(f".curve.{name} circle") for name in ("fail", "all"))
        assert (new.count(), old.count()) == (4, 7)
        assert new.last.bounding_box()["y"] < old.last.bounding_box()["y"] - 30
        alert.locator("summary").first.click()
        assert alert.locator("mark").first.inner_text() == "has been refunded"
        assert cut_off(page, ".alert p, .rates td") == []


def test_log_text_stays_text(browser, tmp_path, capsys):
    text = HOSTILE[:150] + HOSTILE[-20:]
    reports = [
        live_report(text, n * 3600, text if n > 60 else None, release=f"{n > 60}{text}", **about)
        for n in range(120)
        for about in [{text: f"{n % 2}{text}"}]
    ]
    trend = trend_on(reports)
    assert trend.alerts and trend.slices
    url = saved(tmp_path, trend, conversation_of=lambda example: hostile())
    with watched_page(browser, url) as page:
        assert "</script><script>window.hacked" in page.locator(".alert h2").inner_text()
    print_trend(trend, titles_under())
    assert not {"\x1b", "\x00", "\u202e"} & set(capsys.readouterr().out)


def test_the_report_has_the_breakdown_and_links_to_the_examples(browser, tmp_path):
    pairs = [
        (false_claim if n >= 80 else kept_word)(f"c{n}", metadata={"timestamp": written(time)})
        for n in range(100)
        for time in [START + n * DAY / 10]
    ]
    run = finished_run(tmp_path / "run", pairs)
    with watched_page(browser, (run / "report.html").as_uri()) as page:
        assert "100% (10/10)" in page.locator("#over-time").inner_text()
        page.locator(".alert a").first.click()
        page.locator("#detail h3", has_text="c99").wait_for()


def test_a_report_without_times_or_releases_has_none(tmp_path):
    conversation, report = kept_word()
    plain = finished_run(tmp_path / "plain", [(conversation, report)])
    released = [(conversation, replace(report, metadata={"release": "v7"}))]
    assert "By release" not in (plain / "report.html").read_text("utf-8")
    assert "By release" in (finished_run(tmp_path / "v7", released) / "report.html").read_text()


def test_a_breakdown_with_no_alert_is_folded(browser, tmp_path):
    run = finished_run(tmp_path / "run", [kept_word(metadata={"release": "v7"})])
    with watched_page(browser, (run / "report.html").as_uri()) as page:
        assert "By release" not in page.locator("#over-time").inner_text()
        page.locator("#over-time > summary").click()
        assert "By release" in page.locator("#over-time").inner_text()
