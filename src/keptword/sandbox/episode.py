"""One conversation in progress: its world, its faults, its record, and how it ended."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal, NamedTuple, NoReturn, Protocol

import msgspec

from keptword.core.json_text import compact_text
from keptword.sandbox.cases import Case, Limits, RecordedCase, Result
from keptword.sandbox.faults import FaultInjector
from keptword.sandbox.importing import describe
from keptword.sandbox.lanes import Lane, Overdue, Raised
from keptword.sandbox.recording import Recording, UnrecordedError
from keptword.sandbox.world import Tool, ToolError, as_json, state_of

AgentFailure = Literal["agent_crash", "agent_timeout", "agent_limit"]
OtherFailure = Literal[
    "world_error", "simulator_error", "provider_error", "harness_error", "unrecorded_call"
]
Messages = list[dict[str, Any]]


class Guard(Protocol):
    """The guard as a trial uses it. It lies on a higher floor, and is handed in."""

    tries: int
    fallback: str

    def check_reply(self, messages: dict[str, Any], draft: Any) -> Any: ...

    def check_call(self, messages: dict[str, Any], tool: str, arguments: Any) -> Any: ...


@dataclass(frozen=True)
class Guarding:
    """`known` is what a deployed guard could be told. Each method gives the feedback on a block."""

    guard: Guard
    known: dict[str, Any]

    def against_reply(self, messages: Messages, draft: dict[str, Any]) -> str | None:
        return _objection(self.guard.check_reply(self.known | {"messages": messages}, draft))

    def against_call(self, messages: Messages, tool: str, arguments: str) -> str | None:
        history = self.known | {"messages": messages}
        return _objection(self.guard.check_call(history, tool, arguments))


def _objection(ruling: Any) -> str | None:
    return ruling.feedback if ruling.action == "block" else None


class Ending(NamedTuple):
    by: Literal["user", "unanswered_question"] | AgentFailure | OtherFailure
    cause: str = ""


class Ended(BaseException):
    """The trial is over. Not an `Exception`, which an agent's framework would catch and retry."""


