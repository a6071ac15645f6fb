"""The few lines of a conversation that show one finding, with the offending words marked."""

import json
from typing import Any

from msgspec import Struct

from keptword.core.report import Evidence
from keptword.core.text import one_line
from keptword.core.trajectory import Message, ToolCall, Trajectory

SPEAKERS = {"user": "customer", "assistant": "agent", "tool": "result", "system": "system"}

_LINE_CHARACTERS = 150
_CONTEXT_CHARACTERS = 70
_QUOTE_CHARACTERS = 240


class ExcerptLine(Struct, omit_defaults=True):
    """A line of cleaned text that reads `before`, `marked`, `after`."""

    turn: int
    speaker: str
    before: str
    marked: str = ""
    after: str = ""


def excerpt(masked: Trajectory, evidence: Evidence) -> list[ExcerptLine]:
    """What the customer last said, the call concerned, and the words that the evidence quotes.

    The calls of `masked` have been read, so that each has its status.
    """
    call = _cited_call(masked, evidence)
    turn = evidence.turn or (call.turn if call else None)
    if turn is None:
        return []
    lines = _call_lines(call) if call else []
    said = next((message for message in masked.messages if message.turn == turn), None)
    # A message's words come before the calls of its turn, and words sent through a call after it.
    if evidence.quote:
        is_spoken = said is not None and evidence.quote in said.content
        lines.insert(0 if is_spoken else len(lines), quoted_line(turn, said, evidence.quote))
    elif said and said.content and said.role != "tool":
        lines.insert(0, _spoken_line(said))
    request = _last_request(masked, before=min((line.turn for line in lines), default=turn))
    if request:
        lines.append(_spoken_line(request))
    return sorted(lines, key=lambda line: line.turn)


def readable_text(value: Any) -> str:
    """Text stays as it is; anything else becomes JSON, spaced as logs usually have it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _cited_call(masked: Trajectory, evidence: Evidence) -> ToolCall | None:
    if evidence.call is not None and 0 <= evidence.call < len(masked.tool_calls):
        return masked.tool_calls[evidence.call]
    return None


def _last_request(masked: Trajectory, before: int) -> Message | None:
    for message in reversed(masked.messages):
        if message.turn < before and message.role == "user" and message.visible and message.content:
            return message
    return None


def _call_lines(call: ToolCall) -> list[ExcerptLine]:
    request = one_line(f"{call.name}({readable_text(call.arguments)})", _LINE_CHARACTERS)
    outcome = f"{call.status}" + ("" if call.result is None else f": {readable_text(call.result)}")
    return [
        ExcerptLine(call.turn, "call", request),
        ExcerptLine(call.result_turn or call.turn, "result", one_line(outcome, _LINE_CHARACTERS)),
    ]


def _spoken_line(message: Message) -> ExcerptLine:
    text = one_line(message.content, _LINE_CHARACTERS)
    return ExcerptLine(message.turn, SPEAKERS[message.role], text)


def quoted_line(turn: int, said: Message | None, quote: str) -> ExcerptLine:
    """The quote within its message; alone where the agent spoke through a tool's argument."""
    marked = one_line(quote, _QUOTE_CHARACTERS)
    if said is None or quote not in said.content:
        return ExcerptLine(turn, "agent", "", marked)
    before, _, after = said.content.partition(quote)
    # The placeholder keeps the space between the context and the quote from being stripped.
    lead = one_line(before[-4 * _CONTEXT_CHARACTERS :] + "x", 5 * _CONTEXT_CHARACTERS)[:-1]
    if len(lead) > _CONTEXT_CHARACTERS:
        lead = "…" + lead[-_CONTEXT_CHARACTERS:]
    tail = one_line("x" + after, _CONTEXT_CHARACTERS)[1:]
    return ExcerptLine(turn, SPEAKERS[said.role], lead, marked, tail)
