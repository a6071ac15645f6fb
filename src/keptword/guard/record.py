"""The guard's own log: what was said and done, what was held back, and each ruling."""

import logging
import os
import threading
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from keptword.core.errors import ConfigError
from keptword.core.trajectory import ToolCall, Trajectory
from keptword.formats.readers.guard import RECORD_SCHEMA
from keptword.formats.reading import as_json
from keptword.formats.values import Json
from keptword.guard.conversation import has_ended

LOG = logging.getLogger("keptword.guard")

_WRITING = threading.Lock()


class Record:
    """A JSON Lines file that only its owner may read. It is opened anew for each line."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        try:
            self._append(b"")
        except OSError as error:
            remedy = "Name a file in a folder that exists and can be written to."
            raise ConfigError(f"cannot be written: {error.strerror}", str(path), remedy) from None

    def write(self, conversation_id: str, **fields: Any) -> None:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        line = {"schema": RECORD_SCHEMA, "conversation_id": conversation_id, "timestamp": now}
        try:
            self._append(as_json(fields | line) + b"\n")
        except Exception as error:
            LOG.error("A line was not written to %s: %s", self._path, type(error).__name__)

    def _append(self, data: bytes) -> None:
        with _WRITING, open(self._path, "ab", opener=_privately) as file:
            file.write(data)


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def as_chat(log: Trajectory) -> list[Json]:
    """Chat messages that read as these turns again."""
    made: dict[int, list[Json]] = defaultdict(list)
    answers: dict[int | None, Json] = {}
    for call in log.tool_calls:
        request = {"id": _id_of(call, len(made[call.turn])), "name": call.name}
        made[call.turn].append(request | {"arguments": call.arguments})
        answers[call.result_turn] = {"tool_call_id": request["id"], "is_error": call.flagged_error}
    messages = []
    for said in log.messages:
        message: Json = {"role": said.role, "content": said.content}
        if said.role == "tool":
            message |= answers.get(said.turn, {})
        elif not said.visible:
            message["visible"] = False
        messages.append(message | {"tool_calls": made[said.turn]} if made[said.turn] else message)
    return messages


def held_back(draft: Trajectory, feedback: str) -> list[Json]:
    """The messages that stand for a draft which nobody saw, and whose calls were not run."""
    messages = [message | {"visible": False} for message in as_chat(draft)]
    waiting = (call for call in draft.tool_calls if not has_ended(call))
    messages += [{"role": "tool", "name": call.name, "content": feedback} for call in waiting]
    has_words = any(said.content and said.role == "assistant" for said in draft.messages)
    return messages + [{"role": "system", "content": feedback}] * has_words


def _id_of(call: ToolCall, position: int) -> str:
    return f"turn-{call.turn}-call-{position}"
