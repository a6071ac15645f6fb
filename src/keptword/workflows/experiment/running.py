"""Runs an experiment's trials, grades them as any log is graded, and gates the result."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from keptword.checks.calls import with_readings
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.llm.client import Client
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.runs.writer import RunWriter
from keptword.sandbox.agents import Agent, AgentFunction
from keptword.sandbox.customers import ScriptedCustomer
from keptword.sandbox.episode import Episode
from keptword.sandbox.lanes import concurrently
from keptword.sandbox.models import ModelAgent, ModelCustomer
from keptword.sandbox.trial import Stage, Trial
from keptword.views.progress import progress
from keptword.workflows.compare.comparison import gate_run
from keptword.workflows.experiment.pinning import manifest_pins, manifest_settings
from keptword.workflows.experiment.plan import Experiment
from keptword.workflows.finishing import finish_run
from keptword.workflows.judging.runner import Judging, open_client, open_judging
from keptword.workflows.safe_grading import grade_safely


def run_experiment(experiment: Experiment, out: Path) -> Judging | None:
    """Start the experiment in `out`, or resume it there. A finished one is left as it is.

    Returns the judge that took part, which knows why a verdict was missing or only advice.
    """
    with RunWriter(
        out,
        kind="experiment",
        settings=manifest_settings(experiment),
        policy=store_policy(experiment.policy),
        pins=manifest_pins(),
    ) as writer:
        if writer.sealed:
            return None
        judging = _fill(writer, experiment)
        if "candidate" in experiment.arms:
            gate_run(writer)
        finish_run(writer, experiment.policy)
    return judging


def _fill(writer: RunWriter, experiment: Experiment) -> Judging | None:
    options = experiment.request.options
    # A run in which no model takes part has no ledger to store.
    folder = writer.path if experiment.players or options.model else None
    with (
        open_client(options, folder) as client,
        open_judging(options, experiment.policy, folder, client) as judging,
    ):
        _play_missing_trials(writer, experiment, client, options.concurrency)
        _grade_pairs(writer, experiment, judging, options.concurrency)
    return judging


def _play_missing_trials(
    writer: RunWriter, experiment: Experiment, client: Client, workers: int
) -> None:
    finished = {trajectory.id for trajectory in writer.trials()}
    # The arms take turns at going first, so that neither is favoured by a limit or a cache.
    turns = [pair[::-1] if index % 2 else pair for index, pair in enumerate(experiment.pairs())]
    missing = [trial for pair in turns for trial in pair if trial.id not in finished]
    customer = experiment.customer
    stage = Stage(
        experiment.suite,
        experiment.limits,
        experiment.request.seed,
        partial(ModelCustomer, customer, client) if customer else ScriptedCustomer,
    )
    stopped = threading.Event()

    def play(trial: Trial) -> None:
        trajectory = stage.play(trial, _joiner(experiment, trial.arm, client))
        trajectory = _excusing_the_customers_silence(trajectory, experiment.policy)
        # A trial that Ctrl-C cut short is no result, and is played again on resume.
        if not stopped.is_set():
            writer.store_trial(trajectory)

    try:
        with progress("Running", total=len(missing), unit="trial") as advance:
            for _ in concurrently([partial(play, trial) for trial in missing], workers):
                advance(1)
    finally:
        stopped.set()


def _joiner(experiment: Experiment, arm: str, client: Client) -> Callable[[Episode], Agent]:
    agent = experiment.arms[arm]
    if isinstance(agent, AgentFunction):
        return agent.join
    return partial(ModelAgent, agent, client, experiment.suite.instructions)


def _excusing_the_customers_silence(trajectory: Trajectory, policy: Policy) -> Trajectory:
    """An agent left waiting for an answer, with nothing done yet, has not failed its task."""
    if (
        trajectory.ended_by == "unanswered_question"
        and ("write", "ok")
        not in ((c.effect, c.status) for c in with_readings(trajectory).tool_calls)
        and "task_resolution" in grade_safely(trajectory, policy).critical_failures
    ):
        error = "the customer left the agent's question unanswered"
        return msgspec.structs.replace(trajectory, error=error)
    return trajectory


def _grade_pairs(
    writer: RunWriter, experiment: Experiment, judging: Judging | None, workers: int
) -> None:
    stored = {trajectory.id: trajectory for trajectory in writer.trials()}
    pairs = [[stored[trial.id] for trial in pair] for pair in experiment.pairs()]
    waiting = pairs[len(writer) // len(experiment.arms) :]

    def graded(index: int) -> tuple[int, list[Report]]:
        pair = [(trial, grade_safely(trial, experiment.policy)) for trial in waiting[index]]
        return index, judging.judge_together(pair) if judging else [report for _, report in pair]

    jobs = [partial(graded, index) for index in range(len(waiting))]
    reports = {}
    with progress("Grading", total=len(waiting) * len(experiment.arms), unit="trial") as advance:
        for index, pair_reports in concurrently(jobs, workers if judging else 1):
            reports[index] = pair_reports
            advance(len(pair_reports))
    rows = [row for i, pair in enumerate(waiting) for row in zip(pair, reports[i], strict=True)]
    for trajectory, report in rows[len(writer) % len(experiment.arms) :]:
        writer.append(trajectory, report)
