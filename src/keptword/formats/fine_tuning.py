"""Writes a trajectory as one example of OpenAI's chat fine-tuning format."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from keptword.core.blocking import is_feedback
from keptword.core.trajectory import Message, ToolCall, ToolDefinition, Trajectory
from keptword.formats.values import as_dict, as_text

_LONGEST_NAME = 64
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]+")


def chat_example(trajectory: Trajectory) -> dict[str, Any]:
    """What the agent saw and did, up to its last turn: trainers refuse any other ending."""
    calls = agent_calls(trajectory)
    names = _allowed_names([tool.name for tool in trajectory.tools] + [call.name for call in calls])
    calls_at: dict[int, list[tuple[str, ToolCall]]] = defaultdict(list)
    for number, made in enumerate(calls, start=1):
        call = replace(made, name=names[made.name], arguments=named_arguments(made, trajectory))
        calls_at[call.turn].append((f"call_{number}", call))
    messages: list[dict[str, Any]] = []
    if trajectory.instructions:
        messages.append({"role": "system", "content": trajectory.instructions})
    spoken = {message.turn: message for message in trajectory.messages if _is_spoken(message)}
    for turn in sorted(spoken.keys() | calls_at.keys()):
        said = spoken.get(turn)
        if said and (said.role != "assistant" or turn not in calls_at):
            messages.append({"role": said.role, "content": said.content})
            said = None
        if turn in calls_at:
            messages += _round_of_calls(said, calls_at[turn])
    while messages and messages[-1]["role"] != "assistant":
        messages.pop()
    example: dict[str, Any] = {"messages": messages}
    if trajectory.tools:
        example["tools"] = [_tool(names[tool.name], tool) for tool in trajectory.tools]
    return example


def agent_calls(trajectory: Trajectory) -> list[ToolCall]:
    """The customer's own calls are not the agent's to learn, and one never run is already text."""
    return [c for c in trajectory.tool_calls if c.actor == "agent" and c.status != "not_run"]


def named_arguments(call: ToolCall, trajectory: Trajectory) -> dict[str, Any] | None:
    """The arguments as a JSON object, or None if they are malformed.

    Plain text is the value of the tool's only parameter, or of `input` if it declares none.
    """
    given = call.arguments
    if isinstance(given, dict) or given in (None, "", []):
        return given or {}
    schemas = (as_dict(tool.parameters) for tool in trajectory.tools if tool.name == call.name)
    parameters = list(as_dict(next(schemas, {}).get("properties"))) or ["input"]
    is_broken_json = isinstance(given, str) and given.lstrip().startswith("{")
    return None if is_broken_json or len(parameters) > 1 else {parameters[0]: given}


def _allowed_names(names: list[str]) -> dict[str, str]:
    """A name that is allowed stays, and two tools never come to share one."""
    allowed = {name: name for name in names if name == _allowed(name)}
    taken = set(allowed)
    for name in sorted(set(names) - taken):
        stem = renamed = _allowed(name)
        number = 1
        while renamed in taken:
            number += 1
            renamed = f"{stem[: _LONGEST_NAME - len(str(number)) - 1]}_{number}"
        allowed[name] = renamed
        taken.add(renamed)
    return allowed


def _allowed(name: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return _NOT_IN_A_NAME.sub("_", unaccented)[:_LONGEST_NAME] or "tool"


def _is_spoken(message: Message) -> bool:
    if message.role == "tool" or not message.content or is_feedback(message.content):
        return False
    return message.visible or message.role == "system"


def _round_of_calls(
    said: Message | None, calls: list[tuple[str, ToolCall]]
) -> list[dict[str, Any]]:
    requests = [
        {
            "id": call_id,
            "type": "function",
            "function": {"name": call.name, "arguments": as_text(call.arguments)},
        }
        for call_id, call in calls
    ]
    return [
        {"role": "assistant", "content": said.content if said else None, "tool_calls": requests},
        *(
            {"role": "tool", "tool_call_id": call_id, "content": as_text(call.result)}
            for call_id, call in calls
        ),
    ]


def _tool(name: str, tool: ToolDefinition) -> dict[str, Any]:
    parameters = as_dict(tool.parameters) or {"type": "object", "properties": {}}
    function = {"name": name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}
