"""Reads one message, whichever provider or framework wrote it."""

import unicodedata
from itertools import zip_longest
from typing import Any

from keptword.core.trajectory import Role
from keptword.formats.decoding import parse_embedded
from keptword.formats.messages.calls import OUTPUT_KEYS, read_answer, read_call
from keptword.formats.messages.entry import Entry, EntryRole, Part, RequestedCall, unread
from keptword.formats.messages.leftovers import Counts, Search, call_in, field_kind, notes_on
from keptword.formats.messages.parts import is_known_part, is_part, read_part, read_parts
from keptword.formats.messages.plain import read_plain
from keptword.formats.messages.pydantic_ai import as_chat_messages, is_pydantic_message
from keptword.formats.values import (
    EMPTY,
    Json,
    as_dict,
    as_list,
    as_name,
    as_text,
    first_filled,
    first_of,
    is_set,
    quoted,
)

_ROLES: dict[str, Role] = {
    **dict.fromkeys("user human customer client caller visitor".split(), "user"),
    **dict.fromkeys("assistant ai model gpt agent bot chatbot".split(), "assistant"),
    **dict.fromkeys(
        """tool function observation ipython tool_result tool_response function_response
        tool_call_result""".split(),
        "tool",
    ),
    **dict.fromkeys("system developer".split(), "system"),
}
_CALLING_ROLES = ("function_call", "tool_call", "tool_calls", "tool_use", "tool_call_invocation")
_ROLE_KEYS = ("role", "from", "speaker", "sender", "author", "type")
_CONTENT_KEYS = (
    *("content", "parts", "value", "text", "message", "contents", "refusal"),
    *("body", "msg", "utterance", "blocks"),
)
_CALL_KEYS = ("tool_calls", "toolCalls", "function_call", "tool_call", "toolInvocations")
_RESULT_LIST_KEYS = ("tool_results", "toolResults")
_NEVER_SPEECH = frozenset((*_ROLE_KEYS, "raw_data"))
# Responses API items for tools that the provider runs; each is a call and its result in one.
_HOSTED_CALL = "_call"
_HOSTED_RESULTS = ("_call_output", "_call_result")


def read_messages(messages: list[Any]) -> list[Entry]:
    entries: list[Entry] = []
    for message, following in zip_longest(messages, messages[1:]):
        if type(message) is dict and (entry := read_plain(message)):
            entries.append(entry)
        else:
            entries += read_message(message, following)
    return entries


def is_message(value: Any) -> bool:
    if isinstance(value, list):
        return _is_role_and_text(value)
    if not isinstance(value, dict) or "messages" in value:
        return False
    message = _unwrapped(value)
    if is_known_part(message.get("type")) or is_pydantic_message(message):
        return True
    if any(key in message for key in (*_CONTENT_KEYS, *_CALL_KEYS)):
        return "role" in message or role_of(_role_name(message)) is not None
    return role_of(message.get("role")) is not None and list not in map(type, message.values())


def role_of(name: Any) -> Role | None:
    if not isinstance(name, str):
        return None
    return _ROLES.get(name) or _ROLES.get(_plain_role(name))


def _plain_role(name: str) -> str:
    """`AIMessageChunk`, `MessageRole.TOOL_RESPONSE` and ` User ` each lose their dressing."""
    name = unicodedata.normalize("NFKC", name)
    word = name.strip(" \t\r\n.:").lower().rpartition(".")[2].replace("-", "_").replace(" ", "_")
    return word.removesuffix("chunk").removesuffix("message")


def _role_name(message: Json) -> Any:
    name = first_of(message, *_ROLE_KEYS)
    return name.get("role") if isinstance(name, dict) else name


def _is_role_and_text(value: list[Any]) -> bool:
    return len(value) == 2 and role_of(value[0]) is not None


