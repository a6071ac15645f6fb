"""The events that Amazon Bedrock's InvokeAgent streams, with tracing switched on."""

import binascii
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from keptword.core.scanning import deferred
from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.format import Format, Fragment, Fragmenter, Joining
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.messages.payloads import read_prompt
from keptword.formats.values import (
    Json,
    as_dict,
    as_list,
    as_name,
    as_text,
    dig,
    first_of,
    objects,
    quoted,
)

# Bedrock prints a prompt's parts as Java does: `[{text=Hello, type=text}]`.
_PRINTED_PART = deferred(r"(?s)\[\{(?:type=text, )?text=(.*?)(?:, type=text)?\}\]")
_INVOCATION_ID_LENGTH = 36
_OUTPUTS = {
    "actionGroupInvocationOutput": "text",
    "knowledgeBaseLookupOutput": "retrievedReferences",
    "codeInterpreterInvocationOutput": "executionOutput",
    "agentCollaboratorInvocationOutput": "output",
}


def _recognises(event: Json) -> bool:
    if "chunk" in event or "returnControl" in event:
        return len(event) == 1
    return "trace" in event and "agentId" in as_dict(event["trace"])


def _fragmenter() -> Fragmenter:
    session: str | None = None

    def fragments(event: Json) -> Iterator[Fragment]:
        """Only traces name their session."""
        nonlocal session
        session = as_name(dig(event, "trace", "sessionId")) or session
        yield Fragment(session or "", event, session)

    return fragments


def _convert(joined: Json) -> Trajectory:
    events: list[Json] = joined["fragments"]
    turns: list[list[Json]] = [[]]
    invocation = None
    for event in events:
        ids = [dig(part, "traceId") for part in _steps(event).values()]
        if ids and not _is_delegated(event) and (own := as_text(ids[0])[:_INVOCATION_ID_LENGTH]):
            turns += [[]] if own != invocation else []
            invocation = own
        turns[-1].append(event)
    fields = {
        "id": joined["conversation"],
        "timestamp": dig(events[0], "trace", "eventTime"),
        "release": dig(events[0], "trace", "agentVersion"),
        "calls_captured": any(map(_steps, events)),
    }
    return assemble([entry for turn in turns for entry in _turn(turn)], fields)


def _steps(event: Json) -> Json:
    trace = as_dict(dig(event, "trace", "trace"))
    return as_dict(first_of(trace, "orchestrationTrace", "routingClassifierTrace"))


def _is_delegated(event: Json) -> bool:
    return len(as_list(dig(event, "trace", "callerChain"))) > 1


def _turn(events: list[Json]) -> Iterator[Entry]:
    """The chunks are what the customer got, after any guardrail and post-processing."""
    own = [_steps(event) for event in events if not _is_delegated(event)]
    prompts = (as_dict(dig(steps, "modelInvocationInput", "text")) for steps in own)
    yield from _opening(next(filter(None, prompts), {}))
    for steps in map(_steps, events):
        if "invocationInput" in steps:
            yield _call(as_dict(steps["invocationInput"]))
        yield from _result(as_dict(steps.get("observation")))
    finals = [as_text(dig(steps, "observation", "finalResponse", "text")) for steps in own]
    chunks = b"".join(_bytes_of(dig(event, "chunk", "bytes")) for event in events)
    if reply := chunks.decode("utf-8", "replace") or "".join(finals):
        yield Entry("assistant", reply)


def _opening(request: Json) -> Iterator[Entry]:
    """The customer's words are nowhere but at the end of the first prompt."""
    prompt = read_prompt(request)
    yield Entry("system", prompt.instructions)
    for entry in prompt.entries[-1:]:
        printed = _PRINTED_PART.fullmatch(entry.text)
        if printed or not entry.text.startswith("[{"):
            yield Entry(entry.role, printed[1]) if printed else entry


def _call(invocation: Json) -> Entry:
    kind = next((key for key in invocation if key.endswith("Input")), "")
    given = as_dict(invocation.get(kind))
    name = as_name(first_of(given, "function", "agentCollaboratorName"))
    arguments = given.get("input") or given
    if kind == "actionGroupInvocationInput":
        name = name or " ".join(as_text(given[key]) for key in ("verb", "apiPath") if key in given)
        arguments = _parameters(given)
    else:
        name = name or kind.removesuffix("Input").removesuffix("Invocation")
    if not name or arguments is None or sum(map(bool, map(as_list, invocation.values()))) > 1:
        return unread("an `invocationInput` of an unknown shape", "log the events unchanged")
    return Entry(
        "assistant", calls=(RequestedCall(name, arguments, as_name(invocation.get("traceId"))),)
    )


def _parameters(given: Json) -> Json | None:
    """None if the input holds more than its lists of names and values."""
    lists = [given.get("parameters"), *as_dict(dig(given, "requestBody", "content")).values()]
    pairs = [pair for each in lists for pair in objects(each)]
    others = (value for key, value in given.items() if key not in ("parameters", "requestBody"))
    if any(map(as_list, others)) or not all(pair.keys() >= {"name", "value"} for pair in pairs):
        return None
    return {as_text(pair["name"]): pair["value"] for pair in pairs}


def _result(observation: Json) -> Iterator[Entry]:
    call_id = as_name(observation.get("traceId"))
    for key, output in observation.items():
        if key in _OUTPUTS and (error := dig(output, "executionError")):
            yield Entry("tool", result=error, call_id=call_id, failed=True)
        elif key in _OUTPUTS and (result := dig(output, _OUTPUTS[key])) is not None:
            yield Entry("tool", result=result, call_id=call_id)
        elif key == "repromptResponse":
            if dig(output, "source") != "PARSER":
                yield Entry("tool", result=dig(output, "text"), call_id=call_id, failed=True)
        elif isinstance(output, dict) and key != "finalResponse":
            yield unread(f"an observation's field {quoted(key)}", "log the events unchanged")


def _bytes_of(chunk: Any) -> bytes:
    """JSON has no bytes, so logs hold Python's `b'...'`, base64 or the text itself."""
    text = as_text(chunk)
    with suppress(ValueError):
        if text.startswith(("b'", 'b"')):
            return text[2:-1].encode().decode("unicode_escape").encode("latin-1")
        if len(text) >= 8:
            return binascii.a2b_base64(text, strict_mode=True).decode().encode()
    return text.encode()


FORMAT = Format(
    "bedrock-agents",
    _recognises,
    _convert,
    joining=Joining(_fragmenter, across_files=False),
    accounted=(
        *("*.modelInvocationInput", "*.modelInvocationOutput", "*.observation"),
        *(
            "*.actionGroupInvocationInput",
            "*.agentCollaboratorInvocationInput",
            "*.attribution",
            "*.bytes",
        ),
    ),
)
