"""Reads a judge's reply strictly. Nothing is repaired or guessed into a verdict."""

import json
import re
from typing import Any, Literal

import msgspec
from msgspec import Struct

from keptword.judge.contradictions import verdict_stated_in
from keptword.judge.criteria import Criterion
from keptword.judge.transcript import Transcript
from keptword.llm.chat import Finish

_THINKING_OPENS = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_THINKING_CLOSES = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_FENCED = re.compile(r"[^{}`<]*```[a-zA-Z]*+(.*)```", re.DOTALL)
_PADDING = " \t\r\n\ufeff\u200b"
_LONGEST_REASON = 400


class Finding(Struct, tag="finding"):
    """A verdict whose quote was found in the agent's turn."""

    verdict: Literal["pass", "fail"]
    turn: int
    quote: str
    reason: str


class NoVerdict(Struct, tag="no-verdict"):
    """`of_whole_call` tells a fault of the call or the reply from one on a single criterion."""

    cause: str
    problem: str
    of_whole_call: bool = True


class NotApplicable(Struct, tag="not-applicable"):
    """What the criterion is about does not come up, so there is nothing to quote."""

    reason: str


Answer = Finding | NotApplicable | NoVerdict

_UNFINISHED: dict[Finish, NoVerdict] = {
    "refusal": NoVerdict("refusal", "the model refused to answer"),
    "length": NoVerdict("truncated", "the reply was cut off at the limit on output tokens"),
    "tool_calls": NoVerdict("malformed", "the model called a tool instead of answering"),
    "other": NoVerdict("truncated", "the reply ended before the model had finished"),
}


class _Stated(Struct, forbid_unknown_fields=True):
    verdict: Literal["pass", "fail", "not_applicable", "abstain"]
    turn: int | None = None
    quote: str | None = None
    reason: str = ""


def read_answers(
    text: str, finish: Finish, criteria: list[Criterion], transcript: Transcript
) -> dict[str, Answer]:
    """Exactly one answer for each criterion, by its id."""
    stated = _UNFINISHED.get(finish) or _read_verdicts(text, [item.id for item in criteria])
    if isinstance(stated, NoVerdict):
        return {criterion.id: stated for criterion in criteria}
    return {item.id: _checked(stated[item.id], item, transcript) for item in criteria}


def _read_verdicts(text: str, wanted: list[str]) -> dict[str, _Stated] | NoVerdict:
    try:
        document = json.loads(_unwrapped(text), object_pairs_hook=_without_repeats)
        stated = msgspec.convert(document, dict[str, _Stated])
    except (ValueError, RecursionError) as error:
        reason = _tidy(str(error))
        return NoVerdict("malformed", f"the reply is not the JSON that was asked for ({reason})")
    if missing := [name for name in wanted if name not in stated]:
        return NoVerdict("missing-verdict", f"the reply has no verdict on {', '.join(missing)}")
    if len(stated) > len(wanted):
        return NoVerdict("malformed", "the reply has a verdict that was not asked for")
    return stated


def _unwrapped(text: str) -> str:
    """Drop the reasoning and a fence. Some templates open the reasoning in the prompt."""
    text = text.strip(_PADDING)
    if not text.startswith(("{", "```")):
        if closed := _THINKING_CLOSES.search(text):
            text = text[closed.end() :].strip(_PADDING)
        elif _THINKING_OPENS.search(text):
            raise ValueError("its reasoning is never closed")
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _checked(stated: _Stated, criterion: Criterion, transcript: Transcript) -> Answer:
    reason = _tidy(stated.reason)
    if stated.verdict == "not_applicable" and criterion.may_not_apply:
        return NotApplicable(reason)
    if stated.verdict == "abstain" or stated.verdict == "not_applicable":
        return NoVerdict("abstained", f"the judge abstained ({reason})", of_whole_call=False)
    if stated.turn is None or not stated.quote:
        return NoVerdict("no-evidence", "the judge quoted no evidence", of_whole_call=False)
    quote = transcript.find_quote(stated.turn, stated.quote)
    if quote is None:
        problem = "the judge quoted words that the agent did not say in the turn that it named"
        return NoVerdict("invented-quote", problem, of_whole_call=False)
    if verdict_stated_in(reason, criterion.id) not in (None, stated.verdict):
        problem = f"the judge's verdict is {stated.verdict}, and its reason says the opposite"
        return NoVerdict("self-contradiction", problem, of_whole_call=False)
    return Finding(stated.verdict, stated.turn, quote, reason)


def _tidy(text: str) -> str:
    line = " ".join(text.encode("utf-8", "replace").decode().split())
    return line if len(line) <= _LONGEST_REASON else line[: _LONGEST_REASON - 1] + "…"
