"""Logs in, trajectories out."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from keptword.core.blocking import mark_blocked
from keptword.core.errors import InputError
from keptword.core.trajectory import Source, Trajectory, as_stored
from keptword.formats.accounting import account_for, note_silence
from keptword.formats.files import LogPaths, log_files
from keptword.formats.format import Joining
from keptword.formats.joining import conversation_records
from keptword.formats.limits import MEGABYTE, nested_too_deeply
from keptword.formats.records import Record, as_input_error
from keptword.formats.registry import (
    detect,
    format_called,
    formats_named,
    no_conversations,
    unknown_shape,
)
from keptword.formats.values import Json

_BATCH_BYTES = 2 * MEGABYTE


class Batch(Struct):
    """Each item becomes exactly one trajectory or one error. `size` is their bytes."""

    items: list[Record | InputError]
    format: str | None = None
    size: int = 0

    def __len__(self) -> int:
        return len(self.items)


def split_logs(
    paths: LogPaths, *, format: str | None = None, batch_size: int = 200, skip: int = 0
) -> Iterator[Batch]:
    """Batches for workers to decode.

    The same input gives the same items in the same order; `skip` passes over the first few.
    """
    formats_named(format)
    items = conversation_records(log_files(paths), format)
    return _batched(islice(items, skip, None), format, batch_size)


def _batched(
    items: Iterable[Record | InputError], format: str | None, batch_size: int
) -> Iterator[Batch]:
    batch = Batch([], format)
    for item in items:
        batch.items.append(item)
        batch.size += len(item.data) if isinstance(item, Record) else 0
        if len(batch) >= batch_size or batch.size >= _BATCH_BYTES:
            yield batch
            batch = Batch([], format)
    if batch.items:
        yield batch


def read_trajectories(
    paths: LogPaths, *, format: str | None = None
) -> Iterator[Trajectory | InputError]:
    """Every conversation in files, folders or `-`, with an error in place of what is unreadable."""
    batches = split_logs(paths, format=format)
    return (item for batch in batches for item in read_batch(batch))


def read_batch(batch: Batch) -> Iterator[Trajectory | InputError]:
    """The worker's half of reading: one result for each item, with no I/O."""
    for item in batch.items:
        if isinstance(item, InputError):
            yield item
            continue
        try:
            if item.file.is_a_run:
                trajectory = as_stored(msgspec.convert(item.decode(), Trajectory))
            else:
                trajectory = _convert(item, batch.format)
        except Exception as error:
            yield item.locate(as_input_error(error))
            continue
        trajectory.id = trajectory.id or item.default_id
        if not trajectory.source.file:
            trajectory.source = Source(item.file.path, item.index)
        yield trajectory


def trajectory_from_messages(
    log: Sequence[Any] | Mapping[str, Any], *, may_be_silent: bool = False
) -> Trajectory:
    """One conversation: a list of messages, which may be SDK objects, or a record of any format.

    `may_be_silent` is for a caller who knows that no reply was lost, as in a live conversation.
    """
    try:
        trajectory = _convert(Record(as_json(log)), None, may_be_silent)
    except RecursionError:
        raise nested_too_deeply() from None
    trajectory.id = trajectory.id or "conversation"
    return trajectory


def as_json(log: object) -> bytes:
    """Objects in memory take the same road as a file, and get the same repairs."""
    with suppress(Exception):
        return _encode_quickly(log)
    try:
        return json.dumps(log, default=_as_plain_data).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"the messages are not JSON data: {error}") from None


def _as_plain_data(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump()
    return msgspec.to_builtins(value, enc_hook=str)


_encode_quickly = msgspec.json.Encoder(enc_hook=_as_plain_data).encode


def _convert(record: Record, format: str | None, may_be_silent: bool = False) -> Trajectory:
    value = record.decode()
    if not isinstance(value, dict):
        raise unknown_shape(value)
    found = format_called(record.joined_as) if record.joined_as else detect(value, format)
    if found is None:
        raise unknown_shape(value)
    if found.joining and not record.joined_as:
        value = _joined_alone(value, found.joining)
    trajectory = found.convert(value)
    if not (trajectory.messages or trajectory.tool_calls or trajectory.error):
        _refuse_empty(trajectory, may_be_silent)
    account_for(value["fragments"] if found.joining else [value], trajectory, found)
    mark_blocked(trajectory)
    # A trajectory that already has a source was read, or played in the sandbox, before.
    if not (may_be_silent or trajectory.source.file):
        note_silence(trajectory)
    return trajectory


def _joined_alone(value: Json, joining: Joining) -> Json:
    """A record of fragments that has no others to be joined with."""
    fragments = list(joining.fragmenter()(value))
    if len({piece.conversation or piece.group for piece in fragments if not piece.noise}) > 1:
        raise InputError(
            "one record holds several conversations", remedy="Give it a file of its own."
        )
    if all(fragment.noise for fragment in fragments):
        raise no_conversations()
    named = (fragment.conversation for fragment in fragments if fragment.conversation)
    return {"conversation": next(named, None), "fragments": [piece.data for piece in fragments]}


def _refuse_empty(trajectory: Trajectory, may_be_silent: bool) -> None:
    """Nothing to check must not look like a pass. A trace without content says so itself."""
    if trajectory.calls_captured and (trajectory.unread or not may_be_silent):
        cause = f" that could be read ({trajectory.unread[0]})" if trajectory.unread else ""
        raise InputError(f"the conversation has no messages{cause}")
