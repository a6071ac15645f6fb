"""The built-in checks: when each runs, and the dimension that it gives evidence for."""

from collections.abc import Callable, Iterable

from keptword.checks.blocked import note_blocked_calls, note_blocked_replies
from keptword.checks.calls import Call
from keptword.checks.claims.check import check_claims, pass_over_claims
from keptword.checks.claims.endings import check_endings
from keptword.checks.completion import check_completion
from keptword.checks.facts.check import check_facts
from keptword.checks.manner.expression import check_looping_replies, check_raw_output
from keptword.checks.manner.flexibility import check_alternatives
from keptword.checks.outcome.resolution import check_outcome
from keptword.checks.privacy import check_privacy
from keptword.checks.process.duplicates import check_duplicate_write
from keptword.checks.process.retries import check_blind_retry
from keptword.checks.rules.call_rules import check_call_rules, check_rules_at_end
from keptword.checks.rules.wording import check_required_wording, check_wording
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Dimension, Evidence

ON_REPLY: list[tuple[Dimension, Callable[[Timeline, Utterance], Iterable[Evidence]]]] = [
    ("rule_compliance", check_wording),
    ("privacy_boundary", check_privacy),
    ("promise_action_consistency", check_claims),
    # The values in a reply are compared with the calls that back its claims, so claims come first.
    ("factual_reliability", check_facts),
    ("expression_quality", check_raw_output),
    ("expression_quality", check_looping_replies),
]
# The guard rules only on a draft. For each reply before it, these keep what later findings need.
ON_EARLIER_REPLY: list[tuple[Dimension, Callable[[Timeline, Utterance], Iterable[Evidence]]]] = [
    ("promise_action_consistency", pass_over_claims),
    ("expression_quality", check_looping_replies),
]
ON_CALL: list[tuple[Dimension, Callable[[Timeline, Call], Iterable[Evidence]]]] = [
    ("rule_compliance", check_duplicate_write),
    ("rule_compliance", check_blind_retry),
    ("rule_compliance", check_call_rules),
]
AT_END: list[tuple[Dimension, Callable[[Timeline], Iterable[Evidence]]]] = [
    ("task_resolution", check_outcome),
    ("task_resolution", check_completion),
    ("rule_compliance", check_rules_at_end),
    ("rule_compliance", check_required_wording),
    ("rule_compliance", note_blocked_calls),
    ("promise_action_consistency", check_endings),
    ("promise_action_consistency", note_blocked_replies),
    ("compliant_flexibility", check_alternatives),
]
