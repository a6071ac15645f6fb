"""Sessions of Google's Agent Development Kit: `{id, app_name, state, events}`."""

from collections.abc import Iterator

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.format import Format
from keptword.formats.messages.dialects import read_messages
from keptword.formats.messages.entry import Entry
from keptword.formats.messages.leftovers import Counts, unused
from keptword.formats.usage import total_usage
from keptword.formats.values import Json, as_dict, dig, first_of, member, objects

_APPROVAL = "adk_request_confirmation"


def _recognises(record: Json) -> bool:
    opening = [] if "messages" in record else objects(record.get("events"))[:1]
    return any("author" in event for event in opening)


def _convert(session: Json) -> Trajectory:
    # A partial event is a streamed piece of the whole one that follows it.
    events = [event for event in objects(session.get("events")) if not event.get("partial")]
    state = as_dict(session.get("state"))
    changed = {key for event in events for key in _state_delta(event)}
    fields = session | {
        "user_id": first_of(session, "user_id", "userId"),
        "context": {key: value for key, value in state.items() if key not in changed},
        "final_state": state or None,
        "error": first_of(events[-1], "error_message", "errorMessage") if events else None,
    }
    trajectory = assemble(list(_entries(events)), fields)
    trajectory.usage = total_usage(first_of(e, "usage_metadata", "usageMetadata") for e in events)
    return trajectory


def _entries(events: list[Json]) -> Iterator[Entry]:
    """A call that needs approval is answered twice, around a call that only asks for it."""
    entries: list[Entry] = []
    for event in events:
        rest = {key: value for key, value in event.items() if key != "actions"}
        if dig(event, "content", "parts"):
            role = "user" if event.get("author") == "user" else "model"
            entries += read_messages([rest | {"role": role, "content": as_dict(event["content"])}])
        else:
            entries += unused(rest, "in an event", Counts.PHRASE)
    held = {
        key for e in events for key in as_dict(member(e, "actions", "requestedToolConfirmations"))
    }
    last: dict[str | None, Entry] = {
        entry.call_id: entry for entry in entries if entry.call_id in held
    }
    for entry in entries:
        asked = [call for call in entry.calls if call.name == _APPROVAL]
        entry.calls = tuple(call for call in entry.calls if call.name != _APPROVAL)
        is_superseded = entry.name == _APPROVAL or last.get(entry.call_id, entry) is not entry
        if not is_superseded and (entry.text or entry.calls or not asked):
            yield entry


def _state_delta(event: Json) -> Json:
    return as_dict(first_of(as_dict(event.get("actions")), "state_delta", "stateDelta"))


FORMAT = Format("gemini-adk", _recognises, _convert, accounted=("events",))
