"""Turns what `--agent` names into something that can take part in a trial."""

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from keptword.core.errors import ConfigError
from keptword.core.trajectory import Usage
from keptword.sandbox.episode import Ending, Episode
from keptword.sandbox.importing import describe, import_named
from keptword.sandbox.lanes import Lane, Overdue, Raised, SharedLoop, Starved
from keptword.sandbox.session import Session
from keptword.sandbox.suite import Suite
from keptword.sandbox.worlds.scripting import DoNothing

_EVENT_LOOP = SharedLoop()
# By package and class, so that none has to be imported. Frameworks raise these, or wrap them.
_PROVIDER_ERRORS = {
    ("openai", "APIError"),
    ("anthropic", "APIError"),
    ("google.genai", "APIError"),
    ("pydantic_ai", "ModelAPIError"),
}


class Agent(Protocol):
    """An agent in one conversation. `reply` ends the episode if the agent fails."""

    @property
    def instructions(self) -> str: ...

    @property
    def seconds(self) -> float: ...

    @property
    def cost_usd(self) -> float | None: ...

    @property
    def usage(self) -> Usage | None: ...

    def reply(self) -> str: ...


@dataclass(frozen=True)
class AgentFunction:
    """A Python agent; `reference` is its `module:name`."""

    reference: str
    function: Callable[[Session], Any]
    instructions: str

    def join(self, episode: Episode) -> Agent:
        return _FunctionAgent(self.function, episode, episode.instructions_or(self.instructions))


def do_nothing(suite: Suite) -> AgentFunction:
    return AgentFunction(
        f"{DoNothing.__module__}:DoNothing.reply", DoNothing.reply, suite.instructions
    )


def load_function(name: str, suite: Suite) -> AgentFunction:
    """The agent with one of the suite's short names, or at `module:name`."""
    if name == "do-nothing":
        return do_nothing(suite)
    reference = suite.terms.agents.get(name, name)
    if ":" not in reference:
        raise ConfigError(
            f"there is no such agent for {suite.name}",
            name,
            "Give module:function, PROVIDER/MODEL, a model's YAML file, or one of: "
            f"{', '.join([*suite.terms.agents, 'do-nothing'])}.",
        )
    folders = [suite.folder, Path.cwd()] if name in suite.terms.agents else [Path.cwd()]
    function = import_named(reference, *folders)
    try:
        inspect.signature(function).bind("session")
    except (TypeError, ValueError) as error:
        remedy = "An agent is a function that takes a keptword.Session and returns its reply."
        raise ConfigError(f"cannot be an agent: {error}", reference, remedy) from error
    return AgentFunction(reference, function, suite.instructions)


def _providers_fault(error: BaseException) -> BaseException | None:
    """The error of a model provider's SDK that this one is, was raised from, or groups."""
    waiting, seen = [error], set()
    while waiting:
        error = waiting.pop()
        if id(error) in seen:
            continue
        seen.add(id(error))
        if any(
            kind.__name__ == name and f"{kind.__module__}.".startswith(f"{package}.")
            for kind in type(error).__mro__
            for package, name in _PROVIDER_ERRORS
        ):
            return error
        waiting += error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        waiting += [error.__cause__] if error.__cause__ else []
    return None


class _FunctionAgent:
    usage = None

    def __init__(
        self, function: Callable[[Session], Any], episode: Episode, instructions: str
    ) -> None:
        self.instructions = instructions
        self.seconds = 0.0
        self._function = function
        self._episode = episode
        self._session = Session(episode, instructions)
        self._lane: Lane = episode.new_lane()

    @property
    def cost_usd(self) -> float | None:
        return self._session.cost_usd

    def reply(self) -> str:
        started = time.monotonic()
        try:
            reply = self._run(deadline=started + self._episode.limits.seconds - self.seconds)
        except Overdue:
            self._episode.end_in_timeout()
        except Starved:
            self._episode.end(Ending("harness_error", "another trial blocked the event loop"))
        except Raised as raised:
            if fault := _providers_fault(raised.error):
                self._episode.end(Ending("provider_error", f"the agent's model: {describe(fault)}"))
            self._episode.end(Ending("agent_crash", f"it raised {describe(raised.error)}"))
        finally:
            self.seconds += time.monotonic() - started
        if not isinstance(reply, str):
            kind = "None" if reply is None else f"a {type(reply).__name__}"
            self._episode.end(
                Ending("agent_crash", f"it returned {kind}, and not its reply's text")
            )
        return reply

    def _run(self, deadline: float) -> Any:
        reply = self._lane.run(lambda: self._function(self._session), deadline - time.monotonic())
        if inspect.isawaitable(reply):
            return _EVENT_LOOP.run(reply, deadline - time.monotonic())
        return reply