def read_message(message: Any, following: Any = None) -> list[Entry]:
    """What the message holds, with a note for each field whose words or calls were not read."""
    if not isinstance(message, dict):
        message = parse_embedded(message)
        if isinstance(message, list) and _is_role_and_text(message):
            message = {"role": message[0], "content": message[1]}
        if not isinstance(message, dict):
            return [unread("a message that is not an object", "give it a `role` and `content`")]
    if is_pydantic_message(message) and "role" not in message:
        return read_messages(list(as_chat_messages(message, following)))
    role = role_of(message.get("role"))
    if role is None:
        message = _unwrapped(message)
        role = role_of(_role_name(message))
    if role is None:
        return _read_roleless(message)
    if role == "tool":
        return _read_tool_message(message)
    entries = _read_spoken(role, message, following)
    is_hidden = message.get("visible") is not None and not is_set(message["visible"])
    if is_hidden or message.get("channel") == "analysis":
        for entry in entries:
            entry.visible = False
    return entries


def _read_spoken(role: EntryRole, message: Json, following: Any) -> list[Entry]:
    """`rest` loses each field as it is read, and what remains in it is searched."""
    rest = {k: v for k, v in message.items() if v not in EMPTY and k not in _NEVER_SPEECH}
    parts = _take_content(rest)
    # LangChain and the Vercel AI SDK list each call twice: among the parts, and beside them.
    if not any(isinstance(part, RequestedCall) for part in parts):
        calls = _take_calls(rest)
        # Words beside finished calls report on them, unless the report is still to come.
        has_results = any(isinstance(part, Entry) and part.role == "tool" for part in calls)
        reports = has_results and role_of(_role_name(as_dict(following))) != role
        parts = calls + parts if reports else parts + calls
    entries = _gather(role, parts)
    if not rest or role == "system":
        return entries
    texts = [part for part in parts if isinstance(part, str) and part]
    requests = [part for part in parts if isinstance(part, RequestedCall)]
    is_hollow = not any(parts)
    usual = Counts.SENTENCE if role == "assistant" else Counts.NOTHING
    leftovers = Search(texts, requests, is_hollow).in_fields(
        rest, Counts.PHRASE if is_hollow else usual
    )
    return entries + notes_on(leftovers, f"in a message of the {role}")


def _unwrapped(message: Json) -> Json:
    """LangChain keeps a message under `kwargs` or `data`, and ADK under `content`."""
    if "lc" in message and (path := as_list(message.get("id"))):
        return message | {"type": path[-1], "kwargs": None} | as_dict(message.get("kwargs"))
    for key in ("data", "message"):
        inner = message.get(key)
        if isinstance(inner, dict) and "role" not in message:
            return message | {key: None} | inner
    content = message.get("content")
    if isinstance(content, dict) and "parts" in content and "role" in content:
        return content
    if any(key in message for key in ("Role", "ROLE")):
        return {key.lower(): value for key, value in message.items()}
    return message


def _take_content(rest: Json) -> list[Part]:
    # Where a message has both, its parts keep the order of its words and calls.
    has_parts = isinstance(rest.get("parts"), list) and isinstance(rest.get("content"), str)
    key = "parts" if has_parts else next((key for key in _CONTENT_KEYS if key in rest), None)
    content = rest.pop(key) if key else as_dict(rest.pop("audio", None)).get("transcript")
    if isinstance(content, list):
        parts = read_parts(content)
        has_words = any(isinstance(part, str) and part for part in parts)
        return [*parts, rest.pop("content")] if has_parts and not has_words else parts
    if not isinstance(content, dict):
        return [as_text(content)]
    if "parts" in content:
        rest |= {name: value for name, value in content.items() if name not in ("parts", "role")}
        return read_parts(as_list(content["parts"]))
    return read_part(content) if is_part(content) else [as_text(content)]


def _take_calls(rest: Json) -> list[Part]:
    key = next((key for key in _CALL_KEYS if key in rest), None)
    key = key or next((key for key in rest if _lists_finished_calls(key, rest[key])), None)
    calls = parse_embedded(rest.pop(key)) if key else []
    calls = calls if isinstance(calls, list) else [calls]
    calls = calls + as_list(rest.pop("invalid_tool_calls", None))
    if not calls and isinstance(extra := rest.get("additional_kwargs"), dict):
        return _take_calls({key: extra[key] for key in _CALL_KEYS if extra.get(key)})
    results = [result for key in _RESULT_LIST_KEYS for result in as_list(rest.pop(key, None))]
    return [
        *(part for call in calls for part in read_call(as_dict(call))),
        *(part for result in results for part in read_answer(as_dict(result))),
    ]


