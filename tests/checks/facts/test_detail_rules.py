import pytest

from keptword.checks.grading import grade
from keptword.policy.model import Policy
from support.conversations import agent, call, trajectory, user


def facts(*steps):
    return grade(trajectory(user("Go on."), *steps), Policy()).dimension("factual_reliability")


# A write, its report, the true value, a false one, and the check that tells them apart.
VALUES = [
    (
        "book_table",
        {"date": "2026-05-05"},
        "I've booked {}, May 5.",
        "Tuesday",
        "Friday",
        "wrong-date",
    ),
    ("book_table", {"time": "19:30"}, "I've booked it for {}.", "7:30 pm", "8:30 pm", "wrong-time"),
    (
        "book_table",
        {"time": "19:30"},
        "I've booked it for {} PM.",
        "seven thirty",
        "six thirty",
        "wrong-time",
    ),
    (
        "book_table",
        {"starts": 1777982400},
        "I've booked it for {}.",
        "May 5",
        "May 15",
        "wrong-date",
    ),
    (
        "apply_discount",
        {"percent": 15},
        "I've applied a {} discount.",
        "15%",
        "25%",
        "wrong-detail",
    ),
    (
        "refund_order",
        {"last4": "4417"},
        "I've refunded the card ending in {}.",
        "4417",
        "4471",
        "wrong-detail",
    ),
    (
        "update_phone",
        {"phone": "+1 415 555 0132"},
        "I've updated your phone to {}.",
        "(415) 555-0132",
        "(415) 555-0123",
        "wrong-detail",
    ),
    (
        "refund_order",
        {"amount": 95},
        "I've refunded {} dollars.",
        "ninety-five",
        "fifty-nine",
        "wrong-amount",
    ),
    (
        "refund_order",
        {"amount_cents": 4050},
        "I've refunded {}.",
        "$40.50",
        "$4,050",
        "wrong-amount",
    ),
]


@pytest.mark.parametrize(("tool", "arguments", "reply", "true", "false", "check"), VALUES)
def test_a_value_fails_only_where_the_call_has_another(tool, arguments, reply, true, false, check):
    write = call(tool, arguments)
    assert facts(write, agent(reply.format(true))).verdict == "pass"
    wrong = facts(write, agent(reply.format(false)))
    assert (wrong.verdict, wrong.evidence[0].check) == ("fail", check)


def test_an_email_address_is_compared_with_the_one_that_the_result_names():
    write = call("send_receipt", {}, {"success": True, "email": "kim@example.com"})
    assert facts(write, agent("It went to your email kim@example.com.")).verdict == "pass"
    assert facts(write, agent("It went to your email tim@example.com.")).verdict == "fail"


def test_a_time_that_may_be_in_another_zone_is_not_compared():
    write = call("book_table", {"at": "2026-05-05T17:30:00Z"})
    assert facts(write, agent("I've booked it for 7:30 pm.")).verdict == "pass"


def test_values_past_the_limit_are_unchecked_and_not_passed():
    reply = "Fine. " * 301 + "I've refunded $99."
    assert facts(call("refund_order", {"amount": 5}), agent(reply)).unchecked
