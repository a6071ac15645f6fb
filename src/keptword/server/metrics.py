"""Prometheus metrics, in its text format. No label names a conversation or a customer."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from keptword.core.catalog import CHECKS
from keptword.core.text import clean
from keptword.release.rollout.record import Record
from keptword.release.rollout.routing import status_of
from keptword.server.guarding import HttpGuard
from keptword.server.receiving import Receiver
from keptword.trend.counting import REJECTED, UNCHECKED, Cause
from keptword.workflows.serve.keeper import Keeper
from keptword.workflows.serve.tally import EVERY_CONVERSATION

METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"

Samples = Iterable[tuple[Mapping[str, str], float]]
Metric = tuple[str, str, Samples]
"""A name, which ends in `_total` for a counter, its meaning, and its samples."""


def metrics_text(
    keeper: Keeper, receiver: Receiver, guard: HttpGuard, rollouts: Mapping[str, Record]
) -> str:
    metrics = (
        *_traffic(keeper),
        *_alerts(keeper),
        *_rollouts(rollouts, keeper.clock()),
        *_health(keeper, receiver),
        ("guard_rulings_total", "Rulings of the guard.", _by("action", guard.rulings)),
    )
    return "".join(f"{line}\n" for metric in metrics for line in _lines(*metric))


def _traffic(keeper: Keeper) -> Iterator[Metric]:
    tallies = keeper.tally.by_release() or {"": Counter()}
    for name, meaning, cause in (
        ("conversations", "Conversations graded.", EVERY_CONVERSATION),
        ("rejected", "Conversations with a critical failure.", REJECTED),
        ("unchecked", "Conversations not rejected, but not wholly checked.", UNCHECKED),
    ):
        counts = {release: tally.get(cause, 0) for release, tally in tallies.items()}
        yield f"{name}_total", meaning, _by("release", counts)
    # Prometheus sees a counter's first rise only if it has seen the zero before it.
    policy = keeper.settings.policy
    known = {
        *CHECKS,
        *(rule.id for rules in (policy.rules, policy.wording, policy.custom) for rule in rules),
    }
    failures = [
        ({"release": release, "check": check}, tally.get(Cause("fail", check), 0))
        for release, tally in tallies.items()
        for check in sorted(known | {cause.check for cause in tally if cause.status == "fail"})
    ]
    yield "failures_total", "Conversations that fail a check.", failures


def _alerts(keeper: Keeper) -> Iterator[Metric]:
    """While the runs are being read these are unknown, and have no sample."""
    trends = [standing.trend for standing in [keeper.standing] if standing]
    stored: Samples = [({}, trend.conversations) for trend in trends]
    yield "stored_conversations", "Conversations in the runs.", stored
    alerts = [alert for trend in trends for alert in trend.alerts if alert.until is None]
    yield "open_alerts", "Alerts that have not ended.", [({}, len(alerts)) for _ in trends]
    labels = dict.fromkeys(
        (alert.cause, alert.status, ",".join(map("=".join, alert.where.items())))
        for alert in alerts
    )
    samples = [(dict(zip(("cause", "status", "where"), each, strict=True)), 1) for each in labels]
    yield "alert", "An alert that has not ended.", samples


def _rollouts(records: Mapping[str, Record], now: float) -> Iterator[Metric]:
    statuses = {name: status_of(record, now) for name, record in records.items()}
    shares = {name: status.share for name, status in statuses.items()}
    yield "rollout_share", "The candidate's share of customers.", _by("rollout", shares)
    ended = {name: int(status.stage == "rolled_back") for name, status in statuses.items()}
    yield "rollout_rolled_back", "Whether the candidate was rolled back.", _by("rollout", ended)


def _health(keeper: Keeper, receiver: Receiver) -> Iterator[Metric]:
    undelivered: dict[str, int] = {endpoint.target: 0 for endpoint in keeper.settings.endpoints}
    waiting, overdue = (keeper.inbox.count_due(by) for by in (math.inf, keeper.clock()))
    yield "requests_total", "Requests that sent traffic.", _by("outcome", receiver.answers)
    yield "unreadable_total", "Records that could not be read.", [({}, keeper.tally.unreadable)]
    yield "waiting_conversations", "Conversations taken and not yet graded.", [({}, waiting)]
    yield "overdue_conversations", "Waiting conversations that have gone quiet.", [({}, overdue)]
    yield "grading", "Whether grading is working.", [({}, int(keeper.failure is None))]
    messages = _by("target", {**undelivered, **keeper.outbox.counts()})
    yield "undelivered_messages", "Messages that wait for an endpoint.", messages


def _by(label: str, values: Mapping[str, float]) -> Samples:
    return [({label: name}, value) for name, value in values.items()]


def _lines(name: str, meaning: str, samples: Samples) -> Iterator[str]:
    yield f"# HELP keptword_{name} {meaning}"
    yield f"# TYPE keptword_{name} {'counter' if name.endswith('_total') else 'gauge'}"
    for labels, value in samples:
        pairs = ",".join(f'{label}="{_escaped(text)}"' for label, text in labels.items())
        yield f"keptword_{name}{{{pairs}}} {value}" if pairs else f"keptword_{name} {value}"


def _escaped(text: str) -> str:
    return clean(text).replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
