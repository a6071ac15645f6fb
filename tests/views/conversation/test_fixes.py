import pytest

from keptword.checks.grading import grade
from keptword.core.trajectory import SensitiveValue
from keptword.policy.model import Policy
from keptword.views.conversation.fixes import Fixer
from keptword.views.conversation.transcript import conversation_view
from support.conversations import agent, call, trajectory, user
from support.policies import policy
from support.reports import HOSTILE


def refund(result, tool="refund_order", reply="Your order has been refunded.", **fields):
    steps = user("Please refund order A-1."), call(tool, {"order_id": "A-1"}, result), agent(reply)
    return trajectory(*steps, **fields)


def offered(log, rules=None):
    """The lines under each finding, the dismissal last."""
    rules = rules or Policy()
    fixer = Fixer(log, rules)
    view = conversation_view(fixer.timeline.masker.trajectory(), grade(log, rules), None, fixer)
    return [fix.lines for finding in view["findings"] for fix in finding["fixes"]]


def outcome(log, lines=""):
    return grade(log, policy(lines.replace("# say why", "It is wrong"))).release_recommendation


@pytest.mark.parametrize(
    ("log", "key", "after"),
    [
        (refund({"status": "queued"}), "ok_when", "accept"),
        (refund("The ledger's wheel 7 spins"), "ok_when", "accept"),
        (refund("The ledger's wheel 7 spins"), "failed_when", "reject"),
        (refund({"status": "frozen"}), "failed_when", "reject"),
        (refund({"success": True}, "update_address"), "reports", "accept"),
        (
            trajectory(user("Is it warm?"), call("zorp", {}, "Error: 7"), agent("It is sunny.")),
            "effect: read",
            "accept",
        ),
        (trajectory(user("Hello"), agent("Your fee has been waived.")), "boilerplate", "accept"),
        (trajectory(user("Hello"), agent('{"weather": "fine", "wind": 3}')), "checks", "accept"),
    ],
)
def test_the_lines_change_the_verdict_when_pasted_into_a_policy(log, key, after):
    lines = next(each for each in offered(log) if key in each)
    assert outcome(log) != after
    assert outcome(log, lines) == after


@pytest.mark.parametrize(
    "log",
    [
        refund({"success": False, "error": "card_expired"}),
        refund({"status": "failed"}),
        refund("Order not found"),
        trajectory(user("Please refund order A-1."), agent("Your order has been refunded.")),
    ],
)
def test_a_plain_lie_can_only_be_dismissed(log):
    [lines] = offered(log)
    assert lines.startswith("dismissed:")
    assert outcome(log, lines) == "accept"


def test_a_learned_report_still_fails_where_its_call_did():
    lines = offered(refund({"success": True}, "update_address"))[0]
    assert outcome(refund({"success": False}, "update_address"), lines) == "reject"


def test_lines_that_would_change_nothing_are_not_offered():
    overruling = policy("tools: {refund_order: {pending_when: 'true'}}")
    assert len(offered(refund({"status": "queued"}), overruling)) == 1
    twice_wrong = refund({"status": "queued"}, reply="Order A-2 has been refunded.")
    assert [lines for lines in offered(twice_wrong) if "ok_when" in lines] == []


@pytest.mark.parametrize(
    "entry",
    [
        "refund_order: {ok_when: \"result.status == 'held'\"}",
        "'refund_*': [{when: has(args.dry), effect: read}, {ok_when: \"result.status == 'held'\"}]",
    ],
)
def test_the_lines_keep_what_the_tools_entry_said(entry):
    lines = offered(refund({"status": "queued"}), policy(f"tools: {{{entry}}}"))[0]
    assert outcome(refund({"status": "queued"}), lines) == "accept"
    assert "'held'" in lines
    assert ("has(args.dry)" in lines) == ("has(args.dry)" in entry)


def test_no_secret_gets_into_the_lines():
    secret = SensitiveValue("passphrase", "tangerine walrus")
    log = refund("Ledger tangerine walrus", sensitive_values=[secret])
    assert "walrus" not in "".join(offered(log))


@pytest.mark.parametrize("name", [HOSTILE, "a: b\n  - c # ::error::x", "12", "null", "订单😀"])
def test_any_id_or_tool_name_stays_one_value(name):
    log = refund({"status": "queued"}, f"refund_order {name}", id=name)
    assert [outcome(log, lines) for lines in offered(log)] == ["accept", "accept"]
