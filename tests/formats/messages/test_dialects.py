import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keptword.formats.messages.dialects import read_message, read_messages
from keptword.formats.reading import trajectory_from_messages
from support.logs import CHAT, outline, said

FIELDS = "content tool_calls tool_call_id name refusal visible error status function_call".split()
VALUES = [None, "", "x", "error", False, 3, [], [{}], CHAT[2]["tool_calls"]]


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
    assert trajectory.unread == [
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
