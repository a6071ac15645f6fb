"""Chooses the labelled conversations on which a judge is examined."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from keptword.calibration.label_files import LabelRow, labels_in_logs, read_label_rows
from keptword.calibration.matching import Identity, match_labels
from keptword.core.errors import InputError
from keptword.core.report import DIMENSIONS
from keptword.core.trajectory import Trajectory
from keptword.formats.files import STDIN, log_files
from keptword.formats.reading import read_trajectories
from keptword.grading.judging.cases import JudgeCase, prepare_case
from keptword.judge.criteria import criteria_of
from keptword.policy.model import Policy
from keptword.runs.reader import is_run
from keptword.workflows.probe.planting import KINDS, plant_faults

Labelled = tuple[Trajectory, Mapping[str, str]]

# Enough for a judge to make one error and still come within the default limit.
_FAULTS_PER_KIND = 100


class Example(NamedTuple):
    """`labels` holds pass or fail, by criterion."""

    case: JudgeCase
    labels: dict[str, str]


class ExampleSet(NamedTuple):
    """`left_out` counts the labels that were unmatched, tied, or not independent of another."""

    examples: list[Example]
    left_out: dict[str, int]
    errors: list[InputError]


def gather_examples(
    paths: list[str], labels: Path | None, format: str | None, policy: Policy, *, may_plant: bool
) -> ExampleSet:
    """With no `labels`, a log gives its `expert_labels`, and a run those made in review.

    Where there are none of those either, and it `may_plant`, faults are planted.
    """
    items = list(read_trajectories(paths, format=format))
    logs = [item for item in items if isinstance(item, Trajectory)]
    names = [*DIMENSIONS, *(criterion.id for criterion in policy.criteria)]
    rows = list(read_label_rows(labels, names) if labels else _labels_beside(paths, names))
    matched = match_labels(rows, [Identity(log.id, log.arm, log.trial) for log in logs])
    errors = [item for item in items if isinstance(item, InputError)] + matched.errors
    left_out = {
        "name no conversation of the logs": len(matched.unmatched),
        "have no majority among their reviewers": len(matched.tied),
    }
    if may_plant and not (labels or rows):
        examples, _ = _independent(_planted(logs, policy), policy)
    else:
        labelled = ((logs[position], verdicts) for position, verdicts in matched.verdicts.items())
        examples, left_out["repeat a conversation, case or customer"] = _independent(
            labelled, policy
        )
    if not examples:
        raise next(iter(errors), None) or InputError(
            "no conversation is labelled pass or fail on a criterion of the judge",
            remedy=f"Label some of {', '.join(c.id for c in criteria_of(policy))}, "
            "in --labels or under expert_labels in the log.",
        )
    return ExampleSet(examples, {why: count for why, count in left_out.items() if count}, errors)


def _planted(logs: list[Trajectory], policy: Policy) -> Iterator[Labelled]:
    """Each fault is a failure, and the conversation that it was planted in stands for a pass."""
    criteria = {criterion.id for criterion in criteria_of(policy)}
    kinds = [kind for kind in KINDS if kind.dimension in criteria]
    faults = plant_faults(logs, policy, seed=0, per_kind=_FAULTS_PER_KIND, kinds=kinds).faults
    # A conversation gives one fault a criterion, and no kind should always be the one.
    Random(0).shuffle(faults)
    for fault in faults:
        cluster = fault.original.cluster_id or fault.original.case_id or f"#{fault.position}"
        for log, label in ((fault.change.trajectory, "fail"), (fault.original, "pass")):
            yield replace(log, cluster_id=cluster), {fault.kind.dimension: label}


def _labels_beside(paths: list[str], names: list[str]) -> Iterator[LabelRow | InputError]:
    runs = [path for path in paths if is_run(Path(path))]
    logs = log_files(path for path in paths if path not in (*runs, STDIN))
    return chain(labels_in_logs(logs, names), *(read_label_rows(Path(r), names) for r in runs))


def _independent(labelled: Iterable[Labelled], policy: Policy) -> tuple[list[Example], int]:
    """The bounds assume independence, so each cluster gives its first label of each class."""
    examples, repeats = [], 0
    seen: set[tuple[str, str, str]] = set()
    for log, verdicts in labelled:
        if (case := prepare_case(log, policy)) is None:
            continue
        groups = {case.transcript.evidence_hash, log.cluster_id or log.case_id}
        criteria = {criterion.id: criterion for criterion in case.criteria}
        labels = {}
        for name, given in verdicts.items():
            is_exempt = name in criteria and criteria[name].may_not_apply
            label = "pass" if is_exempt and given == "not_applicable" else given
            if name in criteria and label in ("pass", "fail"):
                keys = {(group, name, label) for group in groups if group is not None}
                if seen.isdisjoint(keys):
                    labels[name] = label
                    seen |= keys
                else:
                    repeats += 1
        if labels:
            examples.append(Example(case, labels))
    return examples, repeats
