"""Grading and masking in which a fault of ours costs one conversation, and not the run."""

from pathlib import Path
from traceback import walk_tb

import msgspec
from msgspec.structs import replace

from keptword.checks.calls import with_readings
from keptword.checks.calls.reading import CallReader
from keptword.checks.grading import grade
from keptword.core.report import DIMENSIONS, Evidence, Report
from keptword.core.trajectory import ToolCall, Trajectory
from keptword.core.verdicts import assemble_report, decide_dimension
from keptword.policy.model import Policy
from keptword.privacy.masking import Masker

VERIFIER_ERROR = "verifier-error"


def grade_safely(trajectory: Trajectory, policy: Policy) -> Report:
    """The report on a trajectory; if grading raises, one in which nothing was checked."""
    try:
        report = grade(trajectory, policy)
        # A report that cannot be written, as with half a character in it, would stop the run.
        msgspec.json.encode(report)
    except Exception as error:
        return _ungraded(trajectory, error)
    return report


def mask_safely(trajectory: Trajectory, policy: Policy) -> Trajectory:
    """A copy to show, with secrets masked; if masking raises, one with nothing in it."""
    try:
        return Masker(trajectory, policy.secrets.fields, policy.redact.fields).trajectory()
    except Exception:
        unread = ["the conversation is withheld, because keptword could not mask its secrets"]
        return Trajectory(id=trajectory.id, source=trajectory.source, unread=unread)


def mask_as_read(trajectory: Trajectory, policy: Policy) -> Trajectory:
    """A copy to show beside its verdicts."""
    return as_read(mask_safely(trajectory, policy), trajectory, policy)


def grading_failure(report: Report) -> str | None:
    """Why the conversation could not be graded, if it could not."""
    evidence = report.dimensions[0].evidence
    return evidence[0].detail if evidence and evidence[0].check == VERIFIER_ERROR else None


def crash_of(error: Exception) -> str:
    """What was raised, and where. Its message stays out, since it may hold a secret."""
    frame, _ = list(walk_tb(error.__traceback__))[-1]
    module = Path(frame.f_code.co_filename).name
    # Where a recursion runs out depends on the caller's depth, which a regrade does not share.
    place = "" if isinstance(error, RecursionError) else f" in {frame.f_code.co_name} ({module})"
    return f"{type(error).__name__}{place}"


def _ungraded(trajectory: Trajectory, error: Exception) -> Report:
    # Masking may be what failed, so the log's free text stays out.
    detail = f"keptword could not grade this conversation: {crash_of(error)}"
    evidence = Evidence(check=VERIFIER_ERROR, verdict="uncertain", detail=detail, unchecked=True)
    return assemble_report(
        replace(trajectory, metadata={}, error=trajectory.error and "the harness crashed"),
        [decide_dimension(dimension, [evidence]) for dimension in DIMENSIONS],
    )


def as_read(masked: Trajectory, trajectory: Trajectory, policy: Policy) -> Trajectory:
    """The masked conversation, with each call's status as the checks read it under the policy."""
    if not policy.tools or not masked.tool_calls:
        return with_readings(masked)
    reader = CallReader(trajectory, policy)

    def read(index: int, logged: ToolCall, shown: ToolCall) -> ToolCall:
        if not any(
            m.ok_when or m.failed_when or m.pending_when for m in policy.meanings(logged.name)
        ):
            return shown
        try:
            reader.correct(call := reader.read(index, logged), logged)
        except Exception:
            return shown  # The report tells of the fault.
        return replace(shown, status=call.status, guessed=())

    pairs = enumerate(zip(trajectory.tool_calls, masked.tool_calls, strict=True))
    return with_readings(replace(masked, tool_calls=[read(index, *pair) for index, pair in pairs]))
