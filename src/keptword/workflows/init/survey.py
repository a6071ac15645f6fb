"""Counts how some logs use their tools, and studies a part of them closely."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from keptword.checks.calls import Call
from keptword.checks.calls.naming import named_operation
from keptword.checks.calls.reading import effect_of
from keptword.checks.grading import report_of
from keptword.checks.timeline import Timeline
from keptword.core.errors import KeptwordError
from keptword.core.trajectory import Effect, Trajectory
from keptword.core.words import names_an_id
from keptword.grading.safely import crash_of
from keptword.policy.model import WRITES, Policy, Rule
from keptword.workflows.init.habits import Habits
from keptword.workflows.init.wording import Wording

_OPERATION = re.compile(r"[A-Za-z][A-Za-z_-]{0,39}")
_MOST_FIELDS = 5000
_DEEPEST_FIELD = 6
# Past the first conversations, one is studied only for a tool that has been seen little.
_ALWAYS_STUDIED = 2000
_MOST_STUDIED = 5000
_ENOUGH_CALLS = 200
_CONFIRMED = Rule(id="confirmed", tools=WRITES, confirmed=True)


@dataclass
class ToolUse:
    """`earlier` counts the calls that came after another tool's success, and `looked_at` those
    after a read of the same record: (read, argument). `confirmed` is out of `studied`."""

    calls: int = 0
    failed: int = 0
    studied: int = 0
    confirmed: int = 0
    effects: Counter[Effect] = field(default_factory=Counter)
    operations: dict[tuple[str, str], Effect] = field(default_factory=dict)
    arguments: Counter[str] = field(default_factory=Counter)
    earlier: Counter[str] = field(default_factory=Counter)
    looked_at: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def effect(self) -> Effect:
        return self.effects.most_common(1)[0][0] if self.effects else "unknown"


class Survey:
    def __init__(self) -> None:
        self.conversations = self._studied = 0
        self.tools: defaultdict[str, ToolUse] = defaultdict(ToolUse)
        self.fields: set[str] = set()
        self.wording, self.habits = Wording(), Habits()

    def add(self, trajectory: Trajectory) -> None:
        """A fault of ours raises `KeptwordError`, after which the survey can go on."""
        try:
            self._add(trajectory)
        except Exception as error:
            problem = f"keptword could not study this conversation: {crash_of(error)}"
            where = f"{trajectory.source.file}, conversation {trajectory.id}"
            raise KeptwordError(problem, where, "Please report this fault.") from error
        self.conversations += 1

    def _add(self, trajectory: Trajectory) -> None:
        timeline = self._study(trajectory) if self._is_worth_study(trajectory) else None
        calls = (timeline or Timeline.whole(trajectory, Policy())).calls
        reads: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        succeeded: dict[str, None] = {}
        for call in (c for c in calls if c.actor == "agent" and c.outcome != "not_run"):
            self._add_call(call, reads)
            self.tools[call.name].earlier.update(succeeded.keys())
            succeeded |= {call.name: None} if call.outcome == "succeeded" else {}
        for tool in trajectory.tools:
            if tool.name not in self.tools:
                self.tools[tool.name].effects[effect_of(tool.name, {}, trajectory)] = 0

    def _is_worth_study(self, trajectory: Trajectory) -> bool:
        uses = (self.tools.get(call.name) for call in trajectory.tool_calls)
        is_new = any(
            not use or (use.effect != "read" and use.studied < _ENOUGH_CALLS) for use in uses
        )
        return self._studied < (_MOST_STUDIED if is_new else _ALWAYS_STUDIED)

    def _study(self, trajectory: Trajectory) -> Timeline:
        self._studied += 1
        timeline = Timeline(trajectory, Policy(rules=[_CONFIRMED]))
        report = report_of(timeline)
        self.wording.add(timeline, report.dimension("promise_action_consistency").evidence)
        self.habits.add(timeline)
        rules = report.dimension("rule_compliance").evidence
        unconfirmed = {each.call for each in rules if each.check == _CONFIRMED.id}
        for call in timeline.attempts:
            if call.actor == "agent" and call.effect != "read" and call.outcome != "not_run":
                self.tools[call.name].studied += 1
                self.tools[call.name].confirmed += call.index not in unconfirmed
        return timeline

    def _add_call(self, call: Call, reads: defaultdict[tuple[str, str], set[str]]) -> None:
        use = self.tools[call.name]
        effect: Effect = "write" if call.outcome == "preview" else call.effect
        use.calls += 1
        use.failed += call.status == "failed"
        use.effects[effect] += 1
        if len(self.fields) < _MOST_FIELDS:
            self.fields.update(_field_names([call.arguments, call.result], _DEEPEST_FIELD))
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        use.arguments.update(arguments.keys())
        for name, value in arguments.items():
            if named_operation({name: value}) and _OPERATION.fullmatch(value):
                use.operations[name, value] = effect
            if names_an_id(name) and isinstance(value, str | int):
                use.looked_at.update((read, name) for read in sorted(reads[name, str(value)]))
                if effect == "read" and call.outcome == "succeeded":
                    reads[name, str(value)].add(call.name)


def _field_names(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key in value if key.isidentifier() and not re.search(r"\d\d", key))
        value = list(value.values())
    if isinstance(value, list) and depth:
        for item in value:
            yield from _field_names(item, depth - 1)
