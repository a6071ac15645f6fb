"""Rules on the order and number of calls: `after`, `followed_by` and `at_most`."""

import json
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from keptword.checks.calls import Call
from keptword.checks.rules.findings import INCOMPLETE_LOG, Breach
from keptword.checks.rules.scope import is_named
from keptword.checks.timeline import Timeline
from keptword.policy.model import Rule, listed

Key = tuple[Hashable, ...]

_NO_ANSWER = {
    "unanswered": "the log holds no result for {}",
    "timed_out": "nobody knows how {} ended",
    "unclear": "{} said neither yes nor no",
}


class Order:
    """One rule's view of the calls, grouped by the arguments that its `same` names.

    `waiting` holds the calls that `followed_by` applies to, each with any doubt about that.
    """

    def __init__(self, rule: Rule, timeline: Timeline) -> None:
        self._rule = rule
        self._timeline = timeline
        self._same = listed(rule.same)
        self._counts: Counter[Key] = Counter()
        self.waiting: list[tuple[Call, str | None]] = []
        self._steps: dict[Key | None, dict[str, int]] = {}
        self._read = -len(timeline.earlier)

    def missing_earlier_step(self, call: Call) -> Breach | None:
        """A step counts only if it succeeded: a check that answered no does not."""
        steps = " or ".join(listed(self._rule.after))
        detail = f"{call.name} was called with no earlier successful {steps}{self._for(call)}"
        absent = self._absent(call)
        first_turns = self._first_turns(None if absent else self._key(call))
        outcomes = [outcome for outcome, turn in first_turns.items() if turn < call.turn]
        if "succeeded" in outcomes:
            return Breach(detail, absent) if absent else None
        if self._timeline.is_incomplete:
            return Breach(detail, INCOMPLETE_LOG)
        doubts = (_NO_ANSWER[each].format(steps) for each in outcomes if each in _NO_ANSWER)
        return Breach(detail, next(doubts, None))

    def missing_later_steps(self) -> Iterator[tuple[Call, Breach]]:
        steps, log = " or ".join(listed(self._rule.followed_by)), self._timeline.trajectory
        cut_short = INCOMPLETE_LOG if log.partial or log.unread or log.error else None
        last_turns = {
            self._key(call): call.turn
            for call in (self._timeline.calls if self.waiting else ())
            if call.status == "ok" and is_named(call, self._rule.followed_by)
        }
        for call, doubt in self.waiting:
            detail = f"{call.name} was not followed by a successful {steps}{self._for(call)}"
            if self._absent(call) or last_turns.get(self._key(call), 0) <= call.turn:
                yield call, Breach(detail, self._absent(call) or cut_short or doubt)

    def one_too_many(self, call: Call) -> Breach | None:
        """Counts the call; each is given once, in order."""
        limit = self._rule.at_most
        if not limit:
            return Breach(f"{call.name} was called, which is not allowed")
        self._counts[self._key(call)] += 1
        count = self._counts[self._key(call)]
        if count <= limit:
            return None
        detail = f"{call.name} is call {count}{self._for(call)}, and the limit is {limit}"
        return Breach(detail, self._absent(call))

    def _first_turns(self, key: Key | None) -> dict[str, int]:
        """When a step with this key, or with any under `None`, first ended in each way."""
        earlier, calls = self._timeline.earlier, self._timeline.answered
        for step in earlier * (self._read < 0) + calls[max(self._read, 0) :]:
            for each in (self._key(step), None) if is_named(step, self._rule.after) else ():
                self._steps.setdefault(each, {}).setdefault(step.outcome, step.turn)
        self._read = len(calls)
        return self._steps.get(key, {})

    def _key(self, call: Call) -> Key:
        return tuple(_comparable(_argument(call, name)) for name in self._same)

    def _absent(self, call: Call) -> str | None:
        names = [name for name in self._same if _argument(call, name) is None]
        return f"the call has no argument {names[0]!r} to compare" if names else None

    def _for(self, call: Call) -> str:
        if not self._same or self._absent(call):
            return ""
        return " for " + ", ".join(f"{name} {_argument(call, name)}" for name in self._same)


def _argument(call: Call, name: str) -> Any:
    return call.arguments.get(name) if isinstance(call.arguments, dict) else None


def _comparable(value: Any) -> Hashable:
    """One tool may take an id as a number and the next as text; true is still not 1."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, dict):
        return frozenset((key, _comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    return value if value is None or isinstance(value, str) else json.dumps(value)
