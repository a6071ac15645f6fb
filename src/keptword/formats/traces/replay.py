"""Replays the steps of one or more traces as one conversation."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.fields import read_tools
from keptword.formats.limits import within_depth
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.traces.history import Call, History, Key, Timeline, call_key
from keptword.formats.traces.step import Step, iso_time, label_fields
from keptword.formats.traces.tree import Tree
from keptword.formats.traces.voices import customer_facing, is_prose
from keptword.formats.usage import known_total, total_usage
from keptword.formats.values import Json, as_number, overlaid, without_nulls

_NOT_CAPTURED = "the trace does not capture what was said", "have the tracer record content"


def replay_traces(spans: list[Step], conversation: str | None) -> Trajectory:
    """A conversation without an id of its own goes by that of its trace."""
    first = min(spans, key=lambda span: span.start)
    metadata = without_nulls({"trace_id": first.trace, "timestamp": iso_time(first.start)})
    latest_first = sorted(spans, key=lambda span: -span.start)
    fields = label_fields(
        {key: value for span in latest_first for key, value in span.labels.items()}
    )
    fields["metadata"] |= metadata
    return replay(spans, fields | {"id": conversation or first.trace})


def replay(spans: list[Step], record: Json) -> Trajectory:
    """`record` holds optional fields, named as on a chat line, that override what is derived."""
    traces: defaultdict[str, list[Step]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start):
        traces[span.trace].append(span)
    trees = [Tree(trace) for trace in traces.values()]
    conversation = _Conversation()
    for tree in trees:
        conversation.add_trace(tree)
    steps = [step for tree in trees for step in tree.steps]
    models = [step for step in steps if step.kind == "model"]
    entries = conversation.entries
    if any(not step.has_content for step in models) or not any(entry.text for entry in entries):
        entries.append(unread(*_NOT_CAPTURED))
    elif models and not models[-1].reply and _is_cut_off(entries):
        entries.append(unread("no reply to the last model call", "have the tracer record it"))
    derived = {
        "instructions": "\n\n".join(conversation.instructions),
        "tools": _tool_definitions(steps),
        "cost_usd": known_total(step.cost for step in models),
        "latency_ms": _latency_ms(list(traces.values())),
    }
    trajectory = assemble(entries, overlaid(derived, record))
    trajectory.metadata = within_depth(_metadata(spans)) | trajectory.metadata
    trajectory.usage = trajectory.usage or total_usage(step.usage for step in models)
    trajectory.calls_captured = _captures_calls(steps, entries)
    trajectory.partial |= _is_cut_off(entries)
    return trajectory


class _Conversation:
    def __init__(self) -> None:
        self._timeline = Timeline()
        self._main = History(self._timeline)
        self._others: dict[object, History] = {}
        self._running: dict[Step, Call] = {}
        self._paused: dict[Key, Call] = {}
        self.entries = self._timeline.entries
        self.instructions: dict[str, None] = {}

    def add_trace(self, tree: Tree) -> None:
        self._timeline.begin_trace()
        self._main.begin_trace()
        self._others.clear()
        models = [s for s in tree.steps if s.kind == "model" and s.has_content]
        own = [step for step in models if step not in tree.delegated_by]
        facing = customer_facing(own)
        if tree.root and not any(step.prompt.entries for step in own):
            self._main.add_prompt(tree.root.prompt.entries, visible=True)
        first_entry = len(self.entries)
        for step, has_ended in _in_time_order(tree.steps):
            tool = tree.delegated_by.get(step)
            if step.kind == "tool":
                self._add_tool(step, has_ended, self._history(tool) if tool else self._main)
            elif tool is None and step.prompt.instructions in facing:
                self._add_own_call(step)
            else:
                # A last call that words the answer has its own instructions too.
                speaks = not tree.root and step in own[-1:] and is_prose(step.reply)
                history = self._history(tool or step.prompt.instructions)
                history.add_prompt(step.prompt.entries, visible=False)
                history.add_reply(step.reply, visible=speaks)
        if tree.root and not tree.steps:
            self._main.add_reply(tree.root.reply, visible=True)
        elif tree.root:
            self._add_delivered_reply(tree.root.reply, self.entries[first_entry:])

    def _history(self, owner: object) -> History:
        return self._others.setdefault(owner, History(self._timeline))

    def _add_own_call(self, step: Step) -> None:
        if step.prompt.instructions:
            self.instructions[step.prompt.instructions] = None
        self._main.add_prompt(step.prompt.entries, visible=True)
        self._main.add_reply(step.reply, visible=True)

    def _add_tool(self, step: Step, has_ended: bool, history: History) -> None:
        if step.call is None:
            self.entries.append(unread("a tool span without a name", "set `gen_ai.tool.name`"))
        elif not has_ended:
            call = self._requested(step.call, has_result=step.result is not None)
            self._running[step] = call or history.add_executed_call(step.call)
        elif step.result is not None:
            self._timeline.answer(self._running[step], step.result)

    def _requested(self, request: RequestedCall, has_result: bool) -> Call | None:
        """A call that waits for approval has one span with no result, and another once it runs."""
        key = call_key(request)
        paused = self._paused.pop(key, None)
        if call := self._timeline.claim(request):
            if not has_result:
                self._paused[key] = call
            return call
        return paused if paused and has_result and not paused.answered else None

    def _add_delivered_reply(self, reply: list[Entry], added: list[Entry]) -> None:
        """The trace's own output is what the customer got, even if no model said it last."""
        shown = [e.text.strip() for e in added if e.role == "assistant" and e.visible and e.text]
        for entry in reply[-1:]:
            text = entry.text.strip()
            was_said = any(text in said or said in text for said in shown)
            is_new = not shown or (is_prose([entry]) and not was_said)
            if entry.role == "assistant" and text and is_new:
                self._main.add_reply([Entry("assistant", entry.text)], visible=True)


