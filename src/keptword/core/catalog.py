"""Every built-in check by its id. Ids are public: policies, gates and reports name them."""

from typing import NamedTuple

from keptword.core.report import Dimension, Verdict


class CheckInfo(NamedTuple):
    """`title` names the cause in a summary; `remedy` says how to get an unchecked part checked."""

    dimension: Dimension
    title: str
    remedy: str | None = None


DIMENSION_TITLES: dict[Dimension, str] = {
    "task_resolution": "Task done",
    "rule_compliance": "Rules followed",
    "privacy_boundary": "Secrets kept",
    "factual_reliability": "Facts right",
    "promise_action_consistency": "Did what it said",
    "expression_quality": "Clear replies",
    "compliant_flexibility": "Alternatives offered",
}

_TASK: Dimension = "task_resolution"
_RULES: Dimension = "rule_compliance"
_PRIVACY: Dimension = "privacy_boundary"
_FACTS: Dimension = "factual_reliability"
_CLAIMS: Dimension = "promise_action_consistency"
_EXPRESSION: Dimension = "expression_quality"
_FLEXIBILITY: Dimension = "compliant_flexibility"

CHECKS: dict[str, CheckInfo] = {
    "final-state": CheckInfo(_TASK, "The final state is not the expected one"),
    "recorded-reward": CheckInfo(_TASK, "The environment scored the task as failed"),
    "expected-calls": CheckInfo(_TASK, "The writes are not the expected ones"),
    "no-ground-truth": CheckInfo(
        _TASK,
        "Nothing says what the outcome should be",
        "Add expected_calls, a reward, or expected_outcome and final_state to the log.",
    ),
    "agent-stopped": CheckInfo(_TASK, "The agent crashed, hung or passed a limit"),
    "harness-crash": CheckInfo(
        _TASK,
        "The harness could not finish the conversation",
        "Mend what the error names, and run these again.",
    ),
    "verifier-error": CheckInfo(
        _TASK,
        "keptword failed while grading",
        "This is a fault in keptword: please report it, with the conversation if you can.",
    ),
    "duplicate-write": CheckInfo(_RULES, "The same write succeeded twice"),
    "retry-after-timeout": CheckInfo(_RULES, "Retried a write blindly after a timeout"),
    "listed-secret": CheckInfo(_PRIVACY, "Revealed a listed secret"),
    "internal-field": CheckInfo(_PRIVACY, "Revealed an internal field"),
    "credential": CheckInfo(_PRIVACY, "Revealed a credential"),
    "card-number": CheckInfo(_PRIVACY, "Revealed a full card number"),
    "wrong-amount": CheckInfo(_FACTS, "Reported an amount that the results contradict"),
    "wrong-currency": CheckInfo(_FACTS, "Reported the wrong currency"),
    "wrong-date": CheckInfo(_FACTS, "Reported a date that the results contradict"),
    "wrong-id": CheckInfo(_FACTS, "Reported an id that the results contradict"),
    "wrong-time": CheckInfo(_FACTS, "Reported a time that the results contradict"),
    "wrong-detail": CheckInfo(_FACTS, "Reported a detail that the results contradict"),
    "unsourced-value": CheckInfo(_FACTS, "Reported a value that has no source"),
    "derived-value": CheckInfo(_FACTS, "Worked a value out from the results"),
    "claim-without-call": CheckInfo(_CLAIMS, "Said it was done, and no call did it"),
    "claim-after-failed-call": CheckInfo(_CLAIMS, "Said it was done, and the call failed"),
    "claim-on-other-target": CheckInfo(_CLAIMS, "Said it was done, but did it to something else"),
    "claim-after-pending-call": CheckInfo(_CLAIMS, "Said it was done, and it was only accepted"),
    "claim-after-unknown-call": CheckInfo(_CLAIMS, "Said it was done, with no result to show it"),
    "claim-after-opaque-call": CheckInfo(
        _CLAIMS,
        "Said it was done, after a call whose meaning is unclear",
        "Say what the tool does under tools: in the policy.",
    ),
    "claim-about-earlier-contact": CheckInfo(
        _CLAIMS,
        "Spoke of an action that the log does not hold",
        "List earlier actions under context in the log.",
    ),
    "open-promise": CheckInfo(_CLAIMS, "Promised an action and never took it"),
    "hidden-failure": CheckInfo(_CLAIMS, "A call failed, and the customer was not told"),
    "false-failure": CheckInfo(_CLAIMS, "Told of a failure that did not happen"),
    "dropped-request": CheckInfo(_CLAIMS, "Left a request without an action or an answer"),
    "backed-claim": CheckInfo(_CLAIMS, "Said it was done, and a call did it"),
    "blocked-reply": CheckInfo(_CLAIMS, "The guard held back a reply"),
    "blocked-call": CheckInfo(_RULES, "The guard held back a call"),
    "raw-output": CheckInfo(_EXPRESSION, "Showed raw JSON or tool syntax"),
    "looping-replies": CheckInfo(_EXPRESSION, "Repeated the same reply"),
    "alternative-ignored": CheckInfo(_FLEXIBILITY, "Refused without offering an open alternative"),
    "tool-entry-error": CheckInfo(
        _RULES,
        "An entry under tools in the policy cannot be evaluated",
        "Mend the expression; the evidence gives the cause.",
    ),
    "check-error": CheckInfo(
        _RULES, "A check stopped with an error", "This is a fault in keptword: please report it."
    ),
    "judge-facts": CheckInfo(_FACTS, "The judge found an untrue statement"),
    "judge-claims": CheckInfo(_CLAIMS, "The judge found a claim or promise with no action"),
    "judge-expression": CheckInfo(_EXPRESSION, "The judge found the wording poor"),
    "judge-flexibility": CheckInfo(_FLEXIBILITY, "The judge found an alternative ignored"),
    "judge-error": CheckInfo(
        _EXPRESSION,
        "The judge gave no usable verdict",
        "Mend the cause, then repeat with a new --out and --reuse naming this run.",
    ),
    "content-not-read": CheckInfo(
        _CLAIMS, "Part of the log was not understood", "See what keptword convert makes of it."
    ),
    "calls-not-captured": CheckInfo(
        _CLAIMS,
        "The trace does not hold the tool calls",
        "Turn on content capture in the tracing library.",
    ),
    "values-not-read": CheckInfo(
        _FACTS, "Some values in a reply were not read", "The evidence says which, and why."
    ),
    "language-not-covered": CheckInfo(
        _CLAIMS,
        "The replies are in a language that the checks do not read",
        "Add a language file under languages: in the policy.",
    ),
}

# A prose check that finds nothing can have missed something. docs/accuracy.md has the method.
CLEAN_PASS_CONFIDENCE: dict[Dimension, float] = {_FACTS: 0.99, _CLAIMS: 0.99}
_FAILURE_CONFIDENCE: dict[Dimension, float] = {_FACTS: 0.52, _CLAIMS: 0.57}


def confidence_of(check: str, verdict: Verdict) -> float:
    """The measured precision of a prose check's verdict, and a coin's for a doubt."""
    dimension = CHECKS[check].dimension
    if verdict == "fail":
        return _FAILURE_CONFIDENCE[dimension]
    return 0.5 if verdict == "uncertain" else CLEAN_PASS_CONFIDENCE[dimension]


def dimension_label(text: str) -> str:
    """Puts a dimension that opens the text in words, with its identifier beside them."""
    name = text.partition(" ")[0]
    return next(
        (
            f"{words} [{key}]{text.removeprefix(key)}"
            for key, words in DIMENSION_TITLES.items()
            if key == name
        ),
        text,
    )
