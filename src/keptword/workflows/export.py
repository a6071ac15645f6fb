"""Picks the conversations of a run that are safe to learn from, and writes them masked."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct, field

from keptword.core.report import DimensionResult, Report
from keptword.core.trajectory import Trajectory
from keptword.core.verdicts import MINIMUM_CONFIDENCE
from keptword.formats.fine_tuning import agent_calls, chat_example, named_arguments
from keptword.grading.safely import mask_safely
from keptword.policy.storage import restore_policy
from keptword.runs.labels import LabelStore, Resolution
from keptword.runs.layout import encode_line
from keptword.runs.reader import Run


class Exported(Struct):
    """`cleared` counts those written on a reviewer's word; `left_out` counts by reason."""

    written: int = 0
    cleared: int = 0
    left_out: Counter[str] = field(default_factory=Counter)


def export_run(
    run: Run, write: Callable[[bytes], object], advance: Callable[[int], None]
) -> Exported:
    policy = restore_policy(run.stored_policy())
    resolutions = LabelStore(run.path).resolved()
    result = Exported()
    for position, (trajectory, report) in enumerate(run.pairs()):
        advance(1)
        if reason := _objection(report, resolutions.get(position)) or _defect(trajectory):
            result.left_out[reason] += 1
            continue
        example = chat_example(mask_safely(trajectory, policy))
        if not example["messages"]:
            result.left_out["nothing that the agent said or did can be shown"] += 1
            continue
        write(encode_line(example))
        result.written += 1
        result.cleared += not report.eligible_as_automatic_learning_signal
    return result


def _objection(report: Report, labels: Resolution | None) -> str | None:
    """People outrank the verifier both ways, but only on the dimensions that they labelled."""
    if labels and "fail" in labels.verdicts.values():
        return "a reviewer failed it"
    if labels and labels.waiting:
        return "reviewers disagree, and a third has not decided"
    if report.eligible_as_automatic_learning_signal:
        return None
    doubts = [result for result in report.dimensions if _in_doubt(result)]
    if labels and all(labels.verdicts.get(result.dimension) == "pass" for result in doubts):
        return None
    if report.release_recommendation == "reject":
        return "rejected, and no reviewer has cleared it"
    if all(result.unchecked for result in doubts):
        return "partly unchecked, and no reviewer has cleared it"
    return "sent to review, and no reviewer has cleared it"


def _in_doubt(result: DimensionResult) -> bool:
    return result.verdict in ("fail", "uncertain") or result.confidence < MINIMUM_CONFIDENCE


def _defect(trajectory: Trajectory) -> str | None:
    """A gap in the log would teach a model to claim what nothing shows."""
    if trajectory.error is not None:
        return "the harness could not finish the conversation"
    if trajectory.partial or not trajectory.calls_captured:
        return "the log holds only part of the conversation"
    if any(call.result is None and call.result_turn is None for call in agent_calls(trajectory)):
        return "a call has no result in the log"
    if any(named_arguments(call, trajectory) is None for call in agent_calls(trajectory)):
        return "a call's arguments are not JSON"
    return None
