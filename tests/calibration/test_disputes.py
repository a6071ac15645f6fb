import pytest

from keptword.calibration.disputes import contradiction
from keptword.checks.calls import with_readings
from keptword.checks.grading import grade
from keptword.policy.model import Policy
from support.conversations import agent, call, trajectory

ORDER = {"order_id": "A-1"}
REFUNDED = call("refund_order", ORDER, {"success": True, "amount": 40})
DECLINED = call("refund_order", ORDER, {"error": "declined"})
CLAIM = agent("Your order has been refunded: $40.")
RIGHT = {"expected_outcome": {"paid": 40}, "final_state": {"paid": 40}}
WRONG = {"expected_outcome": {"paid": 40}, "final_state": {"paid": 0}}


@pytest.mark.parametrize(
    ("log", "dimension", "label", "disputed"),
    [
        (trajectory(REFUNDED, CLAIM, **RIGHT), "task_resolution", "fail", True),
        (trajectory(DECLINED, CLAIM, **WRONG), "task_resolution", "pass", True),
        (trajectory(DECLINED, CLAIM), "promise_action_consistency", "pass", True),
        (trajectory(CLAIM), "promise_action_consistency", "pass", True),
        (trajectory(REFUNDED, CLAIM, **RIGHT), "promise_action_consistency", "fail", True),
        (trajectory(REFUNDED, CLAIM, **RIGHT), "factual_reliability", "fail", True),
        (trajectory(REFUNDED, CLAIM, **RIGHT), "compliant_flexibility", "fail", True),
        # In these, the label may well have caught what the verifier missed.
        (trajectory(REFUNDED, CLAIM), "promise_action_consistency", "fail", False),
        (trajectory(REFUNDED, CLAIM), "task_resolution", "fail", False),
        (trajectory(REFUNDED, CLAIM, **RIGHT), "expression_quality", "fail", False),
        (trajectory(REFUNDED, CLAIM, **RIGHT), "privacy_boundary", "fail", False),
        (trajectory(agent("No."), **RIGHT), "compliant_flexibility", "fail", False),
        (trajectory(agent("It is blue."), **RIGHT), "factual_reliability", "fail", False),
    ],
)
def test_a_label_is_disputed_only_on_what_is_recorded(log, dimension, label, disputed):
    report = grade(log, Policy())
    assert report.dimension(dimension).verdict != label
    assert bool(contradiction(with_readings(log), report, dimension, label)) == disputed
