"""Assembles a trajectory from what was said and done, in order."""

from collections import deque
from typing import Any

from keptword.core.trajectory import Actor, Message, Role, ToolCall, ToolDefinition, Trajectory
from keptword.formats.decoding import parse_embedded
from keptword.formats.limits import within_depth
from keptword.formats.results import unwrapped
from keptword.formats.values import as_text

_MOST_UNREAD_NOTES = 20


class TrajectoryBuilder:
    """Numbers the turns, and pairs results with calls. What a call did is read at grading time."""

    def __init__(
        self, instructions: str | None = None, tools: list[ToolDefinition] | None = None
    ) -> None:
        self._instructions = dict.fromkeys([instructions] if instructions else [])
        self._tools = tools or []
        self._messages: list[Message] = []
        self._calls: list[ToolCall] = []
        self._waiting = _WaitingCalls()
        self._unread: list[str] = []
        self._lacks_start = False

    def system(self, text: str) -> None:
        """Instructions if the conversation has not begun, and otherwise a note nobody saw."""
        if text in self._instructions:
            return
        if self._messages:
            self._add("system", text, False)
        elif text:
            self._instructions[text] = None

    def offer(self, tools: list[ToolDefinition]) -> None:
        """Tools that are listed within the conversation, as an MCP server's are."""
        self._tools = list({tool.name: tool for tool in (*self._tools, *tools)}.values())

    def user(self, text: str, visible: bool = True) -> None:
        self._waiting.round_is_over = True
        self._messages.append(Message(len(self._messages) + 1, "user", text, visible))

    def assistant(self, text: str, visible: bool = True) -> None:
        self._messages.append(Message(len(self._messages) + 1, "assistant", text, visible))

    def call(
        self, name: str, arguments: Any, call_id: str | None = None, actor: Actor = "agent"
    ) -> ToolCall:
        """A call in the actor's current turn, or in a new one."""
        call = self._record_call(name, arguments, actor)
        self._waiting.add(call, call_id)
        return call

    def call_not_run(self, name: str, arguments: Any) -> None:
        self._record_call(name, arguments, "agent").status = "not_run"

    def result(
        self,
        content: Any,
        call_id: str | None = None,
        name: str | None = None,
        failed: bool = False,
        arguments: Any = None,
    ) -> ToolCall | None:
        """A tool's answer, as text or a JSON value. Returns the call that it answers.

        `arguments` serve only where the log has no call of its own for the result.
        """
        call = self._waiting.take(call_id, name) or self._unlogged_call(call_id, name, arguments)
        self._add(
            "tool", content if type(content) is str else as_text(within_depth(content)), False
        )
        if call is not None:
            call.result, is_marked = unwrapped(content)
            call.result_turn = len(self._messages)
            call.flagged_error = failed or is_marked
        return call

    def not_understood(self, note: str) -> None:
        if note not in self._unread and len(self._unread) < _MOST_UNREAD_NOTES:
            self._unread.append(note)

    def build(self, id: str = "", **fields: Any) -> Trajectory:
        """The trajectory; `fields` are any of its other fields, and override what was inferred."""
        inferred: dict[str, Any] = {
            "instructions": "\n\n".join(self._instructions) or None,
            "tools": self._tools,
            "messages": self._messages,
            "tool_calls": self._calls,
            "partial": self._lacks_start or self._stops_at_a_call(),
            "unread": self._unread,
        }
        return Trajectory(id=id, **inferred | fields)

    def _add(self, role: Role, text: str, visible: bool) -> None:
        self._messages.append(Message(len(self._messages) + 1, role, text, visible))

    def _record_call(self, name: str, arguments: Any, actor: Actor) -> ToolCall:
        role: Role = "user" if actor == "user" else "assistant"
        if not self._messages or self._messages[-1].role != role:
            self._add(role, "", True)
        call = ToolCall(len(self._messages), name, parse_arguments(arguments), actor=actor)
        self._calls.append(call)
        return call

    def _unlogged_call(
        self, call_id: str | None, name: str | None, arguments: Any
    ) -> ToolCall | None:
        """Some logs keep only results, and a named result still shows that its tool ran."""
        if self._waiting.has_seen(call_id):
            self.not_understood("a second result for one call (keep only the last)")
            return None
        self._lacks_start |= not self._messages
        if name is None:
            self.not_understood("a tool result whose call is not in the log (log the call too)")
            return None
        return self._record_call(name, arguments, "agent")

    def _stops_at_a_call(self) -> bool:
        last = self._calls[-1] if self._calls else None
        return last is not None and last.turn == len(self._messages) and last.status is None


def parse_arguments(arguments: Any) -> Any:
    """Absent, null and empty arguments are all `{}`; text that is not JSON stays text."""
    if isinstance(arguments, str):
        return {} if arguments in ("", "null") else parse_embedded(arguments)
    return {} if arguments is None else within_depth(arguments)


class _WaitingCalls:
    """Calls without a result, found by id, else by name, else by order.

    Real logs reuse ids, so within a round of calls the oldest is answered first, and a later
    round's call displaces an earlier one that was never answered.
    """

    def __init__(self) -> None:
        self._round: deque[ToolCall] = deque()
        self.round_is_over = True
        self._first_turn = 0
        self._by_id: dict[str | None, deque[ToolCall]] = {}
        self._by_name: dict[str | None, deque[ToolCall]] = {}

    def add(self, call: ToolCall, call_id: str | None) -> None:
        if self.round_is_over:
            self._round, self.round_is_over, self._first_turn = deque(), False, call.turn
        self._round.append(call)
        for queues, key in ((self._by_id, call_id), (self._by_name, call.name)):
            queue = queues.get(key)
            if queue and queue[0].turn >= self._first_turn:
                queue.append(call)
            elif key is not None:
                queues[key] = deque((call,))

    def has_seen(self, call_id: str | None) -> bool:
        return call_id in self._by_id

    def take(self, call_id: str | None, name: str | None) -> ToolCall | None:
        self.round_is_over = True
        if call_id in self._by_id:
            queue = self._by_id[call_id]
        else:
            queue = self._round if name is None else self._by_name.get(name, deque())
        while queue:
            call = queue.popleft()
            if call.result_turn is None:
                return call
        return None
