import threading
from contextlib import closing, contextmanager

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from keptword.workflows.serve.database import Database
from keptword.workflows.serve.intake import pieces_of_export
from keptword.workflows.serve.outbox import Courier, Endpoint, Outbox
from keptword.workflows.serve.verdicts import verdict_export
from support.processes import wait_until
from support.serving import Station, mailbox, refund_spans
from support.traffic import DAY, LIE, START, bad_release


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@contextmanager
def delivering(outbox, endpoint):
    courier, stopped = Courier(outbox, endpoint), threading.Event()
    thread = threading.Thread(target=courier.run, args=(stopped,))
    thread.start()
    try:
        yield courier
    finally:
        stopped.set()
        thread.join()


def deliver_all(outbox, endpoint):
    with delivering(outbox, endpoint):
        wait_until(lambda: not outbox.counts())


def test_a_message_is_tried_again_unless_it_is_to_blame(tmp_path):
    with closing(Database(tmp_path / "db")) as database, mailbox(307, 200, 400) as box:
        outbox = Outbox(database)
        for body in (b"1", b"2", b"3"):
            outbox.put("webhook", body, START)
        with delivering(outbox, Endpoint(target="webhook", url=f"{box.url}/secret")) as courier:
            wait_until(lambda: courier.trouble)
            assert "secret" not in courier.trouble
            wait_until(lambda: not outbox.counts())
    assert [(r.path, r.json) for r in box.requests] == [("/secret", n) for n in (1, 1, 2, 3)]
    assert courier.trouble is None


def test_the_webhook_hears_once_of_an_alert_its_end_and_a_rollback(tmp_path):
    with mailbox() as box:
        webhook = Endpoint(target="webhook", url=box.url)
        with Station(tmp_path, now=START + 6 * DAY, endpoints=[webhook]) as server:
            server.start_rollout(START + 3 * DAY, stages=[0.5, 1])
            server.work()
            server.post(*bad_release(240))
            server.work()
        with Station(tmp_path, now=server.now, endpoints=[webhook]) as server:
            server.work()
            deliver_all(server.keeper.outbox, webhook)
            told = len(box.requests)
            server.work(after=31 * DAY)
            deliver_all(server.keeper.outbox, webhook)
    notices = [request.json for request in box.requests]
    steps = [notice["rollout"]["action"] for notice in notices if notice["event"] == "rollout"]
    assert steps == ["start", "roll_back"]
    [alert] = [notice for notice in notices[:told] if notice["event"] != "rollout"]
    assert (alert["alert"]["cause"], alert["alert"]["where"]) == (LIE, {"release": "v2"})
    assert [notice["event"] for notice in notices[told:]] == ["alert-ended"]
    assert "A-1" not in str(notices)


def test_verdicts_are_otlp_events_on_the_span_that_was_judged(tmp_path):
    spans = refund_spans("a", lies=True)
    with mailbox() as box:
        endpoint = Endpoint(target="verdicts", url=box.url, batch=9, wrap=verdict_export)
        with Station(tmp_path, endpoints=[endpoint]) as server:
            server.export(*spans)
            server.work()
            [events] = server.keeper.outbox.first("verdicts", 9).values()
            deliver_all(server.keeper.outbox, endpoint)
    [request] = box.requests
    sent = request.json["resourceLogs"][0]["scopeLogs"][0]["logRecords"]
    assert {(e["traceId"], e["spanId"]) for e in sent} == {
        (spans[3]["traceId"], spans[3]["spanId"])
    }
    parsed = ParseDict(request.json, ExportLogsServiceRequest())
    records = parsed.resource_logs[0].scope_logs[0].log_records
    assert {record.event_name for record in records} == {"gen_ai.evaluation.result"}
    facts = [{item.key: item.value.string_value for item in r.attributes} for r in records]
    [failed] = [each for each in facts if each["gen_ai.evaluation.score.label"] == "fail"]
    assert failed["gen_ai.evaluation.name"] == "promise_action_consistency"
    assert LIE in failed["gen_ai.evaluation.explanation"]
    assert "A-1" not in str(sent)
    assert pieces_of_export(verdict_export([events]), is_json=True) == [], "an echo is dropped"
