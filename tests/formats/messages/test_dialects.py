import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keptword.formats.messages.dialects import read_message, read_messages
from keptword.formats.reading import trajectory_from_messages
from support.logs import ARGUMENTS, ASK, CHAT, REFUND, RESULT, outline, said

FIELDS = "content tool_calls tool_call_id name refusal visible error status function_call".split()
FLAT_CALL = {"id": "c1", "name": "refund_order", "arguments": ARGUMENTS, "requestor": "assistant"}
VALUES = [None, "", "x", "error", False, 3, [], [{}], CHAT[2]["tool_calls"], [FLAT_CALL]]


@settings(max_examples=300)
@given(st.sampled_from(CHAT), st.dictionaries(st.sampled_from(FIELDS), st.sampled_from(VALUES)))
def test_the_shortcut_agrees_with_the_general_reader(message, changes):
    assert read_messages([message | changes]) == read_message(message | changes)


@pytest.mark.parametrize(
    "result",
    [
        said("user", [{"type": "tool_result", "tool_use_id": "c1", "is_error": True}]),
        said("user", [{"toolResult": {"toolUseId": "c1", "content": [], "status": "error"}}]),
        {"type": "tool", "tool_call_id": "c1", "content": "No.", "status": "error"},
        said("tool", "") | {"error": {"type": "unknown", "message": "No."}},
        said("tool", [{"type": "tool-result", "output": {"type": "error-text", "value": "No."}}]),
    ],
)
def test_each_dialects_error_flag(result):
    assert trajectory_from_messages([*CHAT[:3], result]).tool_calls[0].flagged_error


def test_what_is_not_understood_is_reported_and_the_rest_kept():
    picture = said("user", [{"type": "text", "text": "See"}, {"type": "image_url"}])
    nameless = said("assistant", None) | {"tool_calls": [{"id": "1"}]}
    trajectory = trajectory_from_messages([picture, said("critic", "Hm"), nameless])
    assert outline(trajectory) == [("user", "See")]
    assert [note.partition(" (")[0] for note in trajectory.unread] == [
        "content of type 'image_url'",
        "a message with the role 'critic'",
        "a tool call without a name",
    ]


def test_tools_that_the_provider_runs():
    mcp = {"type": "mcp_call", "id": "1", "name": "cancel", "arguments": "{}", "error": "Denied"}
    search = {"type": "web_search_call", "id": "2", "status": "completed", "action": {"q": "x"}}
    calls = trajectory_from_messages([CHAT[1], mcp, search]).tool_calls
    assert [(call.name, call.flagged_error) for call in calls] == [
        ("cancel", True),
        ("web_search", False),
    ]


def test_a_refusal_is_what_the_agent_said():
    refusal = said("assistant", None) | {"refusal": "I cannot."}
    assert outline(trajectory_from_messages([refusal])) == [("assistant", "I cannot.")]


@pytest.mark.parametrize("key", ["data", "body", "output"])
def test_a_result_under_another_name(key):
    result = {"role": "tool", "tool_call_id": "c1", "content": "", key: {"success": False}}
    assert trajectory_from_messages([*CHAT[:3], result]).tool_calls[0].result == {"success": False}


@pytest.mark.parametrize("key", ["tool_calls", "tools", "actions", "whatever"])
def test_calls_with_their_results_come_before_the_words_that_report_them(key):
    calls = [{"name": "refund_order", "arguments": ARGUMENTS, "result": RESULT}]
    assert outline(trajectory_from_messages([CHAT[1], CHAT[4] | {key: calls}])) == REFUND
    announced = [CHAT[1], said("assistant", "One moment.") | {key: calls}, CHAT[4]]
    assert outline(trajectory_from_messages(announced))[1:] == [
        ("assistant", "One moment."),
        *REFUND[1:],
    ]


def test_a_call_that_was_cut_off_has_no_result():
    call = {"type": "mcp_call", "name": "cancel", "output": "", "status": "incomplete"}
    assert trajectory_from_messages([CHAT[1], call]).tool_calls[0].result_turn is None


def test_a_denied_call_failed_and_its_approval_is_no_message():
    denial = {"type": "tool-result", "toolCallId": "c1", "output": {"type": "execution-denied"}}
    asked = said("tool", [{"type": "tool-approval-response", "approved": False}])
    trajectory = trajectory_from_messages([*CHAT[:3], asked, said("tool", [denial])])
    assert (trajectory.tool_calls[0].flagged_error, trajectory.unread) == (True, [])


def test_an_mcp_servers_annotations_reach_the_tools():
    tools = [{"name": "peek", "annotations": {"readOnlyHint": True}}]
    listed = [CHAT[1], {"type": "mcp_list_tools", "tools": tools}, CHAT[4]]
    requested = {"request": {"messages": CHAT[:2], "tools": tools}, "response": CHAT[4]}
    for log in (listed, requested, {"request": {"input": ASK}, "response": {"output": listed[1:]}}):
        assert [(t.name, t.read_only) for t in trajectory_from_messages(log).tools] == [
            ("peek", True)
        ]


def test_a_role_may_be_typed_in_full_width_letters():
    assert outline(trajectory_from_messages([said("Ａｇｅｎｔ", "Hi")])) == [("assistant", "Hi")]
