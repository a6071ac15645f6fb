"""LangGraph threads, state snapshots and checkpoints. Of a thread's history, the latest is read."""

from collections.abc import Iterator
from itertools import count

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble, entries_under
from keptword.formats.fields import with_added_fields
from keptword.formats.format import Format, Fragment, Fragmenter, Joining
from keptword.formats.traces.step import seconds_of
from keptword.formats.usage import total_usage
from keptword.formats.values import Json, as_dict, as_list, as_name, dig, first_of, objects


def _state(record: Json) -> Json:
    return as_dict(first_of(record, "values", "channel_values"))


def _recognises(record: Json) -> bool:
    is_snapshot = "values" in record and "next" in record
    return "messages" not in record and (is_snapshot or "messages" in _state(record))


def _fragmenter() -> Fragmenter:
    groups = map(str, count())

    def fragments(record: Json) -> Iterator[Fragment]:
        places = (record, record.get("checkpoint"), dig(record, "config", "configurable"))
        thread = next(filter(None, (as_name(dig(place, "thread_id")) for place in places)), None)
        yield Fragment(next(groups), record, thread, noise=not _state(record))

    return fragments


def _convert(joined: Json) -> Trajectory:
    latest = max(joined["fragments"], key=_age)
    state = _state(latest)
    fields = {
        "id": joined["conversation"],
        "timestamp": first_of(latest, "created_at", "ts"),
        "final_state": {key: value for key, value in state.items() if key != "messages"} or None,
    }
    trajectory = assemble(entries_under(state, "messages"), with_added_fields(fields, latest))
    trajectory.usage = total_usage(m.get("usage_metadata") for m in objects(state["messages"]))
    return trajectory


def _age(record: Json) -> tuple[float, int]:
    time = seconds_of(first_of(record, "created_at", "ts"))
    return time, len(as_list(_state(record).get("messages")))


FORMAT = Format("langgraph", _recognises, _convert, joining=Joining(_fragmenter))
