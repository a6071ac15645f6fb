"""Picks the conversations that become cases, from a run or from logs."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from keptword.checks.policies import open_policy
from keptword.core.errors import ConfigError, InputError
from keptword.core.hashing import hash_value
from keptword.core.report import Report
from keptword.core.trajectory import ToolDefinition, Trajectory
from keptword.formats.reading import read_trajectories
from keptword.grading.safely import grade_safely
from keptword.policy.mismatch import suggest
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy
from keptword.results.causes import findings
from keptword.runs.reader import Run, is_run
from keptword.views.output.progress import progress

Graded = tuple[Trajectory, Report]

_JSON_TYPES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w.-]{0,63}", re.ASCII)


class Conversations:
    """A run keeps its own verdicts and policy, unless another policy is given.

    `eligible` counts those that the last choice was made from.
    """

    def __init__(
        self, path: str, policy_file: Path | None, on_error: Callable[[InputError], None]
    ) -> None:
        self._path = path
        self._on_error = on_error
        self._run = Run(Path(path)) if is_run(Path(path)) and policy_file is None else None
        self._tools: dict[str, dict[str, dict[str, set[str]]]] = defaultdict(dict)
        self.policy: Policy = (
            restore_policy(self._run.stored_policy()) if self._run else open_policy(policy_file)
        )
        self.eligible = 0

    def named(self, ids: Sequence[str]) -> list[Graded]:
        """An id may be a conversation's own or its case's, and may fit several.

        As in `show`, `at-N` is a position unless a conversation goes by that name.
        """
        found: dict[str, list[Graded]] = {name: [] for name in ids}
        placed: dict[str, Graded] = {}
        for position, (log, report) in enumerate(self._all()):
            names = (log.id, report and report.trajectory_id, log.case_id)
            if name := next((name for name in names if name in found), None):
                found[name].append((log, report or grade_safely(log, self.policy)))
            if (place := f"at-{position}") in found:
                placed[place] = log, report or grade_safely(log, self.policy)
        found |= {place: [pair] for place, pair in placed.items() if not found[place]}
        for name in (name for name, fitting in found.items() if not fitting):
            remedy = "The report and `keptword verify --json` show each conversation's id."
            self._on_error(InputError(f"there is no conversation {name!r}", self._path, remedy))
        return [self._with_tools(pair) for fitting in found.values() for pair in fitting]

    def sample(self, size: int, cause: str | None) -> list[Graded]:
        """The same input always gives the same sample, in the order of the input."""
        causes: Counter[str] = Counter()

        def eligible() -> Iterator[tuple[str, int, Trajectory, Report | None]]:
            for position, (log, report) in enumerate(self._all()):
                if cause:
                    report = report or grade_safely(log, self.policy)
                    keys = [key for key, _ in findings(report)]
                    causes.update(key.check for key in keys)
                    if not any(cause in (key.check, key.dimension) for key in keys):
                        continue
                self.eligible += 1
                yield hash_value(position), position, log, report

        drawn = sorted(heapq.nsmallest(size, eligible()), key=lambda item: item[1])
        if cause and not drawn:
            remedy = suggest(cause, causes) if causes else None
            raise ConfigError(f"no conversation has the cause {cause!r}", self._path, remedy)
        return [
            self._with_tools((log, report or grade_safely(log, self.policy)))
            for _, _, log, report in drawn
        ]

    def _all(self) -> Iterator[tuple[Trajectory, Report | None]]:
        items = self._run.pairs() if self._run else ((item, None) for item in self._logs())
        with progress("Reading") as advance:
            for log, report in items:
                advance(1)
                if not log.tools:
                    self._learn_tools(log)
                yield log, report

    def _logs(self) -> Iterator[Trajectory]:
        for item in read_trajectories([self._path]):
            if isinstance(item, InputError):
                self._on_error(item)
            else:
                yield item

    def _learn_tools(self, log: Trajectory) -> None:
        for call in log.tool_calls:
            if call.actor == "agent" and _PLAIN_NAME.fullmatch(call.name):
                fields = self._tools[log.source.file].setdefault(call.name, {})
                for name, value in call.arguments.items() if type(call.arguments) is dict else ():
                    if _PLAIN_NAME.fullmatch(name) and type(value) in _JSON_TYPES:
                        fields.setdefault(name, set()).add(_JSON_TYPES[type(value)])

    def _with_tools(self, pair: Graded) -> Graded:
        """A log that defines no tools is offered those that were called anywhere in its file."""
        log, report = pair
        called = self._tools[log.source.file]
        tools = [ToolDefinition(name, "", _schema(called[name])) for name in sorted(called)]
        return replace(log, tools=log.tools or tools), report


def _schema(fields: dict[str, set[str]]) -> dict[str, Any]:
    properties: dict[str, dict[str, Any]] = {
        name: {"type": min(kinds)} if len(kinds) == 1 else {} for name, kinds in fields.items()
    }
    for field in properties.values():
        if field.get("type") == "array":
            field["items"] = {}  # OpenAI refuses an array without it.
    return {"type": "object", "properties": properties}
