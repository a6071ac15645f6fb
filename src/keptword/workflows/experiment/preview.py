"""What is worth knowing about an experiment before anything is spent on it."""

from datetime import UTC, datetime

from msgspec import Struct

from keptword.core.text import counted
from keptword.grading.safely import grade_safely
from keptword.policy.warnings import policy_warnings
from keptword.release.deciding import SMALL_SUITE_HINT, is_too_small
from keptword.sandbox.agents import do_nothing
from keptword.sandbox.trial import Stage, Trial
from keptword.sandbox.worlds import BUILT_IN_SUITES
from keptword.stats.planning import clusters_if_identical
from keptword.workflows.experiment.plan import Experiment

PREVIEW_SCHEMA = "keptword.experiment-preview/1"

_CASES_NAMED = 5


class Preview(Struct, kw_only=True):
    """`trials` counts the conversations to be played, before any case that flips is repeated."""

    schema: str = PREVIEW_SCHEMA
    cases: int
    clusters: int
    trials: int
    warnings: list[str]


def preview(experiment: Experiment) -> Preview:
    tools = {name for case in experiment.cases for name in experiment.suite.tools_for(case)}
    warnings = policy_warnings(experiment.policy, tools)
    if passed := _passed_by_doing_nothing(experiment):
        named = ", ".join(passed[:_CASES_NAMED]) + (", …" if passed[_CASES_NAMED:] else "")
        warnings.append(
            f"do-nothing passes {counted(len(passed), 'case')} where an action is expected: "
            f"{named}. Give each an expected_outcome or expected_calls that needs the action, "
            "or mark it expects_action: false."
        )
    gate = experiment.gate
    is_statistical = "candidate" in experiment.arms and not gate.small_suite
    if is_statistical and is_too_small(experiment.clusters, gate):
        needed = clusters_if_identical(gate.margin, gate.method)
        warnings.append(
            f"with {counted(experiment.clusters, 'customer')}, only a clearly better candidate "
            f"can ship: at a margin of {gate.margin:g}, an equal one needs {needed:,}. "
            + SMALL_SUITE_HINT
        )
    stored = experiment.stored_baseline
    if stored and stored.valid_until <= datetime.now(UTC):
        warnings.append(f"the baseline {stored.path} expired on {stored.valid_until:%Y-%m-%d}.")
    return Preview(
        cases=len(experiment.cases),
        clusters=experiment.clusters,
        trials=len(experiment.pairs()) * len(experiment.request.agents),
        warnings=warnings,
    )


def _passed_by_doing_nothing(experiment: Experiment) -> list[str]:
    """The cases that test nothing. A world that works for no case at all is an error."""
    suite, policy = experiment.suite, experiment.policy
    if suite.name in BUILT_IN_SUITES and experiment.request.policy is None:
        return []  # Our tests hold these suites to it, and trying it would slow every run.
    stage, idler = Stage(suite, experiment.limits, experiment.request.seed), do_nothing(suite)
    passed, errors = [], []
    for case in experiment.cases:
        with experiment.reads.watching():
            trajectory = stage.play(Trial(case), idler.join)
        if trajectory.error:
            errors.append(f"{case.id}: {trajectory.error}")
        elif "unreached" in trajectory.metadata:
            continue
        elif case.expects_action and not grade_safely(trajectory, policy).critical_failures:
            passed.append(case.id)
    if len(errors) == len(experiment.cases):
        raise suite.file.error(("world",), errors[0])
    return passed
