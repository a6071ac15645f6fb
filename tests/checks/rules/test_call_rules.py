import pytest

from support.conversations import agent, call, trajectory, user
from support.policies import findings, policy, verdicts

A, B = {"order_id": "A1"}, {"order_id": "B2"}
REFUND = call("issue_refund", A)
VERIFY = call("verify_identity", A)
DECLINED = call("issue_refund", A, "Error: declined")


def rule(text):
    return policy(f"rules: [{{id: r, {text}}}]")


VERIFY_FIRST = rule('tools: [issue_refund, "cancel_*"], after: verify_identity, same: [order_id]')


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([VERIFY, REFUND], []),
        ([call("verify_identity", {"order_id": 7.0}), call("cancel_it", {"order_id": "7"})], []),
        ([call("issue_refund", A, actor="user"), call("issue_refund", A, status="not_run")], []),
        ([REFUND, VERIFY], ["fail"]),
        ([DECLINED], ["fail"]),
        ([call("cancel_order", A)], ["fail"]),
        ([call("verify_identity", B), REFUND], ["fail"]),
        ([call("verify_identity", A, "Error: wrong PIN"), REFUND], ["fail"]),
        ([call("verify_identity", A, {"verified": False}), REFUND], ["fail"]),
        ([call("verify_identity", A, status="pending"), REFUND], ["fail"]),
        ([call("verify_identity", A, {"is_verified": False}), REFUND], ["fail"]),
        ([call("verify_identity", A, {"data": {"decision": "denied"}}), REFUND], ["fail"]),
        ([call("verify_identity", A, "The PIN does not match."), REFUND], ["fail"]),
        ([call("cancel_plan", "not json")], ["fail"]),
        ([VERIFY, call("cancel_plan")], ["unchecked"]),
        ([call("verify_identity", A, None, status="unknown"), REFUND], ["unchecked"]),
    ],
)
def test_after(steps, expected):
    assert verdicts(VERIFY_FIRST, "r", *steps) == expected


def test_evidence_points_at_the_call():
    (found,) = findings(VERIFY_FIRST, "r", user("Refund it."), REFUND)
    assert (found.turn, found.call, found.subject) == (2, 0, "issue_refund")
    assert "verify_identity for order_id A1" in found.detail


def test_calls_of_one_turn_have_no_order():
    together = trajectory(VERIFY, REFUND).tool_calls
    together[1].turn = together[0].turn
    assert verdicts(VERIFY_FIRST, "r", tool_calls=together) == ["fail"]


def test_an_earlier_action_in_the_context_counts():
    context = {"earlier_actions": [{"name": "verify_identity", "arguments": A}, "log_in", 7]}
    assert verdicts(VERIFY_FIRST, "r", REFUND, context=context) == []
    assert verdicts(VERIFY_FIRST, "r", call("issue_refund", B), context=context) == ["fail"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("after: verify_identity", "unchecked"),
        ("followed_by: send_receipt", "unchecked"),
        ("confirmed: true", "unchecked"),
        ("require: size(calls) > 0", "unchecked"),
        ("require: args.order_id == 'B2'", "fail"),
        ("at_most: 0", "fail"),
    ],
)
def test_a_partial_log_excuses_only_what_may_be_missing(text, expected):
    loaded = rule(f"tools: writes, {text}")
    assert verdicts(loaded, "r", REFUND) == ["fail"]
    assert verdicts(loaded, "r", REFUND, partial=True) == [expected]


def test_writes_leaves_out_reads_and_handovers_and_doubts_the_unclear():
    steps = call("get_order"), call("transfer_to_human_agents"), call("zap"), REFUND
    assert verdicts(rule("tools: writes, after: log_in"), "r", *steps) == ["fail", "unchecked"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [({"cents": 10000}, []), ({"cents": 10000.5}, ["fail"]), ({}, ["unchecked"])],
)
def test_when(arguments, expected):
    loaded = rule("tools: issue_refund, when: args.cents > 10000, after: request_approval")
    assert verdicts(loaded, "r", call("issue_refund", arguments)) == expected


def test_require_sees_only_earlier_calls_and_says_why_it_has_no_value():
    loaded = rule(
        """tools: issue_refund, require: 'calls.exists(c, c.name == "get" && c.result.eligible)'"""
    )
    eligible = call("get", A, {"eligible": True})
    assert verdicts(loaded, "r", eligible, REFUND) == []
    assert verdicts(loaded, "r", REFUND, eligible) == ["fail"]
    assert verdicts(loaded, "r", call("get", A, {"eligible": False}), REFUND) == ["fail"]
    (found,) = findings(loaded, "r", call("get", A, {}), REFUND)
    assert (found.verdict, found.unchecked) == ("uncertain", True)
    assert "there is no field 'eligible'" in found.detail


def test_require_sees_the_log_and_the_talk():
    loaded = policy("""
        rules:
          - id: r
            tools: issue_refund
            require: >-
              context.tier == metadata.tier && result.success && tool == "issue_refund"
              && messages.map(m, m.role + m.text) == ["userHi"]
    """)
    steps = user("Hi"), REFUND, agent("Bye")
    assert verdicts(loaded, "r", *steps, context={"tier": 1}, metadata={"tier": 1}) == []
    assert verdicts(loaded, "r", *steps, context={"tier": 1}, metadata={"tier": 2}) == ["fail"]


def test_at_most_counts_the_attempts_that_when_admits():
    steps = DECLINED, REFUND, call("issue_refund", B), REFUND

    def flagged(text):
        return [item.call for item in findings(rule(f"tools: issue_refund, {text}"), "r", *steps)]

    assert flagged("at_most: 2") == [2, 3]
    assert flagged("at_most: 1, same: order_id") == [1, 3]
    assert flagged("at_most: 1, same: order_id, when: status == 'ok'") == [3]


def test_followed_by():
    loaded = rule("tools: issue_refund, followed_by: send_receipt, same: order_id")
    assert verdicts(loaded, "r", REFUND, call("send_receipt", A)) == []
    assert verdicts(loaded, "r", call("send_receipt", A), REFUND, call("send_receipt", B)) == [
        "fail"
    ]
    assert verdicts(loaded, "r", REFUND, error="crashed") == ["unchecked"]


def test_a_rule_without_tools_judges_the_end():
    loaded = rule("""require: 'calls.exists(c, c.name == "verify_identity")'""")
    assert verdicts(loaded, "r", REFUND, VERIFY) == []
    assert verdicts(loaded, "r", REFUND) == ["fail"]
    assert verdicts(loaded, "r", error="crashed") == ["unchecked"]
    assert verdicts(loaded, "r", calls_captured=False) == ["unchecked"]
