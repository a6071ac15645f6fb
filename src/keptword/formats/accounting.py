"""Holds each record against the trajectory that was made of it, whichever reader made it.

A reader takes the fields that it knows. Words or calls in any other would vanish without a trace,
and the conversation would pass for what was never checked.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from keptword.core.blocking import blocked_drafts
from keptword.core.lazy import lazy
from keptword.core.trajectory import Trajectory
from keptword.formats.format import Format
from keptword.formats.messages.dialects import is_message, read_messages
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.messages.leftovers import Counts, Leftover, Path, Search, is_speech, notes_on
from keptword.formats.messages.parts import is_part
from keptword.formats.messages.prose import written_calls, written_results
from keptword.formats.messages.reasoning import without_reasoning
from keptword.formats.messages.transcript import STOP_MARKER
from keptword.formats.results import unwrapped
from keptword.formats.values import Json, as_dict, as_text

_MOST_FINDS = 20
_SILENCE = unread(
    "no word from the agent", "log its replies as the `content` of assistant messages"
)


def account_for(records: list[Json], trajectory: Trajectory, format: Format) -> None:
    """Adds to `unread` each field whose words or calls the trajectory lacks."""
    if "*" in format.accounted:
        return
    search = _RecordSearch(trajectory, format)
    # Where the closing reply is missing, it may be lying under any name.
    is_answered = format.is_trace or _ends_with_a_reply(trajectory)
    counts = Counts.NOTHING if is_answered else Counts.SENTENCE
    leftovers = (found for record in records for found in search.in_fields(record, counts))
    for note in notes_on(islice(leftovers, _MOST_FINDS), "in the record"):
        if note.text not in trajectory.unread:
            trajectory.unread.append(note.text)


def note_silence(trajectory: Trajectory) -> None:
    """An agent that never speaks has more likely lost its words on the way into the log.

    It may instead have been stopped at a call, work without a customer, or speak through a tool.
    """
    messages, calls = trajectory.messages, trajectory.tool_calls
    if any(turn.role == "assistant" and turn.visible and turn.content for turn in messages):
        return
    if trajectory.unread or trajectory.error or not messages or any(blocked_drafts(trajectory)):
        return
    if calls and all(turn.role != "user" for turn in messages):
        return
    stops_at_a_call = bool(calls) and messages[-1].turn <= max(
        call.result_turn or call.turn for call in calls
    )
    arguments = (text for call in calls for text in _strings(call.arguments))
    if not (stops_at_a_call or any(is_speech(text, Counts.SENTENCE) for text in arguments)):
        trajectory.unread.append(_SILENCE.text)


class _RecordSearch(Search):
    """Knows a whole message when it meets one, and what reading does to a message's words."""

    def __init__(self, trajectory: Trajectory, format: Format) -> None:
        calls = [RequestedCall(call.name, call.arguments) for call in trajectory.tool_calls]
        super().__init__(_texts(trajectory), calls)
        self._trajectory, self._format = trajectory, format

    def _is_accounted_for(self, key: str, path: Path) -> bool:
        accounted = self._format.accounted
        return (not path and key in accounted) or f"*.{key}" in accounted

    def _within(self, kind: Any, counts: Counts, path: Path) -> Counts:
        return counts if self._format.is_trace else super()._within(kind, counts, path)

    def _are_stray_arguments(self, key: str, value: Any, path: Path) -> bool:
        """A run has arguments of its own, so these count only while a call has none."""
        is_wanted = key == "arguments" and not all(call.arguments for call in self._calls)
        return is_wanted and not self._format.is_trace and bool(as_dict(value))

    def _in_object(self, value: Json, counts: Counts, path: Path) -> Iterator[Leftover]:
        entries = read_messages([value]) if is_message(value) and not is_part(value) else []
        if all(entry.role == "unread" for entry in entries):
            yield from super()._in_object(value, counts, path)
        for entry in entries:
            yield from self._in_entry(entry, path)

    def _in_entry(self, entry: Entry, path: Path) -> Iterator[Leftover]:
        counts = entry.role == "assistant" or (entry.role == "user" and not self._format.is_trace)
        if counts and not self._was_read(entry.text):
            yield "text", path
        if not all(map(self._was_made, entry.calls)):
            yield "a tool call", path
        results = self._results if entry.role == "tool" and entry.result else None
        if results is not None and as_text(unwrapped(entry.result)[0]) not in results:
            yield "a tool result", path

    def _was_read(self, text: str) -> bool:
        if super()._was_read(text) or written_results(Entry("user", text)):
            return True
        words, calls = written_calls(STOP_MARKER.sub("", without_reasoning(text)))
        return super()._was_read(words) and all(map(self._was_made, calls))

    @lazy
    def _results(self) -> set[str] | None:
        """None if no call lacks a result. Logs word one result in many ways."""
        calls = self._trajectory.tool_calls
        is_lacking = any(call.result_turn is None and call.status is None for call in calls)
        return {as_text(call.result) for call in calls} if is_lacking else None


def _ends_with_a_reply(trajectory: Trajectory) -> bool:
    last = next((turn for turn in reversed(trajectory.messages) if turn.role != "system"), None)
    return last is not None and last.role == "assistant" and bool(last.content)


def _texts(trajectory: Trajectory) -> Iterator[str]:
    yield trajectory.instructions or ""
    yield from (message.content for message in trajectory.messages)
    yield from _strings([[call.arguments, call.result] for call in trajectory.tool_calls])
    yield from _strings([trajectory.context, trajectory.ended_by])


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
