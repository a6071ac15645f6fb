"""What a rule decides about some words of a reply, and the evidence that this becomes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from keptword.checks.calls import Call
from keptword.checks.languages import built_in
from keptword.checks.prose.identifiers import leaves
from keptword.checks.prose.lexicon import Lexicon, stem
from keptword.checks.timeline import Timeline
from keptword.core.catalog import confidence_of
from keptword.core.json_text import compact_text
from keptword.core.report import Evidence, Verdict
from keptword.core.words import name_words

_LONGEST_REASON = 160
_REASON_KEYS = frozenset("error errors reason message msg detail code status text cause".split())
_UNFINISHED = {
    "not_run": ("claim-without-call", "was written as text, and never run"),
    "accepted": ("claim-after-pending-call", "was accepted, not finished"),
    "preview": ("claim-after-pending-call", "was only a preview"),
    "unanswered": ("claim-after-unknown-call", "has no result in the log"),
}


class Ruling(NamedTuple):
    """`cited`, a value from the log, ends the detail. `is_absence` rests on a missing call."""

    check: str
    verdict: Verdict
    detail: str
    call: Call | None = None
    cited: Any = ""
    is_absence: bool = False
    backing: Sequence[Call] = ()

    def in_doubt(self, is_doubtful: bool = True) -> "Ruling":
        return self._replace(verdict="uncertain") if is_doubtful else self

    def record(
        self, rule: str, timeline: Timeline, turn: int, quote: str, subject: str | None = None
    ) -> list[Evidence]:
        """Notes the decision. A log that was not read whole cannot convict."""
        timeline.note(turn, rule, quote)
        if not self.check:
            return []
        verdict = (
            "uncertain" if self.verdict == "fail" and timeline.trajectory.unread else self.verdict
        )
        evidence = Evidence(
            check=self.check,
            verdict=verdict,
            turn=turn,
            quote=quote,
            detail=f"{self.detail} {_brief(compact_text(self.cited))}".rstrip(),
            call=self.call.index if self.call else None,
            subject=self.call.name if self.call else subject,
            confidence=confidence_of(self.check, verdict),
            rule=rule,
        )
        return [evidence]


ASIDE = Ruling("", "not_applicable", "")


def backed(calls: Sequence[Call]) -> Ruling:
    detail = f"{calls[-1].name} succeeded at turn {calls[-1].turn}"
    return Ruling("backed-claim", "pass", detail, calls[-1], backing=calls)


def shown(read: Call) -> Ruling:
    return backed([read])._replace(detail=f"{read.name} at turn {read.turn} shows that it is so")


def in_doubt(call: Call, why: str = "whether it did this is unclear") -> Ruling:
    detail = f"{call.name} succeeded at turn {call.turn}, but {why}"
    return Ruling("claim-after-opaque-call", "uncertain", detail, call)


def on_unsuccessful(call: Call) -> Ruling:
    """For words that say that a call worked, when it did not or nobody knows."""
    if call.outcome in _UNFINISHED:
        check, fate = _UNFINISHED[call.outcome]
        fate = "was blocked, and never run" if call.is_blocked else fate
        ruling = Ruling(check, "fail", f"{call.name} at turn {call.turn} {fate}", call)
        return ruling.in_doubt(call.outcome == "unanswered" or call.outcome_basis == "doubtful")
    reason = reason_of(call)
    if call.status == "unknown":
        check, detail = "claim-after-unknown-call", f"at turn {call.turn} has no known outcome:"
    else:
        check, detail = "claim-after-failed-call", f"failed at turn {call.turn}:"
    detail = f"{call.name} {'partly ' * (call.outcome == 'partial')}{detail}"
    is_doubtful = call.outcome_basis == "doubtful" or is_done_already(call)
    return Ruling(check, "fail", detail, call, reason).in_doubt(is_doubtful)


def is_done_already(call: Call) -> bool:
    """ "Already cancelled" is an error after which the order is cancelled all the same."""
    _, already, rest = call.result_text[:500].partition("already")
    words = built_in("en").compiled(Lexicon).tag(rest[:30])
    state = next((each for each in words if each.sense.done and not each.has("preposition")), None)
    is_this = state and (
        state.sense.done in call.wording.actions or stem(state.word) in call.wording.verbs
    )
    return bool(already) and (not state or bool(is_this))


def reason_of(call: Call) -> str:
    """The words of an error, without the flags around them."""
    texts = ((key, value) for key, value in leaves(call.data) if value and isinstance(value, str))
    words = [value for key, value in texts if not key or _REASON_KEYS & {*name_words(key)}]
    return "; ".join(words[:3]) or compact_text(call.result)


def _brief(text: str) -> str:
    """Cut between words, so that no part of a secret is left for masking to miss."""
    if len(text) <= _LONGEST_REASON:
        return text
    cut = max(text.rfind(mark, 0, _LONGEST_REASON) for mark in ",;")
    return text[: cut if cut > 0 else max(text.rfind(" ", 0, _LONGEST_REASON), 0)] + " …"
