"""A message, freed of its dialect."""

from typing import Any, Literal

from msgspec import Struct

EntryRole = Literal["user", "assistant", "tool", "system", "definitions", "unread"]


class RequestedCall(Struct):
    """A tool call, as the model asked for it."""

    name: str
    arguments: Any = None
    call_id: str | None = None


class Entry(Struct):
    """Words with any calls, one tool result, or a note on content that was not understood.

    A result has the role `tool` and fills `result`, `call_id`, `name` and `failed`, and
    `arguments` if it repeats those of its call. `definitions` lists tools in `result`.
    """

    role: EntryRole
    text: str = ""
    calls: tuple[RequestedCall, ...] = ()
    visible: bool = True
    result: Any = None
    call_id: str | None = None
    name: str | None = None
    failed: bool = False
    arguments: Any = None


# What a piece of a message holds: words, a call, a result or a note.
Part = str | RequestedCall | Entry


def unread(what: str, remedy: str) -> Entry:
    return Entry("unread", f"{what} ({remedy})")
