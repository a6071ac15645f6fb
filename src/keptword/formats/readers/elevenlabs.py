"""ElevenLabs Agents: a conversation from the API, or the post-call webhook that holds one."""

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.fields import with_added_fields
from keptword.formats.format import Format
from keptword.formats.messages.dialects import read_messages
from keptword.formats.traces.step import iso_time, seconds_of
from keptword.formats.values import Json, as_dict, as_list, as_name, dig, is_set, renamed
from keptword.formats.webhooks import Event, webhook_format

_WORDLESS_EVENTS = ("post_call_audio", "call_initiation_failure")
_NAMES = {"request_id": "call_id", "params_as_json": "arguments", "result_value": "content"}


def _conversation(record: Json) -> Json:
    is_event = record.get("type") == "post_call_transcription"
    return as_dict(record.get("data")) if is_event else record


def _recognises(record: Json) -> bool:
    conversation = _conversation(record)
    if "agent_id" not in conversation:
        return False
    return any("time_in_call_secs" in as_dict(t) for t in as_list(conversation.get("transcript")))


def _event(record: Json) -> Event | None:
    if not (call_id := as_name(dig(record, "data", "conversation_id"))):
        return None
    if record.get("type") in _WORDLESS_EVENTS:
        return Event(call_id, "nothing")
    return Event(call_id, "the call") if _recognises(record) else None


def _convert(record: Json) -> Trajectory:
    conversation = _conversation(record)
    start = dig(conversation, "metadata", "start_time_unix_secs")
    variables = as_dict(
        dig(conversation, "conversation_initiation_client_data", "dynamic_variables")
    )
    fields = {
        "id": conversation.get("conversation_id"),
        "timestamp": iso_time(seconds_of(start)),
        "user_id": conversation.get("user_id"),
        "release": conversation.get("version_id"),
        "context": {
            key: value for key, value in variables.items() if not key.startswith("secret__")
        },
    }
    messages = [_message(as_dict(turn)) for turn in as_list(conversation.get("transcript"))]
    return assemble(read_messages(messages), with_added_fields(fields, record))


def _message(turn: Json) -> Json:
    return turn | {
        "tool_calls": [renamed(as_dict(call), _NAMES) for call in as_list(turn.get("tool_calls"))],
        "tool_results": [_result(as_dict(result)) for result in as_list(turn.get("tool_results"))],
        "multivoice_message": None,
    }


def _result(result: Json) -> Json:
    did_not_run = result.get("tool_has_been_called") is False or is_set(result.get("is_blocked"))
    return renamed(result, _NAMES) | {"is_error": did_not_run or result.get("is_error")}


FORMAT = Format("elevenlabs", _recognises, _convert, accounted=("*.transcript", "otlp_traces"))
WEBHOOK = webhook_format(FORMAT, _event)
