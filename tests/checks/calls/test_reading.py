import pytest

from keptword.checks.timeline import Timeline
from support.conversations import agent, call, trajectory
from support.policies import policy, verdicts

TOOLS = policy("""
    tools:
      zap:
        effect: write
        says: [refund]
        target: ref
        pending_when: result.state == "later"
        failed_when: result.code > 0
        ok_when: result.state == "queued"
      run_action:
        - {when: args.kind == "x", effect: write, says: close}
        - {effect: read}
      send_reply: {customer_text: args.body}
""")


def seen(*steps):
    return Timeline.whole(trajectory(*steps), TOOLS)


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ({"state": "later"}, "pending"),
        ({"state": "later", "code": 3}, "failed"),
        ({"state": "queued"}, "ok"),
        ({"id": 1}, "ok"),
        ("Error: declined", "failed"),
        (False, "failed"),
    ],
)
def test_status(result, status):
    conversation = seen(call("zap", {}, result))
    (zap,) = conversation.calls
    assert (zap.effect, zap.says, zap.target, zap.status) == (
        "write",
        ("refund",),
        ("ref",),
        status,
    )
    assert conversation.unevaluated == {}


def test_the_first_entry_that_holds_gives_the_meaning():
    calls = seen(*(call("run_action", a) for a in ({"kind": "x"}, {"kind": "y"}, {}))).calls
    assert [(c.effect, c.says) for c in calls] == [
        ("write", ("close",)),
        ("read", ()),
        ("read", ()),
    ]


def test_words_that_a_tool_delivered_are_replies_and_not_writes():
    undelivered = call("send_reply", {"body": "Lost."}, "Error: bounced")
    conversation = seen(call("send_reply", {"body": "One."}), agent("Two."), undelivered)
    assert [(each.turn, each.text) for each in conversation.replies] == [(1, "One."), (3, "Two.")]
    assert conversation.calls[0].effect == "read"


@pytest.mark.parametrize(
    "step", [call("send_reply", {"text": "a"}), call("zap", {}, {"code": "a"})]
)
def test_an_entry_without_an_answer_is_unchecked(step):
    assert set(verdicts(TOOLS, "tool-entry-error", step)) == {"unchecked"}


def test_the_trajectory_is_left_as_it_was():
    step = call("zap", {}, {"code": 1})
    assert seen(step).trajectory == trajectory(step)


def test_a_policy_can_say_that_what_looks_like_a_preview_is_the_work():
    rules = policy("tools: {create_invoice: {ok_when: \"result.status == 'quote'\"}}")
    timeline = Timeline(trajectory(call("create_invoice", {}, {"status": "quote"})), rules)
    list(timeline.play())
    assert [(each.effect, each.status) for each in timeline.calls] == [("write", "ok")]
