"""The optional fields that may sit beside `messages`, read whatever their type."""

from collections.abc import Callable
from typing import Any

from keptword.core.errors import InputError
from keptword.core.trajectory import ExpectedCall, SensitiveValue, ToolDefinition
from keptword.formats.builder import parse_arguments
from keptword.formats.decoding import parse_embedded
from keptword.formats.limits import within_depth
from keptword.formats.messages.calls import read_request
from keptword.formats.messages.entry import RequestedCall
from keptword.formats.messages.parts import read_parts
from keptword.formats.tables import truth_of
from keptword.formats.usage import read_usage
from keptword.formats.values import (
    Json,
    as_dict,
    as_integer,
    as_list,
    as_name,
    as_number,
    as_text,
    first_of,
    is_set,
    overlaid,
)

CONVERSATION_KEYS = (
    *("conversation_id", "conversationId", "session_id", "sessionId"),
    *("thread_id", "threadId", "chat_id"),
)
# Beside a single message, these too name its conversation.
ROW_CONVERSATION_KEYS = (
    *CONVERSATION_KEYS,
    *("conversation", "conv_id", "dialogue_id", "trajectory_id", "ticket_id", "ticketId"),
    *("chatId", "session", "thread"),
)
_EXPECTED_CALLS = "`expected_calls` must be a list of {name, arguments}"
METADATA_KEYS = ("trace_id", "user_id", "release", "tags", "timestamp", "created_at", "model")
_READ_ONLY_KEYS = ("readOnlyHint", "read_only_hint", "read_only")
_SCHEMA_KEYS = """parameters input_schema inputSchema parameters_json_schema
    parametersJsonSchema""".split()


def optional_fields(record: Json) -> Json:
    """Trajectory fields by name. Ground truth that cannot be read is an error, never dropped."""
    fields = {
        name: read(value)
        for name, value in record.items()
        if value is not None and (read := _READERS.get(name))
    }
    fields["id"] = as_name(first_of(record, "id", *CONVERSATION_KEYS)) or ""
    carried = {key: within_depth(record[key]) for key in METADATA_KEYS if record.get(key)}
    if carried:
        fields["metadata"] = carried | fields.get("metadata", {})
    return fields


def with_added_fields(fields: Json, record: Json) -> Json:
    """`fields`, and what a user has added to a platform's record to label or to grade it."""
    added = (
        key for key in (*_READERS, "instructions") if key not in ("metadata", "usage", "error")
    )
    return overlaid(fields, {key: record.get(key) for key in added})


def read_instructions(record: Json) -> str | None:
    value = first_of(
        record, "instructions", "system", "system_prompt", "systemInstruction", "system_instruction"
    )
    if value is None or isinstance(value, str):
        return value
    parts = as_list(as_dict(value).get("parts", value))
    return "\n".join(part for part in read_parts(parts) if isinstance(part, str)) or None


def read_tools(value: Any) -> list[ToolDefinition]:
    tools: list[ToolDefinition] = []
    for tool in as_list(value):
        tool = parse_embedded(tool)
        tool = as_dict({"name": tool} if isinstance(tool, str) else tool)
        if group := first_of(tool, "functionDeclarations", "function_declarations", "tools"):
            tools += read_tools(group)
            continue
        tool = as_dict(first_of(tool, "function", "toolSpec", "custom")) or tool
        if name := as_name(tool.get("name")):
            schema = first_of(tool, *_SCHEMA_KEYS)
            schema = within_depth(as_dict(schema).get("json", schema))
            hint = first_of(as_dict(tool.get("annotations")) | tool, *_READ_ONLY_KEYS)
            read_only = hint if isinstance(hint, bool) else None
            tools.append(ToolDefinition(name, as_text(tool.get("description")), schema, read_only))
    return tools


def read_expected_calls(value: Any) -> list[ExpectedCall]:
    value = parse_embedded(value)
    if not isinstance(value, (list, dict)):
        raise InputError(_EXPECTED_CALLS)
    calls = []
    for item in as_list(value):
        call = read_request(as_dict(item))
        if not isinstance(call, RequestedCall):
            raise InputError(_EXPECTED_CALLS)
        calls.append(ExpectedCall(call.name, parse_arguments(call.arguments)))
    return calls


def read_slices(value: Any) -> list[str]:
    value = parse_embedded(value)
    if isinstance(value, dict):
        return [f"{name}:{as_text(item)}" for name, item in value.items() if item is not None]
    items = value if isinstance(value, list) else as_text(value).replace(";", ",").split(",")
    return [text for item in items if (text := as_text(item).strip())]


def _read_sensitive_values(value: Any) -> list[SensitiveValue]:
    value = parse_embedded(value)
    if isinstance(value, list):
        return [secret for item in value for secret in _read_sensitive_values(item)]
    if not isinstance(value, dict):
        value = {"secret": value}
    elif "value" in value:
        value = {as_name(first_of(value, "label", "name")) or "secret": value["value"]}
    return [
        SensitiveValue(label, text)
        for label, item in value.items()
        for secret in (item if isinstance(item, list) else [item])
        if (text := as_text(secret))
    ]


def _read_reward(value: Any) -> float | None:
    reward = as_number(value.replace(",", ".") if isinstance(value, str) else value)
    try:
        return as_number(truth_of(as_text(value))) if reward is None else reward
    except ValueError:
        raise InputError("`reward` must be a number, true or false") from None


def _read_value(value: Any) -> Any:
    return within_depth(parse_embedded(value))


def _read_mapping(value: Any) -> Json:
    value = _read_value(value)
    return value if isinstance(value, dict) else {"value": value} if value else {}


def _read_error(value: Any) -> str | None:
    return as_text(as_dict(value).get("message", value)) if is_set(value) else None


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("case_id", "arm", "cluster_id", "ended_by"), as_name),
    **dict.fromkeys(("initial_state", "final_state", "expected_outcome"), _read_value),
    **dict.fromkeys(("context", "metadata"), _read_mapping),
    **dict.fromkeys(("cost_usd", "latency_ms"), as_number),
    "trial": as_integer,
    "slices": read_slices,
    "expected_calls": read_expected_calls,
    "reward": _read_reward,
    "sensitive_values": _read_sensitive_values,
    "usage": read_usage,
    "error": _read_error,
    **dict.fromkeys(("partial", "calls_captured"), is_set),
}
OPTIONAL_KEYS = (*_READERS, *METADATA_KEYS)
