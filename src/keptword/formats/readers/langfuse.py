"""Langfuse: downloaded traces and sessions, API pages, and bulk exports of rows."""

from collections.abc import Iterator

from keptword.core.scanning import deferred
from keptword.core.trajectory import Trajectory
from keptword.formats.format import Format, Fragment, Joining
from keptword.formats.messages.entry import RequestedCall
from keptword.formats.messages.payloads import read_exchange
from keptword.formats.traces.conventions import tool_result
from keptword.formats.traces.replay import replay_traces
from keptword.formats.traces.step import Step, StepKind, seconds_of
from keptword.formats.values import Json, as_dict, as_name, as_number, as_text, first_of, objects

_KINDS: dict[str, StepKind] = {"GENERATION": "model", "TOOL": "tool", "AGENT": "agent"}
_KEPT = """id trace_id parent_observation_id type name timestamp start_time end_time level
    status_message input output usage_details usage cost_details total_cost calculated_total_cost
    session_id user_id release tags model provided_model_name""".split()
_CAPITAL = deferred(r"(?=[A-Z])")


def _recognises(record: Json) -> bool:
    if record.keys() & {"messages", "role", "request"}:
        return False
    if "observations" in record:
        return "trace" in record or "id" in record or len(record) == 1
    if first_of(record, "traceId", "trace_id"):
        is_observation = "type" in record and bool(first_of(record, "startTime", "start_time"))
        return is_observation or _is_score(record)
    is_traced = any(key in record for key in ("projectId", "project_id", "htmlPath", "bookmarked"))
    return is_traced and "id" in record and "timestamp" in record


def _is_score(record: Json) -> bool:
    return "value" in record and bool(first_of(record, "dataType", "data_type"))


def _fragments(record: Json) -> Iterator[Fragment]:
    if _is_score(record):
        return
    trace = as_dict(record.get("trace")) or record
    rows = [trace, *objects(record.get("observations") or trace.get("observations"))]
    for row in map(_kept_fields, rows):
        own = row.get("trace_id") or (trace.get("id") if "id" in row else None)
        if group := as_name(own):
            start = seconds_of(first_of(row, "start_time", "timestamp"))
            yield Fragment(
                group, row | {"trace_id": group}, as_name(row.get("session_id")), time=start
            )


def _kept_fields(row: Json) -> Json:
    """The API writes camelCase and exports snake_case. Model parameters can hold keys."""
    renamed = {_CAPITAL.sub("_", key).lower(): value for key, value in row.items()}
    return {key: renamed[key] for key in _KEPT if renamed.get(key) not in (None, "")}


def _convert(joined: Json) -> Trajectory:
    rows = {
        (row["trace_id"], as_name(row.get("id")), "type" in row): row for row in joined["fragments"]
    }
    return replay_traces([_step(row) for row in rows.values()], joined["conversation"])


def _step(row: Json) -> Step:
    cost = as_dict(row.get("cost_details")).get("total")
    step = Step(
        kind=_KINDS.get(as_text(row.get("type")).upper(), "other"),
        trace=row["trace_id"],
        id=as_name(row.get("id")) or "",
        parent=as_name(row.get("parent_observation_id")),
        start=seconds_of(first_of(row, "start_time", "timestamp")),
        end=seconds_of(row.get("end_time")),
        usage=as_dict(row.get("usage_details")) or row.get("usage"),
        # Langfuse reports a cost of 0 for a model that it has no price for.
        cost=as_number(cost or first_of(row, "total_cost", "calculated_total_cost")) or None,
        metadata={key: row.get(key) for key in ("user_id", "release", "tags")}
        | {"model": first_of(row, "model", "provided_model_name")},
    )
    if step.kind != "tool":
        step.prompt, step.reply = read_exchange(row.get("input"), row.get("output"))
    elif name := as_name(row.get("name")):
        step.call = RequestedCall(name, _arguments(row.get("input")))
        error = as_text(row.get("status_message")) or "error"
        step.result = tool_result(row.get("output"), error if row.get("level") == "ERROR" else None)
    return step


def _arguments(value: object) -> object:
    """The `observe` decorator records a Python call as `{args, kwargs}`."""
    call = as_dict(value)
    return call["kwargs"] if call.keys() == {"args", "kwargs"} and not call["args"] else value


FORMAT = Format(
    "langfuse", _recognises, _convert, joining=Joining(lambda: _fragments), is_trace=True
)
