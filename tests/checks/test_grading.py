import msgspec
import pytest

from keptword.checks import registry
from keptword.checks.grading import grade
from keptword.core.report import Evidence
from keptword.policy.levels import apply_levels
from keptword.policy.model import Policy
from support.conversations import agent, call, trajectory
from support.policies import findings, policy, verdicts

RULE = "rules: [{id: r, tools: writes, after: log_in}]\n"
WRITES = call("issue_refund"), call("send_email")


@pytest.mark.parametrize(
    ("level", "recommendation"), [("fail", "reject"), ("warn", "review"), ("off", "accept")]
)
def test_levels(level, recommendation):
    report = grade(trajectory(*WRITES), policy(RULE + f"checks: {{r: {level}}}"))
    assert report.release_recommendation == recommendation


def test_fail_turns_up_a_suspicion_but_not_what_was_never_checked():
    suspicious = Evidence(check="open-promise", verdict="uncertain", detail="")
    evidence = [suspicious, msgspec.structs.replace(suspicious, unchecked=True)]
    turned = apply_levels(policy("checks: {open-promise: fail}"), "rule_compliance", evidence)
    assert [item.verdict for item in turned] == ["fail", "uncertain"]


def waiver(expires, cause="check: r, subject: 'send_*'"):
    return policy(RULE + f"waivers: [{{{cause}, reason: known fault, expires: {expires}}}]")


def test_a_waiver_covers_its_cause_and_stays_in_the_evidence():
    failed, waived = findings(waiver("2999-01-01"), "r", *WRITES)
    assert (failed.verdict, failed.subject) == ("fail", "issue_refund")
    assert (waived.verdict, waived.subject) == ("pass", "send_email")
    assert waived.detail.startswith("Waived until 2999-01-01 (known fault): send_email was called")
    assert verdicts(waiver("2020-01-01"), "r", *WRITES) == ["fail", "fail"]


def test_a_waived_outcome_is_not_a_right_one():
    report = grade(trajectory(reward=0.0), waiver("2999-01-01", "check: recorded-reward"))
    assert report.dimension("task_resolution").verdict == "not_applicable"


def test_a_check_that_raises_leaves_only_its_dimension_unchecked(monkeypatch):
    def broken(timeline, reply):
        raise ValueError("surprise")

    monkeypatch.setattr(registry, "ON_REPLY", [("privacy_boundary", broken), *registry.ON_REPLY])
    report = grade(trajectory(agent("Hello.")), Policy())
    assert [result.dimension for result in report.dimensions if result.unchecked] == [
        "privacy_boundary"
    ]
    assert "ValueError: surprise" in report.dimension("privacy_boundary").evidence[0].detail


def test_rules_are_unchecked_where_calls_were_not_captured():
    report = grade(trajectory(agent("Hello."), calls_captured=False), Policy())
    assert report.dimension("rule_compliance").unchecked
    assert report.dimension("expression_quality").verdict == "pass"


def test_content_that_was_not_understood_does_not_pass():
    report = grade(trajectory(agent("Hello."), unread=["content of type 'audio'"]), Policy())
    assert report.dimension("promise_action_consistency").unchecked


def test_evidence_from_rules_is_masked():
    loaded = policy("""
        rules: [{id: r, tools: writes, after: log_in, same: [email, voucher]}]
        secrets: {fields: [voucher]}
        redact: {fields: [email]}
    """)
    step = call("issue_refund", {"email": "kim@example.com", "voucher": "VX-99812-KQ"})
    (found,) = findings(loaded, "r", step)
    assert "kim@example.com" not in found.detail
    assert "VX-99812-KQ" not in found.detail
