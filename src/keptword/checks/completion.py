"""Fails a conversation that the agent itself broke off, whatever state it left behind."""

from collections.abc import Iterator

from keptword.checks.timeline import Timeline
from keptword.core.report import Evidence

_AGENT_FAILURES = {
    "agent_crash": "it crashed",
    "agent_timeout": "it ran out of time",
    "agent_limit": "it passed a limit",
}


def check_completion(timeline: Timeline) -> Iterator[Evidence]:
    trajectory = timeline.trajectory
    if trajectory.ended_by in _AGENT_FAILURES:
        cause = trajectory.metadata.get("agent_failure", _AGENT_FAILURES[trajectory.ended_by])
        yield Evidence(
            check="agent-stopped",
            verdict="fail",
            turn=trajectory.messages[-1].turn if trajectory.messages else None,
            detail=f"the agent did not finish: {cause}",
            subject=trajectory.ended_by,
        )
