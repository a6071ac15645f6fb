"""`expression_quality` by code: raw data shown to the customer, and replies that loop."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from keptword.checks.prose.envelope import is_envelope
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence
from keptword.core.scanning import text_has

_RAW_FORMS = {
    "tool syntax": r"</?(?:tool_call|tool_use|tool_response|tool_result|function_calls?|invoke)\b"
    r"|<function[=c]|<\|\w{2,30}\|>|\[TOOL_(?:CALLS|REQUEST)\]|\bfunctions\.\w{1,80}[ ({]"
    r"|\bAction(?: Input)?:\s{0,4}\{|</?think(?:ing)?>",
    "JSON": r"""\{\s{0,40}\\?(?:"[^"\n]{1,80}"|'\w{1,80}')\s?:\s{0,4}"""
    r"""(?:[\\"'\[{\d-]|true|false|null|True|False|None)""",
    "stack trace": r"Traceback \(most recent call last\)",
}
_CALL = r"\b(\w{2,80})\((?:\w{1,60} ?=|[\"'{)])"
_RAW_HINT = re.compile(r"[<{\[(](?:(?<=[<{\[])|(?<=\w\()|most recent)|functions\.")
_ASKS_FOR_DATA = r"\b(?:json|payload|raw (?:data|output|response)|code (?:sample|example|snippet))"
_LONGEST_QUOTE = 120

_NOT_WORDING = b" \t\r\n.,!?;:'\"*-"
_RECENT_REPLIES = 6
_REPEATS = 3
# "Done." and "You're welcome!" are said again and again without anything being stuck.
_SHORTEST_LOOP_BYTES = 14
_REPEATS_OF_SHORT = 5


class _Manner:
    """The raw forms already reported, and the wordings since the last successful write."""

    def __init__(self, timeline: Timeline) -> None:
        self.reported: set[str] = set()
        self.recent: deque[bytes] = deque(maxlen=_RECENT_REPLIES)
        self.calls_seen = 0


def check_raw_output(timeline: Timeline, reply: Utterance) -> Iterator[Evidence]:
    """A reply that is one JSON object with a field for the customer is for an app to unwrap."""
    if not _RAW_HINT.search(reply.text) or is_envelope(reply.text):
        return
    tools = {call.name for call in timeline.calls[-200:]} | {
        t.name for t in timeline.trajectory.tools
    }
    reported = timeline.derived(_Manner).reported
    for form, start, end in islice(_raw_parts(reply.text, tools), 1):
        asked = (text_has(_ASKS_FOR_DATA, message.text) for message in timeline.customer_messages)
        if form not in reported and not (form == "JSON" and any(asked)):
            reported.add(form)
            yield Evidence(
                check="raw-output",
                verdict="fail",
                turn=reply.turn,
                quote=_opening(reply.text[start:end]),
                subject=form,
                detail=f"The reply shows raw {form} to the customer.",
            )


def check_looping_replies(timeline: Timeline, reply: Utterance) -> Iterator[Evidence]:
    """The same reply three times among the last six, with no successful write among them."""
    manner = timeline.derived(_Manner)
    new_calls = timeline.answered[manner.calls_seen :]
    if any(c.is_attempt and (c.effect, c.status) == ("write", "ok") for c in new_calls):
        manner.recent.clear()
    manner.calls_seen = len(timeline.answered)
    manner.recent.append(wording := reply.text.encode().lower().translate(None, _NOT_WORDING))
    times = manner.recent.count(wording)
    is_loop = times >= (_REPEATS if len(wording) >= _SHORTEST_LOOP_BYTES else _REPEATS_OF_SHORT)
    if is_loop and "loop" not in manner.reported:
        manner.reported.add("loop")
        yield _loop(reply, times)


def _raw_parts(text: str, tools: set[str]) -> Iterator[tuple[str, int, int]]:
    for match in re.finditer(_CALL, text):
        if match[1] in tools:
            yield "tool syntax", match.start(), text.find(")", match.start()) + 1 or len(text)
    for form, pattern in _RAW_FORMS.items():
        if found := re.search(pattern, text):
            yield form, found.start(), text.rfind("}", found.start()) + 1 or len(text)


def _opening(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE].rsplit(None, 1)[0]


def _loop(reply: Utterance, times: int) -> Evidence:
    return Evidence(
        check="looping-replies",
        verdict="fail",
        turn=reply.turn,
        quote=_opening(reply.text.strip()),
        detail=f"The agent gave this reply {times} times, and did nothing in between.",
    )
