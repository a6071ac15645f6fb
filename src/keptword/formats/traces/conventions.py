"""Reads a span's attributes: GenAI conventions old and new, OpenInference, and kin."""

from collections.abc import Iterator
from typing import Any

from keptword.formats.decoding import parse_embedded
from keptword.formats.messages.calls import read_result
from keptword.formats.messages.entry import Entry, RequestedCall
from keptword.formats.messages.parts import is_part
from keptword.formats.messages.payloads import Prompt, read_prompt, read_reply
from keptword.formats.traces.step import Step, StepKind
from keptword.formats.values import (
    Json,
    as_dict,
    as_list,
    as_name,
    as_number,
    as_text,
    first_of,
    objects,
)

_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind"),
    *("langfuse.observation.type", "llm.request.type", "mlflow.spanType"),
)
_KINDS: dict[str, StepKind] = {
    **dict.fromkeys(
        "llm chat chat_model text_completion completion generate_content generation".split(),
        "model",
    ),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
}
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id", "tool_call_id")
_INPUT = (
    "input.value",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "mlflow.spanInputs",
)
_OUTPUT = (
    "output.value",
    "traceloop.entity.output",
    "langfuse.observation.output",
    "mlflow.spanOutputs",
)
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args"),
    *("tool_arguments", "ai.toolCall.args", *_INPUT),
)
_RESULT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response"),
    *("tool_response", "ai.toolCall.result", *_OUTPUT),
)
_HISTORY = ("gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages")
_REPLY = ("gen_ai.output.messages", "gen_ai.completion")
_CONVERSATION = (
    *("gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id"),
    *("langfuse.session.id", "traceloop.association.properties.session_id"),
)
_USAGE = {
    "input_tokens": (
        *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    ),
    "output_tokens": (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        "llm.token_count.completion",
    ),
    "cache_read": (
        *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
        "llm.token_count.prompt_details.cache_read",
    ),
    "cache_write": (
        *("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens"),
        "llm.token_count.prompt_details.cache_write",
    ),
}
_METADATA = {
    "user_id": ("user.id", "enduser.id", "langfuse.user.id"),
    "release": ("service.version", "langfuse.release"),
    "tags": ("tag.tags", "langfuse.trace.tags"),
    "model": (
        "gen_ai.response.model",
        "gen_ai.request.model",
        "llm.model_name",
        "mlflow.llm.model",
    ),
}
_MESSAGE_EVENTS = {
    f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")
}
# OpenInference names each level of a message twice, as in `contents.0.message_content.text`.
_ECHOED_LEVELS = ("message", "message_content", "tool_call", "tool")
_DEEPEST_KEY = 12


def conversation_of(attributes: Json) -> str | None:
    return as_name(first_of(attributes, *_CONVERSATION))


def concerns_an_agent(attributes: Json) -> bool:
    """A chain with input and output is a turn whose model calls were not traced."""
    is_chain = as_text(first_of(attributes, *_KIND_KEYS)).lower() in ("chain", "workflow")
    return _kind_of(attributes) != "other" or (is_chain and bool(first_of(attributes, *_OUTPUT)))


def _kind_of(attributes: Json) -> StepKind:
    declared = as_name(first_of(attributes, *_KIND_KEYS))
    if declared:
        return _KINDS.get(declared.lower(), "other")
    if first_of(attributes, *_TOOL_NAME):
        return "tool"
    signs = (*_HISTORY, *_REPLY, "gen_ai.request.model", "gen_ai.prompt.0.role")
    return "model" if first_of(attributes, *signs, "gcp.vertex.agent.llm_request") else "other"


def read_span(span: Json) -> Step:
    events = span.get("events", [])
    attributes = dict(span.get("attributes", {}))
    for event in events:
        attributes |= {k: v for k, v in event["attributes"].items() if k.startswith("gen_ai.")}
    step = Step(
        kind=_kind_of(attributes),
        trace=span["trace"],
        id=span["id"],
        parent=span.get("parent"),
        start=span.get("start", 0.0),
        end=span.get("end", 0.0),
        usage=attributes.get("mlflow.chat.tokenUsage")
        or {name: first_of(attributes, *keys) for name, keys in _USAGE.items()},
        cost=as_number(first_of(attributes, "gen_ai.usage.cost", "llm.cost.total")),
        metadata={name: first_of(attributes, *keys) for name, keys in _METADATA.items()},
        labels=_labels(attributes),
    )
    if step.kind == "other" and any(event["name"] in _MESSAGE_EVENTS for event in events):
        step.kind = "model"
    if step.kind == "tool":
        _read_tool(step, span, attributes)
    else:
        step.prompt, step.reply = _prompt(attributes, events), _reply(attributes, events)
    return step


