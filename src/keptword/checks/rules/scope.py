"""What a rule's expressions can see at one point of a conversation."""

from fnmatch import fnmatchcase
from typing import Any

from keptword.checks.calls import Call
from keptword.checks.calls.reading import variable
from keptword.checks.timeline import Timeline, Utterance
from keptword.policy.expressions import Program, compile_expression, to_cel
from keptword.policy.model import WRITES, listed


def is_named(call: Call, tools: str | list[str] | None) -> bool:
    """Whether a rule's names, globs or the word `writes` take in this call."""
    return any(
        call.effect == "write"
        if name == WRITES
        else call.name == name or fnmatchcase(call.name, name)
        for name in listed(tools)
    )


class Scope:
    """Evaluates expressions at a call, at a reply, or at the end."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self._records: dict[Call | Utterance, dict[str, Any]] = {}

    def holds(self, source: str | None, at: Call | Utterance | None = None) -> bool:
        """Whether a condition is true or absent. Raises `ExpressionError` if it has no value."""
        if source is None:
            return True
        return bool(self._program(source).evaluate(lambda name: self._look_up(name, at), "BOOL"))

    def may_hold(self, source: str | None) -> bool:
        """At the end: a condition may also be true of what a partial log leaves out."""
        return self.holds(source) or self.sees_too_little(source, at_end=True)

    def sees_too_little(self, *sources: str | None, at_end: bool = False) -> bool:
        """Whether one of these expressions reads a history of which the log holds only part."""
        trajectory = self.timeline.trajectory
        reads = {name for source in sources if source for name in self._program(source).reads}
        if "calls" in reads and not trajectory.calls_captured:
            return True
        is_cut = self.timeline.is_incomplete or (at_end and trajectory.partial)
        return is_cut and not reads.isdisjoint(("calls", "messages"))

    def needs_the_result(self, source: str | None) -> bool:
        """Whether an expression has no answer until the call has run."""
        reads = self._program(source).reads if source else ()
        return not {"result", "status", "final_state"}.isdisjoint(reads)

    def _program(self, source: str) -> Program:
        return compile_expression(source, self.timeline.policy.define)

    def _look_up(self, name: str, at: Call | Utterance | None) -> Any:
        """`calls` holds those that ran, after those that the context lists as earlier actions."""
        timeline = self.timeline
        history: list[Call] | list[Utterance]
        if name == "calls":
            history = [c for c in timeline.earlier + timeline.calls if c.outcome != "not_run"]
        elif name == "messages":
            history = sorted(timeline.replies + timeline.customer_messages, key=lambda m: m.turn)
        elif isinstance(at, Utterance) and name in ("text", "turn"):
            return to_cel(getattr(at, name))
        else:
            return variable(name, timeline.trajectory, at if isinstance(at, Call) else None)
        return [self._record(each) for each in history if at is None or each.turn < at.turn]

    def _record(self, event: Call | Utterance) -> dict[str, Any]:
        if event not in self._records and isinstance(event, Utterance):
            self._records[event] = {
                "role": event.role,
                "text": to_cel(event.text),
                "turn": event.turn,
            }
        elif event not in self._records and isinstance(event, Call):
            self._records[event] = {
                "name": to_cel(event.name),
                "args": to_cel(event.arguments),
                "result": to_cel(event.result),
                "status": event.status,
                "effect": event.effect,
                "actor": event.actor,
                "turn": event.turn,
            }
        return self._records[event]
