"""Dialogflow CX conversation history, of playbooks with their tools and of flows with webhooks."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from keptword.core.scanning import deferred
from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.fields import with_added_fields
from keptword.formats.format import Format
from keptword.formats.messages.dialects import read_messages
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.traces.step import seconds_of
from keptword.formats.values import (
    Json,
    as_dict,
    as_list,
    as_name,
    as_text,
    member,
    objects,
    renamed,
)

_REMEDY = "export the conversation unchanged"
_HTTP_STATUS = deferred(r"[1-5]\d\d")
_CALL_NAMES = dict.fromkeys(("inputActionParameters", "input_action_parameters"), "arguments")


def _recognises(record: Json) -> bool:
    return "interactions" in record and "/conversations/" in as_text(record.get("name"))


def _convert(conversation: Json) -> Trajectory:
    # The API lists the newest first.
    interactions = objects(conversation.get("interactions"))[::-1]
    if all(member(each, "createTime") for each in interactions):
        interactions.sort(key=lambda each: seconds_of(member(each, "createTime")))
    fields = {
        "id": as_text(conversation.get("name")).rpartition("/")[2],
        "timestamp": member(conversation, "startTime"),
    }
    return assemble(
        [entry for each in interactions for entry in _entries(each)],
        with_added_fields(fields, conversation),
    )


def _entries(interaction: Json) -> Iterator[Entry]:
    result, query = (
        member(interaction, "response", "queryResult"),
        member(interaction, "request", "queryInput"),
    )
    if result is None:
        yield unread("an interaction without its `queryResult`", _REMEDY)
    heard = member(result, "text") or member(result, "transcript") or member(query, "text", "text")
    if heard := heard or member(interaction, "requestUtterances"):
        yield Entry("user", as_text(heard))
    if answer := member(query, "toolCallResult"):
        yield _result(
            member(answer, "action"),
            member(answer, "outputParameters"),
            member(answer, "error", "message"),
        )
    entries = [entry for action in _actions(result) for entry in _acted(action)]
    yield from entries if any(entry.calls for entry in entries) else (*_webhooks(result), *entries)
    said = {entry.text for entry in entries} | {call.name for e in entries for call in e.calls}
    for message in objects(member(result, "responseMessages")):
        texts = as_list(member(message, "text", "text"))
        yield from (Entry("assistant", text) for text in map(as_text, texts) if text not in said)
        if (name := as_name(member(message, "toolCall", "action"))) and name not in said:
            yield Entry(
                "assistant",
                calls=(RequestedCall(name, member(message, "toolCall", "inputParameters")),),
            )


def _actions(result: Any) -> list[Json]:
    """Those since the customer last spoke."""
    actions = objects(member(result, "generativeInfo", "actionTracingInfo", "actions")) or [
        action
        for block in objects(member(result, "traceBlocks"))
        for action in objects(block.get("actions"))
    ]
    starts = [n for n, action in enumerate(actions) if member(action, "userUtterance")]
    return actions[max(starts, default=0) :]


def _acted(action: Json) -> Iterator[Entry]:
    if text := member(action, "agentUtterance", "text"):
        yield Entry("assistant", as_text(text))
    if use := member(action, "toolUse"):
        name = as_name(member(use, "action")) or as_name(member(use, "displayName"))
        if name is None:
            yield unread("a `toolUse` without an `action`", _REMEDY)
            return
        given = {k: v for k, v in as_dict(use).items() if not k.startswith("output")}
        call = renamed(given, _CALL_NAMES) | {"name": name, "action": None}
        others = {key: value for key, value in action.items() if value is not use}
        yield from read_messages([others | {"role": "assistant", "tool_calls": [call]}])
        output, exception = (
            member(use, "outputActionParameters"),
            member(action, "status", "exception"),
        )
        if output or exception is not None:
            yield _result(
                name,
                output,
                None if exception is None else member(exception, "errorMessage") or "error",
            )


def _result(name: Any, output: Any, error: Any) -> Entry:
    """An OpenAPI tool's answer lies under its HTTP status."""
    failed = error is not None
    if len(as_dict(output)) == 1 and _HTTP_STATUS.fullmatch(code := next(iter(as_dict(output)))):
        output, failed = as_dict(output)[code], failed or code >= "400"
    return Entry("tool", result=error or output, name=as_name(name), failed=failed)


def _webhooks(result: Any) -> Iterator[Entry]:
    columns = ("webhookTags", "webhookDisplayNames", "webhookStatuses", "webhookPayloads")
    for tag, title, status, payload in zip_longest(
        *(as_list(member(result, key)) for key in columns)
    ):
        name = as_name(tag) or as_name(title) or "webhook"
        error = (member(status, "message") or "error") if member(status, "code") else None
        yield Entry("assistant", calls=(RequestedCall(name),))
        yield _result(name, payload or member(result, "parameters") or {}, error)


_SET_ASIDE = """diagnosticInfo diagnostic_info currentPage current_page currentFlow current_flow
    match parameters intents flows pages stepMetrics step_metrics dataStoreConnectionSignals
    data_store_connection_signals outputAudioText output_audio_text
    playbookOutput playbook_output""".split()

FORMAT = Format(
    "dialogflow-cx", _recognises, _convert, accounted=tuple(f"*.{key}" for key in _SET_ASIDE)
)
