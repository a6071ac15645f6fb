"""What models write into their text: tool calls, their results, and ReAct steps."""

import re
from collections.abc import Iterator

from keptword.core.scanning import deferred
from keptword.formats.decoding import parse_embedded
from keptword.formats.messages.calls import read_request, read_result
from keptword.formats.messages.entry import Entry, RequestedCall
from keptword.formats.values import as_dict, as_list, as_text, first_of

_CALL_TAG = deferred(r"<(/?)(?:tool_call|tool_calls|function_call|functioncall)>")
_RESULT_TAG = deferred(r"<(/?)(?:tool_response|tool_result|function_response)>")
_XML_FUNCTION = deferred(r"<(?:function=|invoke name=\")([\w.-]{1,100})\"?>")
_XML_PARAMETER = deferred(r"<parameter(?:=| name=\")([\w.-]{1,100})\"?>([^<]*)")
_STEP = deferred(r"^(Thought|Action Input|Action|Observation|Final Answer)(?: \d+)?:", re.M)
_OBSERVATION = deferred(r"\s*(?:API output|Observation(?: \d+)?|FUNCTION RESPONSE): ?")
_BARE_CALL = deferred(r"([A-Za-z_][\w.-]{0,100})(?:[\[(](.*)[\])])?", re.S)
_NAMED_CALL = deferred(r'"name"\s*:\s*"([^"\\]{1,100})"')
_CALL_OPENINGS = ("{", "[", "```", "Thought", "Final Answer")
_ANSWERS = ("respond", "final answer", "final_answer", "finish")


def may_hold_calls(text: str) -> bool:
    return "<" in text or "Action" in text or text.startswith(_CALL_OPENINGS)


def written_calls(text: str) -> tuple[str, list[RequestedCall]]:
    """The words meant for the customer, and the calls that are written among them."""
    if _CALL_TAG.search(text):
        words, blocks = _split_tagged(_CALL_TAG, text)
        return words, [call for block in blocks for call in _calls_in_tag(block)]
    if _XML_FUNCTION.search(text):
        return text[: text.index("<")].strip(), _xml_calls(text)
    if _STEP.search(text):
        return _react_step(text)
    calls = _json_calls(text.removeprefix("[TOOL_CALLS]"), needs_arguments=True)
    return ("", calls) if calls else (text, [])


def written_results(entry: Entry) -> list[Entry]:
    """The tool results that a harness passed back as text; empty if `entry` is none."""
    text = entry.result if entry.role == "tool" else entry.text
    if isinstance(text, str) and _RESULT_TAG.match(text.lstrip()):
        return [_tagged_result(block) for block in _split_tagged(_RESULT_TAG, text)[1]]
    if entry.role == "tool":
        return [entry]
    prefix = _OBSERVATION.match(text) if entry.role in ("user", "system") else None
    return [Entry("tool", result=text[prefix.end() :])] if prefix else []


def _split_tagged(tags: re.Pattern[str], text: str) -> tuple[str, list[str]]:
    outside: list[str] = []
    blocks: list[str] = []
    position, inside = 0, False
    for tag in tags.finditer(text):
        (blocks if inside else outside).append(text[position : tag.start()])
        position, inside = tag.end(), not tag[1]
    (blocks if inside else outside).append(text[position:])
    return "".join(outside).strip(), [block.strip() for block in blocks if block.strip()]


def _tagged_result(block: str) -> Entry:
    wrapper = as_dict(block)
    if {"name", "content"} <= wrapper.keys() <= {"name", "content", "tool_call_id"}:
        return read_result(wrapper)
    return Entry("tool", result=block)


def _calls_in_tag(block: str) -> list[RequestedCall]:
    calls = _json_calls(block) or _xml_calls(block)
    if not calls and (name := _NAMED_CALL.search(block)):
        return [RequestedCall(name[1], block)]
    return calls


def _json_calls(text: str, needs_arguments: bool = False) -> list[RequestedCall]:
    text = text.strip().removeprefix("```json").strip("`")
    calls = [
        read_request(as_dict(call)) for call in as_list(text) if _is_call(call, needs_arguments)
    ]
    return [call for call in calls if isinstance(call, RequestedCall)]


def _is_call(value: object, needs_arguments: bool) -> bool:
    if not isinstance(value, dict):
        return False
    return not needs_arguments or "arguments" in value or value.keys() == {"name", "parameters"}


def _xml_calls(text: str) -> list[RequestedCall]:
    pieces = _XML_FUNCTION.split(text)
    return [
        RequestedCall(
            name, {key: parse_embedded(v.strip()) for key, v in _XML_PARAMETER.findall(body)}
        )
        for name, body in zip(pieces[1::2], pieces[2::2], strict=True)
    ]


def _labelled(text: str) -> Iterator[tuple[str, str]]:
    pieces = _STEP.split(text)
    return zip(pieces[1::2], (body.strip() for body in pieces[2::2]), strict=True)


def _react_step(text: str) -> tuple[str, list[RequestedCall]]:
    """Thoughts are reasoning; the answer is a `Final Answer` or a `respond` action."""
    answer, calls = None, []
    steps = list(_labelled(text))
    thinks = any(label == "Thought" for label, _ in steps)
    for position, (label, body) in enumerate(steps):
        following = steps[position + 1] if position + 1 < len(steps) else ("", "")
        if label == "Final Answer":
            answer = body
        elif label == "Action":
            call = _action(body, following[1] if following[0] == "Action Input" else None, thinks)
            if call is None:
                answer = body if thinks else None
            elif call.name.lower() in _ANSWERS:
                answer = _answer_in(call)
            else:
                calls.append(call)
    return (text if answer is None and not calls else answer or ""), calls


def _action(body: str, action_input: str | None, thinks: bool) -> RequestedCall | None:
    if action_input is not None:
        return RequestedCall(body[:100], action_input)
    fields = as_dict(body.removeprefix("```json").strip("`"))
    if "action" in fields and "name" not in fields:
        return RequestedCall(as_text(fields["action"]), fields.get("action_input"))
    if calls := _json_calls(body):
        return calls[0]
    # "Action: Refund" is also how a summary for the customer may read.
    bare = _BARE_CALL.fullmatch(body) if thinks else None
    return RequestedCall(bare[1], bare[2]) if bare else None


def _answer_in(call: RequestedCall) -> str:
    answer = first_of(as_dict(call.arguments), "content", "message", "answer", "text")
    return as_text(call.arguments if answer is None else answer)