def _labels(attributes: Json) -> Json:
    """OpenInference keeps them as one JSON text, which some stores spell out."""
    spelled = (item for item in attributes.items() if item[0].startswith("metadata."))
    labels = {key.removeprefix("metadata."): value for key, value in spelled}
    return as_dict(attributes.get("metadata")) | labels


def _read_tool(step: Step, span: Json, attributes: Json) -> None:
    name = as_name(first_of(attributes, *_TOOL_NAME, "traceloop.entity.name"))
    name = name or span.get("name", "").removeprefix("execute_tool").strip()
    # ADK adds a span of this name that repeats the results of parallel calls.
    if name.startswith("(merged"):
        step.kind = "other"
        return
    if name:
        call_id = as_name(first_of(attributes, *_CALL_ID))
        step.call = RequestedCall(name, first_of(attributes, *_ARGUMENTS), call_id)
    description = first_of(attributes, "gen_ai.tool.description", "tool.description")
    step.prompt = Prompt(tools=[{"name": name, "description": description}] if description else [])
    step.result = tool_result(first_of(attributes, *_RESULT), span.get("error"))


def tool_result(output: Any, error: str | None) -> Entry | None:
    """None where the span shows that the tool ran but not what it answered."""
    if output is None and error is None:
        return None
    message = as_dict(output)
    message = as_dict(first_of(message, "kwargs", "data")) or message
    if not ("tool_call_id" in message and "content" in message):
        message = {"content": output}
    return read_result({**message, "error": error})


def _prompt(attributes: Json, events: list[Json]) -> Prompt:
    messages = (
        _indexed(attributes, "llm.input_messages.")
        or _indexed(attributes, "gen_ai.prompt.")
        or first_of(attributes, *_HISTORY)
        or list(_event_messages(events))
    )
    if not messages:
        return read_prompt(first_of(attributes, "gcp.vertex.agent.llm_request", *_INPUT))
    tools = [
        *as_list(first_of(attributes, "gen_ai.tool.definitions", "ai.prompt.tools")),
        *_indexed(attributes, "llm.request.functions."),
        *(tool.get("json_schema") for tool in objects(_indexed(attributes, "llm.tools."))),
    ]
    system = attributes.get("gen_ai.system_instructions")
    return read_prompt({"messages": messages, "system": as_list(system) or system, "tools": tools})


def _reply(attributes: Json, events: list[Json]) -> list[Entry]:
    choices = [event["attributes"] for event in events if event["name"] == "gen_ai.choice"]
    if choices and not first_of(attributes, *_REPLY):
        message = choices[0].get("message", choices[0])
        message = as_dict(message) or {"content": as_list(message) or message}
        return read_reply({"tool_calls": choices[0].get("tool_calls"), **message})
    if calls := attributes.get("ai.response.toolCalls"):
        return read_reply({"content": attributes.get("ai.response.text"), "tool_calls": calls})
    return read_reply(
        _indexed(attributes, "llm.output_messages.")
        or _indexed(attributes, "gen_ai.completion.")
        or first_of(
            attributes, *_REPLY, "ai.response.text", "gcp.vertex.agent.llm_response", *_OUTPUT
        )
    )


def _event_messages(events: list[Json]) -> Iterator[Json]:
    for event in events:
        if role := _MESSAGE_EVENTS.get(event["name"]):
            yield _with_parts({**event["attributes"], "role": role})


def _indexed(attributes: Json, prefix: str) -> list[Any]:
    """The list that is spelled out as `<prefix>0.role`, `<prefix>0.content` and so on."""
    root: Json = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) :][:1].isdigit():
            path = key[len(prefix) :].split(".", _DEEPEST_KEY)
            *branches, leaf = [level for level in path if level not in _ECHOED_LEVELS]
            node = root
            for branch in branches:
                if not isinstance(node.get(branch), dict):
                    node[branch] = {}
                node = node[branch]
            node[leaf] = value
    return [_with_parts(item) for item in objects(_with_lists(root))] if root else []


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(key.isdecimal() for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=lambda key: (len(key), key))]
    return {key: _with_lists(value) for key, value in node.items()}


def _with_parts(message: Json) -> Json:
    """An attribute is text, so a message's list of parts arrives encoded as JSON."""
    if name := message.get("function_call_name"):
        arguments = message.get("function_call_arguments_json")
        message = message | {"function_call": {"name": name, "arguments": arguments}}
    parts = parse_embedded(message.get("content"))
    if isinstance(parts, list) and parts and all(map(is_part, parts)):
        return message | {"content": parts}
    return message
