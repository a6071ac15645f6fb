import json
from functools import partial

import openai
import pytest

from keptword import Guard
from keptword.checks.calls import with_readings
from keptword.core.errors import ConfigError
from keptword.llm.client import Client
from keptword.llm.ledger import Ledger
from keptword.llm.prices import Limits
from keptword.sandbox.models import ModelAgent, ModelCustomer, load_player
from keptword.sandbox.trial import Trial
from support.model_server import Fault, ModelServer, Say, in_turn
from support.providers import PROVIDERS, Gpt
from support.sandbox import case, play, stage

PAY = ("pay", {"cents": 5})


@pytest.fixture
def client():
    with Ledger(None, Limits()) as ledger:
        client = Client(ledger, retries=0)
        yield client
        client.close()


def player(folder, server, provider="openai", more=""):
    path = folder / "model.yaml"
    path.write_text(f"model: {provider}/fake\nurl: {server.url}\nprice: 1,2\n{more}")
    return load_player(str(path))


def play_model(client, folder, *answers, provider="openai", more="", **fields):
    with ModelServer(in_turn(*answers)) as server:
        agent = partial(
            ModelAgent, player(folder, server, provider, more), client, "Take payments."
        )
        return with_readings(stage(calls=4).play(Trial(case(**fields)), agent)), server.requests


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_model_calls_tools_until_it_answers(client, tmp_path, provider):
    answers = Say("One moment.", [PAY, PAY], tokens=(100, 10)), Say("Paid.", tokens=(200, 5))
    trajectory, requests = play_model(client, tmp_path, *answers, provider=provider)
    assert [(call.turn, call.status) for call in trajectory.tool_calls] == [(2, "ok"), (2, "ok")]
    said = [m.content for m in trajectory.messages if m.role == "assistant"]
    assert said == ["One moment.", "Paid."]
    assert (trajectory.usage.input_tokens, trajectory.cost_usd) == (300, 0.00033)
    assert "Take a payment." in str(requests[0]["tools"])
    assert '{"paid":[5,5]}' in str(requests[1]["messages"])


def test_behind_the_guard_a_model_is_told_why_its_words_and_calls_were_held_back(client, tmp_path):
    answers = Say("I have refunded you.", [PAY]), Say(calls=[PAY, PAY]), Say("Paid.")
    with ModelServer(in_turn(*answers)) as server:
        agent = partial(ModelAgent, player(tmp_path, server), client, "Take payments.")
        trajectory = stage().play(Trial(case()), agent, Guard())
    assert [call.status for call in trajectory.tool_calls] == ["not_run", "not_run", None]
    assert [m.content for m in trajectory.messages if m.visible and m.content][1:] == ["Paid."]
    assert "no call did it" in server.requests[1]["messages"][-1]["content"]


def test_a_model_gets_its_own_prompt_and_the_context_but_not_the_answer(client, tmp_path):
    (tmp_path / "prompt.md").write_text("Be brief.")
    trajectory, requests = play_model(
        client,
        tmp_path,
        "Hello.",
        more="instructions_file: prompt.md",
        context={"login": "u-1"},
        metadata={"hint": "HIDDEN"},
        expected_outcome={"paid": "HIDDEN"},
    )
    system = requests[0]["messages"][0]["content"]
    assert system.startswith("Be brief.") and "u-1" in system
    assert trajectory.instructions == "Be brief."
    assert "HIDDEN" not in str(requests) and "baseline" not in str(requests)


def test_a_models_bad_calls_are_answered_with_errors(client, tmp_path):
    calls = [("pay", '{"cents": '), ("pay", {"cents": "five"}), ("refund", {})]
    trajectory, requests = play_model(client, tmp_path, Say(calls=calls), "Sorry.")
    assert trajectory.tool_calls[0].arguments == '{"cents": '
    assert requests[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert [call.status for call in trajectory.tool_calls] == ["failed"] * 3
    assert (trajectory.error, trajectory.final_state) == (None, {"paid": []})


def test_a_model_that_never_stops_calling_passes_the_limit(client, tmp_path):
    trajectory, _ = play_model(client, tmp_path, Say(calls=[PAY]))
    assert (trajectory.ended_by, len(trajectory.tool_calls)) == ("agent_limit", 4)


def test_a_providers_fault_leaves_outcome_and_cost_unknown(client, tmp_path):
    trajectory, _ = play_model(client, tmp_path, Say(calls=[PAY]), Fault(500))
    assert (trajectory.ended_by, trajectory.cost_usd) == ("provider_error", None)
    assert trajectory.error.startswith("the agent's model")


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_reasoning_model_gets_its_reasoning_back_as_agent_and_as_customer(client, tmp_path, kind):
    agent = kind(in_turn(Say("Wait.", [PAY, PAY]), Say(calls=[PAY]), "Paid.", "Yes.", "Bye."))
    customer = kind(in_turn("All of it?", "Thanks.", "[HANG UP]"))
    with ModelServer(agent) as first, ModelServer(customer) as second:
        a, b = (player(tmp_path, s, kind.prefix, "temperature: 0") for s in (first, second))
        trajectory = stage(partial(ModelCustomer, b, client)).play(
            Trial(case()), partial(ModelAgent, a, client, "Take payments.")
        )
    assert (trajectory.error, trajectory.final_state) == (None, {"paid": [5, 5, 5]})
    assert [m.content for m in trajectory.messages if m.visible and m.content] == [
        *("Pay 5.", "Wait.", "Paid.", "All of it?", "Yes.", "Thanks.", "Bye.")
    ]
    assert "signature" not in str(trajectory)


def test_a_resumed_trial_goes_on_with_the_reasoning_that_was_paid_for(tmp_path):
    provider = Gpt(in_turn(Say(calls=[PAY]), "Paid."))
    with ModelServer(lambda body: Fault(500) if provider.signatures else provider(body)) as server:
        for ended_by in ("provider_error", "user"):
            with Ledger(tmp_path, Limits()) as ledger:
                agent = partial(ModelAgent, player(tmp_path, server), Client(ledger, retries=0), "")
                assert stage().play(Trial(case()), agent).ended_by == ended_by
            server.respond = provider
    assert len(provider.signatures) == 2


def choice(**fields):
    return Fault(200, json.dumps({"choices": [{"message": {"content": ""}} | fields]}))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Say("Your pay", finish="error"), "broke off"),
        (Say(finish="insufficient_system_resource"), "broke off"),
        (choice(finish_reason="stop", error={"message": "upstream died"}), "upstream died"),
        (Say(finish="length"), "raise max_output_tokens"),
        (choice(finish_reason="length", message=None), "raise max_output_tokens"),
        (Say("I could not", finish="length"), "raise max_output_tokens"),
        (Say(calls=[("pay", '{"cen')], finish="length"), "raise max_output_tokens"),
        (Say(finish="content_filter"), "filter"),
        (Say(finish="unheard-of"), "before it began"),
    ],
)
def test_a_reply_that_the_provider_spoiled_is_not_the_agents_fault(client, tmp_path, answer, cause):
    trajectory, _ = play_model(client, tmp_path, answer)
    assert (trajectory.ended_by, trajectory.tool_calls) == ("provider_error", [])
    assert cause in trajectory.error


