"""A span, an observation or a request, freed of its format."""

from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct, field

from keptword.formats.messages.entry import Entry, RequestedCall
from keptword.formats.messages.payloads import Prompt
from keptword.formats.values import Json, as_number

StepKind = Literal["model", "tool", "agent", "other"]


class Step(Struct, kw_only=True, eq=False):
    """`start` and `end` are seconds since 1970.

    A model step has a `prompt` and a `reply`; on the root of a trace they are what the customer
    sent and received. A tool step has a `call`, and a `result` if that was captured.
    `labels` are the application's own notes on the span.
    """

    kind: StepKind = "other"
    trace: str = ""
    id: str = ""
    parent: str | None = None
    start: float = 0.0
    end: float = 0.0
    prompt: Prompt = field(default_factory=Prompt)
    reply: list[Entry] = []
    call: RequestedCall | None = None
    result: Entry | None = None
    usage: Any = None
    cost: float | None = None
    metadata: Json = {}
    labels: Json = {}

    @property
    def has_content(self) -> bool:
        return any(entry.role != "unread" for entry in (*self.prompt.entries, *self.reply))


def seconds_of(time: Any) -> float:
    """An ISO 8601 time, or a count since 1970 of any unit from seconds to nanoseconds."""
    number = as_number(time)
    if number is not None:
        return number / next((unit for unit in (1e9, 1e6, 1e3) if number > 1e8 * unit), 1)
    try:
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (TypeError, ValueError):
        return 0.0


def iso_time(seconds: float) -> str | None:
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds > 0 else None
    except (OverflowError, OSError, ValueError):
        return None
