"""OpenAI's Responses API. Nothing is stored at the provider: each request holds its history."""

from typing import Any

import msgspec
from msgspec import Struct

from keptword.core.trajectory import Usage
from keptword.llm.chat import (
    Carried,
    ChatMessage,
    ChatRequest,
    Finish,
    ProviderFailed,
    Reply,
    TokenCount,
    ToolRequest,
)
from keptword.llm.openai_api import (
    CacheCounts,
    parse_arguments,
    usage_from,
    write_arguments,
    write_tool,
)

_UNFINISHED: dict[str | None, Finish] = {"max_output_tokens": "length", "content_filter": "refusal"}


class _Part(Struct):
    type: str
    text: str = ""
    refusal: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    call_id: str = ""
    name: str = ""
    arguments: Any = ""


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[_Item]
    status: str | None = None
    incomplete_details: _Incomplete | None = None
    error: Any = None
    id: str | None = None
    model: str | None = None


class _Usage(Struct):
    input_tokens: TokenCount
    output_tokens: TokenCount
    input_tokens_details: CacheCounts | None = None


def connect(sdk: Any, **options: Any) -> Any:
    return sdk.OpenAI(**options).responses


def write_request(request: ChatRequest) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": request.model.name,
        "input": [item for message in request.messages for item in _write_items(message)],
        "max_output_tokens": request.max_output_tokens,
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if request.system:
        body["instructions"] = request.system
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.tools:
        # Left to itself, this API makes every optional argument a required one.
        body["tools"] = [
            {"type": "function", **write_tool(tool), "strict": False} for tool in request.tools
        ]
    if request.json_schema:
        schema = {"name": "reply", "strict": True, "schema": request.json_schema}
        body["text"] = {"format": {"type": "json_schema", **schema}}
    return body


def read_reply(payload: Any) -> Reply:
    """Raises ValueError for anything but a response."""
    response = msgspec.convert(payload, _Response)
    if response.error or response.status not in (None, "completed", "incomplete"):
        raise ProviderFailed(response.error or response.status)
    messages = [item.content or [] for item in response.output if item.type == "message"]
    texts = ("".join(part.text or part.refusal for part in parts) for parts in messages)
    requests = [
        ToolRequest(item.call_id, item.name, parse_arguments(item.arguments))
        for item in response.output
        if item.type == "function_call"
    ]
    finish: Finish = "tool_calls" if requests else "stop"
    if response.status == "incomplete":
        finish = _UNFINISHED.get((response.incomplete_details or _Incomplete()).reason, "other")
    elif any(part.refusal for parts in messages for part in parts):
        finish = "refusal"
    return Reply(
        text="\n\n".join(filter(None, texts)),
        tool_requests=requests,
        finish=finish,
        response_id=response.id,
        model=response.model,
        carried=Carried(items=payload["output"]),
    )


def read_usage(payload: Any) -> Usage:
    """Raises ValueError where the counts are absent or cannot be true."""
    usage = msgspec.convert(payload, _Usage)
    return usage_from(usage.input_tokens, usage.output_tokens, usage.input_tokens_details)


def _write_items(message: ChatMessage) -> list[dict[str, Any]]:
    if message.role == "tool":
        result = {"call_id": message.tool_request_id, "output": message.content}
        return [{"type": "function_call_output", **result}]
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": write_arguments(call.arguments),
        }
        for call in message.tool_requests
    ]
    if message.carried and message.carried.items:
        rewritten = iter(calls)
        return [
            item | next(rewritten) if item["type"] == "function_call" else item
            for item in message.carried.items
        ]
    said = {"role": message.role, "content": message.content}
    return [said, *calls] if message.content or not calls else calls
