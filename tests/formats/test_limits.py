import gzip
import json
import tracemalloc

import pytest

from keptword.formats import limits, streams
from keptword.formats.reading import split_logs
from support.log_samples import TAU2
from support.logs import CHAT, answering, lines, read, read_one, refusal, said, save

LONG = {"messages": [said("user", "x" * 5000)]}


@pytest.fixture
def small_records(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 2000)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 256)


@pytest.mark.usefixtures("small_records")
@pytest.mark.parametrize("position", [0, 1])
def test_an_oversized_line_costs_no_other(tmp_path, position):
    records = [{"messages": CHAT}] * 2
    items = read(tmp_path, lines(*records[:position], LONG, *records[position:]))
    assert f"line {position + 1}: one record is larger than the limit" in str(items.pop(position))
    assert [len(trajectory.messages) for trajectory in items] == [4, 4]


@pytest.mark.usefixtures("small_records")
def test_an_oversized_element_or_joined_conversation_is_refused(tmp_path):
    assert "larger than the limit" in refusal(tmp_path, [LONG])
    assert "larger than the limit" in refusal(tmp_path, lines(*[said("user", "x" * 900)] * 3))


@pytest.mark.parametrize("depth", [limits.MAX_DEPTH + 1, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    record = f'{{"messages": {json.dumps(CHAT)}, "final_state": {"[" * depth}{"]" * depth}}}\n'
    deep, fine = read(tmp_path, record + lines(CHAT))
    assert "nested deeper than the limit" in str(deep)
    assert fine.source.index == 1


def test_a_deep_result_stays_text(tmp_path):
    deep = "[" * 500 + "]" * 500
    assert read_one(tmp_path, [*CHAT[:3], answering("c1", deep)]).tool_calls[0].result == deep


def test_a_compression_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1 << 20)
    assert "400 times its size" in refusal(tmp_path, gzip.compress(b"{}\n" * (4 << 20)))


@pytest.mark.parametrize("layout", ["lines", "array", "tau2"])
def test_splitting_holds_a_small_part_of_the_file(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 1 << 15)
    records = [TAU2["simulations"][0] | LONG] * 1000
    content = {"lines": lines(*records), "array": records, "tau2": TAU2 | {"simulations": records}}
    path = save(tmp_path, content[layout])
    tracemalloc.start()
    count = sum(map(len, split_logs([path], batch_size=10)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000
    assert peak < path.stat().st_size / 5


@pytest.mark.usefixtures("small_records")
def test_the_rest_of_an_oversized_cell_is_not_read_as_rows(tmp_path):
    content = 'role,content\nassistant,"' + "user,Hello\n" * 500 + '"\n'
    assert "line 2: one record is larger than the limit" in refusal(tmp_path, content, "log.csv")
