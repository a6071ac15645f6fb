import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from keptword.core.errors import ConfigError
from keptword.core.trajectory import ToolDefinition, Usage
from keptword.llm import client as client_module
from keptword.llm.chat import CallError, ChatMessage, ChatRequest
from keptword.llm.client import Client, call_key, worst_case
from keptword.llm.costs import check_ledger, read_attempts, read_costs
from keptword.llm.ledger import Ledger
from keptword.llm.models import resolve_model
from keptword.llm.prices import Limits
from support.model_server import Disconnect, Fault, Hang, ModelServer, Say, Trickle, in_turn
from support.providers import refusal

KEY = "made-up/key-for-tests-0123456789"
BOTH_APIS = pytest.mark.parametrize("provider", ["openai", "anthropic"])


@pytest.fixture(autouse=True)
def _no_keys_or_pauses(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setattr(client_module, "_FIRST_BACKOFF_SECONDS", 0.001)


def ask(model, text="Hello", **fields):
    fields = {"role": "judge", "messages": [ChatMessage("user", text)]} | fields
    return ChatRequest(model=model, **fields)


def open_client(folder=None, budget=None, **options):
    return Client(Ledger(folder, Limits(budget)), **options)


def cause_of_failure(client, request):
    with pytest.raises(CallError) as raised:
        client.chat(request)
    return raised.value.cause


@BOTH_APIS
def test_a_tool_conversation_needs_no_key_and_is_recorded_as_sent(provider, tmp_path):
    calls = [("get_order", {"id": "A1"}), ("get_order", {"id": "A2"})]
    with ModelServer(in_turn(Say(calls=calls, tokens=(30, 5)), "Both shipped.")) as server:
        client = open_client(tmp_path)
        model = server.model("2,10", provider)
        fields = {"role": "agent", "system": "Be brief.", "tools": [ToolDefinition("get_order")]}
        first = client.chat(ask(model, **fields))
        results = [ChatMessage("tool", "ok", tool_request_id=c.id) for c in first.tool_requests]
        history = [ChatMessage("user", "Hello"), first.as_message(), *results]
        second = client.chat(ask(model, messages=history, **fields))

    assert [(c.name, c.arguments) for c in first.tool_requests] == calls
    assert (first.finish, first.usage, first.cost_micro_usd) == (
        "tool_calls",
        Usage(30, 5, 0, 0),
        110,
    )
    assert second.text == "Both shipped."
    roles = [message["role"] for message in server.requests[1]["messages"]]
    assert (
        roles
        == {
            "openai": ["system", "user", "assistant", "tool", "tool"],
            "anthropic": ["user", "assistant", "user"],
        }[provider]
    )
    attempts = list(read_attempts(tmp_path))
    assert [attempt.request for attempt in attempts] == server.requests
    assert [attempt.response_id for attempt in attempts] == ["reply-1", "reply-2"]
    assert attempts[0].latency_ms > 0
    assert check_ledger(tmp_path) == []


@pytest.mark.parametrize(
    ("answer", "cause", "attempts", "unknown"),
    [
        (Fault(429), "rate-limited", 2, 0),
        (Fault(429, '{"error": {"code": "insufficient_quota"}}'), "rejected", 1, 0),
        (Fault(400), "rejected", 1, 0),
        (Fault(307, headers={"location": "/v1/elsewhere"}), "rejected", 1, 0),
        (Fault(408), "server-error", 2, 2),
        (Fault(500), "server-error", 2, 2),
        (Fault(200, "<html>"), "unreadable-response", 2, 2),
        (Fault(200, '{"error": {"message": "upstream"}}'), "unreadable-response", 2, 2),
        (Fault(200, "[" * 100_000), "unreadable-response", 2, 2),
        (Disconnect(), "server-error", 2, 2),
    ],
)
@BOTH_APIS
def test_each_fault_is_retried_and_booked_by_its_kind(provider, answer, cause, attempts, unknown):
    with ModelServer(in_turn(answer)) as server:
        client = open_client(retries=1)
        assert cause_of_failure(client, ask(server.model(provider=provider))) == cause
    costs = client.ledger.costs()
    assert (len(server.requests), costs.calls, costs.unknown_calls) == (attempts, attempts, unknown)


@pytest.mark.parametrize("answer", [Hang(), Trickle()])
def test_a_server_that_never_finishes_times_out_and_keeps_the_reservation(answer):
    with ModelServer(in_turn(answer)) as server:
        client, request = open_client(timeout=0.3, retries=0), ask(server.model())
        assert cause_of_failure(client, request) == "timeout"
    assert client.ledger.costs().committed_micro_usd == worst_case(request)


def test_a_dead_server_costs_nothing_and_is_soon_given_up():
    with ModelServer(in_turn("unused")) as server:
        model = server.model()
    client = open_client(retries=0)
    assert {cause_of_failure(client, ask(model, str(n))) for n in range(9)} == {"unreachable"}
    assert (client.ledger.costs().calls, client.ledger.costs().complete_micro_usd) == (5, 0)


def test_a_moderated_input_stops_no_other_call():
    flagged = refusal("Your input was flagged", 403, metadata={"flagged_input": "credit balance"})
    with ModelServer(in_turn(*[flagged] * 6, "Hi")) as server:
        client, model = open_client(), server.model()
        assert {cause_of_failure(client, ask(model, str(n))) for n in range(6)} == {"rejected"}
        assert client.chat(ask(model)).text == "Hi"


def test_only_a_run_of_unexplained_403s_is_given_up():
    with ModelServer(in_turn(Fault(403), "Hi", Fault(403))) as server:
        client, model = open_client(), server.model()
        assert cause_of_failure(client, ask(model, "first")) == "rejected"
        assert client.chat(ask(model)).text == "Hi"
        assert {cause_of_failure(client, ask(model, str(n))) for n in range(9)} == {"rejected"}
    assert len(server.requests) == 7


def test_a_call_is_named_as_it_was_in_the_first_release():
    """Stored replies and qualifications are found by this hash."""
    model = resolve_model("openai/fake", "http://127.0.0.1:1/v1", "1,1")
    assert (
        call_key(ask(model))
        == "sha256:37930e140b252c1d88e4c9bde75b47590724168d3708a71f1bce2f4ec6c46d06"
    )


def test_retry_after_is_honoured():
    with ModelServer(in_turn(Fault(429, headers={"retry-after": "0.2"}), "Hi")) as server:
        client, model = open_client(), server.model()
        client.prepare(model)
        started = time.monotonic()
        assert client.chat(ask(model)).text == "Hi"
    assert time.monotonic() - started >= 0.2


@pytest.mark.parametrize("say", [Say("Hi", report_usage=False), Say("Hi", tokens=(0, 0))])
def test_a_reply_without_usage_is_used_and_its_cost_is_unknown(say):
    with ModelServer(in_turn(say)) as server:
        client = open_client()
        reply = client.chat(ask(server.model()))
    assert (reply.text, reply.cost_micro_usd) == ("Hi", None)
    assert client.ledger.costs().complete_micro_usd is None


def test_a_reply_after_a_lost_attempt_has_an_unknown_cost():
    with ModelServer(in_turn(Disconnect(), "Hi")) as server:
        reply = open_client().chat(ask(server.model()))
    assert (reply.text, reply.cost_micro_usd) == ("Hi", None)


def test_cached_and_reasoning_tokens_are_counted_once():
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 10,
        "total_tokens": 150,
        "prompt_tokens_details": {"cached_tokens": 60},
    }
    body = json.dumps({"choices": [{"message": {"content": "Hi \ud800"}}], "usage": usage})
    with ModelServer(in_turn(Fault(200, body))) as server:
        reply = open_client().chat(ask(server.model()))
    assert (reply.usage, reply.text) == (Usage(40, 50, 60, 0), "Hi ?")


