"""The few lines of a conversation that show one finding, with the offending words marked."""

import json
from typing import Any

from msgspec import Struct

from keptword.checks.calls import with_readings
from keptword.core.report import Evidence, Report
from keptword.core.trajectory import Message, ToolCall, Trajectory
from keptword.views.causes import STATUSES, cause_title, findings
from keptword.views.text import counted, one_line

MARK_OPEN, MARK_CLOSE = ">>>", "<<<"
SPEAKERS = {"user": "customer", "assistant": "agent", "tool": "result", "system": "system"}

_LINE_CHARACTERS = 150
_CONTEXT_CHARACTERS = 70
_QUOTE_CHARACTERS = 240
_MOST_FINDINGS = 20


class ExcerptLine(Struct, omit_defaults=True):
    """A line of cleaned text that reads `before`, `marked`, `after`."""

    turn: int
    speaker: str
    before: str
    marked: str = ""
    after: str = ""


def excerpt(masked: Trajectory, evidence: Evidence) -> list[ExcerptLine]:
    """What the customer last said, the call concerned, and the words that the evidence quotes."""
    call = _cited_call(masked, evidence)
    turn = evidence.turn or (call.turn if call else None)
    if turn is None:
        return []
    lines = _call_lines(call) if call else []
    said = next((message for message in masked.messages if message.turn == turn), None)
    if evidence.quote:
        lines.append(_quoted_line(turn, said, evidence.quote))
    elif said and said.content and said.role != "tool":
        lines.append(_spoken_line(said))
    request = _last_request(masked, before=min((line.turn for line in lines), default=turn))
    if request:
        lines.append(_spoken_line(request))
    return sorted(lines, key=lambda line: line.turn)


def readable_text(value: Any) -> str:
    """Text stays as it is; anything else becomes JSON, spaced as logs usually have it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def line_label(line: ExcerptLine) -> str:
    return f"{line.turn:>3} {line.speaker:<8}"


def marked_words(line: ExcerptLine) -> str:
    """The offending words between marks that survive a pipe and a screen without colour."""
    return f"{MARK_OPEN}{line.marked}{MARK_CLOSE}" if line.marked else ""


def excerpt_text(lines: list[ExcerptLine]) -> str:
    return "\n".join(
        f"{line_label(line)} | {line.before}{marked_words(line)}{line.after}" for line in lines
    )


def explain(report: Report, masked: Trajectory | None) -> str:
    """The findings of one report as plain text, worst first."""
    found = sorted(findings(report), key=lambda pair: STATUSES.index(pair[0].status))
    blocks = []
    for cause, evidence in found[:_MOST_FINDINGS]:
        title = one_line(cause_title(cause.check))
        block = [f"{cause.status.upper()} {cause.dimension}: {title} [{one_line(cause.check)}]"]
        if masked and (lines := excerpt(masked, evidence)):
            block.append(excerpt_text(lines))
        elif evidence.quote:
            block.append(excerpt_text([_quoted_line(evidence.turn or 0, None, evidence.quote)]))
        block.append(f"    {why(evidence)}")
        blocks.append("\n".join(block))
    if len(found) > _MOST_FINDINGS:
        blocks.append(f"… and {counted(len(found) - _MOST_FINDINGS, 'more finding')}")
    return "\n\n".join(blocks) or one_line("; ".join(report.review.reasons), 500)


def why(evidence: Evidence) -> str:
    where = f"turn {evidence.turn}: " if evidence.turn else ""
    return where + one_line(evidence.detail, 400)


def _cited_call(masked: Trajectory, evidence: Evidence) -> ToolCall | None:
    if evidence.call is not None and 0 <= evidence.call < len(masked.tool_calls):
        return with_readings(masked).tool_calls[evidence.call]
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


def _quoted_line(turn: int, said: Message | None, quote: str) -> ExcerptLine:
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