def _lists_finished_calls(key: str, value: Any) -> bool:
    """In-house logs keep calls with their results under any name, such as `steps` or `actions`."""
    if key in _RESULT_LIST_KEYS or (field_kind(key) == "foreign" and key != "tools"):
        return False
    calls = [as_dict(call) for call in as_list(value)]
    has_ended = (not call.keys().isdisjoint((*OUTPUT_KEYS, "error")) for call in calls)
    return any(has_ended) and all(map(call_in, calls))


def _gather(role: EntryRole, parts: list[Part]) -> list[Entry]:
    """One entry for each stretch of words and calls, with any results in their place."""
    entries: list[Entry] = []
    words: list[str] = []
    calls: list[RequestedCall] = []
    for part in parts:
        if isinstance(part, RequestedCall):
            calls.append(part)
        elif isinstance(part, Entry):
            if part.role == "tool" and (words or calls):
                entries.append(Entry(role, "\n".join(words), tuple(calls)))
                words, calls = [], []
            entries.append(part)
        elif part:
            words.append(part)
    if words or calls or (parts and not entries):
        entries.append(Entry(role, "\n".join(words), tuple(calls)))
    return entries


def _read_tool_message(message: Json) -> list[Entry]:
    content = first_filled(message, *_CONTENT_KEYS)
    if isinstance(content, list):
        parts = read_parts(content)
        if any(isinstance(part, Entry) and part.role == "tool" for part in parts):
            return [part for part in parts if isinstance(part, Entry)]
        has_bookkeeping_alone = content and all(map(is_part, content)) and not parts
        if has_bookkeeping_alone:
            return []
    rest = {key: value for key, value in message.items() if key not in _NEVER_SPEECH}
    return _gather(
        "assistant", read_answer(rest if content is None else rest | {"content": content})
    )


def _read_roleless(message: Json) -> list[Entry]:
    """Responses API items, ShareGPT's call turns, and whatever cannot be placed."""
    kind, name = message.get("type"), _role_name(message)
    if is_known_part(kind):
        return _gather("assistant", read_part(message))
    if isinstance(kind, str) and kind.endswith(_HOSTED_CALL):
        return _gather("assistant", _read_hosted_call(message, kind))
    if isinstance(kind, str) and kind.endswith(_HOSTED_RESULTS):
        return _gather("assistant", read_answer(message))
    if isinstance(name, str) and _plain_role(name) in _CALLING_ROLES:
        if any(message.get(key) for key in _CALL_KEYS):
            return read_message(message | {"role": "assistant"})
        calls = as_list(first_of(message, *_CONTENT_KEYS)) or [message]
        return _gather("assistant", [part for call in calls for part in read_call(as_dict(call))])
    if [key for key, value in message.items() if value is not None] == ["parts"]:
        return _gather("user", read_parts(as_list(message["parts"])))
    what = f"a message with the role {quoted(name)}" if name else "a message with no role"
    return [unread(what, "give it the `role` user, assistant, tool or system")]


def _read_hosted_call(item: Json, kind: str) -> list[Part]:
    name = as_name(item.get("name")) or kind.removesuffix(_HOSTED_CALL)
    call_id = as_name(first_of(item, "call_id", "callId", "id"))
    arguments = first_of(item, "arguments", "action", "queries", "code", "operation")
    parts: list[Part] = [RequestedCall(name, arguments, call_id)]
    output = first_of(item, "output", "results", "outputs")
    is_answered_apart = "call_id" in item or "callId" in item
    has_ended = item.get("status") in ("completed", "failed") and not is_answered_apart
    if has_ended or output is not None or item.get("error"):
        marks = {key: item.get(key) for key in ("status", "error")}
        parts += read_answer(marks | {"name": name, "call_id": call_id, "output": output})
    return parts
