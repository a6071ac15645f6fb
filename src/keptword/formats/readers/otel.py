"""OpenTelemetry traces, with GenAI or OpenInference attributes."""

from collections.abc import Iterator

from keptword.core.trajectory import Trajectory
from keptword.formats.format import Format, Fragment, Joining
from keptword.formats.traces.conventions import concerns_an_agent, conversation_of, read_span
from keptword.formats.traces.replay import replay_traces
from keptword.formats.traces.spans import flat_spans, holds_spans
from keptword.formats.values import Json


def fragments(record: Json) -> Iterator[Fragment]:
    for span in flat_spans(record):
        attributes = span.get("attributes", {})
        has_events = any(event["name"].startswith("gen_ai.") for event in span["events"])
        is_noise = not (has_events or concerns_an_agent(attributes))
        if span["trace"]:
            start = span.get("start", 0.0)
            yield Fragment(span["trace"], span, conversation_of(attributes), is_noise, start)


def _convert(joined: Json) -> Trajectory:
    spans: dict[tuple[str, str], Json] = {}
    logged: list[Json] = []
    for span in joined["fragments"]:
        # Overlapping exports repeat spans, and log records add events to theirs.
        if "name" in span:
            spans[span["trace"], span["id"]] = span
        else:
            logged.append(span)
    for log in logged:
        span = spans.setdefault((log["trace"], log["id"]), log | {"events": []})
        span["events"] += log["events"]
    return replay_traces([read_span(span) for span in spans.values()], joined["conversation"])


FORMAT = Format(
    "otel-genai",
    holds_spans,
    _convert,
    dialects=("openinference",),
    joining=Joining(lambda: fragments),
    is_trace=True,
)
