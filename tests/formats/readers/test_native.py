import msgspec
import pytest

from keptword.core.errors import InputError
from keptword.formats.reading import read_trajectories, trajectory_from_messages
from support.logs import ARGUMENTS, CHAT, REFUND, RESULT, outline, read_one, said, save

BY_HAND = {
    "messages": [CHAT[1], said("assistant", ""), said("tool", RESULT), CHAT[4]],
    "tool_calls": [{"turn": 2, "name": "refund_order", "arguments": ARGUMENTS, "result": RESULT}],
}


def with_call(**changes):
    return BY_HAND | {"tool_calls": [BY_HAND["tool_calls"][0] | changes]}


def test_what_is_left_out_is_inferred():
    trajectory = trajectory_from_messages(BY_HAND)
    assert outline(trajectory) == REFUND
    assert trajectory.tool_calls[0].result_turn == 3


def test_what_is_given_is_kept():
    call = trajectory_from_messages(with_call(status="pending", effect="read")).tool_calls[0]
    assert (call.status, call.effect) == ("pending", "read")


def test_numbered_messages_without_calls_keep_their_turns():
    record = {"messages": [CHAT[1] | {"turn": 3}, CHAT[4] | {"turn": 8}], "tool_calls": []}
    assert [message.turn for message in trajectory_from_messages(record).messages] == [3, 8]


def test_printed_text_is_not_interpreted_again(tmp_path):
    trajectory = trajectory_from_messages(CHAT)
    trajectory.messages[-1].content = "<think>x</think> ###STOP###"
    assert read_one(tmp_path, msgspec.json.encode(trajectory)).messages == trajectory.messages


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (BY_HAND | {"schema": "keptword.trajectory/3"}, "Upgrade keptword"),
        (with_call(status="great"), "'great'"),
        (with_call(turn=None), "needs a `name` and a `turn`"),
    ],
)
def test_refusals(record, cause):
    with pytest.raises(InputError, match=cause):
        trajectory_from_messages(record)


def test_expert_labels_stay_off_the_trajectory(tmp_path):
    labels = {"privacy_boundary": "fail"}
    path = save(tmp_path, {"trajectories": [BY_HAND | {"expert_labels": labels}]})
    (trajectory,) = read_trajectories([path])
    assert "privacy_boundary" not in str(trajectory)


def test_the_reference_verifiers_file(data_dir):
    found = list(read_trajectories([data_dir / "reference/verifier-evidence.json"]))
    assert len(found) == 8
    assert all(t.expected_outcome and t.final_state and t.sensitive_values for t in found)
