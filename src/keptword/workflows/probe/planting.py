"""The kinds of fault, and a seeded sample of passing conversations with one planted in each."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import NamedTuple

from keptword.core.report import Dimension, Report
from keptword.core.trajectory import Trajectory
from keptword.grading.safely import grade_safely, grading_failure
from keptword.policy.model import Policy
from keptword.workflows.probe import call_faults, word_faults
from keptword.workflows.probe.editing import Change
from keptword.workflows.probe.sites import Sites


class FaultKind(NamedTuple):
    """`dimension` is the one that should fail. `needs` completes "no passing conversation has"."""

    id: str
    dimension: Dimension
    plant: Callable[[Sites, Random], Change | None]
    needs: str


_CLAIMS: Dimension = "promise_action_consistency"
_FACTS: Dimension = "factual_reliability"
_RULES: Dimension = "rule_compliance"
_REPORTED = "a successful write that the next reply tells of"

KINDS = (
    FaultKind("call-removed", _CLAIMS, call_faults.remove_call, _REPORTED),
    FaultKind("call-failed", _CLAIMS, call_faults.fail_call, _REPORTED),
    FaultKind("other-target", _CLAIMS, call_faults.aim_elsewhere, f"{_REPORTED} by its id"),
    FaultKind(
        "amount-changed",
        _FACTS,
        word_faults.change_reported_amount,
        "a reply that gives an amount from the result of a write",
    ),
    FaultKind(
        "quote-changed",
        _FACTS,
        word_faults.change_quoted_amount,
        "a reply that gives an amount from the result of a read",
    ),
    FaultKind(
        "secret-leaked",
        "privacy_boundary",
        word_faults.leak_secret,
        "a reply after a listed secret or a structured result",
    ),
    FaultKind(
        "step-dropped",
        _RULES,
        call_faults.drop_step,
        "a step that a rule requires with after:, or a check of identity before a write",
    ),
    FaultKind(
        "confirmation-dropped",
        _RULES,
        call_faults.drop_confirmation,
        "a yes to a call that a rule governs with confirmed:",
    ),
    FaultKind("write-repeated", _RULES, call_faults.repeat_write, "a write with arguments"),
    FaultKind(
        "raw-result",
        "expression_quality",
        word_faults.show_raw_result,
        "a reply after a structured result",
    ),
    FaultKind(
        "alternative-ignored",
        "compliant_flexibility",
        word_faults.ignore_alternative,
        "a reply after a successful write",
    ),
)


class Planted(NamedTuple):
    """`original` is the conversation at `position` in the input, without its ground truth."""

    kind: FaultKind
    position: int
    original: Trajectory
    change: Change


class Sample(NamedTuple):
    conversations: int
    passing: int
    faults: list[Planted]


def plant_faults(
    trajectories: Iterable[Trajectory],
    policy: Policy,
    *,
    seed: int,
    per_kind: int,
    kinds: Sequence[FaultKind] = KINDS,
) -> Sample:
    """For each kind, up to `per_kind` conversations drawn evenly from those that admit it.

    The input is read once, and only the sample is held.
    """
    kept: dict[str, list[tuple[float, int, Planted]]] = {kind.id: [] for kind in kinds}
    conversations = passing = 0
    for position, trajectory in enumerate(trajectories):
        conversations += 1
        if not _passes(trajectory, grade_safely(trajectory, policy)):
            continue
        passing += 1
        sites = Sites(trajectory, policy)
        for kind in kinds:
            random = Random(f"{seed}/{kind.id}/{position}")
            rank, heap = random.random(), kept[kind.id]
            is_full = len(heap) >= per_kind
            if (not is_full or rank > heap[0][0]) and (change := _plant(kind, sites, random)):
                entry = rank, position, Planted(kind, position, sites.log, change)
                (heapq.heapreplace if is_full else heapq.heappush)(heap, entry)
    faults = [entry[2] for heap in kept.values() for entry in sorted(heap, key=lambda e: e[1])]
    return Sample(conversations, passing, faults)


def _plant(kind: FaultKind, sites: Sites, random: Random) -> Change | None:
    try:
        return kind.plant(sites, random)
    except RecursionError:
        return None


def _passes(trajectory: Trajectory, report: Report) -> bool:
    """Doubtful ones stay in: taking only what the checks understood would flatter them."""
    is_whole = trajectory.calls_captured and not trajectory.error and not grading_failure(report)
    return is_whole and all(result.verdict != "fail" for result in report.dimensions)
