"""Stands in for a world: each tool answers as it did in a log, or not at all."""

import inspect
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Literal

from keptword.core.json_text import compact_text
from keptword.core.trajectory import ToolDefinition
from keptword.sandbox.cases import RecordedCase, Result
from keptword.sandbox.world import Tool

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list[Any],
    "object": dict[str, Any],
}


class UnrecordedError(Exception):
    """No result fits the call. The message says what to add."""


class Recording:
    """The results of one trial. `reached` names those that a call has asked for."""

    def __init__(self, case: RecordedCase, shared: Sequence[Result]) -> None:
        self._case = case
        self._results = [*case.results, *shared]
        self._given: set[int] = set()
        self.reached: set[str] = set()

    def find(self, tool: str, arguments: Any, definition: ToolDefinition | None) -> Result:
        """The first result that fits and was not given yet, or else the last one once more."""
        done = {result.label for result in self._results if id(result) in self._given}
        defaults = _defaults(definition)
        recorded = [r for r in self._results if r.tool == tool and _fits(r, arguments, defaults)]
        in_force = [r for r in recorded if done.issuperset(r.after) and done.isdisjoint(r.until)]
        fresh = [result for result in in_force if id(result) not in self._given]
        found = fresh[0] if fresh else in_force[-1] if in_force and not in_force[-1].once else None
        if found is None:
            raise UnrecordedError(self._what_to_add(tool, arguments, is_known=bool(recorded)))
        self.reached.add(found.label)
        return found

    def give(self, result: Result) -> Any:
        self._given.add(id(result))
        return deepcopy(result.result)

    def _what_to_add(self, tool: str, arguments: Any, *, is_known: bool) -> str:
        entry: dict[str, Any] = {"tool": tool, "arguments": arguments}
        writes = [r.label for r in self._results if r.once and id(r) in self._given]
        if is_known and writes:
            entry["after"] = writes[-1:]
        return (
            f"the log has no result for this call of {tool}{' at this point' * is_known}. "
            f"Add one to the results of case {self._case.like or self._case.id}: "
            f'{compact_text(entry)[:-1]},"result":...}}'
        )


def recorded_tool(definition: ToolDefinition) -> Tool:
    """With a signature as near to the JSON Schema as Python's come."""
    schema = definition.parameters if isinstance(definition.parameters, dict) else {}
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    try:
        parameters = [
            _parameter(name, field, name in required) for name, field in _fields(definition).items()
        ]
    except ValueError:  # A name such as `from` cannot be a parameter.
        parameters = [inspect.Parameter("arguments", inspect.Parameter.VAR_KEYWORD, annotation=Any)]
    parameters.sort(key=lambda parameter: parameter.default is not parameter.empty)
    return Tool(definition, inspect.Signature(parameters, return_annotation=Any))


def _parameter(name: str, field: dict[str, Any], is_required: bool) -> inspect.Parameter:
    kind = _TYPES.get(str(field.get("type")), Any)
    if kind is str and isinstance(field.get("enum"), list) and field["enum"]:
        kind = Literal.__getitem__(tuple(map(str, field["enum"])))
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=inspect.Parameter.empty if is_required else field.get("default"),
        annotation=kind if is_required else kind | None,
    )


def _fields(definition: ToolDefinition | None) -> dict[str, dict[str, Any]]:
    schema = definition.parameters if definition else None
    fields = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(fields, dict):
        return {}
    return {name: field if isinstance(field, dict) else {} for name, field in fields.items()}


def _defaults(definition: ToolDefinition | None) -> dict[str, Any]:
    return {name: field.get("default") for name, field in _fields(definition).items()}


def _fits(result: Result, arguments: Any, defaults: dict[str, Any]) -> bool:
    if not (isinstance(arguments, dict) and isinstance(result.arguments, dict)):
        return result.arguments in (None, arguments)

    def telling(given: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in given.items()
            if name not in result.ignore and value not in (None, defaults.get(name))
        }

    return telling(result.arguments) == telling(arguments)
