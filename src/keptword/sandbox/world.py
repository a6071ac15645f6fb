"""Reads a plain class as a world: public methods are its tools, public attributes its state."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

import msgspec

from keptword.core.errors import ConfigError
from keptword.core.trajectory import ToolDefinition


class ToolError(Exception):
    """Raise this in a world's method to refuse the call: the agent gets `{"error": message}`.

    Any other exception is a fault of the world, and leaves the trial's outcome unknown.
    """


@dataclass(frozen=True)
class Tool:
    definition: ToolDefinition
    signature: inspect.Signature
    arguments_type: type[msgspec.Struct] | None = None

    def parse(self, arguments: Any) -> dict[str, Any]:
        """The arguments as the method's types, or the error that a real API would give."""
        assert self.arguments_type is not None, "a recorded tool has no method"
        try:
            return msgspec.structs.asdict(msgspec.convert(arguments, self.arguments_type))
        except msgspec.ValidationError as error:
            raise ToolError(f"invalid arguments: {error}") from error


def tools_of(world: type) -> dict[str, Tool]:
    """The world's tools, in the order in which they are written."""
    names = dict.fromkeys(name for base in reversed(world.__mro__) for name in vars(base))
    members = {name: inspect.getattr_static(world, name) for name in names if name[0] != "_"}
    tools = {name: _tool(name, item) for name, item in members.items() if inspect.isfunction(item)}
    if not tools:
        raise ConfigError("the world has no tools", world.__name__, "Give it a public method.")
    return tools


def state_of(world: object) -> dict[str, Any]:
    """A copy of the public attributes and properties, as plain data."""
    values = {name: getattr(world, name) for name in dir(world) if name[0] != "_"}
    return {name: as_json(value) for name, value in values.items() if not callable(value)}


def as_json(value: Any) -> Any:
    """A deep copy that holds only what JSON can; `TypeError` where there is none."""
    return msgspec.json.decode(msgspec.json.encode(value, order="deterministic", enc_hook=_dump))


def _dump(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _tool(name: str, method: Callable[..., Any]) -> Tool:
    try:
        parameters = _typed_parameters(method)
        fields = [
            (p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default)
            for p in parameters
        ]
        arguments_type = msgspec.defstruct(name, fields, kw_only=True, forbid_unknown_fields=True)
        schema = _schema(arguments_type)
    except (TypeError, NameError) as error:
        raise ConfigError(
            f"cannot be a tool: {error}",
            method.__qualname__,
            "Give every parameter a type that JSON can hold, or start a helper's name with _.",
        ) from error
    definition = ToolDefinition(name, inspect.getdoc(method) or "", schema)
    return Tool(definition, inspect.Signature(parameters, return_annotation=Any), arguments_type)


def _typed_parameters(method: Callable[..., Any]) -> list[inspect.Parameter]:
    hints = get_type_hints(method, include_extras=True)
    parameters = list(inspect.signature(method).parameters.values())[1:]
    for parameter in parameters:
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{parameter.name} cannot be passed by name")
        if parameter.name not in hints:
            raise TypeError(f"{parameter.name} has no type")
    return [parameter.replace(annotation=hints[parameter.name]) for parameter in parameters]


def _schema(arguments_type: type) -> dict[str, Any]:
    """Providers want the object itself at the top, where msgspec puts a reference to it."""
    definitions = msgspec.json.schema(arguments_type)["$defs"]
    schema = definitions.pop(arguments_type.__name__)
    del schema["title"]
    return dict(schema, **({"$defs": definitions} if definitions else {}))
