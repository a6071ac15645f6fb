import json

import pytest

from keptword.core.trajectory import Message, SensitiveValue, ToolCall, ToolDefinition
from keptword.formats.reading import trajectory_from_messages
from keptword.runs.labels import LabelStore
from keptword.runs.reader import Run
from keptword.workflows.export import export_run
from support.conversations import agent, call, trajectory, user
from support.reports import false_claim, finished_run, graded, kept_word, open_promise, uncovered

CLAIMS, PRIVACY = "promise_action_consistency", "privacy_boundary"


@pytest.fixture
def export(tmp_path):
    def run(pair, *labels):
        path = finished_run(tmp_path / "run", [pair])
        for reviewer, verdicts in enumerate(labels):
            LabelStore(path).add(0, pair[0].id, str(reviewer), verdicts)
        lines = []
        result = export_run(Run(path), lines.append, lambda _: None)
        return [json.loads(line) for line in lines], result

    return run


def test_an_accepted_conversation_becomes_a_masked_example_that_ends_with_the_agent(export):
    conversation = trajectory(
        user("My code is tok_live_88213."),
        call("check", {"code": "tok_live_88213"}),
        call("toggle_wifi", actor="user"),
        agent("Thanks."),
        user("Bye."),
        instructions="Be brief.",
        tools=[ToolDefinition("check", "Checks a code.")],
        sensitive_values=[SensitiveValue("code", "tok_live_88213")],
    )
    [example], _ = export(graded(conversation))
    assert "88213" not in json.dumps(example)
    roles = [message["role"] for message in example["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant"]
    read_back = trajectory_from_messages(example)
    assert [item.name for item in read_back.tool_calls] == ["check"]
    assert [tool.name for tool in read_back.tools] == ["check"]


def test_parallel_calls_share_a_message_and_hidden_talk_is_left_out(export):
    messages = [
        Message(1, "user", "Hi"),
        Message(2, "assistant", "to a sub-agent", visible=False),
        Message(3, "assistant", "Looking."),
        Message(4, "assistant", "Found."),
    ]
    calls = [ToolCall(3, name, {}, "x", "ok") for name in ("a", "b")]
    [example], _ = export(graded(trajectory(messages=messages, tool_calls=calls)))
    contents = [message["content"] for message in example["messages"]]
    assert contents == ["Hi", "Looking.", "x", "x", "Found."]
    assert len(example["messages"][1]["tool_calls"]) == 2


@pytest.mark.parametrize(
    ("pair", "labels", "reason"),
    [
        (false_claim(), [], "rejected"),
        (false_claim(), [{PRIVACY: "pass"}], "rejected"),
        (false_claim(), [{CLAIMS: "not_applicable"}], "rejected"),
        (open_promise(), [], "sent to review"),
        (uncovered(), [], "partly unchecked"),
        (kept_word(), [{PRIVACY: "fail"}], "a reviewer failed it"),
        (kept_word(), [{CLAIMS: "pass"}, {CLAIMS: "fail"}], "reviewers disagree"),
        (kept_word(partial=True), [], "the log holds only part"),
        (kept_word(error="boom"), [], "the harness could not finish the conversation"),
        (graded(trajectory(tool_calls=[ToolCall(1, "pay")])), [], "a call has no result"),
        (graded(trajectory(call("get", '{"id": 7'))), [], "a call's arguments are not JSON"),
        (graded(trajectory(user("Hello?"))), [], "nothing that the agent said"),
    ],
)
def test_what_is_left_out_has_its_reason(export, pair, labels, reason):
    examples, result = export(pair, *labels)
    [given] = result.left_out
    assert examples == []
    assert given.startswith(reason)


def test_a_reviewer_clears_a_rejection_by_passing_what_was_in_doubt(export):
    examples, result = export(false_claim(), {CLAIMS: "pass"})
    assert (len(examples), result.cleared) == (1, 1)
