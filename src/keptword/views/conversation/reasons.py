"""How the checks read each call and each reply of a conversation, and by which rules."""

from collections import defaultdict
from typing import NamedTuple

from msgspec import Struct

from keptword.checks.calls import Call
from keptword.checks.calls.call import Basis, Outcome
from keptword.checks.rulebook import EXPLANATIONS
from keptword.checks.timeline import Decision, Timeline, Utterance
from keptword.core.json_text import compact_text
from keptword.core.report import Evidence
from keptword.core.trajectory import Effect, Trajectory

_EFFECTS: dict[Effect, str] = {
    "read": "A read",
    "write": "A write",
    "handover": "A hand-over",
    "unknown": "A read or a write",
}
_OUTCOMES: dict[Outcome, str] = {
    "succeeded": "succeeded",
    "failed": "failed",
    "refused": "answered no",
    "partial": "partly failed",
    "preview": "was only a preview",
    "accepted": "was only accepted",
    "timed_out": "may or may not have taken effect",
    "unanswered": "has no result",
    "unclear": "has an unclear result",
    "not_run": "was never run",
}
_BASES: dict[Basis, str] = {
    "declared": "",
    "structured": "",
    "guessed": " This is a guess.",
    "doubtful": " This is in doubt.",
}


class Step(Struct):
    rule: str
    text: str


class Reason(Struct, kw_only=True):
    """The rules that were applied to a call, or to some words. All of it is masked."""

    turn: int
    call: int | None = None
    heading: str
    steps: list[Step] = []


class _Words(NamedTuple):
    turn: int
    quote: str


def reasons(timeline: Timeline, masked: Trajectory) -> list[Reason]:
    """For a timeline that has been graded."""
    of_calls = {
        Decision(call.turn, rule, call.name)
        for call in timeline.calls
        for rule in (call.effect_rule, call.outcome_rule)
    }
    tools = {call.name for call in timeline.calls}
    steps: dict[_Words, list[Step]] = defaultdict(list)
    for turn, rule, about in dict.fromkeys(d for d in timeline.decisions if d not in of_calls):
        quote, slash, tool = about.rpartition(" / ")
        is_a_comparison = slash and tool in tools
        lead = f"Against {timeline.masker.text(tool)}: " if is_a_comparison else ""
        words = _Words(turn, quote if is_a_comparison else about)
        steps[words].append(Step(rule, lead + EXPLANATIONS.get(rule, "")))
    found = [_of_call(call) for call in timeline.calls]
    found += [
        Reason(turn=words.turn, heading=_quoted(words, timeline, masked), steps=applied)
        for words, applied in steps.items()
    ]
    read = {words.turn for words in steps}
    found += [_of_silence(reply, timeline) for reply in timeline.replies if reply.turn not in read]
    return found


def _of_call(call: Call) -> Reason:
    readings = ((call.effect_rule, call.effect_basis), (call.outcome_rule, call.outcome_basis))
    return Reason(
        turn=call.turn,
        call=call.index,
        heading=f"{_EFFECTS[call.effect]} that {_OUTCOMES[call.outcome]}",
        steps=[Step(rule, EXPLANATIONS.get(rule, "") + _BASES[basis]) for rule, basis in readings],
    )


def _of_silence(reply: Utterance, timeline: Timeline) -> Reason:
    if reply.language is None:
        heading = "Not read: the checks do not cover its language"
    elif not timeline.trajectory.calls_captured:
        heading = "Not read: the log has no calls to hold it against"
    else:
        heading = "No claim of an action, and no value in doubt"
    return Reason(turn=reply.turn, heading=heading)


def _quoted(words: _Words, timeline: Timeline, masked: Trajectory) -> str:
    """Words that the masked conversation does not show may be a piece of a secret."""
    item = Evidence(check="", verdict="pass", turn=words.turn, quote=words.quote, detail="")
    quote = timeline.masker.evidence(item).quote
    shown = [message.content for message in masked.messages if message.turn == words.turn]
    shown += [compact_text(call.arguments) for call in masked.tool_calls if call.turn == words.turn]
    return f"“{quote}”" if quote and any(quote in text for text in shown) else "Part of this turn"
