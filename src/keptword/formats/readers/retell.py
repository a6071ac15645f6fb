"""Retell: a call or a chat from its API, or the webhook event that holds one."""

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble, entries_under
from keptword.formats.fields import with_added_fields
from keptword.formats.format import Format
from keptword.formats.traces.step import iso_time, seconds_of
from keptword.formats.values import Json, as_dict, as_list, as_name, as_number, as_text, first_of
from keptword.formats.webhooks import Event, webhook_format

_WITH_CALLS = tuple(
    f"{copy}{kind}_with_tool_calls"
    for copy in ("", "scrubbed_")
    for kind in ("transcript", "message")
)
_BEFORE, _AFTER = (
    tuple(f"{when}_session_{key}" for key in _WITH_CALLS[:2]) for when in ("pre", "post")
)
_TRANSITIONS = ("node_transition", "state_transition")
# Whoever takes over a transferred call is neither the agent nor its customer.
_ROLES = {"dtmf": "user", "sms": "user", "injected": "system", "transfer_target": "system"}
_LAST_EVENTS = ("call_ended", "call_analyzed", "chat_ended", "chat_analyzed")
_ENDINGS = {"user_hangup": "user", "agent_hangup": "agent", "call_transfer": "transfer"}


def _call(record: Json) -> Json:
    return as_dict(first_of(record, "call", "chat")) or record


def _recognises(record: Json) -> bool:
    call = _call(record)
    return "agent_id" in call and ("call_status" in call or "chat_status" in call)


def _event(record: Json) -> Event | None:
    if "event" not in record or not _recognises(record):
        return None
    call = _call(record)
    if not (call_id := as_name(first_of(call, "call_id", "chat_id"))):
        return None
    if record["event"] in _LAST_EVENTS:
        return Event(call_id, "the call")
    has_words = any(map(call.get, (*_WITH_CALLS, "transcript_object", "transcript")))
    return Event(call_id, "a part" if has_words else "nothing")


def _convert(record: Json) -> Trajectory:
    call = _call(record)
    key = next((key for key in (*_WITH_CALLS, "transcript_object") if call.get(key)), None)
    turns = [
        as_dict(turn)
        for keys in (_BEFORE, [key or ""], _AFTER)
        for turn in as_list(first_of(call, *keys))
    ]
    messages = [_message(turn) for turn in turns if turn.get("role") not in _TRANSITIONS]
    cents = as_number(as_dict(first_of(call, "call_cost", "chat_cost")).get("combined_cost"))
    ending = as_name(call.get("disconnection_reason"))
    fields = {
        "id": first_of(call, "call_id", "chat_id"),
        "timestamp": iso_time(seconds_of(call.get("start_timestamp"))),
        "release": as_name(call.get("agent_version")),
        "cost_usd": None if cents is None else cents / 100,
        "ended_by": ending and _ENDINGS.get(ending, ending),
        "context": call.get("retell_llm_dynamic_variables"),
        "calls_captured": key != "transcript_object",
    }
    return assemble(
        entries_under({_WITH_CALLS[0]: messages} if key else {}, _WITH_CALLS[0]),
        with_added_fields(fields, record),
    )


def _message(turn: Json) -> Json:
    role = _ROLES.get(as_text(turn.get("role")), turn.get("role"))
    return turn | {"role": role, "content": first_of(turn, "content", "digit"), "words": None}


FORMAT = Format(
    "retell",
    _recognises,
    _convert,
    accounted=tuple(f"*.{key}" for key in (*_WITH_CALLS, *_BEFORE, *_AFTER, "transcript")),
)
WEBHOOK = webhook_format(FORMAT, _event)
