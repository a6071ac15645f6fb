"""Settles everything about an experiment, and finds its mistakes, before anything is spent."""

from dataclasses import dataclass
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import msgspec

from keptword.checks.policies import open_policy
from keptword.core.errors import ConfigError
from keptword.grading.judging.options import JudgeOptions
from keptword.llm.client import check_model
from keptword.policy.mismatch import find_mismatch
from keptword.policy.model import Policy
from keptword.release.gate import Gate, SliceRule, gate_from, load_gate
from keptword.release.limits import watched_checks
from keptword.sandbox.agents import AgentFunction, load_function
from keptword.sandbox.cases import LONGEST_TRIAL_SECONDS, MUST_PASS, Case, Limits
from keptword.sandbox.models import Player, load_player, names_a_model
from keptword.sandbox.reads import Reads
from keptword.sandbox.suite import Suite, load_suite
from keptword.sandbox.trial import Trial
from keptword.workflows.experiment.baseline import STORE_ANEW, StoredBaseline, open_baseline


@dataclass(frozen=True, kw_only=True)
class ExperimentRequest:
    """An experiment as the user asks for it. Where a field is `None`, the suite decides."""

    suite: str
    agent: str | None = None
    candidate: str | None = None
    baseline: Path | None = None
    customer: str | None = None
    trials: int = 1
    cases: int | None = None
    seed: int = 0
    policy: Path | None = None
    gate: Path | None = None
    small_suite: bool = False
    guard: bool = False
    pinned: tuple[Path, ...] = ()
    time_limit: float | None = None
    options: JudgeOptions

    @property
    def agents(self) -> dict[str, str]:
        """The names of those that play, by arm."""
        if self.baseline:
            return {"candidate": self.candidate or self.agent or ""}
        names = {"baseline": self.agent, "candidate": self.candidate}
        return {arm: name for arm, name in names.items() if name is not None}

    @property
    def guarded_arm(self) -> str | None:
        return list(self.agents)[-1] if self.guard else None

    def __post_init__(self) -> None:
        if self.agent is None and not (self.baseline and self.candidate):
            raise ConfigError("no agent is named", remedy="Give --agent.")
        if self.baseline and self.agent and self.candidate:
            problem = "--baseline, --agent and --candidate make three arms"
            raise ConfigError(problem, remedy="Give --baseline RUN with one agent.")
        if self.small_suite and "candidate" not in self.agents:
            problem = "--small-suite compares two arms"
            raise ConfigError(problem, remedy="Give --candidate or --baseline too.")
        for path in self.pinned:
            if not (path.is_file() or path.is_dir()):
                raise ConfigError("there is no such file or folder to pin", str(path))
        if self.time_limit is not None and not 0 < self.time_limit <= LONGEST_TRIAL_SECONDS:
            raise ConfigError(
                f"--time-limit takes seconds, above 0 and up to {LONGEST_TRIAL_SECONDS}"
            )


@dataclass(frozen=True, kw_only=True)
class Experiment:
    request: ExperimentRequest
    suite: Suite
    cases: list[Case]
    limits: Limits
    arms: dict[str, AgentFunction | Player | StoredBaseline]
    customer: Player | None
    policy: Policy
    gate: Gate
    reads: Reads

    @property
    def players(self) -> list[Player]:
        return [part for part in (*self.arms.values(), self.customer) if isinstance(part, Player)]

    @property
    def stored_baseline(self) -> StoredBaseline | None:
        baseline = self.arms["baseline"]
        return baseline if isinstance(baseline, StoredBaseline) else None

    @property
    def options(self) -> JudgeOptions:
        """What a judge said about a stored baseline has been paid for."""
        baseline = self.request.baseline
        return self.request.options.reusing_runs_among([str(baseline)] if baseline else [])

    @property
    def clusters(self) -> int:
        return len({case.cluster_id or case.id for case in self.cases})

    def pairs(self) -> list[list[Trial]]:
        """Each repeat of each case, with one trial for each arm."""
        repeats = [(case, number) for case in self.cases for number in range(self.request.trials)]
        return [
            [
                Trial(case, number, arm, index * len(self.arms) + offset)
                for offset, arm in enumerate(self.arms)
            ]
            for index, (case, number) in enumerate(repeats)
        ]

    def repeats_of(self, case_ids: set[str]) -> list[list[Trial]]:
        """The pairs that follow the planned ones. A stored baseline joins where it can."""
        first, stored = self.request.trials, self.stored_baseline
        positions = count(len(self.cases) * first * len(self.arms))
        return [
            [
                Trial(case, number, arm, next(positions))
                for arm in self.arms
                if arm == "candidate" or stored is None or stored.has(Trial(case, number))
            ]
            for case in self.cases
            if case.id in case_ids
            for number in range(first, first + self.gate.repeats)
        ]


