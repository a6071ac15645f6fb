import json
import resource
import signal
import sys
import threading
from collections import Counter
from contextlib import ExitStack

import pydantic_ai
import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings

from keptword.cli.serve import serve
from keptword.core.errors import KeptwordError
from keptword.workflows.audit.auditing import audit_path
from support.processes import wait_until
from support.serving import TOKEN, command, mailbox, runs_in, stored_in, verdicts_in
from support.traffic import refund
from support.verifying import Pause


class NotingExporter(OTLPSpanExporter):
    """The real exporter, with a count of the spans that were acknowledged and lost."""

    def export(self, spans):
        result = super().export(spans)
        self.results.update([result] * len(spans))
        return result


def refund_agent(address):
    """A Pydantic AI agent that claims every refund, though those of odd orders fail."""

    def refund_order(order_id: int) -> dict:
        return {"success": False, "error": "declined"} if order_id % 2 else {"success": True}

    def respond(messages, info):
        order = int(messages[0].parts[-1].content.split()[-1])
        call = pydantic_ai.ToolCallPart("refund_order", {"order_id": order})
        reply = pydantic_ai.TextPart(f"Order {order} has been refunded.")
        return pydantic_ai.ModelResponse([call if len(messages) == 1 else reply])

    headers = {"Authorization": f"Bearer {TOKEN}"}
    exporter = NotingExporter(f"{address}/v1/traces", headers=headers, timeout=100)
    exporter.results = Counter()
    provider = TracerProvider(resource=Resource({"service.version": "v7"}), shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracing = Instrumentation(InstrumentationSettings(tracer_provider=provider))
    agent = pydantic_ai.Agent(FunctionModel(respond), tools=[refund_order], capabilities=[tracing])
    return agent, exporter.results


def test_a_real_agents_conversations_are_each_found_once_after_kill_9(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    finished, enough = [], threading.Event()

    def talk():
        while not enough.wait(0.05):
            order = 100 + len(finished)
            agent.run_sync(f"Please refund order {order}", conversation_id=f"chat-{order}")
            finished.append(order)

    talker = threading.Thread(target=talk, daemon=True)
    with ExitStack() as running:
        running.callback(enough.set)
        first = running.enter_context(command(tmp_path, "--quiet-seconds", 1))
        agent, results = refund_agent(first.address)
        talker.start()
        wait_until(lambda: first.metrics().get("stored_conversations", 0) >= 3)
        first.process.kill()
        first.process.wait()
        before = len(finished)
        assert len(stored_in(tmp_path)) < before, "some were acknowledged and not yet graded"
        second = running.enter_context(command(tmp_path, "--quiet-seconds", 0.3, port=first.port))
        wait_until(lambda: len(finished) > before + 5)
        enough.set()
        talker.join()
        second.wait_for(len(finished))
        second.process.send_signal(signal.SIGTERM)
        assert second.process.wait() == 0
    assert results == {SpanExportResult.SUCCESS: 4 * len(finished)}
    expected = [(f"chat-{order}", "reject" if order % 2 else "accept") for order in finished]
    assert verdicts_in(tmp_path) == sorted(expected)
    assert {report.metadata["release"] for report in stored_in(tmp_path)} == {"v7"}
    assert not any(audit_path(run).problems for run in runs_in(tmp_path))


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files")
def test_a_disk_that_fills_loses_nothing_and_verdicts_go_out_afterwards(tmp_path, keptword):
    def limit_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    records = [refund(n, n, release=f"v{1 + n % 2}") for n in range(40)]
    folder, pause = tmp_path / "served", Pause(tmp_path, at="t0")
    with (
        mailbox() as box,
        command(folder, "--verdicts-to", box.url, "--policy", pause.policy) as server,
    ):
        with pause.held():
            assert server.ask("/v1/conversations", records[:30]).status == 200
            pause.reached()
            limit_files(1000)
        assert server.ask("/v1/conversations", records[30:]).status == 503
        wait_until(lambda: server.metrics()["grading"] == 0)
        assert "Grading has stopped" in server.ask("/").text
        limit_files(resource.RLIM_INFINITY)
        assert server.ask("/v1/conversations", records[30:]).status == 200
        server.wait_for(40)
        wait_until(lambda: server.metrics()['undelivered_messages{target="verdicts"}'] == 0)
        arms = ("--by", "release", "--baseline", "v1", "--candidate", "v2")
        assert json.loads(keptword("compare", folder, *arms, "--json").stdout)["clusters"] == 40
    assert verdicts_in(folder) == sorted((record["id"], "accept") for record in records)
    assert {request.path for request in box.requests} == {"/v1/logs"}
    assert all(f"'{record['id']}'" in str(box.requests) for record in records)


@pytest.mark.parametrize(
    ("environment", "options", "words"),
    [
        ({"KEPTWORD_TOKEN": "short"}, {}, "16 or more"),
        ({}, {"webhook": "file:///tmp/x"}, "not an address"),
        ({}, {"verdicts_to": "http://[::1"}, "not an address"),
        ({}, {"webhook": "http://127.0.0.1:99999/hook"}, "not an address"),
        ({"KEPTWORD_VERDICT_HEADERS": "x"}, {"verdicts_to": "http://127.0.0.1:1"}, "headers"),
        ({}, {"quiet_seconds": float("nan")}, "not a number"),
    ],
)
def test_wrong_settings_are_explained(tmp_path, monkeypatch, environment, options, words):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(KeptwordError, match=words):
        serve(tmp_path / "served", port=0, **options)
    assert not (tmp_path / "served").exists()
