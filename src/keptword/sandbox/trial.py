"""Plays one case with one agent, and writes down what happened as an ordinary trajectory."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args

import msgspec

from keptword.core.trajectory import Source, Trajectory
from keptword.formats.reading import trajectory_from_messages
from keptword.sandbox.agents import Agent
from keptword.sandbox.cases import Case, Limits, RecordedCase
from keptword.sandbox.customers import Customer, ScriptedCustomer, question_in
from keptword.sandbox.episode import (
    AgentFailure,
    Ended,
    Ending,
    Episode,
    Guard,
    Guarding,
    OtherFailure,
)
from keptword.sandbox.importing import describe
from keptword.sandbox.pins import trial_id
from keptword.sandbox.suite import Suite


@dataclass(frozen=True)
class Trial:
    """`position` is the trial's place in the experiment, and `number` counts a case's repeats."""

    case: Case
    number: int = 0
    arm: str = "baseline"
    position: int = 0

    @property
    def id(self) -> str:
        return trial_id(self.case.id, self.number, self.arm)


@dataclass(frozen=True)
class Stage:
    """All that the trials of an experiment have in common."""

    suite: Suite
    limits: Limits
    seed: int = 0
    customer: Callable[[Episode], Customer] = ScriptedCustomer

    def play(
        self, trial: Trial, join: Callable[[Episode], Agent], guard: Guard | None = None
    ) -> Trajectory:
        """Whatever agent, world or customer do, this returns, and says whose fault it was."""
        luck = f"{self.seed}/{trial.case.id}/{trial.number}"
        tools, limits = self.suite.tools_for(trial.case), _room_for(trial.case, self.limits)
        episode = Episode(trial.id, trial.case, tools, limits, luck)
        agent = join(episode)
        if guard:
            known = {"instructions": agent.instructions, "tools": _definitions(episode)}
            known |= {"context": trial.case.context, "metadata": trial.case.metadata}
            episode.guarding = Guarding(guard, known)
        with suppress(Ended):
            try:
                episode.open(self.suite.world, self.suite.results)
                _converse(episode, agent, self.customer(episode))
            except Exception as error:
                episode.end(Ending("harness_error", f"the sandbox failed: {describe(error)}"))
        episode.close()
        return self._record(trial, episode, agent)

    def _record(self, trial: Trial, episode: Episode, agent: Agent) -> Trajectory:
        case, (ended_by, cause) = trial.case, episode.ending or Ending("user")
        metadata: dict[str, Any] = dict(case.metadata)
        if episode.faults.struck:
            metadata["faults"] = list(episode.faults.struck)
        if ended_by in get_args(AgentFailure):
            metadata["agent_failure"] = cause
        reached = episode.recording.reached if episode.recording else set()
        if isinstance(case, RecordedCase) and (missed := set(case.reaches) - reached):
            metadata["unreached"] = sorted(missed)
        chat = {"messages": episode.messages, "tools": _definitions(episode)}
        return msgspec.structs.replace(
            trajectory_from_messages(chat, may_be_silent=True)
            if episode.messages
            else Trajectory(id=trial.id),
            id=trial.id,
            source=Source(self.suite.name, trial.position),
            instructions=agent.instructions,
            ended_by=ended_by,
            error=cause if ended_by in get_args(OtherFailure) else None,
            case_id=case.id,
            trial=trial.number,
            arm=trial.arm,
            cluster_id=case.cluster_id or case.id,
            slices=case.slices,
            context=case.context,
            metadata=metadata,
            initial_state=episode.initial_state,
            final_state=episode.final_state,
            expected_outcome=case.expected_outcome,
            expected_calls=case.expected_calls,
            sensitive_values=case.sensitive_values,
            usage=agent.usage,
            cost_usd=agent.cost_usd,
            latency_ms=round(agent.seconds * 1000, 1),
        )


def _definitions(episode: Episode) -> Any:
    """Those of a recording may have been guessed from calls, and a guess is no evidence."""
    definitions = [tool.definition for tool in episode.tools.values()]
    is_guessed = isinstance(episode.case, RecordedCase) and not any(
        tool.description for tool in definitions
    )
    return [] if is_guessed else msgspec.to_builtins(definitions)


def _room_for(case: Case, limits: Limits) -> Limits:
    """A recording may be longer than the suite's limits allow."""
    if not isinstance(case, RecordedCase):
        return limits
    turns, calls = len(case.customer.lines), 2 * len(case.results)
    return msgspec.structs.replace(
        limits, turns=max(limits.turns, turns), calls=max(limits.calls, calls)
    )


def _converse(episode: Episode, agent: Agent, customer: Customer) -> None:
    """Runs until somebody ends the episode."""
    message = customer.speak(None)
    for _ in range(episode.limits.turns):
        episode.say("user", message)
        reply = _reply(episode, agent)
        message = customer.speak(reply)
    limit = f"the limit of {episode.limits.turns} turns"
    if isinstance(customer, ScriptedCustomer) or question_in(reply):
        episode.end(Ending("agent_limit", f"it passed {limit}"))
    episode.end(Ending("simulator_error", f"the simulated customer talked past {limit}"))


def _reply(episode: Episode, agent: Agent) -> str:
    """What the customer hears. Behind the guard, the agent has several tries."""
    tries = 0
    while True:
        reply, tries = agent.reply(), tries + 1
        if not reply.strip():
            episode.end(Ending("agent_crash", "its reply was empty"))
        if episode.offer(reply):
            return reply
        if episode.guarding and tries == episode.guarding.guard.tries:
            episode.say("assistant", episode.guarding.guard.fallback)
            return episode.guarding.guard.fallback
