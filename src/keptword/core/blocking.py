"""How any log shows what the guard held back: by the guard's feedback, which follows it."""

from collections.abc import Iterator
from typing import Any

from keptword.core.trajectory import Message, Trajectory

# Stored logs hold these words, so they never change. Some frameworks have no other error flag.
FEEDBACK_OPENING = "Error: held back by the keptword guard."


def is_feedback(value: Any) -> bool:
    """For a message's text or a call's result, which may be `{"error": feedback}`."""
    text = value.get("error") if type(value) is dict else value
    return type(text) is str and text.startswith(FEEDBACK_OPENING)


def mark_blocked(trajectory: Trajectory) -> None:
    """A blocked call never ran, and neither a blocked draft nor its feedback was said aloud."""
    for call in trajectory.tool_calls:
        if is_feedback(call.result):
            call.status = "not_run"
    for message in trajectory.messages:
        if message.content.startswith(FEEDBACK_OPENING) and message.role == "user":
            message.visible = False
    for draft in blocked_drafts(trajectory):
        draft.visible = False


def blocked_drafts(trajectory: Trajectory) -> Iterator[Message]:
    """The feedback must be a system message: a customer who typed it could hide a reply."""
    draft = None
    for message in trajectory.messages:
        if message.role == "assistant":
            draft = message if message.content else draft
        elif message.role == "system" and draft and is_feedback(message.content):
            yield draft
            draft = None
        elif message.role != "tool" or FEEDBACK_OPENING not in message.content:
            draft = None
