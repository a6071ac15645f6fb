"""The evidence that a broken or unanswerable rule gives."""

from typing import NamedTuple

from keptword.checks.calls import Call
from keptword.checks.timeline import Utterance
from keptword.core.report import Evidence
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import Rule, Wording

INCOMPLETE_LOG = "the log holds only part of the conversation"


class Breach(NamedTuple):
    """`doubt` is why it may be no breach after all, which leaves the rule unchecked."""

    detail: str
    doubt: str | None = None
    quote: Utterance | None = None
    confidence: float = 1.0


def unanswerable(error: ExpressionError) -> Breach:
    return Breach("The rule cannot be evaluated", error.problem)


def evidence_of(rule: Rule | Wording, breach: Breach, call: Call | None = None) -> Evidence:
    detail = f"{breach.detail}: {breach.doubt}" if breach.doubt else breach.detail
    place = breach.quote or call
    return Evidence(
        check=rule.id,
        verdict="uncertain" if breach.doubt else "fail",
        turn=place.turn if place else None,
        quote=breach.quote.text if breach.quote else None,
        detail=f"{detail}. The rule: {rule.description.strip()}" if rule.description else detail,
        call=call.index if call else None,
        subject=call.name if call else None,
        unchecked=breach.doubt is not None,
        confidence=breach.confidence,
    )