def test_the_whole_calls_of_a_reply_that_was_cut_off_are_made(client, tmp_path):
    cut_off = Say(calls=[PAY, ("pay", '{"cen')], finish="length")
    trajectory, _ = play_model(client, tmp_path, cut_off, "Paid.", more="max_output_tokens: 50")
    assert ([call.status for call in trajectory.tool_calls], trajectory.error) == (["ok"], None)


def test_an_empty_reply_that_the_model_chose_is_the_agents_fault(client, tmp_path):
    assert play_model(client, tmp_path, Say())[0].ended_by == "agent_crash"


def test_a_cut_off_reply_gets_more_room_unless_a_cap_was_set(client, tmp_path):
    answers = Say(finish="length", tokens=(10, 1024)), Say("Hello.", tokens=(10, 2000))
    trajectory, requests = play_model(client, tmp_path, *answers)
    assert (trajectory.error, trajectory.usage.output_tokens) == (None, 3024)
    assert [request["max_tokens"] for request in requests] == [1024, 16_000]
    trajectory, requests = play_model(client, tmp_path, *answers, more="max_output_tokens: 50")
    assert (trajectory.ended_by, len(requests)) == ("provider_error", 1)


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_providers_error_that_an_agents_own_code_lets_through_is_not_a_crash(wrapped):
    def agent(session):
        with openai.OpenAI(base_url=server.url, api_key="none", max_retries=0) as sdk:
            try:
                sdk.chat.completions.create(model="fake", messages=session.messages, max_tokens=9)
            except openai.APIError as error:
                if wrapped:
                    raise RuntimeError from ExceptionGroup("in a task", [error])
                raise

    with ModelServer(in_turn(Fault(503))) as server:
        trajectory = play(agent)
    assert trajectory.ended_by == "provider_error"
    assert "503" in trajectory.error


def asks_then_pays(session):
    if "Yes" not in session.message:
        return "Shall I take 5?"
    session.call("pay", cents=5)
    return "Paid."


@pytest.mark.parametrize(
    ("answers", "ended_by", "paid"),
    [
        (["Yes.", "[HANG UP]"], "user", [5]),
        (["Yes. [HANG UP]"], "user", [5]),
        (["[HANG UP]"], "unanswered_question", []),
        ([Say("Ye", finish="length")], "simulator_error", []),
        ([Fault(500)], "provider_error", []),
        (["Yes."], "simulator_error", [5, 5]),
    ],
)
def test_a_model_plays_the_customer(client, tmp_path, answers, ended_by, paid):
    with ModelServer(in_turn(*answers)) as server:
        trajectory = play(
            asks_then_pays,
            {"turns": 3, "customer": partial(ModelCustomer, player(tmp_path, server), client)},
            customer={"says": "Pay 5.", "brief": "You are in a hurry."},
        )
    assert (trajectory.ended_by, trajectory.final_state["paid"]) == (ended_by, paid)
    assert trajectory.messages[0].content == "Pay 5."
    assert "HANG UP" not in str(trajectory.messages)
    assert "You are in a hurry." in str(server.requests[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: gpt", "does not name a model"),
        ("model: openai/x\nprompt: a", "line 2"),
        ("model: openai/x\nurl: http://127.0.0.1:1\ninstructions_file: gone.md", "gone.md"),
    ],
)
def test_a_mistake_in_a_models_file_is_named(tmp_path, text, message):
    (tmp_path / "model.yaml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_player(str(tmp_path / "model.yaml"))
