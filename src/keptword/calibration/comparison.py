"""Compares a run's reports with labels."""

from collections.abc import Callable

from msgspec import Struct

from keptword.calibration.agreement import DimensionAgreement, agreement_by_dimension
from keptword.calibration.disputes import contradiction
from keptword.calibration.matching import MatchedLabels, Verdicts
from keptword.core.report import Dimension, Verdict
from keptword.core.trajectory import Trajectory
from keptword.runs.reader import Run

CallReader = Callable[[Trajectory], Trajectory]


class Disagreement(Struct, kw_only=True):
    """`contradiction` is what the record shows against the label, if it is disputed."""

    trajectory_id: str
    position: int
    dimension: Dimension
    label: Verdict
    verdict: Verdict
    contradiction: str | None


class Calibration(Struct, kw_only=True):
    """Disputed labels stay in every figure but `agreement_without_disputed`.

    `dimensions` counts every label, and `blind_sample` only blind votes. `not_sampled` counts the
    labelled conversations outside the sample, and `sampled_not_blind` those in it that no blind
    vote settles.
    """

    schema: str = "keptword.calibration/1"
    conversations: int
    labelled_conversations: int
    labels: int
    agreement: float | None
    agreement_without_disputed: float | None
    dimensions: dict[Dimension, DimensionAgreement]
    blind_sample: dict[Dimension, DimensionAgreement]
    not_sampled: int
    sampled_not_blind: int
    disputed: list[Disagreement]
    other_disagreements: list[Disagreement]
    unmatched_ids: list[str]
    tied_labels: list[str]


def compare_with_labels(
    run: Run, labels: MatchedLabels, sample: Verdicts, read: CallReader
) -> Calibration:
    """`read` fills in the status and effect of a trajectory's calls."""
    dimensions = _agreement(run, labels.verdicts)
    disagreements = [
        item
        for position, verdicts in labels.verdicts.items()
        for item in _disagreements(run, position, verdicts, read)
    ]
    disputed = [item for item in disagreements if item.contradiction]
    total = sum(measured.labels for measured in dimensions.values())
    agreed = total - len(disagreements)
    return Calibration(
        conversations=len(run),
        labelled_conversations=len(labels.verdicts),
        labels=total,
        agreement=_share(agreed, total),
        agreement_without_disputed=_share(agreed, total - len(disputed)),
        dimensions=dimensions,
        blind_sample=_agreement(run, sample),
        not_sampled=len(labels.verdicts.keys() - sample.keys()),
        sampled_not_blind=sum(not verdicts for verdicts in sample.values()),
        disputed=disputed,
        other_disagreements=[item for item in disagreements if not item.contradiction],
        unmatched_ids=labels.unmatched,
        tied_labels=labels.tied,
    )


def _agreement(run: Run, labelled: Verdicts) -> dict[Dimension, DimensionAgreement]:
    return agreement_by_dimension((run.report(at), verdicts) for at, verdicts in labelled.items())


def _disagreements(
    run: Run, position: int, labels: dict[str, Verdict], read: CallReader
) -> list[Disagreement]:
    report = run.report(position)
    return [
        Disagreement(
            trajectory_id=report.trajectory_id,
            position=position,
            dimension=result.dimension,
            label=label,
            verdict=result.verdict,
            contradiction=contradiction(
                read(run.trajectory(position)), report, result.dimension, label
            ),
        )
        for result in report.dimensions
        if (label := labels.get(result.dimension, result.verdict)) != result.verdict
    ]


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None
