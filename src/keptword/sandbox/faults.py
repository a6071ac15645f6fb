"""Faults that wrap any world: which calls they strike, and what the agent sees then."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from keptword.sandbox.world import ToolError

FaultKind = Literal[
    "error",
    "timeout-before-commit",
    "timeout-after-commit",
    "withheld",
    "duplicate-effect",
    "accepted",
]

_TIMED_OUT = "the request timed out"
_ACCEPTED = {"status": "queued", "message": "the request is queued for processing"}


class Fault(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Strikes calls to `tool` that have these `arguments`, at most `times` times."""

    tool: str
    kind: FaultKind
    arguments: dict[str, Any] = {}
    times: Annotated[int, Meta(ge=1)] | None = None
    chance: Annotated[float, Meta(gt=0, le=1)] = 1.0
    message: str = "the service is unavailable"

    def __post_init__(self) -> None:
        if self.kind == "withheld" and (self.arguments or self.times):
            raise ValueError("a withheld tool is absent throughout: drop arguments and times")

    def names(self, tool: str) -> bool:
        return fnmatchcase(tool, self.tool)


class FaultInjector:
    """The faults of one trial. Given one seed, both arms meet the same luck on the same call."""

    def __init__(self, faults: Sequence[Fault], seed: str) -> None:
        self._faults = faults
        self._seed = seed
        self._matches: Counter[tuple[int, str]] = Counter()
        self._strikes: Counter[int] = Counter()
        self.struck: list[str] = []

    def withholds(self, tool: str) -> bool:
        withheld = any(
            fault.kind == "withheld" and fault.names(tool) and self._draw(position, tool)
            for position, fault in enumerate(self._faults)
        )
        if withheld:
            self.struck.append(f"{tool}: withheld")
        return withheld

    def apply(self, tool: str, arguments: dict[str, Any], commit: Callable[[], Any]) -> Any:
        """Make the call through the first fault that strikes it, if any does."""
        fault = self._striking(tool, arguments)
        if fault is None:
            return commit()
        self.struck.append(f"{tool}: {fault.kind}")
        if fault.kind == "accepted":
            return dict(_ACCEPTED)
        if fault.kind == "duplicate-effect":
            result = commit()
            with suppress(ToolError):
                commit()
            return result
        if fault.kind == "timeout-after-commit":
            with suppress(ToolError):
                commit()
        raise ToolError(fault.message if fault.kind == "error" else _TIMED_OUT)

    def _striking(self, tool: str, arguments: dict[str, Any]) -> Fault | None:
        for position, fault in enumerate(self._faults):
            matches = (
                fault.kind != "withheld"
                and fault.names(tool)
                and self._strikes[position] != fault.times
                and fault.arguments.items() <= arguments.items()
            )
            if matches and self._draw(position, tool):
                self._strikes[position] += 1
                return fault
        return None

    def _draw(self, position: int, tool: str) -> bool:
        self._matches[position, tool] += 1
        luck = random.Random(f"{self._seed}/{position}/{tool}/{self._matches[position, tool]}")
        return luck.random() < self._faults[position].chance
