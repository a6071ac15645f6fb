import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from google.rpc.status_pb2 import Status

from keptword.checks.grading import grade
from keptword.formats.reading import read_trajectories
from keptword.policy.model import Policy
from keptword.server import access, receiving
from support.serving import export_of, refund_spans, stored_in, verdicts_in
from support.traffic import refund

ROOT = Path(__file__).parents[2]


def assert_deferred(reply):
    assert (reply.status, reply.headers["retry-after"]) == (503, "2")


def test_otlp_json_is_taken_and_so_is_an_empty_export(server, client, tmp_path):
    for export in ({}, export_of(refund_spans("a", lies=True))):
        reply = client.ask("/v1/traces", export)
        assert (reply.status, reply.json) == (200, {})
    assert client.ask("/v1/logs", b"", content_type=receiving.PROTOBUF).status == 200
    server.work()
    assert verdicts_in(tmp_path) == [("a", "reject")]


def test_a_posted_log_is_graded_as_verify_grades_it(server, client, tmp_path):
    log = ROOT / "examples/logs/shop.jsonl"
    reports = [grade(item, Policy()) for item in read_trajectories([log])]
    answers = [client.ask("/v1/conversations", log.read_bytes()).json for _ in range(2)]
    assert [(a["new"], a["repeated"]) for a in answers] == [(len(reports), 0), (0, len(reports))]
    server.work()
    assert [r.dimensions for r in stored_in(tmp_path)] == [r.dimensions for r in reports]


def test_a_bad_record_is_reported_and_costs_no_other(client):
    lines = [json.dumps(refund(1, 0)), "{broken", json.dumps(refund(2, 0))]
    answer = client.ask("/v1/conversations", "\n".join(lines).encode()).json
    assert (answer["new"], answer["unreadable"], len(answer["errors"])) == (2, 1, 1)
    assert client.metrics()["unreadable_total"] == 1
    assert "was not taken" in client.ask("/").text


def test_what_can_never_be_read_is_refused_so_that_it_is_not_sent_again(client):
    for path, body in [
        ("/v1/traces", b"{"),
        ("/v1/traces", refund(1, 0)),
        ("/v1/conversations", b"\x00\xff"),
        ("/v1/conversations", b""),
        ("/v1/conversations?format=nonsense", refund(1, 0)),
    ]:
        reply = client.ask(path, body)
        assert (reply.status, bool(reply.json["message"])) == (400, True)
    assert client.ask("/v1/traces", b"{}", content_type="text/plain").status == 415
    reply = client.ask("/v1/traces", b"\x0a\x7f", content_type=receiving.PROTOBUF)
    assert (reply.status, reply.headers["content-type"]) == (400, receiving.PROTOBUF)


@pytest.mark.parametrize("message", ["short", "é" * 900])
def test_a_refusal_in_protobuf_is_a_status(message):
    assert Status.FromString(receiving.protobuf_status(message)).message == message


def test_a_server_that_is_behind_asks_for_a_retry(server, client, monkeypatch, tmp_path):
    monkeypatch.setattr(receiving, "MOST_OVERDUE", 1)
    server.post(refund(1, 0), refund(2, 0))
    assert_deferred(client.ask("/v1/conversations", refund(3, 0)))
    server.work()
    assert client.ask("/v1/conversations", refund(3, 0)).json["new"] == 1
    assert client.metrics()['requests_total{outcome="deferred"}'] == 1


@pytest.mark.parametrize(
    ("module", "limit"), [(receiving, "_MOST_QUEUED"), (access, "_MOST_BYTES_HELD")]
)
def test_too_much_at_once_asks_for_a_retry(client, monkeypatch, module, limit):
    with monkeypatch.context() as patched:
        patched.setattr(module, limit, 0)
        assert_deferred(client.ask("/v1/conversations", refund(1, 0)))
    assert client.ask("/v1/conversations", refund(1, 0)).json["new"] == 1


def test_the_last_of_the_disk_is_left_for_grading(client, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=1e12, free=1e8))
    assert_deferred(client.ask("/v1/traces", export_of(refund_spans("a"))))
    assert "The disk is nearly full" in client.ask("/").text


def test_a_request_that_does_not_fit_is_kept_whole_or_not_at_all(server, client):
    def allow(pages):
        with server.database.reading() as db:
            db.execute(f"PRAGMA max_page_count = {pages}")

    records = [refund(number, 0) for number in range(50)]
    allow(1)
    assert_deferred(client.ask("/v1/conversations", records))
    allow(10_000)
    assert client.ask("/v1/conversations", records).json["new"] == 50
