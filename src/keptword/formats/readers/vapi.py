"""Vapi: a call from its API, or the end-of-call report that its webhook sends."""

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble, entries_under
from keptword.formats.fields import with_added_fields
from keptword.formats.format import Format
from keptword.formats.values import Json, as_dict, as_name, dig, member
from keptword.formats.webhooks import Event, webhook_format

_ENDINGS = {
    "customer-ended-call": "user",
    "assistant-ended-call": "agent",
    "assistant-forwarded-call": "transfer",
}
# The copies hold what the model wrote, which is spelled differently from what was heard.
_COPIES = (
    "messages",
    "messagesOpenAIFormatted",
    "messages_open_ai_formatted",
    "transcript",
    "nodes",
)
_SETTINGS = ("assistant", "assistantOverrides", "assistant_overrides", "squad", "workflow")
_PARTS = ("transcript", "conversation-update", "tool-calls")
_EXTRACTS = ("structuredOutputs", "structured_outputs", "variableValues", "variable_values")


def _report(record: Json) -> Json:
    report = as_dict(record.get("message")) or record
    return report if report.get("type") == "end-of-call-report" else {}


def _recognises(record: Json) -> bool:
    is_call = ("orgId" in record or "org_id" in record) and "artifact" in record
    return is_call or bool(_report(record)) or ("orgId" in record and "endedReason" in record)


def _event(record: Json) -> Event | None:
    kind = as_name(dig(record, "message", "type"))
    if not kind or not (call_id := as_name(dig(record, "message", "call", "id"))):
        return None
    if _report(record):
        return Event(call_id, "the call")
    return Event(call_id, "a part" if kind.startswith(_PARTS) else "nothing")


def _convert(record: Json) -> Trajectory:
    report = _report(record) or record
    artifact, call = as_dict(report.get("artifact")), as_dict(report.get("call")) or report
    ending = as_name(member(report, "endedReason"))
    fields = {
        "id": call.get("id"),
        "timestamp": member(report, "startedAt"),
        "cost_usd": report.get("cost"),
        "ended_by": ending and _ENDINGS.get(ending, ending),
        "user_id": member(call, "customerId"),
        "context": member(artifact, "variableValues"),
        "tools": dig(report, "assistant", "model", "tools"),
    }
    entries = entries_under(artifact if artifact.get("messages") else report, "messages")
    return assemble(entries, with_added_fields(fields, record))


FORMAT = Format(
    "vapi",
    _recognises,
    _convert,
    accounted=tuple(f"*.{key}" for key in (*_COPIES, *_SETTINGS, *_EXTRACTS)),
)
WEBHOOK = webhook_format(FORMAT, _event)
