"""The Chat Completions API, as OpenAI and every compatible server speak it."""

import json
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import UNSET, Struct, UnsetType

from keptword.core.trajectory import ToolDefinition, Usage
from keptword.llm.chat import (
    NO_PARAMETERS,
    Carried,
    ChatMessage,
    ChatRequest,
    Finish,
    ProviderFailed,
    Reply,
    TokenCount,
    ToolRequest,
)

_FINISHES: dict[str | None, Finish] = {
    None: "stop",
    "stop": "stop",
    "eos": "stop",
    "tool_calls": "tool_calls",
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
}
_FAILED_FINISHES = ("error", "network_error", "insufficient_system_resource", "abort")
# DeepSeek and Kimi; vLLM and Ollama; OpenRouter; Gemini.
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
# On these hosts `max_tokens` is rejected, or does not cap reasoning. Ollama reads nothing else.
_COMPLETION_CAP_HOSTS = ("api.openai.com", ".azure.com", ".volces.com")


class _Function(Struct):
    name: str
    arguments: Any = ""


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Completion(Struct):
    choices: list[_Choice]
    error: Any = None
    id: str | None = None
    model: str | None = None


class CacheCounts(Struct):
    cached_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None


class _Usage(Struct):
    prompt_tokens: TokenCount
    completion_tokens: TokenCount
    total_tokens: TokenCount | None = None
    prompt_tokens_details: CacheCounts | None = None


def connect(sdk: Any, **options: Any) -> Any:
    return sdk.OpenAI(**options).chat.completions


def write_request(request: ChatRequest) -> dict[str, Any]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    host = urlsplit(request.model.url).hostname or ""
    cap = "max_completion_tokens" if host.endswith(_COMPLETION_CAP_HOSTS) else "max_tokens"
    body: dict[str, Any] = {
        "model": request.model.name,
        "messages": system + [_write_message(message) for message in request.messages],
        cap: request.max_output_tokens,
    }
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.tools:
        body["tools"] = [{"type": "function", "function": write_tool(t)} for t in request.tools]
    if request.json_schema:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": request.json_schema},
        }
    return body


def read_reply(payload: Any) -> Reply:
    """Raises ValueError for anything but a completion."""
    completion = msgspec.convert(payload, _Completion)
    if not completion.choices:
        raise ValueError("it holds no choices")
    choice = completion.choices[0]
    if choice.error or completion.error or choice.finish_reason in _FAILED_FINISHES:
        raise ProviderFailed(choice.error or completion.error or choice.finish_reason)
    finish = _FINISHES.get(choice.finish_reason, "other")
    if choice.message is None and finish not in ("length", "refusal"):
        raise ValueError("it holds no message")
    message = choice.message or _Message()
    content = message.content or ""
    if isinstance(content, list):
        content = "".join(part.text for part in content if part.type == "text")
    return Reply(
        text=message.refusal or content,
        tool_requests=[
            ToolRequest(c.id or f"call_{n}", c.function.name, parse_arguments(c.function.arguments))
            for n, c in enumerate(message.tool_calls or [])
        ],
        finish="refusal" if message.refusal else finish,
        response_id=completion.id,
        model=completion.model,
        carried=_reasoning_in(payload["choices"][0].get("message") or {}),
    )


def read_usage(payload: Any) -> Usage:
    """Raises ValueError where the counts are absent or cannot be true."""
    usage = msgspec.convert(payload, _Usage)
    # Some servers count reasoning in the total alone.
    output = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
    return usage_from(usage.prompt_tokens, output, usage.prompt_tokens_details)


def usage_from(prompt: int, output: int, cache: CacheCounts | None) -> Usage:
    """OpenAI counts cached tokens as part of the prompt."""
    cache = cache or CacheCounts()
    read, written = cache.cached_tokens or 0, cache.cache_write_tokens or 0
    if read + written > prompt:
        raise ValueError("more tokens were cached than sent")
    return Usage(prompt - read - written, output, read, written)


def write_tool(tool: ToolDefinition) -> dict[str, Any]:
    parameters = tool.parameters or NO_PARAMETERS
    return {"name": tool.name, "description": tool.description, "parameters": parameters}


def parse_arguments(arguments: Any) -> Any:
    if not isinstance(arguments, str):
        return arguments
    try:
        return msgspec.json.decode(arguments or "{}")
    except (ValueError, RecursionError):
        return arguments


def write_arguments(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _reasoning_in(message: dict[str, Any]) -> Carried | UnsetType:
    fields, *calls = (
        {name: part[name] for name in _REASONING_FIELDS if part.get(name) is not None}
        for part in (message, *(message.get("tool_calls") or []))
    )
    content = message.get("content")
    if isinstance(content, list) and any(part["type"] == "thinking" for part in content):
        fields["content"] = content  # Mistral
    return Carried(fields, calls) if fields or any(calls) else UNSET


def _write_message(message: ChatMessage) -> dict[str, Any]:
    carried = message.carried or Carried()
    written: dict[str, Any] = {"role": message.role, "content": message.content, **carried.fields}
    if message.role == "tool":
        written["tool_call_id"] = message.tool_request_id
    if message.tool_requests:
        written["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": write_arguments(call.arguments)},
                **(carried.calls[n] if carried.calls else {}),
            }
            for n, call in enumerate(message.tool_requests)
        ]
    return written
