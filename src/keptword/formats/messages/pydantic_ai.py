"""Pydantic AI's requests and responses, in which each part says what it is."""

from collections.abc import Iterator
from typing import Any

from keptword.formats.values import Json, as_dict, as_list, as_text, objects

# The tool through which an agent with a structured output gives its answer.
_OUTPUT_TOOL = "final_result"
_CALLS = ("tool-call", "builtin-tool-call")
_RETURNS = ("tool-return", "builtin-tool-return")
_RETRIES = ("retry-prompt", "retry-feedback")
_BOOKKEEPING = ("thinking", "compaction", "instruction", "capability")


def is_pydantic_message(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "parts" in value
        and value.get("kind") in ("request", "response")
    )


def as_chat_messages(message: Json, following: Any) -> Iterator[Json]:
    """A reply that a validator sent back, as the following request shows, reached nobody."""
    parts = [as_dict(part) for part in as_list(message["parts"])]
    if message["kind"] == "response":
        is_sent_back = any(map(_sends_back_a_reply, objects(as_dict(following).get("parts"))))
        content = [piece for part in parts if (piece := _as_part(part)) is not None]
        yield message | {"role": "assistant", "parts": content, "visible": not is_sent_back}
        return
    if message.get("instructions"):
        yield {"role": "system", "content": message["instructions"]}
    for part in parts:
        if part.get("part_kind") == "user-prompt":
            yield part | {"role": "user"}
        elif part.get("part_kind") == "system-prompt" or _sends_back_a_reply(part):
            yield {"role": "system", "content": as_text(part.get("content"))}
        elif (piece := _as_part(part)) is not None:
            yield {"role": "user", "content": [piece]}


def _sends_back_a_reply(part: Json) -> bool:
    is_retry = part.get("part_kind") in _RETRIES or part.get("outcome") == "retried"
    return is_retry and part.get("tool_name") in (None, _OUTPUT_TOOL)


def _as_part(part: Json) -> Json | None:
    kind, outcome = as_text(part.get("part_kind")), part.get("outcome") or "success"
    if part.get("tool_name") == _OUTPUT_TOOL:
        return {"type": "text", "text": part.get("args")} if kind in _CALLS else None
    if kind in _CALLS:
        return part | {"type": "tool_call"}
    if kind in (*_RETURNS, *_RETRIES):
        failed = kind in _RETRIES or outcome != "success"
        # Nobody knows whether an interrupted call took effect, so it stays without a result.
        return None if outcome == "interrupted" else part | {"type": "tool_result", "error": failed}
    if kind.startswith(_BOOKKEEPING) or kind.endswith("-delta"):
        return None
    return part | {"type": "audio" if kind == "speech" else kind}