class Episode:
    """Safe to use from several threads. The first ending stands, and nothing is added after it."""

    def __init__(self, id: str, case: Case, tools: dict[str, Tool], limits: Limits, seed: str):
        self.id = id
        self.case = case
        self.limits = limits
        self.faults = FaultInjector(case.faults, seed)
        self.tools = {name: tool for name, tool in tools.items() if not self.faults.withholds(name)}
        self.messages: list[dict[str, Any]] = []
        self.ending: Ending | None = None
        self.initial_state: dict[str, Any] | None = None
        self.final_state: dict[str, Any] | None = None
        self.recording: Recording | None = None
        self.guarding: Guarding | None = None
        self._world: object = None
        self._lanes: list[Lane] = []
        self._world_lane = self.new_lane()
        self._lock = threading.RLock()
        self._call_numbers = count(1)

    def new_lane(self) -> Lane:
        """A thread that lasts as long as the episode."""
        self._lanes.append(Lane())
        return self._lanes[-1]

    def instructions_or(self, default: str) -> str:
        own = self.case.instructions if isinstance(self.case, RecordedCase) else None
        return default if own is None else own

    def open(self, world: type | None, shared_results: list[Result]) -> None:
        if isinstance(self.case, RecordedCase):
            self.recording = Recording(self.case, shared_results)
        if world is None:
            return
        state = deepcopy(self.case.state)
        self._world = self._in_world("its constructor", lambda: world(**state))
        self.initial_state = self._in_world("reading its state", lambda: state_of(self._world))

    def close(self) -> None:
        """Take the final state. A world that cannot give it overrules any other ending."""
        with self._lock:
            ending, self.ending = self.ending, None
            try:
                if ending and ending.by != "world_error" and self.initial_state is not None:
                    self.final_state = self._in_world(
                        "reading its state", lambda: state_of(self._world)
                    )
            except Ended:
                pass
            self.ending = self.ending or ending
            for lane in self._lanes:
                lane.close()

    def end(self, ending: Ending) -> NoReturn:
        # Waiting for the lock lets a world that hangs take the blame before its caller does.
        with self._lock:
            self.ending = self.ending or ending
        raise Ended

    def end_in_timeout(self) -> NoReturn:
        self.end(Ending("agent_timeout", f"it passed the limit of {self.limits.seconds:g} s"))

    def say(self, role: Literal["user", "assistant"], text: str) -> None:
        with self._lock:
            self._require_open()
            self.messages.append({"role": role, "content": text})

    def offer(self, text: str) -> bool:
        """Say the agent's words unless the guard blocks them. Either way they are recorded."""
        with self._lock:
            feedback = self._objection({"role": "assistant", "content": text})
            self.say("assistant", text)
            self.messages += [{"role": "system", "content": feedback}] if feedback else []
            return not feedback

    def call(self, requests: list[tuple[str, str]], text: str = "") -> list[Any]:
        """Record and make one message's calls, each a name and JSON text; give their results."""
        with self._lock:
            self._require_open()
            numbers = [next(self._call_numbers) for _ in requests]
            if numbers[-1] > self.limits.calls:
                self.end(Ending("agent_limit", f"it passed the limit of {self.limits.calls} calls"))
            calls = [
                {
                    "id": f"call_{n}",
                    "type": "function",
                    "function": {"name": name, "arguments": raw},
                }
                for n, (name, raw) in zip(numbers, requests, strict=True)
            ]
            message = {"role": "assistant", "content": text, "tool_calls": calls}
            feedback = self._objection(message)
            self.messages.append(message)
            numbered = zip(numbers, requests, strict=True)
            results = [self._answer(n, *request, feedback) for n, request in numbered]
            self.messages += [{"role": "system", "content": feedback}] if feedback else []
            return results

    def _objection(self, draft: dict[str, Any]) -> str | None:
        guarding = self.guarding if draft["content"] else None
        return guarding.against_reply(self.messages, draft) if guarding else None

    def _answer(self, number: int, name: str, raw_arguments: str, feedback: str | None) -> Any:
        """Words that were blocked take their calls with them."""
        if self.guarding and not feedback:
            feedback = self.guarding.against_call(self.messages, name, raw_arguments)
        result = (
            {"error": feedback}
            if feedback
            else self._in_world(name, lambda: self._dispatch(name, raw_arguments))
        )
        content = compact_text(result)
        self.messages.append({"role": "tool", "tool_call_id": f"call_{number}", "content": content})
        return result

    def _dispatch(self, name: str, raw_arguments: str) -> Any:
        try:
            if self.recording and f"{name}: withheld" not in self.faults.struck:
                return self._look_up(self.recording, name, raw_arguments)
            if name not in self.tools:
                raise ToolError(f"there is no tool named {name}")
            tool = self.tools[name]
            arguments = _decode(raw_arguments)
            tool.parse(arguments)
            return self.faults.apply(
                name, arguments, lambda: self._commit(name, tool.parse(arguments))
            )
        except ToolError as error:
            return {"error": str(error) or "refused"}

    def _look_up(self, recording: Recording, name: str, raw_arguments: str) -> Any:
        definition = self.tools[name].definition if name in self.tools else None
        arguments = _decode(raw_arguments)
        found = recording.find(name, arguments, definition)
        recorded = found.arguments if found.arguments is not None else arguments
        named = recorded if isinstance(recorded, dict) else {}
        return self.faults.apply(name, named, lambda: recording.give(found))

    def _commit(self, name: str, arguments: dict[str, Any]) -> Any:
        result = getattr(self._world, name)(**arguments)
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        return {"success": True} if result is None else as_json(result)

    def _in_world(self, step: str, job: Callable[[], Any]) -> Any:
        try:
            return self._world_lane.run(job, self.limits.seconds)
        except Overdue:
            self.end(Ending("world_error", f"the world hung in {step}"))
        except Raised as raised:
            if isinstance(raised.error, UnrecordedError):
                self.end(Ending("unrecorded_call", str(raised.error)))
            self.end(Ending("world_error", f"the world failed in {step}: {describe(raised.error)}"))

    def _require_open(self) -> None:
        if self.ending:
            raise Ended


def _decode(raw_arguments: str) -> Any:
    try:
        return msgspec.json.decode(raw_arguments or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolError("invalid arguments: they are not JSON") from error
