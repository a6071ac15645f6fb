"""MLflow traces, `{info, data}`, whose spans are OpenTelemetry's."""

from collections.abc import Iterator

from msgspec.structs import replace

from keptword.formats.format import Fragment, Joining
from keptword.formats.readers import otel
from keptword.formats.values import Json, as_dict, dig, first_of, objects, without_nulls


def _fragments(trace: Json) -> Iterator[Fragment]:
    notes = as_dict(first_of(as_dict(trace.get("info")), "trace_metadata", "request_metadata"))
    shared = {
        "session.id": notes.get("mlflow.trace.session"),
        "user.id": notes.get("mlflow.trace.user"),
    }
    for span in objects(dig(trace, "data", "spans")):
        attributes = as_dict(span.get("attributes")) | without_nulls(shared)
        yield from otel.fragments(span | {"attributes": attributes})


FORMAT = replace(
    otel.FORMAT,
    name="mlflow",
    recognises=lambda record: "info" in record and "spans" in as_dict(record.get("data")),
    dialects=(),
    joining=Joining(lambda: _fragments),
)
