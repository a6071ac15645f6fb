"""Our own trajectories, and others of that shape: numbered messages, with the calls beside them."""

from collections import defaultdict, deque
from contextlib import suppress
from typing import Any, get_args

import msgspec

from keptword.core.errors import InputError, schema_remedy
from keptword.core.trajectory import (
    FILLED_IN_SCHEMA,
    TRAJECTORY_SCHEMA,
    Actor,
    Effect,
    Message,
    Source,
    Status,
    ToolCall,
    Trajectory,
)
from keptword.formats.builder import parse_arguments
from keptword.formats.decoding import parse_embedded
from keptword.formats.fields import optional_fields, read_instructions, read_tools
from keptword.formats.format import Format
from keptword.formats.limits import within_depth
from keptword.formats.messages.dialects import read_messages, role_of
from keptword.formats.values import (
    Json,
    as_dict,
    as_integer,
    as_list,
    as_name,
    as_text,
    objects,
    quoted,
)

_FAMILY = TRAJECTORY_SCHEMA.partition("/")[0]
_VERSIONS = (FILLED_IN_SCHEMA, TRAJECTORY_SCHEMA)
_CALLS_IN_TWO_PLACES = "calls both within the messages and beside them (keep them in one place)"


def _recognises(record: Json) -> bool:
    schema, calls = as_text(record.get("schema")), record.get("tool_calls")
    if schema.startswith(_FAMILY) and schema not in _VERSIONS:
        return True
    if not isinstance(calls, list) or "messages" not in record:
        return False
    messages = objects(record["messages"])
    is_numbered = bool(schema) or any("turn" in message for message in messages[:1])
    return (bool(calls) or is_numbered) and not any(m.get("tool_calls") for m in messages)


def _convert(record: Json) -> Trajectory:
    schema = as_text(record.get("schema"))
    if schema.startswith(_FAMILY) and schema not in _VERSIONS:
        raise InputError(
            f"the trajectory's version is {quoted(schema)}, and this keptword reads "
            f"{TRAJECTORY_SCHEMA}",
            remedy=schema_remedy(schema, TRAJECTORY_SCHEMA),
        )
    trajectory = _as_printed(record) if schema in _VERSIONS else None
    return trajectory or _as_written_by_others(record)


def _as_printed(record: Json) -> Trajectory | None:
    """What `convert` printed is taken as it stands, apart from the readings that it filled in."""
    calls, messages = as_list(record.get("tool_calls")), as_list(record.get("messages"))
    if not all({"status", "effect"} <= as_dict(call).keys() for call in calls):
        return None
    if not all(as_dict(message).keys() == set(Message.__struct_fields__) for message in messages):
        return None
    try:
        trajectory = msgspec.convert(record, Trajectory)
    except msgspec.ValidationError:
        return None
    kept = [
        value for key, value in record.items() if key not in ("messages", "tool_calls", "tools")
    ]
    kept += [value for call in trajectory.tool_calls for value in (call.arguments, call.result)]
    for value in kept + [tool.parameters for tool in trajectory.tools]:
        within_depth(value)
    for call in trajectory.tool_calls:
        call.status = None if "status" in call.guessed else call.status
        call.effect = None if "effect" in call.guessed else call.effect
        call.guessed = ()
    trajectory.schema = TRAJECTORY_SCHEMA
    return trajectory


def _as_written_by_others(record: Json) -> Trajectory:
    trajectory = Trajectory(
        instructions=read_instructions(record),
        tools=read_tools(record.get("tools")),
        unread=[as_text(note) for note in as_list(record.get("unread"))],
        **optional_fields(record),
    )
    with suppress(msgspec.ValidationError):
        trajectory.source = msgspec.convert(record.get("source"), Source)
    for position, message in enumerate(as_list(record.get("messages")), 1):
        _add_message(trajectory, as_dict(message), position)
    calls = [_read_call(as_dict(call)) for call in as_list(record.get("tool_calls"))]
    trajectory.tool_calls = sorted(calls, key=lambda call: call.turn)
    _find_result_turns(trajectory)
    return trajectory


def _add_message(trajectory: Trajectory, message: Json, position: int) -> None:
    role = role_of(message.get("role"))
    if role is None:
        raise InputError(f"message {position} has the unknown role {quoted(message.get('role'))}")
    content = within_depth(message.get("content"))
    if role != "tool":
        # The calls are beside the messages, so any that are within one would be lost.
        entries = read_messages([message])
        content = "\n".join(entry.text for entry in entries if entry.role == role)
        notes = [entry.text for entry in entries if entry.role == "unread"]
        notes += [_CALLS_IN_TWO_PLACES] * any(entry.calls for entry in entries)
        trajectory.unread += [note for note in notes if note not in trajectory.unread]
    if role == "system" and not trajectory.messages and not trajectory.instructions:
        trajectory.instructions = as_text(content)
        return
    turn = as_integer(message.get("turn"))
    visible = role in ("user", "assistant") and message.get("visible") is not False
    trajectory.messages.append(
        Message(position if turn is None else turn, role, as_text(content), visible)
    )


def _read_call(call: Json) -> ToolCall:
    name, turn = as_name(call.get("name")), as_integer(call.get("turn"))
    if name is None or turn is None:
        raise InputError(
            "each of `tool_calls` beside `messages` needs a `name` and a `turn`",
            remedy="Add them, or put each call in the assistant message that made it.",
        )
    arguments = parse_arguments(call.get("arguments"))
    result = within_depth(parse_embedded(call.get("result")))
    status, effect = _one_of(call, "status", Status), _one_of(call, "effect", Effect)
    actor: Actor = "user" if role_of(call.get("actor")) == "user" else "agent"
    result_turn = as_integer(call.get("result_turn"))
    return ToolCall(turn, name, arguments, result, status, actor, effect, result_turn)


def _one_of(call: Json, key: str, choices: Any) -> Any:
    value = as_text(call.get(key)).strip().lower()
    if value and value not in get_args(choices):
        allowed = ", ".join(get_args(choices))
        raise InputError(f"a call's {key} is {quoted(value)}", remedy=f"Use one of: {allowed}.")
    return value or None


def _find_result_turns(trajectory: Trajectory) -> None:
    """The tool messages that follow a turn answer that turn's calls, in order."""
    waiting: defaultdict[int, deque[ToolCall]] = defaultdict(deque)
    for call in trajectory.tool_calls:
        if call.result_turn is None and call.result is not None:
            waiting[call.turn].append(call)
    queue: deque[ToolCall] = deque()
    for message in trajectory.messages:
        if message.role != "tool" or message.turn in waiting:
            queue = waiting[message.turn]
        if message.role == "tool" and queue:
            queue.popleft().result_turn = message.turn


FORMAT = Format("keptword", _recognises, _convert, accounted=("messages", "tool_calls"))
