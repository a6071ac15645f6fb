"""Reads a conversation that is still going on."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from keptword.core.errors import InputError
from keptword.core.trajectory import ToolCall, Trajectory
from keptword.formats.reading import read_trajectories, trajectory_from_messages
from keptword.formats.values import is_set
from keptword.guard.conversation import following, has_ended


def read_messages(messages: Sequence[Any], **fields: Any) -> Trajectory:
    return trajectory_from_messages(fields | {"messages": messages}, may_be_silent=True)


def read_history(source: Any) -> Trajectory:
    """Text is never taken for a file's name, since it may have come from a customer."""
    if isinstance(source, Mapping):
        history = trajectory_from_messages(source, may_be_silent=True)
    elif isinstance(source, os.PathLike):
        history = _only_conversation(source)
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes):
        history = read_messages(list(source))
    else:
        problem = f"the history is {type(source).__name__}, not a conversation"
        raise InputError(problem, remedy="Pass a list of messages, a mapping or a pathlib.Path.")
    # A log that stops at a call has lost its end, but a live conversation is only waiting.
    if _waiting_calls(history) and history.messages and history.messages[0].content:
        history.partial = isinstance(source, Mapping) and is_set(source.get("partial"))
    return history


def take_call(history: Trajectory, request: Trajectory) -> tuple[Trajectory, list[ToolCall]]:
    """The requested call as the next event, and the calls ahead of it that have yet to run.

    Where the history's last message asks for that call, its waiting calls are taken out of it.
    Of two that are alike it is the later, so that both cannot be let through. The only one with
    its name may have other arguments, since an application fills in defaults.
    """
    if not request.tool_calls:
        raise InputError("the call has no name")
    [call], waiting = request.tool_calls, _waiting_calls(history)
    namesakes = [(at, asked) for at, asked in enumerate(waiting) if asked.name == call.name]
    for position, asked in reversed(namesakes):
        if asked.arguments == call.arguments or len(namesakes) == 1:
            history.tool_calls = [
                each for each in history.tool_calls if each.turn != asked.turn or has_ended(each)
            ]
            taken = replace(asked, arguments=call.arguments)
            return replace(request, messages=[], tool_calls=[taken]), waiting[:position]
    return following(history, request), []


def _waiting_calls(history: Trajectory) -> list[ToolCall]:
    last = next((said for said in reversed(history.messages) if said.role != "tool"), None)
    turn = last.turn if last else None
    return [call for call in history.tool_calls if call.turn == turn and not has_ended(call)]


def _only_conversation(path: os.PathLike[str]) -> Trajectory:
    found = list(islice(read_trajectories([path]), 2))
    if len(found) != 1:
        raise InputError("the file must hold exactly one conversation", os.fspath(path))
    if isinstance(found[0], InputError):
        raise found[0]
    return found[0]
