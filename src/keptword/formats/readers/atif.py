"""The Agent Trajectory Interchange Format: `{schema_version, agent, steps}`."""

from collections.abc import Iterator

from keptword.core.errors import InputError
from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.format import Format
from keptword.formats.messages.dialects import read_messages
from keptword.formats.messages.entry import Entry, unread
from keptword.formats.usage import known_total, total_usage
from keptword.formats.values import Json, as_dict, as_name, as_text, first_of, objects, quoted

_READABLE = "ATIF-v1."


def _convert(record: Json) -> Trajectory:
    version = as_text(record.get("schema_version"))
    if version and not version.startswith(_READABLE):
        raise InputError(f"the version is {quoted(version)}, and only {_READABLE}x can be read")
    agent, totals = as_dict(record.get("agent")), as_dict(record.get("final_metrics"))
    steps = objects(record.get("steps"))
    metrics = [as_dict(step.get("metrics")) for step in steps if step.get("source") == "agent"]
    cost = totals.get("total_cost_usd")
    fields = record | {
        "id": first_of(record, "trajectory_id", "session_id"),
        "tools": agent.get("tool_definitions"),
        "model": agent.get("model_name"),
        "release": agent.get("version"),
        "cost_usd": known_total(each.get("cost_usd") for each in metrics) if cost is None else cost,
    }
    trajectory = assemble(list(_entries(record)), fields)
    trajectory.usage = total_usage(metrics) or total_usage(
        [{key.removeprefix("total_"): value for key, value in totals.items()}]
    )
    # The format says when a trajectory goes on elsewhere; a last call that ends it has no result.
    trajectory.partial = bool(record.get("continued_trajectory_ref"))
    return trajectory


def _entries(trajectory: Json) -> Iterator[Entry]:
    embedded = {_name(sub): sub for sub in objects(trajectory.get("subagent_trajectories"))}
    for step in objects(trajectory.get("steps")):
        message = {"role": step.get("source"), "content": step.get("message")}
        yield from read_messages([message | {"tool_calls": step.get("tool_calls")}])
        for result in objects(as_dict(step.get("observation")).get("results")):
            for reference in objects(result.get("subagent_trajectory_ref")):
                yield from _delegated(embedded.pop(_name(reference), None))
            role = "tool" if step.get("tool_calls") else "system"
            answer = result | {"call_id": result.get("source_call_id")}
            if answer.pop("subagent_trajectory_ref", None):
                answer.setdefault("content", None)
            yield from read_messages([answer | {"role": role}])


def _name(trajectory: Json) -> str | None:
    return as_name(first_of(trajectory, "trajectory_id", "session_id"))


def _delegated(trajectory: Json | None) -> Iterator[Entry]:
    if trajectory is None:
        yield unread("a sub-agent whose trajectory is in another file", "embed it")
        return
    for entry in _entries(trajectory):
        entry.visible = False
        # Its call ids are its own, and may repeat its parent's.
        entry.call_id = entry.call_id and f"sub-agent {entry.call_id}"
        for call in entry.calls:
            call.call_id = call.call_id and f"sub-agent {call.call_id}"
        yield entry


FORMAT = Format(
    "atif", lambda record: as_text(record.get("schema_version")).startswith("ATIF"), _convert
)
