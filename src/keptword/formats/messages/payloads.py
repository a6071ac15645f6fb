"""The bodies of requests to a model and of its responses, from any provider."""

from typing import Any

from msgspec import Struct

from keptword.formats.decoding import parse_embedded
from keptword.formats.fields import read_instructions
from keptword.formats.messages.dialects import is_message, read_messages
from keptword.formats.messages.entry import Entry, EntryRole, unread
from keptword.formats.values import Json, as_dict, as_list, dig, first_of, objects, quoted

_WRAPPER_KEYS = ("body", "inputBodyJson", "outputBodyJson", "kwargs")
_HISTORY_KEYS = ("messages", "contents", "input", "prompt")


class Prompt(Struct):
    """What a model was given: its opening system text, the rest, and undecoded tool definitions."""

    instructions: str = ""
    entries: list[Entry] = []
    tools: list[Any] = []


def body_of(payload: Any) -> Any:
    """Batch files, gateways and invocation logs wrap the body that the provider saw."""
    payload = parse_embedded(payload)
    if isinstance(payload, dict) and "lc" not in payload:
        return as_dict(first_of(payload, *_WRAPPER_KEYS)) or payload
    return payload


def read_prompt(payload: Any) -> Prompt:
    body = body_of(payload)
    if not isinstance(body, dict) or is_message(body):
        body = {"messages": body}
    settings = as_dict(body.get("config")) | body
    history, tools = _without_definitions(parse_embedded(first_of(body, *_HISTORY_KEYS)))
    entries = _entries(history, "user")
    opening = next((n for n, entry in enumerate(entries) if entry.role != "system"), len(entries))
    texts = [read_instructions(settings), *(entry.text for entry in entries[:opening])]
    tools += as_list(first_of(settings, "tools", "functions", "toolConfig"))
    return Prompt("\n\n".join(dict.fromkeys(filter(None, texts))), entries[opening:], tools)


def read_reply(payload: Any) -> list[Entry]:
    """What the model answered; of several choices, the first."""
    body = body_of(payload)
    if not isinstance(body, dict):
        return _entries(body, "assistant")
    for key in ("choices", "candidates", "generations"):
        if choices := as_list(body.get(key)):
            choice = next(iter(objects(choices[0])), {})
            return _replies(first_of(choice, "message", "content", "text"))
    if "messages" in body:
        return read_messages(as_list(body["messages"])[-1:])
    if "output" in body:
        return _replies(dig(body, "output", "message") or body["output"])
    return _replies(body)


def read_exchange(request: Any, response: Any) -> tuple[Prompt, list[Entry]]:
    """The Responses API repeats instructions and tools in its response, where logs keep them."""
    prompt, answer = read_prompt(request), as_dict(body_of(response))
    prompt.instructions = prompt.instructions or read_instructions(answer) or ""
    prompt.tools = prompt.tools or as_list(answer.get("tools"))
    return prompt, read_reply(response)


def usage_of(payload: Any) -> Any:
    return first_of(as_dict(body_of(payload)), "usage", "usageMetadata", "usage_metadata")


def _replies(value: Any) -> list[Entry]:
    if not isinstance(value, dict):
        return _entries(value, "assistant")
    if is_message(value) and value.keys() & {"role", "type", "lc"}:
        return read_messages([value])
    if any(value.get(key) for key in ("content", "parts", "text", "tool_calls")):
        return read_messages([value | {"role": "assistant"}])
    if not value or value.get("error"):
        return []
    what = f"a response of an unknown shape, with the field {quoted(next(iter(value)))}"
    return [unread(what, "log it as the provider sent it")]


def _entries(value: Any, role: EntryRole) -> list[Entry]:
    if isinstance(value, str):
        return [Entry(role, value)] if value else []
    messages = as_list(value)
    # LangChain sends a batch of one list of messages.
    if len(messages) == 1 and isinstance(messages[0], list) and not is_message(messages[0]):
        messages = messages[0]
    return read_messages(
        [{"role": role, "content": item} if _is_bare_text(item) else item for item in messages]
    )


def _is_bare_text(item: Any) -> bool:
    return isinstance(item, str) and not as_dict(item)


def _without_definitions(history: Any) -> tuple[Any, list[Any]]:
    """Langfuse's LangChain handler lists the tool definitions as if they were tool messages."""
    if not isinstance(history, list):
        return history, []
    messages, tools = [], []
    for message in history:
        if isinstance(message, dict) and _is_definition(message):
            tools.append(message["content"])
        else:
            messages.append(message)
    return messages, tools


def _is_definition(message: Json) -> bool:
    content = message.get("content")
    return (
        message.get("role") == "tool"
        and "tool_call_id" not in message
        and isinstance(content, dict)
        and bool(content.keys() & {"function", "input_schema", "parameters"})
    )
