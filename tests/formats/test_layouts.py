"""Files as people save them: each gives the clean file's result, or names the cause."""

import gzip
import json

import pytest

from keptword.core.errors import InputError
from keptword.formats import streams
from support.log_samples import TAU2
from support.logs import CHAT, REFUND, lines, outline, read, read_one, refusal, said

RECORDS = [{"id": id, "messages": [*CHAT, said("user", "Grüße 🙂")]} for id in "abc"]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SAVED = {
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "array with a record a line": "[\n" + ",\n".join(LINES.splitlines()) + "\n]",
    "array that opens on its first record": "[" + ",\n".join(LINES.splitlines()) + "\n]",
    "wrapped array": json.dumps({"exported": 1, "conversations": RECORDS, "more": None}),
    "pages": lines({"data": RECORDS[:1]}, {"data": RECORDS[1:]}),
    "indented objects in a row": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "no final newline": LINES.strip(),
    "blank lines": "\n \n" + LINES.replace("\n", "\n\n\t\n"),
    "CRLF": LINES.replace("\n", "\r\n"),
    "CR": LINES.replace("\n", "\r"),
    "trailing commas": LINES.replace("\n", ",\n"),
    "BOM": LINES.encode("utf-8-sig"),
    "BOM on every line": "".join("\ufeff" + line for line in LINES.splitlines(keepends=True)),
    "UTF-16": LINES.encode("utf-16"),
    "UTF-16 without a BOM": LINES.encode("utf-16-be"),
    "UTF-32": LINES.encode("utf-32"),
    "gzip": gzip.compress(LINES.encode()),
    "gzip members": b"".join(gzip.compress(line) for line in LINES.encode().splitlines(True)),
    "gzipped UTF-16": gzip.compress(LINES.encode("utf-16")),
    "NaN": json.dumps([record | {"cost_usd": float("nan")} for record in RECORDS]),
    "lines as strings": lines(*LINES.splitlines()),
    "messages as a string": lines(*(r | {"messages": json.dumps(r["messages"])} for r in RECORDS)),
    "roles in capitals": LINES.replace('"user"', '"USER"').replace('"tool"', '" Tool"'),
}


def summary(items):
    return [
        item.where.split(", ", 1)[1] if isinstance(item, InputError) else item.id for item in items
    ]


@pytest.mark.parametrize("chunk_bytes", [1 << 20, 16])
@pytest.mark.parametrize("way", SAVED)
def test_same_as_a_clean_file(tmp_path, monkeypatch, way, chunk_bytes):
    clean = read(tmp_path, LINES)
    assert summary(clean) == ["a", "b", "c"]
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk_bytes)
    assert read(tmp_path, SAVED[way]) == clean


@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize(
    "bad", ['{"messages": [{"ro', '{"messages": [', "INFO started", "[1] started", "7", "{}", "[]"]
)
def test_a_bad_line_costs_no_other(tmp_path, bad, position):
    listed, expected = LINES.splitlines()[:2], ["a", "b"]
    listed.insert(position, bad)
    expected.insert(position, f"line {position + 1}")
    assert summary(read(tmp_path, "\n".join(listed) + "\n")) == expected


def test_a_bad_element_costs_no_other(tmp_path):
    first, bad, last = read(tmp_path, json.dumps(RECORDS, indent=1).replace('"b"', "b"))
    assert (first.id, last.id, last.source.index) == ("a", "c", 2)
    assert "record 2: not valid JSON (expecting value at line 43" in str(bad)


@pytest.mark.parametrize("content", [LINES, json.dumps(RECORDS)])
def test_a_file_cut_short_keeps_what_came_before(tmp_path, content):
    *whole, error = read(tmp_path, content[:-30])
    assert summary(whole) == ["a", "b"]
    assert "cut short" in error.problem


def test_gzip_cut_short_keeps_what_came_before(tmp_path):
    *whole, error = read(tmp_path, gzip.compress(LINES.encode(), 0)[:-40])
    assert summary(whole) == ["a", "b"]
    assert "gzip data is cut short" in error.problem


def test_lone_surrogates_are_replaced_and_pairs_kept(tmp_path):
    trajectory = read_one(tmp_path, [said("user", "a\ud83d 🙂 \\ud83d")])
    assert trajectory.messages[0].content == "a\ufffd 🙂 \\ud83d"


def test_simulations_may_come_before_their_tasks(tmp_path):
    backwards = dict(reversed(TAU2.items()))
    assert read_one(tmp_path, backwards) == read_one(tmp_path, TAU2)


def test_a_list_beside_the_messages_is_not_taken_for_conversations(tmp_path):
    record = {"items": [{"sku": 1}], "messages": CHAT, "examples": RECORDS}
    assert outline(read_one(tmp_path, record)) == REFUND


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("[]", "empty"),
        ('{"simulations": []}', "empty"),
        ('{"messages": []}', "no messages"),
        ('{"messages": 3}', "not a list of messages"),
        ('{"messages": [{"role": "narrator", "content": "x"}]}', "the role 'narrator'"),
        ("{'messages': []}", "a key in double quotes"),
        ('```json\n{\n "messages": []\n}\n```', "other text before the JSON"),
        ("Dear diary", "neither JSON nor a CSV log"),
        (b"\x00\x01\x02\x03\x04", "binary data"),
        (b"PAR1....", "Parquet"),
        (b"\x1f\x8bnonsense", "gzip data is damaged"),
        (b"PK\x03\x04nonsense", "zip archive is damaged"),
        ('[{"role": "user", "content": "é"}]'.encode("latin-1"), "not UTF-8"),
    ],
)
def test_the_cause_is_named(tmp_path, content, cause):
    message = refusal(tmp_path, content)
    assert message.startswith(str(tmp_path / "log.json"))
    assert cause in message


def test_plain_react_transcripts(tmp_path):
    transcript = (
        "Question: Please refund order A-1.\nThought: Easy.\nAction: refund_order\n"
        'Action Input: {"order_id": "A-1"}\nObservation: {"success": true, "amount": 40}\n'
        "Thought: Done.\nFinal Answer: Your order has been refunded.\n\n"
    )
    assert [outline(t) for t in read(tmp_path, transcript * 2, "agent.txt")] == [REFUND, REFUND]


@pytest.mark.parametrize("keys", [("conversations", "results"), ("escalated", "data")])
def test_every_list_of_conversations_in_an_object_is_read(tmp_path, keys):
    lists = {key: [{"id": key, "messages": CHAT}] for key in keys}
    assert {trajectory.id for trajectory in read(tmp_path, lists)} == set(keys)
