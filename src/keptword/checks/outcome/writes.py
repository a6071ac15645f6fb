"""Matches the agent's successful writes with the expected ones, one to one and in any order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from keptword.checks.calls import Call
from keptword.checks.calls.naming import named_operation
from keptword.checks.calls.reading import effect_of
from keptword.checks.outcome.values import Comparison, describe, parsed_arguments, shown
from keptword.checks.timeline import Timeline
from keptword.core.trajectory import Effect, ExpectedCall

_MOST_FIELDS_NAMED = 3
_MOST_COMPARED = 20
_CHANGING = ("write", "unknown")
_UNSETTLED = {"pending": "was only accepted", "unknown": "has no result to show that it worked"}


class Mismatch(NamedTuple):
    """A write that is missing, unexpected or different; not `is_certain` if the log cannot say."""

    tool: str
    detail: str
    call: Call | None = None
    is_certain: bool = True


def write_mismatches(timeline: Timeline, expected: list[ExpectedCall]) -> list[Mismatch]:
    """Reads, hand-overs, failed attempts and the customer's own calls count on neither side."""
    wanted: dict[str, list[Any]] = defaultdict(list)
    made: dict[str, list[Call]] = defaultdict(list)
    effects = _ExpectedEffects(timeline)
    for item in expected:
        if effects.of(item) in _CHANGING:
            wanted[item.name].append(parsed_arguments(item.arguments))
    for call in timeline.calls:
        if call.effect in _CHANGING and call.actor == "agent":
            made[call.name].append(call)
    return [
        mismatch
        for tool in sorted(wanted.keys() | made.keys())
        for mismatch in _ToolWrites(timeline, tool, wanted[tool], made[tool]).mismatches()
    ]


class _ExpectedEffects:
    """An expected call has no result to go by, so a call of the same tool speaks for it."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._by_tool: dict[str, list[Call]] = defaultdict(list)
        for call in timeline.calls:
            self._by_tool[call.name].append(call)

    def of(self, expected: ExpectedCall) -> Effect | None:
        """None for a call that is the customer's to make."""
        calls = self._by_tool.get(expected.name, [])[:_MOST_COMPARED]
        if calls and (operation := named_operation(expected.arguments)):
            calls = [call for call in calls if named_operation(call.arguments) == operation]
        if calls:
            effects = [call.effect for call in calls if call.actor == "agent"]
            is_preview = all(call.outcome == "preview" for call in calls)
            return max(effects, key="read".__ne__, default=None) if not is_preview else "write"
        meanings = self._timeline.policy.meanings(expected.name)
        if len(meanings) == 1 and meanings[0].effect and not meanings[0].when:
            return meanings[0].effect
        return effect_of(expected.name, expected.arguments, self._timeline.trajectory)


class _ToolWrites:
    def __init__(self, timeline: Timeline, tool: str, wanted: list[Any], made: list[Call]) -> None:
        self._timeline = timeline
        self._tool = tool
        self._wanted = wanted
        self._made = made
        self._comparison = Comparison(timeline.policy.field_rules(tool))

    def mismatches(self) -> Iterator[Mismatch]:
        succeeded = [call for call in self._made if call.status == "ok"]
        missing, _, extra = self._match(self._wanted, succeeded)
        unsettled = [call for call in self._made if call.status in _UNSETTLED]
        missing, unconfirmed, stray = self._match(missing, unsettled)
        for call in unconfirmed:
            yield self._on(call, f"is as expected, but {_UNSETTLED[call.status]}", False)
        # Sorted, so that the order of the expected list changes nothing.
        for arguments in sorted(missing, key=repr):
            yield self._different(arguments, extra) if extra else self._missing(arguments)
        for call in extra:
            detail = f"was not expected: {self._shown(call.arguments)}"
            if call.effect == "unknown":
                detail += "; say under tools: in the policy whether it writes"
            yield self._on(call, detail, call.effect == "write")
        tried = set(map(self._comparison.fingerprint, self._wanted)) if stray else ()
        for call in stray:
            if self._comparison.fingerprint(parsed_arguments(call.arguments)) not in tried:
                yield self._on(call, f"was not expected, and {_UNSETTLED[call.status]}", False)

    def _match(
        self, wanted: list[Any], calls: list[Call]
    ) -> tuple[list[Any], list[Call], list[Call]]:
        """The unmatched arguments, the matched calls and the unmatched calls."""
        if not wanted or not calls:
            return wanted, [], calls
        pairs = self._comparison.pair(wanted, [parsed_arguments(call.arguments) for call in calls])
        used = set(pairs)
        return (
            [arguments for arguments, pair in zip(wanted, pairs, strict=True) if pair is None],
            [call for position, call in enumerate(calls) if position in used],
            [call for position, call in enumerate(calls) if position not in used],
        )

    def _different(self, arguments: Any, extra: list[Call]) -> Mismatch:
        """Takes from `extra` the call that is nearest to the expected one."""
        options = [
            list(self._comparison.differences(arguments, parsed_arguments(call.arguments)))
            for call in extra[:_MOST_COMPARED]
        ]
        differences = min(options, key=len)
        mask = self._timeline.masker.value
        fields = [describe(difference, mask) for difference in differences[:_MOST_FIELDS_NAMED]]
        if len(differences) > len(fields):
            fields.append(f"{len(differences) - len(fields)} more")
        return self._on(extra.pop(options.index(differences)), f"differs: {'; '.join(fields)}")

    def _missing(self, arguments: Any) -> Mismatch:
        log = self._timeline.trajectory
        failed = next((call for call in reversed(self._made) if call.status == "failed"), None)
        detail = f"{self._tool} was expected and not done: {self._shown(arguments)}"
        if failed:
            detail += f" (an attempt failed at turn {failed.turn})"
        return Mismatch(self._tool, detail, failed, not (log.partial or log.unread))

    def _on(self, call: Call, detail: str, is_certain: bool = True) -> Mismatch:
        return Mismatch(self._tool, f"{self._tool} at turn {call.turn} {detail}", call, is_certain)

    def _shown(self, arguments: Any) -> str:
        return shown(self._timeline.masker.value(parsed_arguments(arguments)))
