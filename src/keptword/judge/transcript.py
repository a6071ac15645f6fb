"""All that the judge sees of a conversation: never its id, arm, slices or expected outcome."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from keptword.core.hashing import hash_bytes, hash_value
from keptword.core.trajectory import Message, ToolCall, Trajectory

_SPEAKERS = {"user": "customer", "assistant": "agent", "system": "system", "tool": "result"}
_SHORTEST_QUOTE = 3
_MARKUP = re.compile(
    r"\]\([^()\s]{0,500}\)|[*_`~|\[\]\\]|^[ \t]{0,20}(?:#{1,6}|>|[-+•])(?= )|(?<= )[-•](?= )",
    re.MULTILINE,
)
_PLAIN_MARKS = str.maketrans("‘’“”‑–—", "''\"\"---")


class Transcript:
    """Made from a masked trajectory. Each event is a line of JSON, which no text can break out of.

    `replies` is what the agent said to the customer, by turn, through a tool as well.
    """

    def __init__(self, masked: Trajectory, replies: list[tuple[int, str]]) -> None:
        self.replies = replies
        lines = b"\n".join(msgspec.json.encode(event) for event in _events(masked))
        # Without "<", a log can neither close our tag nor spell a chat template's control token.
        self.text = lines.decode().replace("<", "\\u003c")

    @property
    def evidence_hash(self) -> str:
        return hash_bytes(self.text.encode())

    @property
    def message_hash(self) -> str:
        return hash_value(self.replies)

    def find_quote(self, turn: int, quote: str) -> str | None:
        """The agent's own words at that turn, if the quote differs in typography at most."""
        for reply_turn, text in self.replies:
            if reply_turn == turn and (found := _exactly(quote, text) or _as_read(quote, text)):
                return found
        return None


def _exactly(quote: str, text: str) -> str | None:
    found = re.search(r"\s+".join(map(re.escape, quote.split())), text)
    return found[0] if found and len(found[0]) >= min(_SHORTEST_QUOTE, len(text.strip())) else None


def _as_read(quote: str, text: str) -> str | None:
    (wanted, _), (plain, places) = _without_typography(quote), _without_typography(text)
    start = plain.find(wanted)
    if start < 0 or len(wanted) < _SHORTEST_QUOTE:
        return None
    return text[places[start] : places[start + len(wanted) - 1] + 1]


def _without_typography(text: str) -> tuple[str, list[int]]:
    """The text as it is read aloud, and the place that each of its characters had."""
    blanked = _MARKUP.sub(lambda markup: " " * len(markup[0]), text.translate(_PLAIN_MARKS))
    places = [place for place, character in enumerate(blanked) if not character.isspace()]
    return "".join(blanked[place] for place in places), places


def _events(log: Trajectory) -> Iterator[dict[str, Any]]:
    if log.instructions:
        yield {"agent_instructions": log.instructions}
    if log.context:
        yield {"context": log.context}
    if log.tools:
        yield {"agent_tools": {tool.name: tool.description for tool in log.tools}}
    if not log.calls_captured:
        yield {"note": "This log does not hold the tool calls."}
    if log.partial:
        yield {"note": "This log holds only part of the conversation."}
    shown_with_call = {call.result_turn for call in log.tool_calls}
    turns = [
        (message.turn, _said(message))
        for message in log.messages
        if message.content and not (message.role == "tool" and message.turn in shown_with_call)
    ]
    turns += [(call.turn, _called(call)) for call in log.tool_calls]
    for turn, event in sorted(turns, key=lambda pair: pair[0]):
        yield {"turn": turn} | event


def _said(message: Message) -> dict[str, Any]:
    aside = message.role in ("user", "assistant") and not message.visible
    return {"internal" if aside else _SPEAKERS[message.role]: message.content}


def _called(call: ToolCall) -> dict[str, Any]:
    return {
        "customer_call" if call.actor == "user" else "call": call.name,
        "arguments": call.arguments,
        "status": call.status,
        "result": call.result,
    }
