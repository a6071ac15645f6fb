"""Compiles and evaluates a policy's CEL expressions."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Literal

from keptword.core.errors import KeptwordError, MissingPackageError

Place = Literal["tool", "call", "reply", "end"]

_OF_THE_LOG = ("context", "metadata", "instructions", "initial_state", "final_state")
_OF_A_CALL = ("tool", "args", "result", "status", "turn")
_HISTORY = ("calls", "messages")
VARIABLES: dict[Place, tuple[str, ...]] = {
    "tool": (*_OF_A_CALL, *_OF_THE_LOG),
    "call": (*_OF_A_CALL, *_HISTORY, *_OF_THE_LOG),
    "reply": ("text", "turn", *_HISTORY, *_OF_THE_LOG),
    "end": (*_HISTORY, *_OF_THE_LOG),
}
ALL_VARIABLES = (*VARIABLES["call"], "text")

_STRING_OR_NAME = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.\??\w+|([A-Za-z_]\w*)""")
_NOISE = re.compile(r"^[A-Z_]+: (?:ERROR: <input>:\d+:\d+: )?| \[[A-Z_]+\]$| \(in container ''\)")
_PLAIN_WORDS = (
    (r'Key not found in map : "?(.*?)"?$', r"there is no field '\1'"),
    (r"Applying SELECT to non-message type", "there is no field in a value that is not an object"),
    (r"No matching overloads found : _?(.+?)_?\((.*)\)", r"\1 does not apply to (\2)"),
    (r"Index error: index=(\S+) size=(\d+)", r"a list of \2 has no item \1"),
    (r"Iteration budget exceeded", "it takes more steps than CEL allows"),
)
_LARGEST_INTEGER = 2**63 - 1


class ExpressionError(KeptwordError):
    """An expression is malformed, or has no value for the data at hand."""

    @property
    def field_is_absent(self) -> bool:
        return self.problem.startswith("there is no field")


class Program:
    """A compiled expression. `reads` lists the variables that it names."""

    def __init__(self, source: str, variables: tuple[str, ...]) -> None:
        try:
            from keptword.policy.functions import environment
        except ImportError:
            raise MissingPackageError("a policy's expressions", "cel-expr-python") from None
        try:
            self._compiled = environment(variables).compile(source)
        except RuntimeError as error:
            raise ExpressionError(_explain(str(error))) from None
        names = _names_in(source)
        self.reads = tuple(name for name in variables if name in names)
        self.result_type: str = self._compiled.return_type().name()

    def evaluate(self, look_up: Callable[[str], Any], wanted: Literal["BOOL", "STRING"]) -> Any:
        """The value, given each variable as `to_cel` returns it. Binding is the main cost."""
        try:
            value = self._compiled.eval(data={name: look_up(name) for name in self.reads})
            kind = value.type().name()
        except RuntimeError as error:
            raise ExpressionError(_explain(str(error))) from None
        if kind == "ERROR":
            raise ExpressionError(_explain(value.value()))
        if kind != wanted:
            raise ExpressionError(wrong_type(kind, wanted))
        return value.value()


def compile_expression(
    source: str, definitions: Mapping[str, str], variables: tuple[str, ...] = ALL_VARIABLES
) -> Program:
    """Compile `source`, which may use the names in `definitions`."""
    return _compile(source, tuple(definitions.items()), variables)


def wrong_type(kind: str, wanted: str) -> str:
    return f"it gives {kind.lower()}, not {'true or false' if wanted == 'BOOL' else 'text'}"


def to_cel(value: Any) -> Any:
    """CEL cuts text at a NUL, and refuses a whole value for one huge integer or tuple in it."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")
    if isinstance(value, dict):
        return {to_cel(str(key)): to_cel(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_cel(item) for item in value]
    if isinstance(value, int) and abs(value) > _LARGEST_INTEGER:
        return float(value) if value.bit_length() < 1000 else None
    return value


@lru_cache(maxsize=1024)
def _compile(
    source: str, definitions: tuple[tuple[str, str], ...], variables: tuple[str, ...]
) -> Program:
    for name, definition in reversed(definitions):
        if name in _names_in(source):
            source = f"cel.bind({name}, {definition}\n, {source}\n)"
    return Program(source, variables)


def _names_in(source: str) -> set[str]:
    return set(_STRING_OR_NAME.findall(source))


def _explain(message: str) -> str:
    message = _NOISE.sub("", message.partition("\n")[0])[:300]
    for pattern, plain in _PLAIN_WORDS:
        message = re.sub(pattern, plain, message)
    return message
