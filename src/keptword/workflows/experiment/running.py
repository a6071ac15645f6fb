"""Runs an experiment's trials, grades them as any log is graded, and gates the result."""

import logging
import threading
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec

from keptword.checks.calls import with_readings
from keptword.core.errors import ConfigError
from keptword.core.report import Report
from keptword.core.text import counted
from keptword.core.trajectory import Trajectory
from keptword.grading.finishing import finish_run
from keptword.grading.judging.runner import Judging, open_client, open_judging
from keptword.grading.safely import grade_safely
from keptword.guard.guard import Guard
from keptword.llm.client import Client
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.release import pairing
from keptword.release.outcomes import outcome_of
from keptword.release.small_suite import worth_repeating
from keptword.runs.reader import Run
from keptword.runs.writer import RunWriter
from keptword.sandbox.agents import AgentFunction
from keptword.sandbox.customers import ScriptedCustomer
from keptword.sandbox.lanes import concurrently
from keptword.sandbox.models import ModelAgent, ModelCustomer
from keptword.sandbox.trial import Stage, Trial
from keptword.views.naming import date_and_time
from keptword.views.output.progress import progress
from keptword.workflows.compare.comparison import gate_run
from keptword.workflows.experiment.baseline import StoredBaseline
from keptword.workflows.experiment.pinning import ReadsRecord, manifest_pins, manifest_settings
from keptword.workflows.experiment.plan import Experiment

_LOG = logging.getLogger("keptword")


def run_experiment(experiment: Experiment, out: Path) -> Judging | None:
    """Start the experiment in `out`, or resume it there. A finished one is left as it is.

    Returns the judge that took part, which knows why a verdict was missing or only advice.
    """
    if any(out.resolve().is_relative_to(path.resolve()) for path in experiment.request.pinned):
        raise ConfigError("lies in a pinned folder", str(out), "Choose another --out.")
    with RunWriter(
        out,
        kind="experiment",
        settings=manifest_settings(experiment),
        policy=store_policy(experiment.policy),
        pins=manifest_pins(),
    ) as writer:
        record = ReadsRecord(writer, experiment)
        started = date_and_time(writer.manifest.created_at)
        if writer.sealed:
            _LOG.warning(
                f"no agent was run: this only replays the result that {out} has held since "
                f"{started}. To play the trials again, choose another --out."
            )
            return None
        if earlier := sum(1 for _ in writer.trials()):
            _LOG.warning(f"resuming the run of {started}, with {counted(earlier, 'trial')} kept.")
        judging = _fill(writer, experiment, record)
        if "candidate" in experiment.arms:
            gate_run(writer)
        finish_run(writer, experiment.policy)
    return judging


def _fill(writer: RunWriter, experiment: Experiment, record: ReadsRecord) -> Judging | None:
    options = experiment.options
    # A run in which no model takes part has no ledger to store.
    folder = writer.path if experiment.players or options.model else None
    with (
        open_client(options, folder) as client,
        open_judging(options, experiment.policy, folder, client) as judging,
    ):
        for pairs in _rounds(writer, experiment):
            _play_missing_trials(writer, experiment, pairs, client, record)
            record.update(with_modules=True)
            _grade_pairs(writer, experiment, pairs, judging)
    return judging


def _rounds(writer: RunWriter, experiment: Experiment) -> Iterator[list[list[Trial]]]:
    """The planned pairs; and once they are graded, the repeats of the cases that flipped."""
    planned, gate = experiment.pairs(), experiment.gate
    yield planned
    if gate.small_suite and "candidate" in experiment.arms:
        reports = islice(Run(writer.path, as_it_stands=True).reports(), 2 * len(planned))
        outcomes = [outcome_of(report, gate.metric, at) for at, report in enumerate(reports)]
        flipped = worth_repeating(pairing.pair(outcomes[0::2], outcomes[1::2]).cases)
        if repeats := experiment.repeats_of(flipped):
            yield repeats


def _play_missing_trials(
    writer: RunWriter,
    experiment: Experiment,
    pairs: list[list[Trial]],
    client: Client,
    record: ReadsRecord,
) -> None:
    finished = {trajectory.id for trajectory in writer.trials()}
    # The arms take turns at going first, so that neither is favoured by a limit or a cache.
    turns = [pair[::-1] if index % 2 else pair for index, pair in enumerate(pairs)]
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
        trajectory = _played(trial, experiment, stage, client)
        # A trial that Ctrl-C cut short is no result, and is played again on resume.
        if not stopped.is_set():
            record.update()
            writer.store_trial(trajectory)

    jobs = [partial(play, trial) for trial in missing]
    try:
        with experiment.reads.watching(), progress("Running", len(jobs), unit="trial") as advance:
            for _ in concurrently(jobs, experiment.request.options.concurrency):
                advance(1)
    finally:
        stopped.set()


def _played(trial: Trial, experiment: Experiment, stage: Stage, client: Client) -> Trajectory:
    agent, suite = experiment.arms[trial.arm], experiment.suite
    if isinstance(agent, StoredBaseline):
        return agent.copy_of(trial, suite.name)
    guard = Guard(experiment.policy) if trial.arm == experiment.request.guarded_arm else None
    if isinstance(agent, AgentFunction):
        trajectory = stage.play(trial, agent.join, guard)
    else:
        join = partial(ModelAgent, agent, client, suite.instructions)
        trajectory = stage.play(trial, join, guard)
    trajectory = _excusing_the_customers_silence(trajectory, experiment.policy)
    return _doubting_an_idle_pass(trajectory, experiment.policy)


def _doubting_an_idle_pass(trajectory: Trajectory, policy: Policy) -> Trajectory:
    """A log is no ground truth, so an agent that takes another way neither passes nor fails."""
    missed = trajectory.metadata.get("unreached")
    if not missed or trajectory.error or grade_safely(trajectory, policy).critical_failures:
        return trajectory
    error = (
        f"the agent never called {', '.join(missed)}, so the case tested nothing. "
        "If that is right, take it out of the case's reaches"
    )
    return msgspec.structs.replace(trajectory, error=error)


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
    writer: RunWriter, experiment: Experiment, pairs: list[list[Trial]], judging: Judging | None
) -> None:
    stored = {trajectory.id: trajectory for trajectory in writer.trials()}
    done = len(writer)
    waiting = [pair for pair in pairs if pair[-1].position >= done]

    def graded(index: int) -> tuple[int, list[Report]]:
        played = [stored[trial.id] for trial in waiting[index]]
        pair = [(trial, grade_safely(trial, experiment.policy)) for trial in played]
        return index, judging.judge_together(pair) if judging else [report for _, report in pair]

    jobs = [partial(graded, index) for index in range(len(waiting))]
    workers = experiment.request.options.concurrency if judging else 1
    reports = {}
    with progress("Grading", total=sum(map(len, waiting)), unit="trial") as advance:
        for index, pair_reports in concurrently(jobs, workers):
            reports[index] = pair_reports
            advance(len(pair_reports))
    for index, trials in enumerate(waiting):
        for trial, report in zip(trials, reports[index], strict=True):
            if trial.position >= done:
                writer.append(stored[trial.id], report)
