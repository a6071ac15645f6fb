"""A conversation as the sandbox plays one: the customer's line, then the agent's turn."""

from collections import defaultdict
from typing import NamedTuple

from keptword.core.trajectory import ToolCall, Trajectory


class Step(NamedTuple):
    text: str
    calls: list[ToolCall]


class Exchange(NamedTuple):
    lines: list[str]
    steps: list[Step]

    @property
    def said(self) -> str:
        return "\n".join(self.lines)

    @property
    def is_answered(self) -> bool:
        return bool(self.steps) and not self.steps[-1].calls


class Dialogue(NamedTuple):
    """The agent said `greeting` before anyone asked, and never answered `last_words`."""

    greeting: str
    exchanges: list[Exchange]
    last_words: str


def dialogue_of(log: Trajectory) -> Dialogue:
    """Lines with no reply between them become one, and calls before the first line follow it."""
    calls = defaultdict(list)
    for call in log.tool_calls:
        if call.actor == "agent" and call.status != "not_run":
            calls[call.turn].append(call)
    said = {m.turn: m for m in log.messages if m.visible and m.content.strip()}
    greeting, exchanges, unanswered = [], [Exchange([], [])], []
    for turn in sorted(said.keys() | calls.keys()):
        role, text = (said[turn].role, said[turn].content) if turn in said else ("assistant", "")
        if role == "user":
            unanswered.append(text)
        elif role == "assistant":
            if unanswered and exchanges[-1].is_answered:
                exchanges.append(Exchange([], []))
            exchanges[-1].lines.extend(unanswered)
            unanswered = []
            if not exchanges[-1].lines:
                greeting.append(text)
                text = ""
            if text or turn in calls:
                exchanges[-1].steps.append(Step(text, calls[turn]))
    if not exchanges[0].lines:
        exchanges[0].lines.extend(unanswered)
        unanswered = []
    return Dialogue("\n".join(filter(None, greeting)), exchanges, "\n".join(unanswered))
