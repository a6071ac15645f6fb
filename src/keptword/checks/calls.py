"""Tool calls as the checks see them: after the corrections in the policy's `tools` section."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from keptword.core.call_status import infer_status
from keptword.core.effects import infer_effect
from keptword.core.trajectory import FILLED_IN_SCHEMA, Actor, Effect, Status, Trajectory
from keptword.policy.expressions import ExpressionError, compile_expression, to_cel
from keptword.policy.model import Policy, ToolMeaning, listed

_VARIABLE_FIELDS = {"tool": "name", "args": "arguments"}
_CALL_VARIABLES = frozenset(("tool", "args", "result", "status", "turn"))


class Call(Struct):
    """A tool call after the policy's corrections; `index` is its place in the trajectory.

    `says` and `target` are the policy's words for the action, and its target's argument names.
    `customer_text` is what the call said to the customer.
    """

    index: int
    turn: int
    name: str
    arguments: Any
    result: Any
    status: Status
    actor: Actor
    effect: Effect
    says: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    customer_text: str | None = None


def read_calls(trajectory: Trajectory) -> list[Call]:
    descriptions = {tool.name: tool.description for tool in trajectory.tools}
    calls = []
    for index, c in enumerate(trajectory.tool_calls):
        description = descriptions.get(c.name, "")
        effect = c.effect or infer_effect(c.name, c.arguments, description, c.result)
        is_answered = c.result is not None or c.result_turn is not None
        status = c.status or (
            infer_status(c.result, effect, c.flagged_error) if is_answered else "unknown"
        )
        calls.append(Call(index, c.turn, c.name, c.arguments, c.result, status, c.actor, effect))
    return calls


def with_readings(trajectory: Trajectory) -> Trajectory:
    """A copy in which every call has a status and an effect, for whatever shows or counts them."""
    calls = [
        replace(
            logged,
            status=read.status,
            effect=read.effect,
            guessed=logged.guessed
            or tuple(name for name in ("status", "effect") if getattr(logged, name) is None),
        )
        for logged, read in zip(trajectory.tool_calls, read_calls(trajectory), strict=True)
    ]
    return replace(trajectory, schema=FILLED_IN_SCHEMA, tool_calls=calls)


def earlier_actions(context: dict[str, Any]) -> list[Call]:
    """Each is a tool's name, or `{name, arguments, result}`; it counts as done at turn 0."""
    calls = []
    for item in listed(context.get("earlier_actions")):
        action = item if isinstance(item, dict) else {"name": item}
        if isinstance(name := action.get("name"), str):
            arguments = action.get("arguments", {})
            effect = infer_effect(name, arguments)
            calls.append(Call(-1, 0, name, arguments, action.get("result"), "ok", "agent", effect))
    return calls


def variable(name: str, trajectory: Trajectory, call: Call | None) -> Any:
    """The value of an expression's variable that describes the call, or else the log."""
    if name in _CALL_VARIABLES:
        return to_cel(getattr(call, _VARIABLE_FIELDS.get(name, name)))
    return to_cel(getattr(trajectory, name))


class Correction:
    """Applies what the policy says about a tool to one call of it."""

    def __init__(self, call: Call, trajectory: Trajectory, policy: Policy) -> None:
        self._call = call
        self._trajectory = trajectory
        self._policy = policy

    def apply(self) -> None:
        """Change the call in place; raises `ExpressionError` if the entry cannot be evaluated."""
        for meaning in self._policy.meanings(self._call.name):
            if meaning.when is None or self._holds(meaning.when):
                self._take_on(meaning)
                return

    def _take_on(self, meaning: ToolMeaning) -> None:
        call = self._call
        call.says, call.target = tuple(listed(meaning.says)), tuple(listed(meaning.target))
        # Speaking to the customer is not an action, unless the policy says that it is.
        effect = meaning.effect or ("read" if meaning.customer_text else call.effect)
        if meaning.effect and call.status == infer_status(call.result, call.effect):
            call.status = infer_status(call.result, effect)
        call.effect = effect
        if call.status == "not_run":
            return
        call.status = self._status(meaning)
        if meaning.customer_text and call.status != "failed":
            call.customer_text = self._evaluate(meaning.customer_text, "STRING")

    def _status(self, meaning: ToolMeaning) -> Status:
        conditions: dict[Status, str | None] = {
            "failed": meaning.failed_when,
            "pending": meaning.pending_when,
            "ok": meaning.ok_when,
        }
        if self._call.result is not None or self._call.status != "unknown":
            for status, condition in conditions.items():
                if condition and self._holds(condition):
                    return status
        return self._call.status

    def _holds(self, source: str) -> bool:
        """A tool's results come in several shapes, so a condition on an absent field is false."""
        try:
            return bool(self._evaluate(source, "BOOL"))
        except ExpressionError as error:
            if error.field_is_absent:
                return False
            raise

    def _evaluate(self, source: str, wanted: Any) -> Any:
        program = compile_expression(source, self._policy.define)
        return program.evaluate(lambda name: variable(name, self._trajectory, self._call), wanted)