def plan_experiment(request: ExperimentRequest) -> Experiment:
    """Load the suite, its policy and the agents. This imports the user's code."""
    reads = Reads([Path.cwd()])
    if Path(request.suite).exists():
        path = Path(request.suite).resolve()
        reads.folders.append(path if path.is_dir() else path.parent)
    with reads.watching():
        suite = load_suite(request.suite, request.seed)
        reads.folders += filter(None, (_folder_of(n, suite) for n in request.agents.values()))
        agents = {arm: _load_agent(name, suite) for arm, name in request.agents.items()}
    cases = suite.cases[: request.cases]
    policy = open_policy(request.policy or suite.policy_path)
    gate = _suite_gate(suite)
    if request.gate:
        gate = load_gate(request.gate).also_never_failing(gate.never_fail or [])
    if any(MUST_PASS in case.slices for case in cases):
        gate = msgspec.structs.replace(gate, slices={MUST_PASS: SliceRule(floor=1)} | gate.slices)
    if request.small_suite:
        gate = gate_from(msgspec.to_builtins(gate) | {"small_suite": True})
    if "candidate" in agents:
        watched_checks(gate, policy)
        if gate.k > request.trials:
            raise ConfigError(f"the gate compares pass^{gate.k}", remedy=f"Give --trials {gate.k}.")
    stored = (
        {"baseline": _baseline(request, request.baseline, suite, cases)} if request.baseline else {}
    )
    limits = suite.terms.limits
    experiment = Experiment(
        request=request,
        suite=suite,
        cases=cases,
        limits=msgspec.structs.replace(limits, seconds=request.time_limit or limits.seconds),
        arms={**stored, **agents},
        customer=load_player(request.customer) if request.customer else None,
        policy=policy,
        gate=gate,
        reads=reads,
    )
    for player in experiment.players:
        check_model(player.model, request.options.limits)
    return experiment


def _load_agent(name: str, suite: Suite) -> AgentFunction | Player:
    return load_player(name) if names_a_model(name) else load_function(name, suite)


def _folder_of(agent: str, suite: Suite) -> Path | None:
    """Where a Python agent's prompts may lie, if it is installed from somewhere else.

    It is found without importing it, since that is when many agents read them.
    """
    module, is_python, _ = suite.terms.agents.get(agent, agent).partition(":")
    try:
        found = find_spec(module.partition(".")[0]) if is_python else None
    except ValueError:
        return None
    if found and found.submodule_search_locations:
        return Path(next(iter(found.submodule_search_locations)))
    return Path(found.origin).parent if found and found.origin and found.has_location else None


def _baseline(
    request: ExperimentRequest, path: Path, suite: Suite, cases: list[Case]
) -> StoredBaseline:
    stored = open_baseline(path, suite)
    pins = stored.pins
    if pins.trials < request.trials:
        problem = f"holds {pins.trials} of the {request.trials} trials of each case"
        raise ConfigError(problem, str(path), f"Give --trials {pins.trials}, or store it anew.")
    if pins.seed != request.seed:
        raise ConfigError("was played with another seed", str(path), f"Give --seed {pins.seed}.")
    if (pins.customer is None) != (request.customer is None):
        problem = "was played with another kind of customer"
        raise ConfigError(problem, str(path), "Give --customer to both runs, or to neither.")
    if not any(stored.has(Trial(case)) for case in cases):
        problem = "holds none of this suite's cases as they are now"
        if not pins.case_hashes:
            problem += ": a run of 0.1.0 fits only while no case, tool or instruction has changed"
        raise ConfigError(problem, str(path), STORE_ANEW)
    return stored


def _suite_gate(suite: Suite) -> Gate:
    try:
        return msgspec.convert(suite.terms.gate, Gate)
    except msgspec.ValidationError:
        keys, problem, remedy = find_mismatch(suite.terms.gate, Gate)
        raise suite.file.error(("gate", *keys), problem, remedy) from None
