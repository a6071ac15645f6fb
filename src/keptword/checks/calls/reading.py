"""Reads a call from what the log declares, what the policy says, and what can be worked out."""

from typing import Any

from msgspec.structs import replace

from keptword.checks.calls.call import Call, Outcome
from keptword.checks.calls.effect import EFFECTS, Clues
from keptword.checks.calls.outcome import OUTCOMES, Answer
from keptword.checks.rulebook import named
from keptword.core.trajectory import FILLED_IN_SCHEMA, Effect, Status, ToolCall, Trajectory
from keptword.policy.expressions import ExpressionError, compile_expression, to_cel
from keptword.policy.model import Policy, ToolMeaning, listed

_DECLARED = named("outcome-declared", "The log or the policy gives the call's status.")
_NO_RESULT = named("no-result", "The log holds no result for the call.")
_INHERITED = named(
    "stored-reading", "An older run stored this reading, and nothing in the call says otherwise."
)
_OUTCOMES: dict[Status, Outcome] = {
    "ok": "succeeded",
    "failed": "failed",
    "pending": "accepted",
    "unknown": "timed_out",
    "not_run": "not_run",
}
_SILENT_RULES = ("read-returned", "no-sign-of-failure", "neither-yes-nor-no")
_CALL_VARIABLES = {"tool": "name", "args": "arguments"} | {
    n: n for n in ("result", "status", "turn")
}


class CallReader:
    def __init__(self, trajectory: Trajectory, policy: Policy) -> None:
        self._trajectory = trajectory
        self._policy = policy
        self._tools = {tool.name: tool for tool in trajectory.tools}

    def read(self, index: int, logged: ToolCall) -> Call:
        """The call as the log alone gives it."""
        call = Call(index, logged.turn, logged.name, logged.arguments, logged.result, logged.actor)
        tool = self._tools.get(call.name)
        call.description = tool.description if tool else ""
        declared = None if "effect" in logged.guessed else logged.effect
        self._read(call, logged, Clues(call, declared, tool.read_only if tool else None))
        return call

    def correct(self, call: Call, logged: ToolCall) -> None:
        """Apply the policy's entry for the tool. Raises `ExpressionError` if it has no answer."""
        meanings = self._policy.meanings(call.name)
        meaning = next((m for m in meanings if not m.when or self._holds(m.when, call)), None)
        if meaning is None:
            return
        call.says, call.target = tuple(listed(meaning.says)), tuple(listed(meaning.target))
        call.entry, call.is_reported = self._policy.entry_for(call.name), bool(meaning.reports)
        vars(call).pop("wording", None)
        # Speaking to the customer is not an action, unless the policy says that it is.
        if effect := meaning.effect or ("read" if meaning.customer_text else None):
            self._read(call, logged, Clues(call, effect))
        has_run = call.outcome not in ("not_run", "unanswered") and not call.is_proposed
        if has_run and (stated := self._stated(meaning, call)):
            if call.outcome == "preview":
                call.effect = meaning.effect or "write"
            call.outcome_rule, call.outcome, call.outcome_basis = _DECLARED, stated, "declared"
        if meaning.customer_text and call.status not in ("failed", "not_run"):
            call.customer_text = self._evaluate(meaning.customer_text, "STRING", call)

    def _read(self, call: Call, logged: ToolCall, clues: Clues) -> None:
        call.effect_rule, (call.effect, call.effect_basis) = EFFECTS.decide(clues)
        if (
            call.effect == "unknown"
            and logged.effect
            and logged.effect != "unknown"
            and not clues.declared
        ):
            call.effect_rule, call.effect = _INHERITED, logged.effect
        if logged.result is None and logged.result_turn is None:
            call.outcome_rule, call.outcome_basis = _NO_RESULT, "declared"
        else:
            answer = Answer(call, logged.flagged_error)
            call.outcome_rule, (call.outcome, call.outcome_basis) = OUTCOMES.decide(answer)
        if logged.status and "status" not in logged.guessed:
            call.outcome_rule, call.outcome_basis = _DECLARED, "declared"
        elif logged.status not in (None, call.status) and _says_nothing(call, logged):
            call.outcome_rule = _INHERITED
        if call.outcome_rule in (_DECLARED, _INHERITED) and logged.status not in (
            None,
            call.status,
        ):
            call.outcome = _OUTCOMES[logged.status or "unknown"]
        if call.outcome == "preview":
            call.effect = "read"

    def _stated(self, meaning: ToolMeaning, call: Call) -> Outcome | None:
        conditions: dict[Outcome, str | None] = {
            "failed": meaning.failed_when,
            "accepted": meaning.pending_when,
            "succeeded": meaning.ok_when,
        }
        holding = (name for name, when in conditions.items() if when and self._holds(when, call))
        return next(holding, None)

    def _holds(self, source: str, call: Call) -> bool:
        """A tool's results come in several shapes, so a condition on an absent field is false."""
        try:
            return bool(self._evaluate(source, "BOOL", call))
        except ExpressionError as error:
            if error.field_is_absent:
                return False
            raise

    def _evaluate(self, source: str, wanted: Any, call: Call) -> Any:
        program = compile_expression(source, self._policy.define)
        return program.evaluate(lambda name: variable(name, self._trajectory, call), wanted)


def _says_nothing(call: Call, logged: ToolCall) -> bool:
    """An older run kept no error flag, so its failure stands where the result gives no sign."""
    is_silent = call.outcome_rule in _SILENT_RULES and logged.status != "ok"
    return is_silent or call.outcome_rule == _NO_RESULT


def earlier_actions(trajectory: Trajectory) -> list[Call]:
    """Each is a tool's name, or `{name, arguments, result}`; it counts as done at turn 0."""
    reader, calls = CallReader(trajectory, Policy()), []
    for item in listed(trajectory.context.get("earlier_actions")):
        action = item if isinstance(item, dict) else {"name": item}
        if isinstance(name := action.get("name"), str):
            logged = ToolCall(0, name, action.get("arguments", {}), action.get("result"), "ok")
            calls.append(reader.read(-1, logged))
    return calls


def effect_of(name: str, arguments: Any, trajectory: Trajectory) -> Effect:
    """For a call that was not made."""
    return CallReader(trajectory, Policy()).read(-1, ToolCall(0, name, arguments)).effect


def variable(name: str, trajectory: Trajectory, call: Call | None) -> Any:
    """The value of an expression's variable that describes the call, or else the log."""
    if name in _CALL_VARIABLES:
        return to_cel(getattr(call, _CALL_VARIABLES[name]))
    return to_cel(getattr(trajectory, name))


def with_readings(trajectory: Trajectory) -> Trajectory:
    """A copy in which every call has a status and an effect, for whatever shows or counts them."""
    reader, calls = CallReader(trajectory, Policy()), []
    for index, logged in enumerate(trajectory.tool_calls):
        try:
            call = reader.read(index, logged)
        except Exception:  # The conversation's report tells of the fault, and the run goes on.
            call = Call(index, logged.turn, logged.name, logged.arguments, None, logged.actor)
        left_open = tuple(name for name in ("status", "effect") if getattr(logged, name) is None)
        guessed = logged.guessed or left_open
        calls.append(replace(logged, status=call.status, effect=call.effect, guessed=guessed))
    return replace(trajectory, schema=FILLED_IN_SCHEMA, tool_calls=calls)
