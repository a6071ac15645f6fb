"""Feeds entries to a builder, telling calls that ran from calls that were only written."""

import re
from itertools import zip_longest

from keptword.core.trajectory import Actor
from keptword.formats.builder import TrajectoryBuilder
from keptword.formats.fields import read_tools
from keptword.formats.messages.entry import Entry, RequestedCall
from keptword.formats.messages.prose import may_hold_calls, written_calls, written_results
from keptword.formats.messages.reasoning import without_reasoning

# Simulated customers and agents end a conversation with a marker such as ###STOP###.
STOP_MARKER = re.compile(r"###(STOP|TRANSFER|OUT-OF-SCOPE)###")


def add_entries(builder: TrajectoryBuilder, entries: list[Entry]) -> str | None:
    """Returns who ended the conversation, where a stop marker tells."""
    transcript = _Transcript(builder)
    for entry, following in zip_longest(entries, entries[1:]):
        transcript.add(entry, following)
    return transcript.ended_by


class _Transcript:
    def __init__(self, builder: TrajectoryBuilder) -> None:
        self.ended_by: str | None = None
        self._builder = builder
        self._awaits_results = False
        self._awaits_written_results = False
        self._runs_written_calls = False

    def add(self, entry: Entry, following: Entry | None) -> None:
        role = entry.role
        if role == "assistant":
            self._add_assistant(entry, following)
        elif role == "tool" and not self._awaits_written_results:
            self._awaits_results = False
            self._add_result(entry)
        elif self._awaits_results and (results := written_results(entry)):
            for result in results:
                self._add_result(result)
        elif role == "user":
            self._awaits_results = self._awaits_written_results = False
            self._builder.user(self._spoken(entry.text, "user"), entry.visible)
            if entry.calls:
                self._add_calls(entry.calls, "user")
        elif role == "system":
            self._builder.system(entry.text)
        elif role == "definitions":
            self._builder.offer(read_tools(entry.result))
        else:
            self._builder.not_understood(entry.text)

    def _add_result(self, entry: Entry) -> None:
        self._builder.result(entry.result, entry.call_id, entry.name, entry.failed, entry.arguments)

    def _add_assistant(self, entry: Entry, following: Entry | None) -> None:
        text = entry.text and self._spoken(entry.text, "agent")
        self._awaits_results = self._awaits_written_results = False
        if text and may_hold_calls(text):
            self._add_written(text, entry, following)
        elif text or not entry.calls or not entry.visible:
            self._builder.assistant(text, entry.visible)
        if entry.calls:
            self._add_calls(entry.calls, "agent")

    def _add_written(self, text: str, entry: Entry, following: Entry | None) -> None:
        words, calls = written_calls(text)
        if calls and not entry.calls and self._is_answered(following):
            self._awaits_written_results = self._runs_written_calls = True
            self._builder.assistant(words, entry.visible)
            self._add_calls(tuple(calls), "agent")
            return
        # Nothing took the calls out of the text, so the customer saw them.
        self._builder.assistant(text if calls else words, entry.visible)
        made = {call.name for call in entry.calls}
        for call in calls:
            if call.name not in made:
                self._builder.call_not_run(call.name, call.arguments)

    def _is_answered(self, following: Entry | None) -> bool:
        """At the end of the log, a written call ran if this harness ran the earlier ones."""
        return self._runs_written_calls if following is None else bool(written_results(following))

    def _add_calls(self, calls: tuple[RequestedCall, ...], actor: Actor) -> None:
        self._awaits_results = True
        for call in calls:
            self._builder.call(call.name, call.arguments, call.call_id, actor)

    def _spoken(self, text: str, speaker: Actor) -> str:
        if "<" in text:
            text = without_reasoning(text)
        if "#" in text and (marker := STOP_MARKER.search(text)):
            self.ended_by = "transfer" if marker[1] == "TRANSFER" else speaker
            return STOP_MARKER.sub("", text).strip()
        return text
