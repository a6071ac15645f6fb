"""Named rules, tried in order, so that every decision can say which rule made it.

A rule is a function that returns `None` or `False` where it does not apply. Its name is the
function's, with dashes, and its docstring explains it. `tests/checks/examples` holds a conversation
that fires each rule, and a near miss.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

Case = TypeVar("Case")
Answer = TypeVar("Answer")

EXPLANATIONS: dict[str, str] = {}


def named(name: str, explanation: str) -> str:
    """Registers a rule that is not a function of its own."""
    EXPLANATIONS[name] = explanation
    return name


class Rulebook(Generic[Case, Answer]):
    def __init__(self) -> None:
        self._rules: list[tuple[str, Callable[[Case], Answer | None]]] = []

    def rule(self, function: Callable[[Case], Answer | None]) -> Callable[[Case], Answer | None]:
        explanation = (function.__doc__ or "").partition("\n")[0]
        self._rules.append((named(function.__name__.replace("_", "-"), explanation), function))
        return function

    def first(self, case: Case) -> tuple[str, Answer] | None:
        """The name and answer of the first rule that applies."""
        for name, function in self._rules:
            if answer := function(case):
                return name, answer
        return None

    def decide(self, case: Case) -> tuple[str, Answer]:
        """The same, for a book whose last rule always applies."""
        found = self.first(case)
        assert found is not None
        return found
