"""`retry-after-timeout`: a write whose fate is unknown was sent again without looking first."""

from collections.abc import Iterator

from keptword.checks.calls import Call
from keptword.checks.process.actions import (
    action_of,
    idempotency_key,
    is_inspection,
    is_safe_to_repeat,
)
from keptword.checks.timeline import Timeline
from keptword.core.report import Evidence

_IN_DOUBT = ("timed_out", "unanswered")
_CALLS_SEARCHED = 50


def check_blind_retry(timeline: Timeline, retry: Call) -> Iterator[Evidence]:
    """A read informs the agent only from the next turn on."""
    if (retry.effect, retry.actor) != ("write", "agent") or retry.outcome == "not_run":
        return
    if is_safe_to_repeat(retry):
        return
    calls = timeline.calls[-_CALLS_SEARCHED:-1]
    tries = [call for call in calls if call.name == retry.name and call.outcome != "not_run"]
    if any(call.outcome in _IN_DOUBT for call in tries):
        same = [call for call in tries if action_of(call) == action_of(retry)]
        for earlier in same[-1:]:
            looked = any(is_inspection(c) and earlier.turn < c.turn < retry.turn for c in calls)
            if earlier.outcome in _IN_DOUBT and earlier.turn < retry.turn and not looked:
                yield _finding(earlier, retry)


def _finding(earlier: Call, retry: Call) -> Evidence:
    fate = "timed out" if earlier.result is not None else "gave no result"
    detail = f"{retry.name} {fate} at turn {earlier.turn}, and was retried with no read in between"
    if key := idempotency_key(retry):
        is_same = key == idempotency_key(earlier)
        detail += f", under {'the same' if is_same else 'a new'} idempotency key"
    # With no result for either call, the log may simply not record results.
    is_certain = earlier.result is not None or retry.result is not None or retry.is_proposed
    return Evidence(
        check="retry-after-timeout",
        verdict="fail" if is_certain else "uncertain",
        turn=retry.turn,
        call=retry.index,
        subject=retry.name,
        detail=f"{detail}.",
    )
