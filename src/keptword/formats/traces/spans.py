"""OpenTelemetry spans in any envelope: OTLP JSON, Jaeger, or the flat lists of SDKs and Phoenix."""

import binascii
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from keptword.core.errors import InputError
from keptword.formats.decoding import decode_json
from keptword.formats.traces.step import seconds_of
from keptword.formats.values import Json, as_dict, as_list, as_name, as_text, first_of, objects

_RESOURCE_LISTS = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_SCOPE_LISTS = (
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans"),
    *("instrumentation_library_spans", "scopeLogs", "scope_logs"),
)
_TRACE_KEYS = ("traceId", "trace_id", "traceID", "context.trace_id")
_SPAN_KEYS = ("spanId", "span_id", "spanID", "context.span_id")
_PARENT_KEYS = ("parentSpanId", "parent_span_id", "parentSpanID", "parent_id", "parentId")
_START_KEYS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
_END_KEYS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_NAMESPACES = """gen_ai openinference span input output tool call session user usage operation
    conversation""".split()
_REDACTED = "__REDACTED__"
# Under these names a nested value is content, and not more attributes.
_LEAVES = ("value", "arguments", "result", "parameters", "metadata", "json_schema", "content")


def holds_spans(record: Json) -> bool:
    if "messages" in record or "role" in record:
        return False
    if any(key in record for key in (*_RESOURCE_LISTS, *_SCOPE_LISTS)):
        return True
    return any(map(_is_span, objects(record.get("spans", record))[:1]))


def flat_spans(record: Json) -> Iterator[Json]:
    """Each span as `{trace, id, parent, name, start, end, attributes, events, error}`.

    A log record comes out as a span that has nothing but its one event.
    """
    for resource in objects(first_of(record, *_RESOURCE_LISTS) or record):
        shared = _attributes(as_dict(resource.get("resource")).get("attributes"))
        release: Json = {
            key: shared[key] for key in ("service.version", "session.id") if key in shared
        }
        for scope in objects(first_of(resource, *_SCOPE_LISTS) or resource):
            for log in objects(first_of(scope, "logRecords", "log_records")):
                yield _identity(log) | {"events": [_event(log)]}
            for span in filter(_is_span, objects(scope.get("spans", scope))):
                yield _flat_span(span, release)


def _is_span(span: Json) -> bool:
    ids = as_dict(span.get("context")) | span
    return first_of(ids, *_TRACE_KEYS) is not None and first_of(ids, *_SPAN_KEYS) is not None


def _identity(span: Json) -> Json:
    ids = as_dict(span.get("context")) | span
    return {
        "trace": _hex_id(first_of(ids, *_TRACE_KEYS)),
        "id": _hex_id(first_of(ids, *_SPAN_KEYS)),
    }


def _flat_span(span: Json, shared: Json) -> Json:
    columns = {k.removeprefix("attributes."): v for k, v in span.items() if "attributes." in k}
    attributes = shared | _attributes(first_of(span, "attributes", "tags") or columns)
    if "mlflow.spanType" in attributes:
        attributes = {key: _decoded(value) for key, value in attributes.items()}
    if kind := span.get("span_kind"):
        attributes.setdefault("openinference.span.kind", kind)
    references = [first_of(link, *_SPAN_KEYS) for link in objects(span.get("references"))]
    start = seconds_of(first_of(span, *_START_KEYS))
    end = seconds_of(first_of(span, *_END_KEYS)) or start + seconds_of(span.get("duration")) / 1e6
    events = [_event(event) for event in objects(first_of(span, "events", "span_events", "logs"))]
    return _identity(span) | {
        "parent": _hex_id(first_of(span, *_PARENT_KEYS) or next(iter(references), None)),
        "name": as_text(first_of(span, "name", "operationName")),
        "start": start,
        "end": end,
        "attributes": attributes,
        "events": events,
        "error": _error(span, attributes, events),
    }


def _decoded(value: Any) -> Any:
    """MLflow encodes each attribute as JSON, even one that is text."""
    with suppress(InputError):
        if isinstance(value, str) and value.startswith(('"', "null")):
            return decode_json(value.encode())
    return value


def _event(event: Json) -> Json:
    attributes = _attributes(first_of(event, "attributes", "fields"))
    name = first_of(event, "name", "eventName", "event_name")
    body = _any_value(event.get("body")) or attributes.get("gen_ai.event.content")
    return {
        "name": as_text(name or first_of(attributes, "event.name", "event")),
        "attributes": attributes | as_dict(body),
    }


def _error(span: Json, attributes: Json, events: list[Json]) -> str | None:
    status = as_dict(span.get("status"))
    code = first_of(status, "code", "status_code") or span.get("status_code")
    failed = code == 2 or "ERROR" in as_text(code or attributes.get("otel.status_code")).upper()
    if not (failed or attributes.get("error") in (True, "true") or attributes.get("error.type")):
        return None
    causes = [
        first_of(status, "message", "description") or span.get("status_message"),
        *(event["attributes"].get("exception.message") for event in events),
        first_of(attributes, "otel.status_description", "error.type"),
    ]
    return as_text(next(filter(None, causes), "error"))


def _hex_id(value: Any) -> str:
    """OTLP asks for hex, while protobuf's own JSON writes the same bytes in base64."""
    text = as_name(value) or ""
    if text.endswith("=") and len(text) in (12, 24):
        with suppress(ValueError):
            return binascii.a2b_base64(text).hex()
    return text.lower().removeprefix("0x")


def _attributes(value: Any) -> Json:
    """One flat mapping with dotted keys, from a list of pairs or from nested objects."""
    pairs = {
        as_text(pair["key"]): _any_value(pair.get("value"))
        for pair in objects(value)
        if "key" in pair and isinstance(value, list)
    }
    return dict(pair for item in (pairs or as_dict(value)).items() for pair in _flattened(*item))


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    is_branch = key.startswith("llm") or key.split(".")[-1] in _NAMESPACES
    if isinstance(value, dict) and is_branch and not key.endswith(_LEAVES):
        for name, item in value.items():
            yield from _flattened(f"{key}.{name}", item)
    elif isinstance(value, list) and key.startswith("llm.") and not key.endswith(_LEAVES):
        for position, item in enumerate(value):
            yield from _flattened(f"{key}.{position}", item)
    elif value is not None and value != _REDACTED:
        yield key, value


def _any_value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type. Phoenix adds the others as null."""
    if isinstance(value, dict) and "string_value" in value:
        value = {kind: content for kind, content in value.items() if content is not None}
    if not isinstance(value, dict) or len(value) != 1:
        return None if value == {} else value
    ((kind, content),) = value.items()
    kind = kind.replace("_v", "V")
    if kind == "arrayValue":
        return [_any_value(item) for item in as_list(as_dict(content).get("values"))]
    if kind == "kvlistValue":
        pairs = objects(as_dict(content).get("values"))
        return {as_text(pair.get("key")): _any_value(pair.get("value")) for pair in pairs}
    if kind == "intValue" and isinstance(content, str):
        with suppress(ValueError):
            return int(content)
    return content if kind.endswith("Value") else value
