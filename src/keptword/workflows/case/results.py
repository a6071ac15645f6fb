"""Turns a conversation's calls into results, each of which says when it is still true."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from keptword.checks.calls import with_readings
from keptword.core.json_text import compact_text
from keptword.core.trajectory import ToolCall, Trajectory
from keptword.core.words import name_words, names_an_id
from keptword.policy.model import Policy
from keptword.sandbox.cases import Result

_MUSING = frozenset("thought thoughts reasoning explanation rationale".split())
_PROSE = _MUSING | frozenset(
    """reason summary note notes comment comments message body subject description details
    content text justification feedback""".split()
)
_LONGEST_ID = 80


class Recorded(NamedTuple):
    """`call` has its status and effect filled in, and `place` is its index in the log."""

    place: int
    call: ToolCall
    result: Result

    @property
    def is_done_write(self) -> bool:
        return (self.call.effect, self.call.status) == ("write", "ok")

    @property
    def may_change_things(self) -> bool:
        return self.call.effect in ("write", "unknown") and self.call.status != "failed"


def recorded_results(log: Trajectory, policy: Policy) -> list[Recorded]:
    """A call that was never answered has no result to give."""
    bare = [replace(call, status=None, flagged_error=False) for call in log.tool_calls]
    unaided = with_readings(replace(log, tool_calls=bare)).tool_calls
    recorded = [
        Recorded(index, call, _result(call, unaided[index], log, policy))
        for index, read in enumerate(with_readings(log).tool_calls)
        if read.actor == "agent" and (read.result is not None or read.result_turn is not None)
        for call in [_corrected(read, policy)]
    ]
    changes = [item for item in recorded if item.may_change_things]
    _name_apart([item for item in recorded if item.call.effect != "read"], recorded)
    for item in recorded:
        item.result.once = item.may_change_things and item.call.status != "unknown"
        for change in changes if item.call.effect == "read" else ():
            if _may_show(item.call, change.call):
                side = item.result.after if change.place < item.place else item.result.until
                side.append(change.result.label)
    return recorded


def _corrected(call: ToolCall, policy: Policy) -> ToolCall:
    effects = [m.effect for m in policy.meanings(call.name) if m.effect and m.when is None]
    return replace(call, effect=effects[0]) if effects else call


def _result(call: ToolCall, unaided: ToolCall, log: Trajectory, policy: Policy) -> Result:
    """What the log said beside a result goes into it, where the agent and the checks see it."""
    result = call.result
    is_declared = call.flagged_error or "status" not in call.guessed
    if is_declared and call.status != unaided.status:
        wrappers = {
            "failed": {"error": result or "the call failed"},
            "unknown": {"error": "the request timed out", "detail": result},
            "pending": {"status": "queued", "detail": result},
            "ok": {"success": True, "detail": result},
        }
        result = wrappers.get(str(call.status), result)
    ignored = [name for name in _named(call) if _is_free_text(name, call, log, policy)]
    return Result(tool=call.name, arguments=call.arguments, ignore=ignored, result=result)


def _named(call: ToolCall) -> dict[str, Any]:
    return call.arguments if isinstance(call.arguments, dict) else {}


def _is_free_text(name: str, call: ToolCall, log: Trajectory, policy: Policy) -> bool:
    """No agent words a summary the same way twice. The words of a query decide its answer."""
    if rule := policy.field_rules(call.name).get(name):
        return rule == "ignore"
    schema = next((tool.parameters for tool in log.tools if tool.name == call.name), None)
    fields = schema.get("properties") if isinstance(schema, dict) else None
    field = fields.get(name) if isinstance(fields, dict) else None
    value = call.arguments[name]
    return (
        isinstance(value, str)
        and not (isinstance(field, dict) and "enum" in field)
        and not (_MUSING if call.effect == "read" else _PROSE).isdisjoint(name_words(name)[-1:])
    )


def _name_apart(named: list[Recorded], recorded: list[Recorded]) -> None:
    totals, seen = Counter(item.call.name for item in recorded), Counter[str]()
    for item in named:
        seen[item.call.name] += 1
        if totals[item.call.name] > 1:
            item.result.name = f"{item.call.name}-{seen[item.call.name]}"


def _may_show(read: ToolCall, change: ToolCall) -> bool:
    """Whether the read could answer differently before and after the change."""
    seen = compact_text([read.arguments, read.result])
    if any(value in seen for value in _ids([change.arguments, change.result])):
        return True
    return not any(_ids(read.arguments)) and not _nouns(read).isdisjoint(_nouns(change))


def _ids(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _ids(item, str(key).removesuffix("s"))
    elif isinstance(value, list):
        for item in value:
            yield from _ids(item, name)
    elif isinstance(value, str | int) and names_an_id(name) and 0 < len(str(value)) < _LONGEST_ID:
        yield str(value)


def _nouns(call: ToolCall) -> set[str]:
    return {word.removesuffix("s") for word in name_words(call.name)}
