"""A voice platform's webhook sends many events about one call, of which the last holds it whole."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from keptword.core.errors import InputError
from keptword.core.trajectory import Trajectory
from keptword.formats.format import Format, Fragment, Joining
from keptword.formats.values import Json, quoted


class Event(NamedTuple):
    call_id: str
    holds: Literal["the call", "a part", "nothing"]


def webhook_format(calls: Format, event_of: Callable[[Json], Event | None]) -> Format:
    """One conversation for each call. `calls` reads an event that holds the whole of one."""

    def fragments(record: Json) -> Iterator[Fragment]:
        if (event := event_of(record)) is None:
            raise InputError("the event names no call")
        kept = record if event.holds == "the call" else {}
        yield Fragment(event.call_id, kept, event.call_id, noise=event.holds == "nothing")

    def convert(joined: Json) -> Trajectory:
        if not (whole := [event for event in joined["fragments"] if event]):
            problem = f"the call {quoted(joined['conversation'])} has no event for its end"
            raise InputError(problem, remedy="Log the event that is sent when a call is over.")
        return calls.convert(whole[-1])

    return replace(
        calls,
        name=f"{calls.name}-webhook",
        recognises=lambda record: event_of(record) is not None,
        convert=convert,
        dialects=(calls.name,),
        joining=Joining(lambda: fragments),
    )
