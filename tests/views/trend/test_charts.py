from keptword.views.trend.charts import alert_chart
from support.traffic import traffic, trend_on


def test_an_alerts_scale_reaches_its_rate_though_every_day_has_few_conversations():
    def release(day, lot):
        return "v2" if day >= 5 and lot < 0.02 else "v1"

    trend = trend_on(traffic(lambda _, r, plan: 0.8 if r == "v2" else 0.01, release=release))
    chart = alert_chart(trend, trend.alerts[0])
    assert all(point.faint for point in chart.curves[-1].points)
    assert chart.rates[-1][1] == "100%"
