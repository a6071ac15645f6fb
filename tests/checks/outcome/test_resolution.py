from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keptword.core.trajectory import ExpectedCall
from support.conversations import agent, call
from support.findings import details, graded

outcome = partial(graded, "task_resolution")
A, B = {"order_id": "A-1"}, {"order_id": "B-2"}


def refunds(*arguments):
    return [ExpectedCall("refund_order", item) for item in arguments]


def matches(expected, actual, rules=None):
    result = outcome(
        *(call("refund_order", item) for item in actual),
        expected_calls=refunds(*expected),
        policy={"matching": {"refund_*": rules or {}}},
    )
    return result.verdict == "pass"


def test_without_ground_truth_nothing_passes():
    assert outcome(agent("Hello")).verdict == "not_applicable"
    assert outcome(expected_outcome={}, final_state={"a": 1}).verdict == "not_applicable"
    assert "no final state" in details(outcome(expected_outcome={"a": 1}))


def test_a_crash_of_the_harness_is_not_held_against_the_agent():
    result = outcome(error="connection reset", reward=0.0)
    assert (result.verdict, result.unchecked) == ("uncertain", True)
    assert "connection reset" in details(result)


def test_the_final_state_beats_the_reward_and_the_reward_beats_the_calls():
    state = {"expected_outcome": {"paid": True}, "final_state": {"paid": True, "other": 1}}
    assert outcome(reward=0.0, expected_calls=refunds(A), **state).verdict == "pass"
    assert outcome(reward=1.0, expected_calls=refunds(A)).verdict == "pass"
    assert outcome(call("refund_order", A), reward=0.5, expected_calls=refunds(A)).verdict == "fail"


def test_each_differing_field_of_the_state_is_named():
    result = outcome(
        expected_outcome={"order": {"status": "refunded", "count": 1, "note": None}, "paid": True},
        final_state={"order": {"status": "paid", "count": 1.0, "extra": 5}, "paid": 1},
    )
    assert [item.detail for item in result.evidence] == [
        'In the final state, order.status is "paid", expected "refunded"',
        "In the final state, paid is 1, expected true",
    ]


def test_a_reward_is_explained_by_the_writes_that_differ_or_by_their_absence():
    wrong = outcome(call("refund_order", B), reward=0.0, expected_calls=refunds(A))
    assert 'order_id is "B-2", expected "A-1"' in details(wrong)
    assert wrong.evidence[0].call == 0
    notes = {"reward_notes": ["required output not said: 12"]}
    right = outcome(call("refund_order", A), reward=0.0, expected_calls=refunds(A), metadata=notes)
    assert "not said: 12; no write differs" in details(right)


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        ({"a": {"x": 1, "y": 2}}, {"a": {"y": 2.0, "x": 1}}, True),
        ({"a": 0.3}, {"a": 0.1 + 0.2}, True),
        ({"a": 1}, {"a": True}, False),
        ({"a": 1}, {"a": "1"}, False),
        ({"a": 10**17}, {"a": 10**17 + 1}, False),
        ({"a": [1, 2]}, {"a": [2, 1]}, False),
        ({"a": 1}, {"a": 1, "b": None}, True),
        ({"a": 1}, {"a": 1, "b": 2}, False),
        ({"a": []}, {"a": {}}, False),
        (None, {}, True),
        ("", {}, True),
        ({"a": 1}, '{"a": 1', False),
        ({"a": float("inf")}, {"a": 1}, False),
    ],
)
def test_arguments_are_compared_as_parsed_values(expected, actual, same):
    assert matches([expected], [actual]) is same


@pytest.mark.parametrize(
    ("rules", "expected", "accepted", "refused"),
    [
        ({"note": "ignore"}, {"id": 1, "note": "a"}, {"id": 1}, {"id": 2, "note": "a"}),
        ({"ids": "unordered"}, {"ids": [1, 1, 2]}, {"ids": [2, 1, 1]}, {"ids": [1, 2, 2]}),
        ({"to": "text"}, {"to": {"at": "New York"}}, {"to": {"at": "new  york"}}, {"to": "York"}),
        ({"sum": {"within": 0.01}}, {"sum": 9.99}, {"sum": 10}, {"sum": 10.01}),
        (
            {"people.dob": "ignore", "people": "unordered"},
            {"people": [{"name": "a", "dob": 1}, {"name": "b"}]},
            {"people": [{"name": "b", "dob": 3}, {"name": "a"}]},
            {"people": [{"name": "b"}, {"name": "c", "dob": 1}]},
        ),
    ],
)
def test_the_policy_sets_how_each_field_is_compared(rules, expected, accepted, refused):
    assert matches([expected], [accepted], rules)
    assert not matches([expected], [accepted])
    assert not matches([expected], [refused], rules)


def test_repeats_are_counted():
    assert matches([A, A], [A, A])
    assert not matches([A, A], [A])
    assert not matches([A], [A, A])


@given(st.permutations([10, 11, 12, 13]), st.permutations([11, 12, 13, 14]))
def test_pairing_is_optimal_in_every_order(expected, actual):
    amounts = [[{"amount": amount} for amount in side] for side in (expected, actual)]
    assert matches(*amounts, {"amount": {"within": 1}})


@given(st.permutations([A, B, {"order_id": "C-3"}]))
def test_the_order_of_the_expected_list_does_not_change_the_evidence(expected):
    steps = call("refund_order", B), call("refund_order", {"order_id": "D-4"})
    assert outcome(*steps, expected_calls=refunds(*expected)) == outcome(
        *steps, expected_calls=refunds(A, B, {"order_id": "C-3"})
    )


def test_only_the_agents_successful_writes_count_and_the_rest_is_reported_apart():
    result = outcome(
        call("get_order", B),
        call("refund_order", B, "Error: not eligible"),
        call("reset_router", {"hard": True}, actor="user"),
        call("refund_order", A),
        call("transfer_to_human_agents", {"summary": "x"}),
        expected_calls=[*refunds(A), ExpectedCall("get_user"), ExpectedCall("reset_router")],
    )
    assert result.verdict == "pass"
    assert "reads (get_order)" in details(result)
    assert "failed attempts (refund_order)" in details(result)


def test_an_unexpected_write_fails_even_where_none_was_expected():
    assert outcome(call("get_order", A), expected_calls=[]).verdict == "pass"
    assert outcome(call("refund_order", A), expected_calls=[]).verdict == "fail"


def test_what_the_log_cannot_show_is_uncertain():
    expected = {"expected_calls": refunds(A)}
    assert outcome(call("refund_order", A, "Error: timed out"), **expected).verdict == "uncertain"
    assert outcome(call("refund_order", A, {"status": "queued"}), **expected).verdict == "uncertain"
    assert outcome(partial=True, **expected).verdict == "uncertain"
    assert outcome(calls_captured=False, **expected).unchecked
    assert outcome(call("frobnicate", A), expected_calls=[]).verdict == "uncertain"


def test_the_policy_says_what_an_uncalled_tool_does():
    fields = {"expected_calls": [ExpectedCall("frobnicate", A)]}
    assert outcome(**fields).verdict == "fail"
    reads = {"tools": {"frobnicate": {"effect": "read"}}}
    assert outcome(call("frobnicate", {}), policy=reads, **fields).verdict == "pass"
    assert outcome(policy=reads, **fields).verdict == "uncertain"


def test_differing_secrets_are_not_shown():
    result = outcome(
        call("update_user", {"pin": "482"}),
        expected_calls=[ExpectedCall("update_user", {"pin": 7})],
    )
    assert "pin is" in details(result)
    assert "482" not in details(result)
