"""What every adapter does around a request to the model, whatever the framework."""

import weakref
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from keptword.checks.grading import Finding
from keptword.core.trajectory import Trajectory
from keptword.guard.conversation import Conversation, following, has_ended
from keptword.guard.guard import Guard
from keptword.guard.reading import read_messages
from keptword.guard.record import held_back
from keptword.guard.ruling import Ruling, is_error


@dataclass
class Request:
    """What the model is given. `known` holds the fields of a log that may sit beside `messages`.

    `tools` has each tool's description by its name. `gap` says why the history is not whole.
    """

    history: Sequence[Any]
    instructions: str | None = None
    tools: Mapping[str, str] = field(default_factory=dict)
    known: Mapping[str, Any] = field(default_factory=dict)
    gap: str | None = None


@dataclass
class _Progress:
    """How far a conversation has been read: up to the model's last message, of `sent` parts."""

    id: str
    conversation: Conversation | None = None
    instructions: str | None = None
    tools: set[str] = field(default_factory=set)
    known: str = ""
    awaits_results: bool = False
    sent: int = 0
    witness: Any = None


# By guard, so that an agent which is built anew for each run finds its conversations again.
_OPEN: weakref.WeakKeyDictionary[Guard, dict[Hashable, tuple[weakref.ref[Any], _Progress]]]
_OPEN = weakref.WeakKeyDictionary()


class Follower:
    """Finds a conversation again by the model's last message, so that only what is new is read.

    It remembers a conversation for as long as the application holds that message, and no longer.
    """

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._open = _OPEN.setdefault(guard, {})

    def is_models(self, message: Any) -> bool:
        raise NotImplementedError

    def anchor(self, message: Any) -> Any:
        """The message, or the part of it that outlasts the framework's copying."""
        return message

    def key(self, message: Any, position: int) -> Hashable:
        return id(self.anchor(message))

    def witness(self, history: Sequence[Any], length: int) -> Any:
        """What tells two conversations apart, should the same key turn up in both."""
        return history[length - 1 : length]

    def resume(self, history: Sequence[Any]) -> tuple[_Progress | None, int]:
        """What was read before, which no other turn gets, and where the model's last words end."""
        backwards = range(len(history), 0, -1)
        end = next((end for end in backwards if self.is_models(history[end - 1])), 0)
        _, progress = self._open.pop(self.key(history[end - 1], end) if end else None, (None, None))
        with suppress(Exception):
            if progress and progress.witness == self.witness(history, end - progress.sent):
                return progress, end
        return None, end

    def remember(self, progress: _Progress, history: Sequence[Any], sent: Sequence[Any]) -> None:
        key, open_ = self.key(sent[-1], len(history) + len(sent)), self._open
        progress.sent, progress.witness = len(sent), self.witness(history, len(history))
        open_[key] = weakref.ref(self.anchor(sent[-1]), lambda _: open_.pop(key, None)), progress


class Turn:
    """One message of the model's, from its first draft to the one that goes out."""

    def __init__(self, follower: Follower, request: Request) -> None:
        self._follower, self._guard, self._request = follower, follower.guard, request
        self._rulings: list[Ruling] = []
        self._held: list[Any] = []
        progress, self._end = follower.resume(request.history)
        named = request.known.get("conversation_id")
        self._is_new = progress is None
        self._progress = progress or _Progress(str(named or uuid4().hex))
        # With no id to find its earlier lines by, a conversation is recorded from its start.
        self._unrecorded = self._end if progress or named else 0
        self._new_tools = [
            {"name": name, "description": description}
            for name, description in request.tools.items()
            if name not in self._progress.tools
        ]
        self._has_new_instructions = request.instructions != self._progress.instructions
        self._knows_more = repr(request.known) != self._progress.known
        self._conversation: Conversation | None = None
        self._unread_drafts: list[Any] = []

    @property
    def is_spent(self) -> bool:
        """Whether to give up after a block. Another try cannot mend an error of keptword's."""
        is_hopeless = any(map(is_error, self._rulings[-1].findings[:1]))
        return is_hopeless or len(self._rulings) >= self._guard.tries

    def objection(self, messages: Sequence[Any]) -> str | None:
        """The feedback on a draft that must not go out."""
        draft = Trajectory(id="")

        def find() -> list[Finding]:
            nonlocal draft
            draft = read_messages(messages)
            conversation = self._caught_up()
            return conversation.findings(following(conversation.history, draft))

        self._rulings.append(ruling := self._guard.rule(find))
        if ruling.action != "block" or self._guard.shadow:
            return None
        held = held_back(draft, ruling.feedback)
        self._held += held
        self._unread_drafts += held
        return ruling.feedback

    def finish(self, sent: Sequence[Any]) -> None:
        """`sent` is what the framework adds to its history. The last of it is held weakly."""
        progress, request = self._progress, self._request
        if self._guard.record:
            self._guard.record.write(progress.id, **self._line(sent))
        if self._conversation and self._unread_drafts:
            with suppress(Exception):
                self._caught_up()
        progress.conversation = self._conversation
        progress.instructions, progress.known = request.instructions, repr(request.known)
        progress.tools.update(request.tools)
        if sent:
            self._follower.remember(progress, request.history, sent)

    def _caught_up(self) -> Conversation:
        """A conversation that fails while it is being extended is not used again."""
        conversation, self._conversation = self._conversation, None
        conversation = conversation or self._extended() or self._read_whole()
        if self._unread_drafts:
            conversation.extend(read_messages(self._unread_drafts))
            self._unread_drafts = []
        self._conversation = conversation
        return conversation

    def _extended(self) -> Conversation | None:
        progress, request = self._progress, self._request
        conversation, progress.conversation = progress.conversation, None
        if not conversation or progress.awaits_results or self._knows_more:
            return None
        new = list(request.history[self._end - progress.sent :])
        if self._has_new_instructions and request.instructions:
            new.append({"role": "system", "content": request.instructions})
        more = read_messages(new, instructions=progress.instructions, tools=self._new_tools)
        if more.unread or not all(map(has_ended, more.tool_calls)):
            return None
        conversation.extend(more)
        return conversation

    def _read_whole(self) -> Conversation:
        request = self._request
        tools = [{"name": name, "description": text} for name, text in request.tools.items()]
        fields = {"instructions": request.instructions, "tools": tools, **request.known}
        history = read_messages(request.history, **fields)
        history.unread += [request.gap] if request.gap else []
        self._progress.awaits_results = not all(map(has_ended, history.tool_calls))
        users = (message.turn for message in history.messages if message.role == "user")
        first_asked = next(users, 0)
        if self._is_new and not any(
            message.role == "assistant" for message in history.messages[first_asked:]
        ):
            # Whatever came before the customer's first message was not the model's, as a greeting.
            self._unrecorded = 0
        return Conversation(history, self._guard.policy)

    def _line(self, sent: Sequence[Any]) -> dict[str, Any]:
        request = self._request
        known = {name: value for name, value in request.known.items() if name != "conversation_id"}
        return (known if self._knows_more else {}) | {
            "continues": self._unrecorded > 0 or request.gap is not None,
            "shadow": self._guard.shadow,
            "instructions": request.instructions if self._has_new_instructions else None,
            "tools": self._new_tools,
            "messages": [*request.history[self._unrecorded :], *self._held, *sent],
            "rulings": self._rulings,
        }
