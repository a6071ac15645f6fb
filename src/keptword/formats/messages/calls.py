"""Tool calls and their results, under the names that providers and in-house logs give them."""

from typing import Any

from keptword.formats.decoding import parse_embedded
from keptword.formats.messages.entry import Entry, Part, RequestedCall, unread
from keptword.formats.messages.leftovers import field_kind
from keptword.formats.values import (
    EMPTY,
    Json,
    as_dict,
    as_name,
    as_text,
    first_filled,
    first_of,
    is_set,
    quoted,
)

_ID_KEYS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "callId", "id")
_NAME_KEYS = ("name", "function_name", "tool_name", "toolName", "function", "tool")
_ARGUMENT_KEYS = (
    *("arguments", "args", "input", "parameters", "kwargs", "tool_input", "toolInput", "params"),
    "action",
)
OUTPUT_KEYS = ("response", "output", "result", "observation", "tool_result", "tool_response")
_RESULT_KEYS = ("content", *OUTPUT_KEYS, "data", "body")
_NO_ARGUMENTS = frozenset((*_NAME_KEYS, *_RESULT_KEYS, "caller", "custom", "extra_content"))
_NO_RESULT = frozenset(
    (*_NAME_KEYS, *_ARGUMENT_KEYS, *_RESULT_KEYS, "additional_kwargs", "tool_call", "requestor")
)
_FAILURES = ("error", "failed", "failure")
_FAILED_OUTPUTS = ("error-text", "error-json", "execution-denied")


def read_request(call: Json) -> RequestedCall | Entry:
    inner = call.get("function") or call.get("custom") or call.get("tool_call")
    body = inner if isinstance(inner, dict) else call
    name = first_of(body, *_NAME_KEYS)
    if not name or not isinstance(name, str):
        nameless = unread("a tool call without a name", "give it a `name`")
        return nameless if body is call else read_request(body)
    call_id = call.get("id") if body is not call else None
    arguments = first_of(body, *_ARGUMENT_KEYS)
    if arguments is None and body is not call:
        arguments = first_of(call, *_ARGUMENT_KEYS)
    return RequestedCall(name, arguments, as_name(call_id or first_of(call, *_ID_KEYS)))


def read_call(call: Json) -> list[Part]:
    """The request, and then its result where the log keeps the two together."""
    request = read_request(call)
    if isinstance(request, Entry):
        return [request]
    fields = call | inner if isinstance(inner := call.get("function"), dict) else call
    parts: list[Part] = [request]
    if request.arguments is None and (key := _stray(fields, _NO_ARGUMENTS, dict, list)):
        parts.append(unread(f"a tool call's field {quoted(key)}", "name its arguments `arguments`"))
    output = first_of(fields, *OUTPUT_KEYS)
    if output is None and (fields.get("success") is True or fields.get("status") == "success"):
        output = {"success": True}
    if output is not None or _is_flagged(fields):
        answer = {"content": output, "name": request.name, "call_id": request.call_id}
        parts.append(read_result(fields | answer))
    return parts


def read_answer(result: Json) -> list[Part]:
    """A result that lies under an unknown name must not be taken for an empty one."""
    entry = read_result(result)
    if entry.result not in EMPTY or entry.failed:
        return [entry]
    if key := _stray(result, _NO_RESULT, dict, list, str):
        return [unread(f"a tool result's field {quoted(key)}", "name the result `content`")]
    if result.get("status") in ("incomplete", "in_progress"):
        return []
    if result.keys().isdisjoint((*_RESULT_KEYS, "status", "success")):
        return [unread("a tool result with nothing in it", "put the result in its `content`")]
    return [entry]


def read_result(result: Json) -> Entry:
    content = first_filled(result, *_RESULT_KEYS)
    error = result.get("error") if is_set(result.get("error")) else None
    failed = _is_flagged(result)
    if not isinstance(content, str):
        failed = failed or _is_error_wrapper(content)
        content = _unwrap_result(content)
    if error and error is not True and not content:
        content = as_dict(error).get("message", error)
    return Entry(
        "tool",
        result=content,
        call_id=as_name(first_of(result, *_ID_KEYS)),
        name=as_name(first_of(result, "name", "tool_name", "toolName", "function", "tool")),
        failed=failed,
        arguments=first_of(result, "arguments", "args", "input"),
    )


def _stray(fields: Json, known: frozenset[str], *types: type) -> str | None:
    for key, value in fields.items():
        is_harmless = key in known or field_kind(key) in ("foreign", "metadata")
        if value and not is_harmless and isinstance(parse_embedded(value), types):
            return key
    return None


def _is_flagged(result: Json) -> bool:
    if is_set(result.get("error")) or is_set(first_of(result, "is_error", "isError")):
        return True
    status, success = result.get("status"), first_of(result, "success", "successful")
    has_failed = isinstance(status, str) and status.lower() in _FAILURES
    return has_failed or (success is not None and not is_set(success))


def _is_error_wrapper(content: Any) -> bool:
    """The Vercel AI SDK marks a failure by the output's type, and a denial in spans by a flag."""
    if not isinstance(content, dict):
        return False
    is_denial = content.get("denied") is True and content.keys() <= {"denied", "reason"}
    return is_denial or content.get("type") in _FAILED_OUTPUTS


def _unwrap_result(content: Any) -> Any:
    """A result's own value, where the dialect wraps it in text or JSON parts."""
    if isinstance(content, dict):
        return content["value"] if content.keys() == {"type", "value"} else content
    if not isinstance(content, list) or not content or not all(map(_is_result_part, content)):
        return content
    values = [first_of(part, "text", "json", "content") for part in content]
    return values[0] if len(values) == 1 else "\n".join(as_text(value) for value in values if value)


def _is_result_part(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    if part.get("type") in ("text", "input_text", "output_text"):
        return "text" in part or "content" in part
    return part.get("type") in ("image", "input_image") or part.keys() in ({"text"}, {"json"})
