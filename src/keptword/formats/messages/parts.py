"""Content parts: OpenAI, Anthropic, Gemini, Bedrock, OpenTelemetry, LangChain and Vercel AI."""

from collections.abc import Callable
from typing import Any

from keptword.formats.messages.calls import read_answer, read_call
from keptword.formats.messages.entry import Entry, Part, unread
from keptword.formats.messages.leftovers import Counts, call_in, unused
from keptword.formats.messages.reasoning import UNSEEN_PARTS, is_reasoning
from keptword.formats.values import Json, as_dict, as_text, first_filled, quoted

_Reader = Callable[[Json], list[Part]]


def read_parts(parts: list[Any]) -> list[Part]:
    return [piece for part in parts if part is not None for piece in read_part(part)]


def read_part(part: Any) -> list[Part]:
    if not isinstance(part, dict):
        return [as_text(part)]
    if is_reasoning(part):
        return []
    kind = part.get("type")
    if not isinstance(kind, str):
        return _read_keyed_part(part)
    read = _reader_of(kind)
    return read(part) if read else [_unknown(kind)]


def is_known_part(kind: Any) -> bool:
    """`tool` is also the type of a LangChain message."""
    return isinstance(kind, str) and kind != "tool" and (kind in _TYPED or kind in UNSEEN_PARTS)


def is_part(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    is_keyed = len(value) == 1 and value.keys() <= {"text", *_KEYED}
    return is_keyed or is_known_part(value.get("type"))


def _reader_of(kind: str) -> _Reader | None:
    if kind in _TYPED:
        return _TYPED[kind]
    if kind.endswith("_tool_result"):
        return read_answer
    if kind.startswith("tool-"):
        return _read_ui_call
    return _read_nothing if kind.startswith("data-") else None


def _unknown(kind: str) -> Entry:
    return unread(f"content of type {quoted(kind)}", "log it as text, or leave it out")


def _read_text(part: Json) -> list[Part]:
    text = first_filled(part, "text", "content", "refusal", "transcript")
    # The Assistants API wraps text once more.
    text = as_text(text["value"] if isinstance(text, dict) and "value" in text else text)
    return [text] if text else ["", *_read_nothing(part)]


def _read_speech(part: Json) -> list[Part]:
    text = part.get("transcript")
    return [text] if isinstance(text, str) else [_unknown(part["type"])]


def _read_nothing(part: Json) -> list[Part]:
    counts = Counts.SENTENCE if "data" in part else Counts.PHRASE
    return [*unused(part, "in a part of a message", counts)]


def _read_ui_call(part: Json) -> list[Part]:
    """The Vercel AI SDK keeps a call and its result in one part, and often its name in the type."""
    call = (
        as_dict(part.get("toolInvocation")) or {"name": part["type"].removeprefix("tool-")} | part
    )
    if part["type"] == "tool-invocation" and "toolName" not in call:
        return [_unknown(part["type"])]
    state = call.get("state")
    known = {"name": call.get("toolName") or call.get("name"), "approval": None, "rawInput": None}
    if state in ("output-error", "output-denied"):
        return read_call(call | known | {"error": call.get("errorText") or state})
    return read_call(call | known | ({"output": None} if call.get("preliminary") else {}))


def _read_definitions(part: Json) -> list[Part]:
    return [Entry("definitions", result=part.get("tools"))]


def _read_keyed_part(part: Json) -> list[Part]:
    """Gemini and Bedrock name a part by its one key that is set."""
    parts: list[Part] = [] if part.get("text") is None else [as_text(part["text"])]
    for key, read in _KEYED.items():
        if isinstance(part.get(key), dict):
            parts += read(part[key])
    if not parts and call_in(part):
        return read_call(part)
    rest = {key: value for key, value in part.items() if value is not None and key not in _KEYS}
    if not parts:
        return [_unknown(key) for key in list(rest)[:1]]
    return [*parts, *unused(rest, "in a part of a message")] if rest else parts


def _read_guarded_text(part: Json) -> list[Part]:
    return _read_text(as_dict(part.get("text")))


_TYPED: dict[str, _Reader] = {
    **dict.fromkeys(("text", "input_text", "output_text", "refusal"), _read_text),
    **dict.fromkeys(("audio", "input_audio", "output_audio"), _read_speech),
    **dict.fromkeys(
        """tool tool_use server_tool_use mcp_tool_use tool_call tool-call function_call
        custom_tool_call server_tool_call""".split(),
        read_call,
    ),
    **dict.fromkeys(
        """tool_result tool-result tool_call_response function_call_output function_call_result
        custom_tool_call_output server_tool_call_response""".split(),
        read_answer,
    ),
    "dynamic-tool": _read_ui_call,
    "mcp_list_tools": _read_definitions,
}
_KEYED: dict[str, _Reader] = {
    **dict.fromkeys(("functionCall", "function_call", "toolUse"), read_call),
    **dict.fromkeys(("functionResponse", "function_response", "toolResult"), read_answer),
    "guardContent": _read_guarded_text,
}
_KEYS = frozenset(("text", *_KEYED, *UNSEEN_PARTS))
