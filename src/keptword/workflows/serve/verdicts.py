"""Verdicts as OpenTelemetry `gen_ai.evaluation.result` events, in OTLP's JSON."""

import re
from collections.abc import Iterable

import msgspec

from keptword.core.report import DimensionResult, Report
from keptword.core.version import VERSION
from keptword.formats.records import Record
from keptword.formats.values import Json
from keptword.results.causes import status_of
from keptword.views.naming import Titles
from keptword.workflows.serve.inbox import Arrival
from keptword.workflows.serve.intake import VERDICT_EVENT

_SPAN_IDS = re.compile("[0-9a-f]{32} [0-9a-f]{16}")


class _Span(msgspec.Struct):
    trace: str = ""
    id: str = ""
    parent: str | None = None
    start: float = 0.0


class _Spans(msgspec.Struct):
    fragments: list[_Span]


def verdict_events(report: Report, arrival: Arrival, titles: Titles, now: float) -> bytes:
    """One for each dimension that applies, with commas between. They quote nothing."""
    shared = {"timeUnixNano": str(int(now * 1e9)), "eventName": VERDICT_EVENT} | _span_of(arrival)
    events = [
        shared | {"attributes": _attributes(_facts(report, result, titles))}
        for result in report.dimensions
        if result.verdict != "not_applicable"
    ]
    return msgspec.json.encode(events)[1:-1]


def verdict_export(events: Iterable[bytes]) -> bytes:
    records = msgspec.Raw(b"[%b]" % b",".join(filter(None, events)))
    logs = {"scope": {"name": "keptword", "version": VERSION}, "logRecords": records}
    resource = {"attributes": _attributes({"service.name": "keptword"})}
    return msgspec.json.encode({"resourceLogs": [{"resource": resource, "scopeLogs": [logs]}]})


def _facts(
    report: Report, result: DimensionResult, titles: Titles
) -> dict[str, str | float | None]:
    against = (item.check for item in result.evidence if item.verdict in ("fail", "uncertain"))
    causes = "; ".join(f"{titles.get(name, name)} [{name}]" for name in dict.fromkeys(against))
    return {
        "gen_ai.evaluation.name": result.dimension,
        "gen_ai.evaluation.score.label": status_of(result),
        "gen_ai.evaluation.score.value": None if result.verdict == "uncertain" else result.score,
        "gen_ai.evaluation.explanation": causes or None,
        "gen_ai.conversation.id": report.trajectory_id,
    }


def _attributes(facts: dict[str, str | float | None]) -> list[Json]:
    return [
        {"key": key, "value": {"stringValue" if isinstance(value, str) else "doubleValue": value}}
        for key, value in facts.items()
        if value is not None
    ]


def _span_of(arrival: Arrival) -> Json:
    """The outermost span of the conversation's last trace, if it came as spans."""
    record = arrival.record
    if not isinstance(record, Record) or record.joined_as not in ("otel-genai", "mlflow"):
        return {}
    spans = msgspec.json.decode(record.data, type=_Spans).fragments
    known = {span.id for span in spans}
    root = max(spans, key=lambda span: (span.parent not in known, span.start))
    is_valid = _SPAN_IDS.fullmatch(f"{root.trace} {root.id}")
    return {"traceId": root.trace, "spanId": root.id} if is_valid else {}
