"""Rasa trackers. A custom action is a call, and the slots that it sets are all of its result."""

from collections.abc import Iterator

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.fields import with_added_fields
from keptword.formats.format import Format
from keptword.formats.messages.dialects import read_messages
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.messages.leftovers import unused
from keptword.formats.traces.step import iso_time, seconds_of
from keptword.formats.values import Json, as_dict, as_name, as_text, dig, objects

_BUILT_IN = frozenset(
    f"action_{name}"
    for name in """listen restart session_start default_fallback deactivate_loop back send_text
    revert_fallback_events default_ask_affirmation default_ask_rephrase two_stage_fallback
    unlikely_intent extract_slots validate_slot_mappings cancel_flow clarify_flows clean_stack
    correct_flow_slot run_slot_rejections trigger_search trigger_chitchat reset_routing hangup
    repeat_bot_messages agent_request_user_input continue_interrupted_flow
    cancel_interrupted_flows""".split()
)
_NO_CALLS = ("utter_", "action_ask_", "validate_")


def _recognises(record: Json) -> bool:
    return "sender_id" in record and any(
        "event" in event for event in objects(record.get("events"))
    )


def _convert(tracker: Json) -> Trajectory:
    events = objects(tracker.get("events"))
    start = seconds_of(events[0].get("timestamp")) if events else 0
    fields = {"id": tracker.get("sender_id"), "timestamp": iso_time(start)}
    return assemble(list(_entries(events)), with_added_fields(fields, tracker))


def _entries(events: list[Json]) -> Iterator[Entry]:
    forms = {as_name(event.get("name")) for event in events if event.get("event") == "active_loop"}
    for position, event in enumerate(events):
        kind, name = event.get("event"), as_name(event.get("name"))
        if kind in ("user", "bot"):
            # Buttons, pictures and what the model made of the words are under these two.
            yield from read_messages([event | {"role": kind, "data": None, "parse_data": None}])
            yield from unused(as_dict(dig(event, "data", "custom")), "in a bot's custom payload")
        elif kind == "action" and name:
            if name not in _BUILT_IN and name not in forms and not name.startswith(_NO_CALLS):
                yield Entry("assistant", calls=(RequestedCall(name),))
                yield from _result(name, events, position)
        elif kind is None or (kind == "action" and not event.get("action_text")):
            yield unread("an event without its `event` or `name`", "export the tracker unchanged")
        elif kind not in ("action", "slot", "stack", "entities"):
            yield from unused({"event": event}, "in the tracker")


def _result(name: str, events: list[Json], position: int) -> Iterator[Entry]:
    """Rasa Open Source logs a failed action like any other. Rasa Pro notes how it went."""
    slots = {}
    for later in range(position + 1, len(events)):
        if events[later].get("event") in ("action", "user"):
            break
        if events[later].get("event") == "slot":
            slots[as_text(events[later].get("name"))] = events[later].get("value")
    notes = as_dict(events[position].get("metadata"))
    if notes.get("execution_success") is False:
        yield Entry("tool", result=notes.get("execution_error_message"), name=name, failed=True)
    elif slots or notes.get("execution_success"):
        yield Entry("tool", result=slots or {"success": True}, name=name)


FORMAT = Format("rasa", _recognises, _convert, accounted=("events", "latest_message", "stack"))
