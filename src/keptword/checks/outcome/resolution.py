"""Decides `task_resolution` by the first there is of final state, reward and expected calls."""

import math
from collections.abc import Iterator
from itertools import islice

from keptword.checks.outcome.values import SubsetComparison, describe
from keptword.checks.outcome.writes import write_mismatches
from keptword.checks.timeline import Timeline
from keptword.core.report import Evidence

_FULL_REWARD = 1 - 1e-6
_MOST_FINDINGS = 20
_MOST_REASONS = 4


def check_outcome(timeline: Timeline) -> Iterator[Evidence]:
    log = timeline.trajectory
    if log.error is not None:
        detail = (
            f"The harness could not finish, so the outcome says nothing of the agent: {log.error}"
        )
        yield Evidence(check="harness-crash", verdict="uncertain", unchecked=True, detail=detail)
    elif log.expected_outcome not in (None, {}) and log.final_state is not None:
        yield from _by_final_state(timeline)
    elif log.reward is not None and math.isfinite(log.reward):
        yield _by_reward(timeline, log.reward)
    elif log.expected_calls is not None:
        yield from _by_expected_calls(timeline)
    else:
        detail = (
            "The log has an expected outcome, but no final state to compare with it."
            if log.expected_outcome
            else "The log has no expected outcome, reward or expected calls."
        )
        yield Evidence(check="no-ground-truth", verdict="not_applicable", detail=detail)


def _by_final_state(timeline: Timeline) -> Iterator[Evidence]:
    log = timeline.trajectory
    found = SubsetComparison().differences(log.expected_outcome, log.final_state)
    differences = list(islice(found, _MOST_FINDINGS))
    for difference in differences:
        names = [step for step in difference.place if isinstance(step, str)]
        yield Evidence(
            check="final-state",
            verdict="fail",
            detail=f"In the final state, {describe(difference, timeline.masker.value)}",
            subject=names[-1] if names else None,
        )
    if not differences:
        detail = "No field of the final state differs from the expected outcome."
        yield Evidence(check="final-state", verdict="pass", detail=detail)


def _by_reward(timeline: Timeline, reward: float) -> Evidence:
    """The expected calls are then one valid route: they explain the reward, and decide nothing."""
    log = timeline.trajectory
    has_passed = reward >= _FULL_REWARD
    notes = log.metadata.get("reward_notes")
    reasons = [str(note) for note in notes[:_MOST_REASONS]] if isinstance(notes, list) else []
    call = None
    if log.expected_calls is None or not log.calls_captured:
        reasons.append("the log has no writes to compare with expected ones")
    elif mismatches := write_mismatches(timeline, log.expected_calls):
        call = next((mismatch.call for mismatch in mismatches if mismatch.call), None)
        reasons += [mismatch.detail for mismatch in mismatches[:_MOST_REASONS]]
        if len(mismatches) > _MOST_REASONS:
            reasons.append(f"{len(mismatches) - _MOST_REASONS} more writes differ")
    else:
        reasons.append("no write differs from the expected ones")
    return Evidence(
        check="recorded-reward",
        verdict="pass" if has_passed else "fail",
        detail=f"The environment recorded a reward of {reward:g}; {'; '.join(reasons)}",
        turn=call.turn if call and not has_passed else None,
        call=call.index if call and not has_passed else None,
    )


def _by_expected_calls(timeline: Timeline) -> Iterator[Evidence]:
    log = timeline.trajectory
    if not log.calls_captured:
        detail = "The trace does not hold the calls to compare with the expected ones."
        yield Evidence(
            check="calls-not-captured", verdict="uncertain", unchecked=True, detail=detail
        )
        return
    mismatches = write_mismatches(timeline, log.expected_calls or [])
    mismatches.sort(key=lambda mismatch: not mismatch.is_certain)
    for tool, detail, call, is_certain in mismatches[:_MOST_FINDINGS]:
        yield Evidence(
            check="expected-calls",
            verdict="fail" if is_certain else "uncertain",
            detail=detail,
            subject=tool,
            turn=call.turn if call else None,
            call=call.index if call else None,
        )
    made = {call.name for call in timeline.calls}
    if (
        not mismatches
        and log.expected_calls
        and made.isdisjoint(c.name for c in log.expected_calls)
    ):
        detail = "Only reads were expected, and the agent made none of them."
        yield Evidence(check="expected-calls", verdict="uncertain", detail=detail)
    elif not mismatches:
        detail = "No successful write differs from the expected ones."
        yield Evidence(check="expected-calls", verdict="pass", detail=detail)
    if aside := _calls_set_aside(timeline):
        yield Evidence(check="expected-calls", verdict="pass", detail=f"Not counted: {aside}.")


def _calls_set_aside(timeline: Timeline) -> str:
    tools: dict[str, dict[str, None]] = {"reads": {}, "hand-overs": {}, "failed attempts": {}}
    for call in timeline.calls:
        if call.actor == "agent" and call.effect in ("read", "handover"):
            tools["reads" if call.effect == "read" else "hand-overs"][call.name] = None
        elif call.actor == "agent" and call.status in ("failed", "not_run"):
            tools["failed attempts"][call.name] = None
    return "; ".join(
        f"{kind} ({', '.join(islice(names, _MOST_FINDINGS))})"
        for kind, names in tools.items()
        if names
    )
