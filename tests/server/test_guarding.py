from support.traffic import LIE, refund


def test_a_reply_gets_the_guards_ruling_and_is_not_stored(client):
    for lies, action, checks in ((True, "block", [LIE]), (False, "allow", [])):
        *messages, draft = refund(1, 0, lies)["messages"]
        ruling = client.ask("/v1/guard/reply", {"messages": messages, "draft": draft}).json
        assert (ruling["action"], [item["check"] for item in ruling["findings"]]) == (
            action,
            checks,
        )
    metrics = client.metrics()
    assert metrics['guard_rulings_total{action="block"}'] == 1
    assert metrics["waiting_conversations"] == 0


def test_a_call_that_repeats_a_write_is_noticed(client):
    asked = {"messages": refund(1, 0)["messages"][:3], "tool": "refund_order"}
    again, other = (
        client.ask("/v1/guard/call", asked | {"arguments": {"order_id": order}}).json
        for order in ("A-1", "B-2")
    )
    assert [item["check"] for item in again["findings"]] == ["duplicate-write"]
    assert other["action"] == "allow"


def test_a_history_that_cannot_be_read_is_never_allowed(client):
    asked = {"messages": [{"nonsense": 1}], "draft": "It is refunded."}
    assert client.ask("/v1/guard/reply", asked).json["action"] == "flag"
    assert client.ask("/v1/guard/reply", asked | {"on_error": "block"}).json["action"] == "block"


def test_a_malformed_question_is_explained(client):
    for body, words in [
        ([], "not a JSON object"),
        ({"draft": "Hi"}, "`messages` must be"),
        ({"messages": [], "draft": 1}, "`draft` must be"),
        ({"messages": [], "draft": "Hi", "on_error": []}, "`on_error`"),
    ]:
        reply = client.ask("/v1/guard/reply", body)
        assert (reply.status, words in reply.json["message"]) == (400, True)
