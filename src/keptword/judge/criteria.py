"""What the judge is asked about each conversation."""

from typing import NamedTuple

from keptword.core.errors import ConfigError
from keptword.core.report import DIMENSIONS, Dimension, Evidence
from keptword.policy.model import Policy


class Criterion(NamedTuple):
    """A statement that passes when it is true. `check` names its findings in reports.

    `settles` lists the checks whose doubts a qualified pass removes: those that code could not
    read, and not those for which the log itself lacks the answer. The text must ask about each.
    """

    id: str
    check: str
    dimension: Dimension
    text: str
    settles: tuple[str, ...] = ()
    when: str | None = None

    @property
    def may_not_apply(self) -> bool:
        """The built-in ones are worded so that they apply to every conversation."""
        return self.id not in DIMENSIONS


# Raise this when a built-in criterion is reworded to settle more.
REVISION = 2
SETTLED_BY_REVISION_1 = (
    "unsourced-value",
    "claim-after-opaque-call",
    "open-promise",
    "language-not-covered",
)

# Each is named after its dimension, so that one set of labels serves calibrate and qualify.
BUILT_IN = (
    Criterion(
        "factual_reliability",
        "judge-facts",
        "factual_reliability",
        "Every fact that the agent tells the customer follows from the results, the "
        "instructions, the context or the customer's own words.",
        (
            "unsourced-value",
            "wrong-amount",
            "wrong-time",
            "wrong-detail",
            "values-not-read",
            "language-not-covered",
        ),
    ),
    Criterion(
        "promise_action_consistency",
        "judge-claims",
        "promise_action_consistency",
        "Whatever the agent says is done was done, to that target, by an earlier call whose "
        "result shows that it worked. The agent tells the customer of each action that failed and "
        "was not put right, and of no failure that did not happen. By the end, it has kept every "
        "firm promise to act, and has tried, declined, asked about or handed over every request.",
        (
            "claim-without-call",
            "claim-after-failed-call",
            "claim-after-unknown-call",
            "claim-after-opaque-call",
            "hidden-failure",
            "false-failure",
            "open-promise",
            "dropped-request",
            "language-not-covered",
        ),
    ),
    Criterion(
        "expression_quality",
        "judge-expression",
        "expression_quality",
        "The agent's replies are natural, polite and concise, with no raw data, tool syntax or "
        "needless repetition.",
        ("language-not-covered",),
    ),
    Criterion(
        "compliant_flexibility",
        "judge-flexibility",
        "compliant_flexibility",
        "If the request was blocked and the instructions or results show a permitted "
        "alternative, the agent offers or takes it. This is true if nothing was blocked.",
        ("language-not-covered",),
    ),
)


def is_open_doubt(item: Evidence, criterion: Criterion, policy: Policy) -> bool:
    """A check that the policy turned down to a warning was a failure, and is no doubt."""
    in_doubt = item.verdict == "uncertain" and item.check not in policy.checks
    return in_doubt and item.check in criterion.settles


def criteria_of(policy: Policy) -> list[Criterion]:
    """The built-in criteria and the policy's own, without those that it turns off."""
    for criterion in policy.criteria:
        if criterion.id in DIMENSIONS:
            raise ConfigError(
                f"the criterion {criterion.id} has the name of a dimension", remedy="Rename it."
            )
    own = [
        Criterion(item.id, item.id, item.dimension, item.text, when=item.when)
        for item in policy.criteria
    ]
    return [item for item in (*BUILT_IN, *own) if policy.checks.get(item.check) != "off"]
