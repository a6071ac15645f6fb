"""Samples of Inspect logs, from `.json` files or from the members of `.eval` archives."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.format import Format
from keptword.formats.messages.calls import read_result
from keptword.formats.messages.dialects import read_messages
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.usage import known_total, total_usage
from keptword.formats.values import (
    Json,
    as_dict,
    as_integer,
    as_list,
    as_name,
    as_number,
    as_text,
    dig,
    objects,
)

_ATTACHMENT = "attachment://"
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}


def _convert(sample: Json) -> Trajectory:
    attachments = as_dict(sample.get("attachments"))
    events = objects(sample.get("events"))
    entries = read_messages(as_list(_resolved(sample.get("messages"), attachments)))
    if any(entry.text.startswith(_ATTACHMENT) for entry in entries):
        entries.append(unread("an attachment that is not in the log", "save the log whole"))
    tool_events = _resolved(list(_tool_events(events)), attachments)
    case, epoch = as_name(sample.get("id")), as_integer(sample.get("epoch")) or 1
    scores = _scores(sample)
    seconds, usages = as_number(sample.get("total_time")), as_dict(sample.get("model_usage"))
    limit = as_name(dig(sample, "limit", "type"))
    tools = next((event["tools"] for event in events if event.get("tools")), None)
    fields = sample | {
        "id": f"{case}/epoch-{epoch}" if case else None,
        "case_id": case,
        "trial": epoch - 1,
        "tools": _resolved(tools, attachments),
        "reward": min(scores.values(), default=None),
        "ended_by": f"{limit}_limit" if limit else None,
        "cost_usd": known_total(dig(usage, "total_cost") for usage in usages.values()),
        "latency_ms": None if seconds is None else seconds * 1000,
    }
    trajectory = assemble(_with_delegated_calls(entries, tool_events), fields)
    trajectory.usage = total_usage(usages.values())
    if notes := [f"scorer {name} gave {score:g}" for name, score in scores.items() if score < 1]:
        trajectory.metadata["reward_notes"] = notes
    return trajectory


def _scores(sample: Json) -> dict[str, float]:
    """Only scores from 0 to 1 say whether the task was done."""
    values = {name: dig(score, "value") for name, score in as_dict(sample.get("scores")).items()}
    numbers = {name: _GRADES.get(as_text(v).lower(), as_number(v)) for name, v in values.items()}
    return {name: n for name, n in numbers.items() if n is not None and 0 <= n <= 1}


def _resolved(value: Any, attachments: Json) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, dict) and attachments:
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list) and attachments:
        return [_resolved(item, attachments) for item in value]
    return value


def _tool_events(events: list[Json]) -> Iterator[Json]:
    for event in events:
        if event.get("event") == "tool":
            yield {
                key: event.get(key) for key in ("id", "function", "arguments", "result", "error")
            }
        yield from _tool_events(objects(event.get("events")))


def _with_delegated_calls(entries: list[Entry], tool_events: list[Json]) -> list[Entry]:
    """A sub-agent's calls are in the events alone; they go before the answer of its tool."""
    logged = {call.call_id for entry in entries for call in entry.calls}
    delegated: defaultdict[str | None, list[Entry]] = defaultdict(list)
    parent = None
    for event in tool_events:
        call_id, name = as_name(event["id"]), as_name(event["function"])
        if call_id in logged:
            parent = call_id
        elif name:
            request = RequestedCall(name, event["arguments"], call_id)
            delegated[parent] += [Entry("assistant", "", (request,), False), read_result(event)]
    first = next((n for n, entry in enumerate(entries) if entry.role == "assistant"), len(entries))
    merged = [*entries[:first], *delegated.pop(None, [])]
    for entry in entries[first:]:
        merged += [*delegated.pop(entry.call_id, []), entry]
    return merged + [entry for unanswered in delegated.values() for entry in unanswered]


FORMAT = Format(
    "inspect",
    lambda record: record.keys() >= {"epoch", "messages", "target"},
    _convert,
    accounted=(
        "messages",
        "events",
        "attachments",
        "input",
        "output",
        "store",
        "choices",
        "timelines",
    ),
)
