"""Counts how some logs use their tools. It keeps names, and no conversation text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from keptword.checks.calls.naming import named_operation
from keptword.checks.calls.reading import effect_of
from keptword.core.trajectory import Effect, ToolCall, Trajectory
from keptword.core.words import names_an_id

_OPERATION = re.compile(r"[A-Za-z][A-Za-z_-]{0,39}")
_MOST_FIELDS = 5000
_DEEPEST_FIELD = 6


@dataclass
class ToolUse:
    """`earlier` counts the calls that came after a read of the same record: (read, argument)."""

    calls: int = 0
    failed: int = 0
    effects: Counter[Effect] = field(default_factory=Counter)
    operations: dict[tuple[str, str], Effect] = field(default_factory=dict)
    arguments: Counter[str] = field(default_factory=Counter)
    earlier: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def effect(self) -> Effect:
        return self.effects.most_common(1)[0][0]


class Survey:
    def __init__(self) -> None:
        self.conversations = 0
        self.tools: defaultdict[str, ToolUse] = defaultdict(ToolUse)
        self.fields: set[str] = set()

    def add(self, trajectory: Trajectory) -> None:
        self.conversations += 1
        reads: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for call in trajectory.tool_calls:
            if call.actor == "agent" and call.status != "not_run":
                self._add_call(call, reads)
        for tool in trajectory.tools:
            if tool.name not in self.tools:
                self.tools[tool.name].effects[effect_of(tool.name, {}, trajectory)] = 0

    def _add_call(self, call: ToolCall, reads: defaultdict[tuple[str, str], set[str]]) -> None:
        use = self.tools[call.name]
        use.calls += 1
        use.failed += call.status == "failed"
        effect = call.effect or "unknown"
        use.effects[effect] += 1
        if len(self.fields) < _MOST_FIELDS:
            self.fields.update(_field_names([call.arguments, call.result], _DEEPEST_FIELD))
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        use.arguments.update(arguments.keys())
        for name, value in arguments.items():
            if named_operation({name: value}) and _OPERATION.fullmatch(value):
                use.operations[name, value] = effect
            if names_an_id(name) and isinstance(value, str | int):
                use.earlier.update((read, name) for read in sorted(reads[name, str(value)]))
                if call.effect == "read" and call.status == "ok":
                    reads[name, str(value)].add(call.name)


def _field_names(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key in value if key.isidentifier() and not re.search(r"\d\d", key))
        value = list(value.values())
    if isinstance(value, list) and depth:
        for item in value:
            yield from _field_names(item, depth - 1)
