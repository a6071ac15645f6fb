from keptword.results.excerpt import excerpt
from keptword.views.excerpts import excerpt_text, explain
from support.conversations import agent, call, trajectory, user
from support.reports import false_claim, finding, graded


def test_a_finding_is_explained_by_the_request_the_call_and_the_marked_words():
    conversation, report = false_claim()
    assert explain(report, conversation).splitlines() == [
        "FAIL promise_action_consistency: Said it was done, and the call failed"
        " [claim-after-failed-call]",
        "  1 customer | Please refund order A-1.",
        '  2 call     | refund_order({"order_id": "A-1"})',
        '  3 result   | failed: {"success": false, "error": "declined"}',
        "  4 agent    | Good news: your order >>>has been refunded<<<. Bye!",
        "    turn 4: refund_order failed at turn 2: declined",
    ]


def test_a_long_reply_is_cut_around_the_quote():
    conversation = trajectory(agent("before " * 500 + "THE CLAIM" + " after" * 500))
    text = excerpt_text(excerpt(conversation, finding("open-promise", turn=1, quote="THE CLAIM")))
    assert "before >>>THE CLAIM<<< after" in text
    assert text.count("…") == 2
    assert len(text) < 200


def test_words_sent_through_a_tool_are_marked_too():
    conversation = trajectory(user("Hi"), call("send_reply", {"body": "It is refunded."}))
    lines = excerpt(conversation, finding("claim-without-call", turn=2, quote="is refunded"))
    assert excerpt_text(lines).endswith("2 agent    | >>>is refunded<<<")


def test_evidence_that_points_nowhere_has_no_excerpt():
    conversation = trajectory(user("Hi"))
    assert excerpt(conversation, finding("recorded-reward")) == []
    assert excerpt(conversation, finding("recorded-reward", call=9)) == []


def test_failures_come_first_and_a_flood_of_findings_is_cut():
    promises = [finding("open-promise", "uncertain") for _ in range(30)]
    _, report = graded(trajectory(), *promises, finding("raw-output"))
    text = explain(report, None)
    assert text.startswith("FAIL expression_quality")
    assert text.endswith("… and 11 more findings")


def test_words_come_before_the_call_that_shares_their_turn():
    conversation = trajectory(user("Pay it."), call("pay", {"id": 1}))
    conversation.messages[1].content = "I will pay it."
    for quote in (None, "I will pay"):
        lines = excerpt(conversation, finding("duplicate-write", turn=2, call=0, quote=quote))
        assert [line.speaker for line in lines] == ["customer", "agent", "call", "result"]
