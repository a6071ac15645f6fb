"""What the webhook is told: each alert as it begins and ends, and each change of a rollout."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from keptword.release.rollout.record import Record
from keptword.release.rollout.routing import status_of
from keptword.trend.result import Alert, Trend
from keptword.views.naming import Titles
from keptword.views.release.rollout import rollout_headline
from keptword.views.trend import sections as words
from keptword.workflows.serve.outbox import Outbox

NOTICE_SCHEMA = "keptword.notice/1"

_ALERT, _ROLLOUT = "alert ", "rollout "
_ALERT_FIELDS = ("cause", "status", "where", "since", "until", "before", "during")


class Notices:
    """What has been told is stored, so that a restart repeats nothing. No notice quotes anyone."""

    def __init__(self, outbox: Outbox, titles: Titles) -> None:
        self._outbox, self._titles = outbox, titles

    def tell_alerts(self, trend: Trend, now: float) -> None:
        """An alert is known by what and where, since its times are estimates that move."""
        latest = {_key(alert): alert for alert in sorted(trend.alerts, key=lambda a: a.since)}
        with self._outbox.database.writing() as db:
            told = dict(db.execute("SELECT key, body FROM told WHERE key LIKE ?", [f"{_ALERT}%"]))
            for key, alert in latest.items():
                if alert.until is None and key not in told:
                    kept = replace(alert, examples=[], periods=[], other_releases=[])
                    db.execute("INSERT INTO told VALUES (?, ?)", (key, msgspec.json.encode(kept)))
                    self._tell_alert("alert", alert, now)
            for key, body in told.items():
                if key not in latest or latest[key].until:
                    db.execute("DELETE FROM told WHERE key = ?", [key])
                    ended = latest.get(key) or msgspec.json.decode(body, type=Alert)
                    self._tell_alert("alert-ended", ended, now)

    def tell_rollouts(self, records: Mapping[str, Record], now: float) -> None:
        with self._outbox.database.writing() as db:
            for name, record in records.items():
                key = f"{_ROLLOUT}{name} {len(record.changes)} {record.changes[-1].at}"
                if db.execute("INSERT OR IGNORE INTO told VALUES (?, '')", [key]).rowcount:
                    change = record.changes[-1]
                    status = replace(status_of(record, now), action=change.action)
                    text = " ".join([rollout_headline(status), *change.reasons[:1]])
                    self._tell("rollout", text, now, name=name, rollout=status)

    def _tell_alert(self, event: str, alert: Alert, now: float) -> None:
        what = f"{words.alert_title(alert, self._titles)}, {words.for_whom(alert)}"
        text = (
            f"Alert: {what}, {words.since_when(alert)}: {words.how_much(alert)}."
            if event == "alert"
            else f"No longer an alert: {what}."
        )
        self._tell(event, text, now, alert={name: getattr(alert, name) for name in _ALERT_FIELDS})

    def _tell(self, event: str, text: str, now: float, **about: object) -> None:
        # Chat services show `text`, and would take <!channel> in a slice's name for a command.
        plain = text.replace("<", "‹").replace(">", "›").replace("@", "@\u200b")
        notice = {"schema": NOTICE_SCHEMA, "event": event, "text": plain, **about}
        self._outbox.put("webhook", msgspec.json.encode(notice), now)


def _key(alert: Alert) -> str:
    what = (alert.cause, alert.status, sorted(alert.where.items()))
    return _ALERT + msgspec.json.encode(what).decode()
