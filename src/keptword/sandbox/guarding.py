"""The guard as a trial uses it. It lies on a higher floor, and is handed in."""

from dataclasses import dataclass
from typing import Any, Protocol

Messages = list[dict[str, Any]]


class Guard(Protocol):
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
