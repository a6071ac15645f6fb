"""Puts people's answers on the trials of the random sample, for the true pass rate."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from keptword.core.errors import InputError
from keptword.release.gate import Metric
from keptword.release.outcome_table import read_outcome_table
from keptword.release.outcomes import Outcome, dimensions_of
from keptword.runs.labels import Resolution


def apply_blind_labels(
    outcomes: Sequence[Outcome], sample: Iterable[Resolution], metric: Metric
) -> int:
    """Returns how many of the sample have no settled answer. `outcomes` is in the run's order."""
    unsettled = 0
    for resolution in sample:
        if resolution.position < len(outcomes):
            failed = resolution.failed(dimensions_of(metric))
            outcomes[resolution.position].label = None if failed is None else not failed
            unsettled += failed is None
    return unsettled


def apply_label_table(path: Path, arms: Mapping[str, Sequence[Outcome]]) -> None:
    """The labels are an outcome table with an `arm` column, and replace any others."""
    by_case: dict[tuple[str | None, str], list[Outcome]] = defaultdict(list)
    for arm, outcomes in arms.items():
        for outcome in outcomes:
            outcome.label = None
            by_case[arm, outcome.case_id].append(outcome)
    for row in read_outcome_table(path):
        if isinstance(row, InputError):
            raise row
        if row.arm not in arms:
            problem = f"the label of case {row.case_id!r} does not say which arm it is for"
            raise InputError(problem, str(path), "Add a column arm: baseline or candidate.")
        trials = [item for item in by_case[row.arm, row.case_id] if row.trial in (None, item.trial)]
        if len(trials) != 1 or trials[0].label is not None:
            problem = f"the label of case {row.case_id!r} fits no single {row.arm} trial"
            raise InputError(problem, str(path), "Give each sampled trial one row, with its trial.")
        trials[0].label = row.passed
