import pytest

from keptword.checks.calls import with_readings
from keptword.core.trajectory import ToolDefinition
from keptword.formats.builder import TrajectoryBuilder


def results(builder):
    return [call.result for call in builder.build().tool_calls]


def test_turns_count_from_one_and_results_keep_their_text():
    builder = TrajectoryBuilder()
    builder.system("Rules.")
    builder.user("Hi")
    call = builder.call("get_order", '{"id": 1}')
    builder.result('{"paid":  true}')
    builder.system("A note.")
    trajectory = builder.build("x", reward=1.0)
    assert [(m.turn, m.role, m.content, m.visible) for m in trajectory.messages] == [
        (1, "user", "Hi", True),
        (2, "assistant", "", True),
        (3, "tool", '{"paid":  true}', False),
        (4, "system", "A note.", False),
    ]
    assert (call.turn, call.result_turn, call.result) == (2, 3, {"paid": True})
    assert (trajectory.id, trajectory.instructions, trajectory.reward) == ("x", "Rules.", 1.0)


def test_results_find_their_calls_by_id_then_name_then_order():
    builder = TrajectoryBuilder()
    for name, call_id in (("a", None), ("b", None), ("c", "3")):
        builder.call(name, {}, call_id)
    builder.result("third", "3")
    builder.result("second", name="b")
    builder.result("first")
    assert results(builder) == ["first", "second", "third"]


def test_a_reused_id_is_answered_in_order():
    builder = TrajectoryBuilder()
    builder.call("a", {}, "same")
    builder.call("b", {}, "same")
    builder.result("first", "same")
    builder.result("second", "same")
    assert results(builder) == ["first", "second"]


def test_an_unanswered_call_does_not_take_a_later_result():
    builder = TrajectoryBuilder()
    lost = builder.call("refund", {}, "same")
    builder.user("Well?")
    builder.call("refund", {}, "same")
    builder.result("ok", "same")
    assert results(builder) == [None, "ok"]
    assert lost.result_turn is None


def test_a_named_result_without_its_call_shows_that_the_tool_ran():
    builder = TrajectoryBuilder()
    builder.user("Refund it")
    call = builder.result("done", name="refund_order")
    assert (call.name, builder.build().partial) == ("refund_order", False)


def test_a_log_without_its_start_or_end_is_partial():
    opening, closing = TrajectoryBuilder(), TrajectoryBuilder()
    opening.result("done", "gone")
    closing.call("refund_order", {})
    assert opening.build().unread == [
        "a tool result whose call is not in the log (log the call too)"
    ]
    assert opening.build().partial
    assert closing.build().partial


def test_a_description_tells_the_effect():
    builder = TrajectoryBuilder(tools=[ToolDefinition("zap", "Cancels an order.")])
    builder.call("zap", {})
    assert with_readings(builder.build()).tool_calls[0].effect == "write"


@pytest.mark.parametrize(
    ("given", "parsed"),
    [(None, {}), ("", {}), ("null", {}), ('"{\\"a\\": 1}"', {"a": 1}), ('{"a": ', '{"a": ')],
)
def test_arguments(given, parsed):
    assert TrajectoryBuilder().call("f", given).arguments == parsed


@pytest.mark.parametrize(
    "content",
    [
        "{'success': False}",
        '{"success": false, "rate": NaN}',
        {"content": [{"type": "text", "text": "No."}], "isError": True},
        {"content": [{"type": "text", "text": '{"success": false}'}], "isError": False},
    ],
)
def test_a_wrapped_failure_is_seen(content):
    builder = TrajectoryBuilder()
    builder.call("refund_order", {})
    builder.result(content)
    assert with_readings(builder.build()).tool_calls[0].status == "failed"
