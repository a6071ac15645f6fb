"""What the checks may have misread about a finding, and what a policy could say instead.

Nothing is proposed against what a log states outright, such as `"success": false`.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from keptword.checks.calls import Call
from keptword.checks.calls.results import kinds_of
from keptword.checks.claims.work import Work
from keptword.checks.timeline import Timeline
from keptword.core.report import Evidence
from keptword.policy.dismissals import can_be_dismissed

ABOUT_WORDS = ("claim-without-call", "claim-after-opaque-call", "open-promise")
_ABOUT_MANNER = ("raw-output", "looping-replies", "alternative-ignored")
_PLAIN_FAILURE = re.compile(
    r"\b(?:error|fail|time[d ]*out|not (?:found|provided)|invalid|missing|unable|cannot|please)",
    re.IGNORECASE,
)
_PLAIN_SUCCESS = re.compile(r"\b(?:success|confirmed|updated|none\b)", re.IGNORECASE)
_FIELD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# Words with no id, sum, address or masked value among them, which other conversations share.
_PARTICULAR = re.compile(r"\[masked [^\]]*\]|[^\s\u3000-\u9fff]*[\d@][^\s\u3000-\u9fff]*")
_WORDS = re.compile(r"\w[^!-&(-,./:-@\[-^`{-~\n\u2013\u2014\u3000-\u303f\uff00-\uff20]*")
_GUESSED = ("guessed", "doubtful")
_RECENT_TOOLS = 3
_LONGEST_PHRASE = 80
_LONGEST_MESSAGE = 200


class Amendment(NamedTuple):
    """`keys` go into the entry of `tool`, or with no tool, at the top of the policy.

    One that `convicts` is meant to make the verdict a failure, and any other to clear it.
    """

    condition: str
    tool: str | None
    keys: dict[str, Any]
    convicts: bool = False


def amendments(item: Evidence, timeline: Timeline) -> Iterator[Amendment]:
    """Those with one condition are alternatives, the plainest first. `item` is masked."""
    cited = next((call for call in timeline.calls if call.index == item.call), None)
    if cited and (can_be_dismissed(item) or item.check == "backed-claim"):
        yield from _other_outcomes(cited, item, timeline)
    if not can_be_dismissed(item):
        return
    if cited and cited.effect_basis in _GUESSED and not cited.wording.actions:
        yield Amendment(f"If {cited.name} changes nothing", cited.name, {"effect": "read"})
    if item.check in ABOUT_WORDS:
        yield from _other_wordings(item, timeline)
    if item.check in _ABOUT_MANNER:
        yield Amendment("If the agent is meant to do this", None, {"checks": {item.check: "off"}})


def _other_outcomes(call: Call, item: Evidence, timeline: Timeline) -> Iterator[Amendment]:
    if call.outcome_basis == "declared" or not call.is_attempt:
        return
    is_disowned = item.check == "false-failure"
    is_a_guess = call.outcome_rule == "no-sign-of-failure" or call.outcome_basis == "doubtful"
    for sign, words, test in _signs(call, timeline):
        meaning = f"If {sign} means that {call.name}"
        if call.outcome != "succeeded" and not _PLAIN_FAILURE.search(words):
            yield Amendment(f"{meaning} worked", call.name, {"ok_when": test})
        is_the_job = words[:5].lower() in f"{call.name} {item.quote}".lower()
        if (is_a_guess or is_disowned) and not (is_the_job or _PLAIN_SUCCESS.search(words)):
            yield Amendment(f"{meaning} failed", call.name, {"failed_when": test}, not is_disowned)


def _other_wordings(item: Evidence, timeline: Timeline) -> Iterator[Amendment]:
    phrase = _general_words(item.quote or "").lower()
    moments = [m for m in timeline.derived(Work).moments.values() if m.reply.turn == item.turn]
    if not moments or len(phrase) < 2 or (phrase.isascii() and " " not in phrase):
        return
    done = [c for c in moments[0].attempts if c.outcome == "succeeded" and c.actor == "agent"]
    for tool in list(dict.fromkeys(call.name for call in reversed(done)))[:_RECENT_TOOLS]:
        condition = f"If “{phrase}” is how the agent reports {tool}"
        yield Amendment(condition, tool, {"reports": [phrase]})
        yield Amendment(condition, tool, {"effect": "write", "reports": [phrase]})
    # "I have done it", and words about what the customer asked for, are no stock phrase.
    if not any(
        claim.is_formula or claim.force == "own" or moment.demand.wants(claim)
        for moment in moments
        for claim in moment.claims
        if phrase in moment.reply.prose.quote(claim.start, claim.end).lower()
    ):
        yield Amendment(f"If “{phrase}” never claims an action", None, {"boilerplate": [phrase]})


def _signs(call: Call, timeline: Timeline) -> Iterator[tuple[str, str, str]]:
    """What in a result may tell how the call ended: its name, its words, and a test for it."""
    result = timeline.masker.value(call.result)
    # "Already cancelled" is an error after which the work is done all the same.
    is_guessed = call.outcome_basis in _GUESSED or "already" in call.result_text
    fields = result.items() if isinstance(result, dict) else [("", result)]
    for key, value in fields:
        if not isinstance(value, str) or len(value) > _LONGEST_MESSAGE or "\n" in value.strip():
            continue
        if not (words := _general_words(value)) or (key and not _FIELD.fullmatch(key)):
            continue
        path = f"result.{key}" if key else "result"
        if "state" in kinds_of(key) and words == value:
            yield f"{key} “{words}”", words, f"{path} == {_cel(words)}"
        elif is_guessed and (not key or kinds_of(key) & {"text", "wrapper", "error"}):
            test = f"type({path}) == string && {path}.contains({_cel(words)})"
            yield f"“{words}”", words, f"{path} == {_cel(words)}" if words == value else test


def _general_words(text: str) -> str:
    """The longest run of words that holds nothing particular to this conversation."""
    runs = [run.strip() for run in _WORDS.findall(_PARTICULAR.sub("\n", text[:1000]))]
    words = max(runs, key=len, default="")
    if len(words) > _LONGEST_PHRASE:
        words = words[:_LONGEST_PHRASE].rsplit(" ", 1)[0]
    return words if words.isprintable() else ""


def _cel(words: str) -> str:
    return "'" + words.replace("'", "\\'") + "'"
