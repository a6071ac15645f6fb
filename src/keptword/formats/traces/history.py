"""Keeps each message once, though every request repeats the ones before it."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import count

import msgspec

from keptword.formats.builder import parse_arguments
from keptword.formats.messages.entry import Entry, RequestedCall
from keptword.formats.messages.prose import written_calls, written_results
from keptword.formats.messages.reasoning import without_reasoning

# The identity of a text or a call: who or what, and its content.
Key = tuple[str, str]

_canonical = msgspec.json.Encoder(order="sorted").encode


def keys_of(entry: Entry) -> list[Key]:
    """Ids are left out, since logs reuse them, drop them and make up new ones."""
    if entry.role in ("tool", "unread"):
        return []
    text = without_reasoning(entry.text).strip()
    return ([(entry.role, text)] if text else []) + [call_key(call) for call in entry.calls]


def call_key(call: RequestedCall) -> Key:
    return f"call {call.name}", _canonical(parse_arguments(call.arguments)).decode()


class Call(msgspec.Struct, eq=False):
    """A call on the timeline, where it goes by `serial`, an id of our own."""

    serial: str | None
    answered: bool = False
    executed: bool = False


class Timeline:
    """The entries of a whole conversation, to which each agent's history adds."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._serials = map(str, count())
        # Calls that the model has asked for in the current trace, for tool spans to claim.
        self._requested: defaultdict[object, deque[Call]] = defaultdict(deque)

    def begin_trace(self) -> None:
        self._requested.clear()

    def add(self, entry: Entry, visible: bool, claimable: bool = False) -> list[Call]:
        calls = [Call(next(self._serials)) for _ in entry.calls]
        renamed = []
        for call, request in zip(calls, entry.calls, strict=True):
            renamed.append(RequestedCall(request.name, request.arguments, call.serial))
            for handle in _handles(request) if claimable else ():
                self._requested[handle].append(call)
        shown = entry.visible and visible
        self.entries.append(msgspec.structs.replace(entry, calls=tuple(renamed), visible=shown))
        return calls

    def answer(self, call: Call, result: Entry) -> None:
        if not call.answered:
            call.answered = True
            self.entries.append(msgspec.structs.replace(result, call_id=call.serial))

    def claim(self, request: RequestedCall) -> Call | None:
        """The call that a tool span carries out, if a model step showed it."""
        for handle in _handles(request):
            queue = self._requested[handle]
            while queue:
                if not (call := queue.popleft()).executed:
                    call.executed = True
                    return call
        last = self.entries[-1] if self.entries else None
        if last and any(call.name == request.name for call in written_calls(last.text)[1]):
            return Call(None)
        return None


class History:
    """What one agent has been shown and has said so far."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._counts: Counter[Key] = Counter()
        self._heard_in_trace: set[Key] = set()
        self._unanswered_words: set[Key] = set()
        self._call_ids: set[str | None] = set()
        self._open: defaultdict[object, deque[Call]] = defaultdict(deque)

    def begin_trace(self) -> None:
        self._heard_in_trace.clear()

    def add_prompt(self, entries: list[Entry], visible: bool) -> None:
        """Adds what is new. A prompt may hold all of the history, its end, or none of it."""
        keyed = list(self._with_novelty(entries))
        said_before = (
            n for n, (entry, _, new) in enumerate(keyed, 1) if entry.role == "assistant" and not new
        )
        known = max(said_before, default=0)
        follows_new_call = False
        for position, (entry, keys, new) in enumerate(keyed):
            in_tail = position >= known
            if entry.role == "tool":
                if in_tail or follows_new_call:
                    self.add_result(entry)
            elif new and self._answers_in_words(entry):
                self._counts.update(keys)
            elif new or (in_tail and self._is_said_again(entry, keys)):
                self._add(entry, keys, visible)
            if entry.role == "assistant":
                follows_new_call = new
        self._heard_in_trace.update(key for _, keys, _ in keyed for key in keys)

    def add_reply(self, entries: list[Entry], visible: bool) -> None:
        for entry in entries:
            if entry.role == "tool":
                self.add_result(entry)
            else:
                self._add(entry, keys_of(entry), visible, claimable=True)

    def add_executed_call(self, request: RequestedCall) -> Call:
        """A call that a tool span shows and no model step did."""
        entry = Entry("assistant", calls=(request,))
        return self._add(entry, keys_of(entry), visible=True)[0]

    def add_result(self, result: Entry) -> None:
        if result.result is None and not result.failed:
            return
        handles = [("id", result.call_id), ("name", result.name), ("any", None)]
        is_known_id = result.call_id is not None and result.call_id in self._call_ids
        queue = self._open[handles[0 if is_known_id else 1 if result.name else 2]]
        while queue:
            if not (call := queue.popleft()).answered:
                self._timeline.answer(call, result)
                return
        if not self._call_ids:
            self._timeline.entries.append(msgspec.structs.replace(result, call_id=None))

    def _answers_in_words(self, entry: Entry) -> bool:
        """Some harnesses rewrite a result as a user's message that opens with `Observation:`."""
        waiting = self._open["any", None]
        results = written_results(entry) if waiting and not waiting[-1].answered else []
        for result in results:
            self.add_result(result)
        return bool(results)

    def _add(
        self, entry: Entry, keys: list[Key], visible: bool, claimable: bool = False
    ) -> list[Call]:
        self._counts.update(keys)
        if entry.role == "assistant":
            self._unanswered_words.clear()
        else:
            self._unanswered_words.update(keys)
        calls = self._timeline.add(entry, visible, claimable)
        for call, request in zip(calls, entry.calls, strict=True):
            self._call_ids.add(request.call_id)
            for handle in (("id", request.call_id), ("name", request.name), ("any", None)):
                self._open[handle].append(call)
        return calls

    def _with_novelty(self, entries: list[Entry]) -> Iterator[tuple[Entry, list[Key], bool]]:
        """Each entry, cut down to its new parts if it has any, with its keys."""
        occurrences: Counter[Key] = Counter()
        for entry in entries:
            keys, fresh = keys_of(entry), []
            for key in keys:
                occurrences[key] += 1
                fresh.append(occurrences[key] > self._counts[key])
            first_call = len(keys) - len(entry.calls)
            for position, call in enumerate(entry.calls, first_call):
                fresh[position] &= not self._is_known_by_id_alone(call)
            if any(fresh) and not all(fresh):
                calls = (c for c, new in zip(entry.calls, fresh[first_call:], strict=True) if new)
                text = entry.text if first_call and fresh[0] else ""
                entry = Entry(entry.role, text, tuple(calls), entry.visible)
                keys = keys_of(entry)
            yield entry, keys, any(fresh) or entry.role in ("unread", "definitions")

    def _is_known_by_id_alone(self, call: RequestedCall) -> bool:
        """A tool span may have shown the call without its arguments."""
        bare = call_key(RequestedCall(call.name))
        return bool(call.call_id and call.call_id in self._call_ids and self._counts[bare])

    def _is_said_again(self, entry: Entry, keys: list[Key]) -> bool:
        """A second "yes" looks like the first when the history before it has been cut off."""
        unheard = self._heard_in_trace.isdisjoint(keys) and self._unanswered_words.isdisjoint(keys)
        return entry.role == "user" and bool(keys) and unheard


def _handles(request: RequestedCall) -> list[object]:
    by_id = [(request.name, request.call_id)] if request.call_id else []
    return [*by_id, call_key(request), request.name]