def _in_time_order(steps: list[Step]) -> Iterator[tuple[Step, bool]]:
    """Each step as it starts, and each tool again as it ends."""
    moments = [(step.start, position, False) for position, step in enumerate(steps)]
    moments += [(max(s.start, s.end), n, True) for n, s in enumerate(steps) if s.kind == "tool"]
    return ((steps[position], has_ended) for _, position, has_ended in sorted(moments))


def _tool_definitions(steps: list[Step]) -> list[Any]:
    definitions = {
        tool.name: {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "read_only": tool.read_only,
        }
        for step in sorted(steps, key=lambda step: step.kind == "model")
        for tool in read_tools(step.prompt.tools)
    }
    return list(definitions.values())


def _latency_ms(traces: list[list[Step]]) -> float | None:
    """The time spent within traces, which leaves out the waits for the customer."""
    timed = [[span for span in trace if 0 < span.start <= span.end] for trace in traces]
    if not all(timed):
        return None
    seconds = sum(max(span.end for span in trace) - trace[0].start for trace in timed)
    return as_number(round(seconds * 1000, 1))


def _metadata(spans: list[Step]) -> Json:
    metadata: Json = {}
    for span in sorted(spans, key=lambda span: span.start):
        metadata = without_nulls(span.metadata) | metadata
    return metadata


def _captures_calls(steps: list[Step], entries: list[Entry]) -> bool:
    """Calls show in a model's replies or as tool spans, and mean nothing without any words."""
    models = [step for step in steps if step.kind == "model"]
    speakers = {entry.role for entry in entries if entry.text} - {"unread"}
    has_replies = any(step.reply for step in models) and all(s.has_content for s in models)
    has_calls = any(entry.calls for entry in entries)
    return bool(speakers) if has_replies else has_calls and "assistant" in speakers


def _is_cut_off(entries: list[Entry]) -> bool:
    """A whole conversation neither opens with a call nor ends without a reply."""
    shown = [entry for entry in entries if entry.role not in ("unread", "system") and entry.visible]
    return bool(shown and (shown[0].calls or shown[-1].calls or shown[-1].role != "assistant"))
