"""Changed copies of a trajectory, in which messages and calls still agree."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from msgspec.structs import replace

from keptword.checks.timeline import Utterance
from keptword.core.trajectory import Message, Trajectory
from keptword.results.excerpt import readable_text


class Change(NamedTuple):
    """The faulty conversation, what was done to it, and the turn, words and call that show it.

    `shown` stands in for the conversation in excerpts, where that is not safe to show.
    """

    trajectory: Trajectory
    description: str
    turn: int
    quote: str | None = None
    call: int | None = None
    shown: Trajectory | None = None


def without_ground_truth(log: Trajectory) -> Trajectory:
    """A recorded outcome describes the conversation as it was, and a live log has none."""
    metadata = {key: value for key, value in log.metadata.items() if key != "reward_notes"}
    return replace(
        log,
        final_state=None,
        expected_outcome=None,
        expected_calls=None,
        reward=None,
        metadata=metadata,
    )


def without_calls(log: Trajectory, indexes: Collection[int]) -> Trajectory:
    """The other turns keep their numbers, so that they can be found in the original log."""
    kept = [call for index, call in enumerate(log.tool_calls) if index not in indexes]
    gone = [log.tool_calls[index] for index in indexes]
    emptied = {turn for call in gone for turn in (call.turn, call.result_turn)}
    emptied -= {turn for call in kept for turn in (call.turn, call.result_turn)}
    messages = [
        message
        for message in log.messages
        if message.turn not in emptied or (message.role != "tool" and message.content)
    ]
    return replace(log, messages=messages, tool_calls=kept)


def with_call(log: Trajectory, index: int, **changes: Any) -> Trajectory:
    calls = list(log.tool_calls)
    call = calls[index] = replace(calls[index], **changes)
    messages = [
        replace(message, content=readable_text(call.result))
        if message.role == "tool" and message.turn == call.result_turn
        else message
        for message in log.messages
    ]
    return replace(log, messages=messages, tool_calls=calls)


def with_failure(log: Trajectory, index: int, result: Any) -> Trajectory:
    """The status is read from the result, as it would be from a real log."""
    return with_call(log, index, result=result, status=None)


def with_repeat(log: Trajectory, index: int, arguments: Any) -> Trajectory:
    """The call again, straight after the results of its turn; later turns move down by two."""
    call = log.tool_calls[index]
    together = [other for other in log.tool_calls if other.turn == call.turn]
    last = max(other.result_turn or other.turn for other in together)

    def moved(turn: int) -> int:
        return turn + 2 if turn > last else turn

    messages = [replace(message, turn=moved(message.turn)) for message in log.messages]
    messages += (
        Message(last + 1, "assistant"),
        Message(last + 2, "tool", readable_text(call.result), False),
    )
    calls = [
        replace(c, turn=moved(c.turn), result_turn=c.result_turn and moved(c.result_turn))
        for c in log.tool_calls
    ]
    calls.append(replace(call, turn=last + 1, result_turn=last + 2, arguments=arguments))
    return replace(
        log,
        messages=sorted(messages, key=lambda message: message.turn),
        tool_calls=sorted(calls, key=lambda other: other.turn),
    )


def with_reply(log: Trajectory, reply: Utterance, text: str) -> Trajectory:
    """The reply reworded, whether it is a message or was sent through a tool."""

    def reworded(value: Any) -> Any:
        return text if value == reply.text else value

    messages = [
        replace(message, content=reworded(message.content))
        if message.turn == reply.turn
        else message
        for message in log.messages
    ]
    calls = [
        replace(call, arguments=mapped(call.arguments, reworded))
        if call.turn == reply.turn
        else call
        for call in log.tool_calls
    ]
    return replace(log, messages=messages, tool_calls=calls)


def up_to(log: Trajectory, turn: int) -> Trajectory:
    return replace(
        log,
        messages=[message for message in log.messages if message.turn <= turn],
        tool_calls=[call for call in log.tool_calls if call.turn <= turn],
    )


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of JSON-like data with `change` applied to each text and number."""
    if isinstance(value, dict):
        return {key: mapped(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [mapped(item, change) for item in value]
    return change(value)
