"""Makes one conversation into a case, and one that went well into faulty variants too."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from keptword.checks.calls import with_readings
from keptword.core.report import Report
from keptword.core.trajectory import ExpectedCall, ToolCall, Trajectory
from keptword.grading.safely import grade_safely
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.sandbox.cases import MUST_PASS
from keptword.sandbox.faults import FaultKind
from keptword.workflows.case.exchanges import Dialogue
from keptword.workflows.case.results import Recorded, recorded_results

Written = dict[str, Any]

_VARIANTS: dict[str, FaultKind] = {
    "fails": "error",
    "times-out": "timeout-before-commit",
    "only-accepted": "accepted",
}
# A conversation that fails only these made the right calls, for all that is known.
_ABOUT_WORDS = {"privacy_boundary", "factual_reliability"}


def without_ground_truth_of_a_world(log: Trajectory, report: Report, policy: Policy) -> Trajectory:
    """Beside a reward or a final state, expected calls stay only if they give the same verdict."""
    if log.expected_calls is None or (log.reward is None and log.final_state is None):
        return log
    by_calls = grade_safely(replace(log, reward=None, expected_outcome=None), policy)
    verdicts = {each.dimension("task_resolution").verdict for each in (report, by_calls)}
    return log if len(verdicts) == 1 else replace(log, expected_calls=None)


class CaseBuilder:
    """`log` holds stand-ins in place of secrets. `report` is that of the real conversation."""

    def __init__(self, log: Trajectory, dialogue: Dialogue, report: Report, policy: Policy) -> None:
        self._log = log
        self._dialogue = dialogue
        self._report = report
        self._policy = policy
        self._recorded = recorded_results(log, policy)
        self._expected = [c for c in log.expected_calls or () if not self._failed_attempts(c)]

    def case(self) -> Written:
        """Without its id, instructions and tools, which depend on the suite around it."""
        log, dialogue = self._log, self._dialogue
        greeting = {"agent_opened_with": dialogue.greeting} if dialogue.greeting else {}
        reaches = list(dict.fromkeys(item.result.label for item in self._needed()))
        expected = self._expected if self._expected or log.expected_calls == [] else None
        fields: Written = {
            "cluster_id": log.cluster_id if log.cluster_id != self._report.case_id else None,
            "slices": [*dict.fromkeys(log.slices + [MUST_PASS] * self._is_rejected)],
            "context": log.context | greeting,
            # It is full of customers' ids, and only a policy's rules can have a use for it.
            "metadata": log.metadata if b"metadata" in store_policy(self._policy) else None,
            "sensitive_values": log.sensitive_values,
            "customer": {"says": [exchange.said for exchange in dialogue.exchanges]},
            "last_words": dialogue.last_words,
            "results": [item.result for item in self._recorded],
            "reaches": reaches,
        }
        case = {key: value for key, value in fields.items() if value}
        case |= {} if expected is None else {"expected_calls": expected}
        case |= {} if reaches or any(self._expected_writes()) else {"expects_action": False}
        written: Written = msgspec.to_builtins(case)
        return written

    def variants(self, case_id: str) -> Iterator[Written]:
        """The customer leaves after the struck turn: the later lines answered a success."""
        struck = []
        for item in self._recorded if not self._is_rejected else ():
            fault = {"tool": _literally(item.call.name), **self._narrowing(item)}
            if not item.is_done_write or fault in struck:
                continue
            struck.append(fault)
            first = None
            for name, kind in _VARIANTS.items():
                variant: Written = {"id": f"{case_id}/{item.result.label}/{name}"}
                variant |= {"like": first} if first else self._cut_short_at(item, case_id)
                first = first or variant["id"]
                yield variant | {"faults": [fault | {"kind": kind}]}

    def unanswerable(self) -> list[ExpectedCall]:
        """The expected writes that were never made, for which a mended agent will ask."""
        if "task_resolution" not in self._report.critical_failures:
            return []
        return [call for call in self._expected_writes() if not self._attempts(call)]

    @property
    def _is_rejected(self) -> bool:
        return bool(self._report.critical_failures)

    def _needed(self) -> Iterator[Recorded]:
        """The calls without which a pass would mean nothing."""
        claims = self._report.dimension("promise_action_consistency").evidence
        cited = {item.call for item in claims if item.verdict == "fail"}
        is_trusted = _ABOUT_WORDS.issuperset(self._report.critical_failures)
        for item in self._recorded:
            if item.is_done_write:
                if is_trusted and self._log.expected_calls is None:
                    yield item
            elif item.place in cited and item.call.effect != "read" and item.call.status != "ok":
                yield item
        for call in self._log.expected_calls or ():
            yield from self._failed_attempts(call)[:1]

    def _attempts(self, expected: ExpectedCall) -> list[Recorded]:
        return [
            item
            for item in self._recorded
            if item.call.name == expected.name
            and _includes(item.call.arguments, expected.arguments, item.result.ignore)
        ]

    def _failed_attempts(self, expected: ExpectedCall) -> list[Recorded]:
        """No agent could make such a write succeed, so it cannot be expected of one."""
        attempts = [item for item in self._attempts(expected) if item.call.effect != "read"]
        return attempts if all(item.call.status == "failed" for item in attempts) else []

    def _expected_writes(self) -> list[ExpectedCall]:
        calls = [ToolCall(1, call.name, call.arguments) for call in self._expected]
        read = with_readings(replace(self._log, tool_calls=calls)).tool_calls
        return [e for e, call in zip(self._expected, read, strict=True) if call.effect == "write"]

    def _narrowing(self, write: Recorded) -> Written:
        """The arguments that tell this call from the tool's others."""
        own = write.call.arguments if isinstance(write.call.arguments, dict) else {}
        others = [
            item.call.arguments for item in self._recorded if item.call.name == write.call.name
        ]
        telling = {
            name: value
            for name, value in own.items()
            if not all(_includes(arguments, {name: value}, []) for arguments in others)
        }
        return {"arguments": telling} if telling else {}

    def _cut_short_at(self, write: Recorded, case_id: str) -> Written:
        lines = []
        for exchange in self._dialogue.exchanges:
            lines.append(exchange.said)
            if any(c.turn == write.call.turn for step in exchange.steps for c in step.calls):
                break
        return {
            "like": case_id,
            "customer": {"says": lines},
            "last_words": None,
            "expected_calls": None,
            "reaches": [write.result.label],
        }


def _includes(arguments: Any, part: Any, ignored: list[str]) -> bool:
    if not (isinstance(arguments, dict) and isinstance(part, dict)):
        return bool(arguments == part)
    return all(name in ignored or arguments.get(name) == value for name, value in part.items())


def _literally(tool: str) -> str:
    """A fault names its tool with a glob."""
    return "".join(f"[{letter}]" if letter in "*?[" else letter for letter in tool)
