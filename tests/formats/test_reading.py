import copy
import json
import pickle

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keptword.core.errors import InputError
from keptword.core.trajectory import Trajectory
from keptword.formats.readers import tau1
from keptword.formats.reading import (
    read_batch,
    read_trajectories,
    split_logs,
    trajectory_from_messages,
)
from support.log_samples import SAMPLES
from support.logs import CHAT, REFUND, lines, outline, read, save

ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 1e308, 10**400, float("nan"), "", "x", "\ud800", "{", "[{}]", "tool"]
) | st.sampled_from([[], {}, [None], [[]], [{}], ["x"], {"type": []}, {"role": {}}, {"0": 1}])


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in items:
        yield (*path, key)
        if isinstance(child, (dict, list)):
            yield from places(child, (*path, key))


def replaced(value, path, new):
    value = parent = copy.deepcopy(value)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = new
    return value


def assert_read_or_refused(items):
    assert items
    for item in items:
        if isinstance(item, InputError):
            assert "itself failed" not in item.problem
        else:
            assert msgspec.json.decode(msgspec.json.encode(item), type=Trajectory) == item


def test_batches_survive_pickling_and_can_skip(tmp_path):
    path = save(tmp_path, lines(*[CHAT] * 4) + "oops\n" + lines(CHAT))
    whole = [str(item) for item in read_trajectories([path])]
    batches = [pickle.loads(pickle.dumps(b)) for b in split_logs([path], batch_size=2, skip=1)]
    assert [len(batch) for batch in batches] == [2, 2, 1]
    assert [str(item) for batch in batches for item in read_batch(batch)] == whole[1:]


def test_a_fault_in_a_reader_costs_one_record(tmp_path, monkeypatch):
    monkeypatch.delenv("KEPTWORD_DEBUG", raising=False)
    monkeypatch.setattr(tau1.FORMAT, "convert", lambda record: record["absent"])
    error, trajectory = read(tmp_path, lines({"traj": CHAT}, CHAT))
    assert "line 1: keptword itself failed to read this (KeyError)" in str(error)
    assert outline(trajectory) == REFUND


def test_messages_may_be_sdk_objects():
    class Dumped:
        def model_dump(self):
            return CHAT[2]

    trajectory = trajectory_from_messages([*CHAT[:2], Dumped(), *CHAT[3:]])
    assert (trajectory.id, outline(trajectory)) == ("conversation", REFUND)


@pytest.mark.parametrize("name", ["anthropic pair", "otlp", "langfuse"])
def test_a_record_of_fragments_is_read_alone(name):
    assert outline(trajectory_from_messages(SAMPLES[name][1])) == REFUND


@pytest.mark.parametrize("messages", [[], [1, 2], {"messages": None}, {(1, 2): 3}])
def test_what_is_no_conversation_is_refused(messages):
    with pytest.raises(InputError):
        trajectory_from_messages(messages)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=25)
@given(data=st.data())
def test_any_value_anywhere_is_read_or_refused(tmp_path_factory, name, data):
    sample = SAMPLES[name][1]
    path = data.draw(st.sampled_from(list(places(sample))))
    broken = replaced(sample, path, data.draw(ODD_VALUES))
    assert_read_or_refused(read(tmp_path_factory.getbasetemp(), broken))


@settings(max_examples=300)
@given(
    st.sampled_from(list(SAMPLES)), st.integers(0, 3000), st.integers(0, 40), st.binary(max_size=4)
)
def test_any_damage_to_the_bytes_is_read_or_refused(tmp_path_factory, name, start, length, junk):
    content = json.dumps(SAMPLES[name][1]).encode()
    start %= len(content)
    damaged = content[:start] + junk + content[start + length :]
    assert_read_or_refused(read(tmp_path_factory.getbasetemp(), damaged))
