"""A span, an observation or a request, freed of its format."""

from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct, field

from keptword.core.words import name_words
from keptword.formats.messages.entry import Entry, RequestedCall
from keptword.formats.messages.payloads import Prompt
from keptword.formats.values import Json, as_number

StepKind = Literal["model", "tool", "agent", "other"]
_FIELDS = ("case_id", "trial", "arm", "cluster_id", "slices")
_FRAMEWORK_PREFIXES = ("_", "ls_", "lc_", "langgraph_", "checkpoint_", "langsmith", "mlflow.")
_CREDENTIALS = frozenset(
    "key apikey token secret password authorization auth cookie credentials".split()
)
_ONE_OF_A_KIND = frozenset(
    "id uuid name email phone address url time timestamp date at user".split()
)
_LONGEST_LABEL = 200
_LONGEST_SLICE = 40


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


def label_fields(labels: Json) -> Json:
    """What an application notes on its traces, as optional fields named as on a chat line.

    A label that many can share, such as the customer's plan or region, is also a slice.
    """
    kept = {
        key: value
        for key, value in labels.items()
        if isinstance(value, (str, int, float))
        and len(str(value)) <= _LONGEST_LABEL
        and key not in _FIELDS
        and not key.lower().startswith(_FRAMEWORK_PREFIXES)
        and _CREDENTIALS.isdisjoint(name_words(key))
    }
    slices = {key: value for key, value in kept.items() if _can_be_shared(key, value)}
    return {"metadata": kept, "slices": slices} | {k: labels[k] for k in _FIELDS if k in labels}


def _can_be_shared(key: str, value: object) -> bool:
    if not isinstance(value, str):
        return isinstance(value, bool)
    is_short = 0 < len(value) <= _LONGEST_SLICE and sum(map(str.isdigit, value)) < 4
    return is_short and "@" not in value and _ONE_OF_A_KIND.isdisjoint(name_words(key)[-1:])
