"""How far reviewers agree so far, with the verifier and with each other."""

from collections import Counter
from itertools import combinations

from msgspec import Struct

from keptword.calibration.agreement import DimensionAgreement, agreement_by_dimension
from keptword.core.report import DIMENSIONS, Dimension
from keptword.runs.labels import Label, LabelStore, Resolution, person
from keptword.runs.reader import Run
from keptword.stats.interval import Interval, cohen_kappa


class PeerAgreement(Struct):
    """Over the conversations that at least two reviewers labelled."""

    pairs: int
    agreed: int
    kappa: Interval | None


class AgreementSoFar(Struct, kw_only=True):
    """`not_blind` counts the sampled conversations whose every reviewer knew the verdict.

    `on_sample` leaves them out, and `on_whole_sample` takes those reviewers' word for them.
    """

    labelled: int
    sampled: int
    not_blind: int
    disputed: int
    reviewers: Counter[str]
    on_sample: dict[Dimension, DimensionAgreement]
    on_whole_sample: dict[Dimension, DimensionAgreement]
    on_all: dict[Dimension, DimensionAgreement]
    between_reviewers: dict[str, PeerAgreement]


def agreement_so_far(run: Run, store: LabelStore) -> AgreementSoFar:
    groups = list(store.current().values())
    resolutions = store.resolved()
    sample = list(store.sample().values())
    not_blind = [resolutions[item.position] for item in sample if not item.reviewers]
    names = {person(label.reviewer): label.reviewer for labels in groups for label in labels}
    labelled = (name for labels in groups for label in labels for name in label.verdicts)
    between = {
        name: _between_reviewers(groups, name) for name in dict.fromkeys([*DIMENSIONS, *labelled])
    }
    return AgreementSoFar(
        labelled=len(resolutions),
        sampled=len(sample),
        not_blind=len(not_blind),
        disputed=sum(bool(item.waiting) for item in resolutions.values()),
        reviewers=Counter(names[person(label.reviewer)] for labels in groups for label in labels),
        on_sample=_with_verifier(run, sample),
        on_whole_sample=_with_verifier(run, sample + not_blind) if not_blind else {},
        on_all=_with_verifier(run, list(resolutions.values())),
        between_reviewers={name: found for name, found in between.items() if found.pairs},
    )


def _with_verifier(run: Run, resolutions: list[Resolution]) -> dict[Dimension, DimensionAgreement]:
    return agreement_by_dimension(
        (run.report(item.position), item.verdicts) for item in resolutions
    )


def _between_reviewers(groups: list[list[Label]], dimension: str) -> PeerAgreement:
    """A third reviewer has read the first two, so only those two count."""
    pairs = [
        (first.verdicts[dimension], second.verdicts[dimension])
        for labels in groups
        for first, second in combinations(labels[:2], 2)
        if dimension in first.verdicts and dimension in second.verdicts
    ]
    agreed = sum(first == second for first, second in pairs)
    return PeerAgreement(len(pairs), agreed, cohen_kappa(pairs))
