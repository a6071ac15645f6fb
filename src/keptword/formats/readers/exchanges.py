"""Requests to a model with their responses, where each request repeats the history before it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from keptword.core.trajectory import Trajectory
from keptword.formats.fields import CONVERSATION_KEYS, METADATA_KEYS, OPTIONAL_KEYS
from keptword.formats.format import Format, Fragment, Joining
from keptword.formats.messages.entry import Entry
from keptword.formats.messages.payloads import body_of, read_exchange, usage_of
from keptword.formats.traces.history import keys_of
from keptword.formats.traces.replay import replay
from keptword.formats.traces.step import Step, seconds_of
from keptword.formats.usage import known_total
from keptword.formats.values import (
    Json,
    as_dict,
    as_name,
    as_number,
    as_text,
    dig,
    first_of,
    overlaid,
)

_PAIRS = (
    ("request", "response"),
    ("request_body", "response_body"),
    ("responses_create_params", "response"),
    ("input", "output"),
    ("prompt", "completion"),
    ("prompt", "response"),
)
_TIME_KEYS = ("timestamp", "created_at", "start_time", "startTime")


def _pair(record: Json) -> tuple[Any, Any] | None:
    """The request and the response, of which a log may keep only one."""
    if "messages" in record:
        return (record, record["response"]) if record.get("response") else None
    for request, response in _PAIRS:
        if request in record and response in record:
            is_body = isinstance(body_of(record[request]), dict)
            body = record[request] if is_body else record | {"input": record[request]}
            return body, record[response]
    if as_dict(record.get("request")):
        return record["request"], None
    is_response = record.get("object") in ("response", "chat.completion")
    return (None, record) if is_response else None


def _step(record: Json, position: int = 0) -> Step:
    request, response = _pair(record) or (record, None)
    prompt, reply = read_exchange(request, response)
    if reply and [keys_of(e) for e in prompt.entries[-len(reply) :]] == list(map(keys_of, reply)):
        reply = []
    answer = as_dict(body_of(response))
    usage = usage_of(response) or record.get("usage")
    return Step(
        kind="model",
        trace=str(position),
        start=position,
        prompt=prompt,
        reply=reply,
        usage=usage,
        cost=as_number(first_of(record, "cost_usd", "response_cost") or dig(usage, "cost")),
        metadata={"model": as_name(first_of(answer, "model", "modelVersion"))},
    )


def _links(record: Json) -> tuple[str | None, str | None, str | None]:
    """The conversation's id, the response that this request continues, and its own response."""
    request, response = (as_dict(body_of(part)) for part in _pair(record) or (record, None))
    places = (record, as_dict(record.get("metadata")), as_dict(request.get("metadata")))
    named = [first_of(place, *CONVERSATION_KEYS) for place in places]
    named += [request.get("conversation"), dig(response, "conversation", "id")]
    previous = request.get("previous_response_id") or response.get("previous_response_id")
    return (
        next(filter(None, map(as_name, named)), None),
        as_name(previous),
        as_name(response.get("id")),
    )


class Linker:
    """Groups requests by conversation id, else by response id, else by the history they repeat."""

    def __init__(self) -> None:
        self._numbers = map(str, count())
        self._by_response: dict[str | None, str] = {}
        self._by_history: defaultdict[bytes, list[str]] = defaultdict(list)

    def __call__(self, record: Json) -> Iterator[Fragment]:
        conversation, previous, response = _links(record)
        group = self._by_response.get(previous) if previous else None
        if group is None:
            group = f"named {conversation}" if conversation else self._continued(record)
        self._by_response[response] = group
        yield Fragment(group, record, conversation)

    def _continued(self, record: Json) -> str:
        step = _step(record)
        seed = as_text([record.get(key) for key in ("case_id", "trial", "arm")]).encode()
        prefixes = _digests(seed, step.prompt.entries)
        # Each history is continued once, so conversations that open alike stay apart.
        longest = next(
            (digest for digest in reversed(prefixes) if digest in self._by_history), None
        )
        group = next(self._numbers) if longest is None else self._take(longest)
        if whole := _digests(prefixes[-1] if prefixes else seed, step.reply) or prefixes:
            self._by_history[whole[-1]].append(group)
        return group

    def _take(self, digest: bytes) -> str:
        groups = self._by_history[digest]
        group = groups.pop()
        if not groups:
            del self._by_history[digest]
        return group


def _digests(digest: bytes, entries: list[Entry]) -> list[bytes]:
    from hashlib import blake2b

    digests = []
    for key in (key for entry in entries if entry.role != "system" for key in keys_of(entry)):
        digest = blake2b(digest + "\0".join(key).encode(), digest_size=16).digest()
        digests.append(digest)
    return digests


def _convert(joined: Json) -> Trajectory:
    records: list[Json] = joined["fragments"]
    if all(first_of(record, *_TIME_KEYS) for record in records):
        records.sort(key=lambda record: seconds_of(first_of(record, *_TIME_KEYS)))
    steps = [_step(record, position) for position, record in enumerate(records)]
    trajectory = replay(steps, _fields(records, joined["conversation"]))
    trajectory.partial |= _links(records[0])[1] is not None or not steps[0].prompt.entries
    # A bare pair of texts is no chat log: it cannot show what happened in between.
    trajectory.calls_captured = not all(map(_is_text_alone, records))
    return trajectory


def _fields(records: list[Json], conversation: str | None) -> Json:
    fields: Json = {}
    for record in records:
        fields = overlaid(fields, {key: record.get(key) for key in OPTIONAL_KEYS})
    metadata = as_dict(fields.get("metadata"))
    return fields | {
        "id": conversation or records[0].get("id"),
        "error": records[-1].get("error"),
        "latency_ms": known_total(record.get("latency_ms") for record in records),
        # A record's usage and cost are one request's, and a gateway's metadata can hold keys.
        "usage": None,
        "cost_usd": None,
        "metadata": {key: metadata[key] for key in METADATA_KEYS if key in metadata},
    }


def _is_text_alone(record: Json) -> bool:
    return any(all(isinstance(body_of(record.get(key)), str) for key in pair) for pair in _PAIRS)


FORMAT = Format(
    "request-response",
    lambda record: _pair(record) is not None,
    _convert,
    dialects=("anthropic", "bedrock", "gemini", "openai-chat", "openai-responses"),
    joining=Joining(Linker),
)
