"""Anthropic's Messages API."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct

from keptword.core.trajectory import Usage
from keptword.llm.chat import (
    NO_PARAMETERS,
    Carried,
    ChatMessage,
    ChatRequest,
    Finish,
    Reply,
    TokenCount,
    ToolRequest,
)

_FINISHES: dict[str | None, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    id: str | None = None
    model: str | None = None


class _Usage(Struct):
    input_tokens: TokenCount
    output_tokens: TokenCount
    cache_read_input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = None


def connect(sdk: Any, **options: Any) -> Any:
    return sdk.Anthropic(**options).messages


def write_request(request: ChatRequest) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": request.model.name,
        "messages": _write_messages(request.messages),
        "max_tokens": request.max_output_tokens,
    }
    if request.system:
        body["system"] = request.system
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.tools:
        body["tools"] = [
            {
                "name": tool.name,
                "description": tool.description,
                "input_schema": tool.parameters or NO_PARAMETERS,
            }
            for tool in request.tools
        ]
    if request.json_schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.json_schema}}
    return body


def read_reply(payload: Any) -> Reply:
    """Raises ValueError for anything but a message."""
    message = msgspec.convert(payload, _Message)
    thought = any(block.type in ("thinking", "redacted_thinking") for block in message.content)
    return Reply(
        text="".join(block.text for block in message.content if block.type == "text"),
        tool_requests=[
            ToolRequest(block.id, block.name, block.input)
            for block in message.content
            if block.type == "tool_use"
        ],
        finish=_FINISHES.get(message.stop_reason, "other"),
        response_id=message.id,
        model=message.model,
        carried=Carried(blocks=payload["content"]) if thought else UNSET,
    )


def read_usage(payload: Any) -> Usage:
    """Raises ValueError where the counts are absent or cannot be true."""
    usage = msgspec.convert(payload, _Usage)
    return Usage(
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_input_tokens or 0,
        usage.cache_creation_input_tokens or 0,
    )


def _write_messages(messages: list[ChatMessage]) -> list[dict[str, Any]]:
    """The results of one turn's calls must arrive together, in one user message."""
    written: list[dict[str, Any]] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _write_blocks(message)
        if written and written[-1]["role"] == role:
            written[-1]["content"] += blocks
        elif blocks:
            written.append({"role": role, "content": blocks})
    return written


def _write_blocks(message: ChatMessage) -> list[dict[str, Any]]:
    if message.role == "tool":
        result = {"tool_use_id": message.tool_request_id, "content": message.content}
        return [{"type": "tool_result", **result}]
    if message.carried and message.carried.blocks:
        blocks = message.carried.blocks
        return [b for b in blocks if b["type"] != "text" or b.get("text", "").strip()]
    text = [{"type": "text", "text": message.content}] if message.content.strip() else []
    return text + [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        for call in message.tool_requests
    ]