def test_a_budget_needs_a_price_and_a_free_model_must_say_so():
    with ModelServer(in_turn(Fault(500), "Hi")) as server:
        client = open_client(budget=0)
        with pytest.raises(ConfigError, match="price of openai/fake is not known"):
            client.chat(ask(server.model(price=None)))
        assert server.requests == []
        assert client.chat(ask(server.model("0,0"))).text == "Hi"
    assert client.ledger.costs().complete_micro_usd == 0


@BOTH_APIS
def test_the_key_is_sent_but_never_stored_even_when_echoed(provider, tmp_path, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    escaped = KEY.replace("/", "\\/")
    echo = Fault(401, f'{{"error": {{"message": "Bad key {KEY} or {escaped}"}}}}')
    with ModelServer(in_turn(f"Yours is {KEY}", echo)) as server:
        client, model = open_client(tmp_path), server.model(provider=provider)
        reply = client.chat(ask(model))
        with pytest.raises(CallError) as raised:
            client.chat(ask(model, "again"))
        assert cause_of_failure(client, ask(model, "and again")) == "rejected"
    assert len(server.requests) == 2
    assert KEY in str(server.headers[0])
    stored = (tmp_path / "evidence/ledger.sqlite").read_bytes().decode("latin-1")
    assert "key-for-tests" not in stored + reply.text + str(raised.value)
    assert f"{provider.upper()}_API_KEY" in stored


def test_parameters_that_a_model_rejects_are_adapted_and_the_cap_is_kept():
    def respond(body):
        if "max_tokens" in body:
            return Fault(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        return Fault(400, "temperature is not supported") if "temperature" in body else "Hi"

    with ModelServer(respond) as server:
        client = open_client(retries=0)
        for text in ("one", "two"):
            assert client.chat(ask(server.model(), text, temperature=0)).text == "Hi"
    assert len(server.requests) == 4
    assert server.requests[-1]["max_completion_tokens"] == 1024


def test_a_finished_call_is_paid_once_across_threads_resumes_and_runs(tmp_path):
    with ModelServer(in_turn("Hi")) as server:
        request = ask(server.model())
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(open_client(tmp_path / "a").chat, [request] * 4))
        replies.append(open_client(tmp_path / "a").chat(request))
        replies.append(open_client(tmp_path / "b", 0, reuse=[tmp_path / "a"]).chat(request))
        assert len(server.requests) == 1
        open_client(tmp_path / "a").chat(ask(server.model(), key="another trial"))
        assert len(server.requests) == 2
    assert all(reply == replies[0] for reply in replies)
    reusing = read_costs(tmp_path / "b")
    assert (reusing.calls, reusing.reused_replies, reusing.complete_micro_usd) == (0, 1, 0)


def test_calls_run_together_up_to_the_limit():
    three_at_once, running, seen = threading.Barrier(3, timeout=30), [], []

    def respond(body):
        running.append(body)
        three_at_once.wait()
        seen.append(len(running))
        running.remove(body)
        return "Hi"

    with ModelServer(respond) as server, ThreadPoolExecutor(9) as pool:
        requests = [ask(server.model(), str(n)) for n in range(9)]
        list(pool.map(open_client(concurrency=3).chat, requests))
    assert max(seen) == 3


def test_a_pair_gets_its_budget_together_or_not_at_all():
    with ModelServer(in_turn("Hi")) as server:
        pair = [ask(server.model(), text) for text in ("baseline", "candidate")]
        both = sum(map(worst_case, pair))
        refused = open_client(budget=both - 1).chat_together(pair)
        assert [error.cause for error in refused] == ["budget-exhausted"] * 2
        assert server.requests == []
        assert [reply.text for reply in open_client(budget=both).chat_together(pair)] == ["Hi"] * 2


def test_the_reference_campaign_is_reproduced():
    """At a micro-dollar an output token, a cap of 600 tokens reserves exactly 600."""
    with ModelServer(in_turn(Say("Hi", tokens=(50, 360)), Hang())) as server:
        client = open_client(budget=1000, concurrency=1, retries=0, timeout=1)
        requests = [ask(server.model("0,1"), str(n), max_output_tokens=600) for n in range(4)]
        assert client.chat(requests[0]).cost_micro_usd == 360
        causes = [cause_of_failure(client, request) for request in requests[1:]]
    costs = client.ledger.costs()
    assert causes == ["timeout", "budget-exhausted", "budget-exhausted"]
    assert (costs.committed_micro_usd, costs.known_subtotal_micro_usd) == (960, 360)
    assert (costs.complete_micro_usd, costs.refusals) == (None, {"budget-exhausted": 2})
    assert len(server.requests) == 2
