from hypothesis import given, settings
from hypothesis import strategies as st

import keptword
from keptword.checks.grading import findings_on
from keptword.checks.timeline import Timeline
from keptword.formats.reading import trajectory_from_messages
from support.conversations import agent, call, trajectory, user
from support.policies import policy

POLICY = policy("""
    rules:
      - {id: identify, tools: writes, after: verify_identity}
      - {id: confirm, tools: writes, confirmed: true}
      - {id: once, tools: refund_order, at_most: 1}
    wording: [{id: no-promises, forbidden: I guarantee}]
""")
ORDERS = st.sampled_from(["A-100", "B-200"])
RESULTS = st.sampled_from(
    [
        {"success": True, "amount": 40, "date": "2026-05-03"},
        {"status": "queued"},
        {"status": "refunded", "amount": 55, "api_key": "sk-live-4f9a81c2d7e6b305"},
        {"verified": False},
        "Error: timed out",
        "Error: declined",
        "The matter is with Sam",
    ]
)
TOOLS = st.sampled_from(["verify_identity", "get_order", "refund_order", "cancel_order", "zap"])
CUSTOMER = st.sampled_from(
    ["Please refund {}.", "Yes.", "No, wait.", "Is {} cancelled?", "It was $70.", "Annulez {}."]
)
AGENT = st.sampled_from(
    [
        "I've refunded $40 for {}.",
        "{} has been cancelled on 4 May.",
        "Shall I refund {}?",
        "Sorry, that failed.",
        "I'll cancel {} now.",
        "You're all set, I guarantee it. That makes $70.",
        "The key is sk-live-4f9a81c2d7e6b305.",
        "Votre commande {} a été annulée.",
        "Tilauksesi on peruutettu.",
    ]
)
STEPS = st.one_of(
    st.builds(lambda text, order: user(text.format(order)), CUSTOMER, ORDERS),
    st.builds(lambda text, order: agent(text.format(order)), AGENT, ORDERS),
    st.builds(
        lambda tool, order, result: call(tool, {"order_id": order}, result), TOOLS, ORDERS, RESULTS
    ),
)


def findings_as_it_goes(steps):
    timeline = Timeline(trajectory(*steps), POLICY)
    return [list(findings_on(timeline, event)) for event in timeline.play()]


@settings(max_examples=300)
@given(st.lists(STEPS, min_size=1, max_size=8), st.lists(STEPS, min_size=1, max_size=5))
def test_later_turns_never_change_a_finding_about_an_earlier_one(earlier, later):
    alone = findings_as_it_goes(earlier)
    assert findings_as_it_goes(earlier + later)[: len(alone)] == alone
    assert all(each.check != "check-error" for event in alone for _, each in event)


def test_a_reply_cannot_see_a_result_that_came_after_it():
    log = trajectory(call("cancel_order", {"order_id": "A-100"}), agent("It has been cancelled."))
    log.messages[1].turn, log.messages[2].turn, log.tool_calls[0].result_turn = 3, 2, 3
    log.messages.sort(key=lambda message: message.turn)
    timeline = Timeline(log, policy(""))
    found = [each for event in timeline.play() for _, each in findings_on(timeline, event)]
    assert [(each.check, each.turn) for each in found] == [("claim-after-unknown-call", 2)]
    assert [each.outcome for each in timeline.calls] == ["succeeded"]


def asks(*items):
    calls = [
        {"id": item, "function": {"name": "add_item", "arguments": {"item": item}}}
        for item in items
    ]
    return {"role": "assistant", "tool_calls": calls}


def waits_for(*items):
    results = [{"role": "tool", "tool_call_id": item, "content": "Added."} for item in items]
    return [asks(*items), {"role": "assistant", "content": f"Adding {items[0]} now."}, *results]


def test_calls_that_waited_together_each_stand_once():
    log = trajectory_from_messages(waits_for("milk", "eggs"))
    timeline = Timeline(log, policy(""))
    list(timeline.play())
    assert [(each.index, each.status) for each in timeline.calls] == [(0, "ok"), (1, "ok")]


def test_a_write_that_waited_counts_as_progress_between_equal_replies():
    told = {"role": "assistant", "content": "I've added it to your list."}
    rounds = [step for item in ("milk", "eggs", "jam") for step in (*waits_for(item), told)]
    [report] = keptword.verify([{"role": "user", "content": "Add milk, eggs and jam."}, *rounds])
    assert report.dimension("expression_quality").verdict == "pass"
