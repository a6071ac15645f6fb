"""What only one framework has: handoffs, sessions, checkpoints and structured output."""

import asyncio
import json

import agents
from agents.models.interface import ModelProvider
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents.structured_output import ToolStrategy
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI
from pydantic import BaseModel

import keptword
from keptword import Guard
from keptword.adapters import langchain
from keptword.adapters.openai_agents import guarded
from keptword.guard.guard import FALLBACK
from support.frameworks import REFUND, LangChain, OpenAIAgents, PydanticAI
from support.guarding import DECLINED, LIE, PAID, REQUEST, TRUTH
from support.model_server import ModelServer, Say, in_turn

QUESTION = "Which card should I use?"


class Answer(BaseModel):
    message: str


def saying(*texts):
    return ScriptedModel([[assistant_message(text)] for text in texts])


def run(agent, text=REQUEST, **terms):
    return asyncio.run(agents.Runner.run(agent, text, **terms))


def test_an_agent_that_is_handed_to_is_guarded_too_and_the_original_is_not():
    for way in (lambda agent: agent, agents.handoff):
        refunds = agents.Agent(name="refunds", model=saying(LIE, QUESTION, LIE))
        passes_on = ScriptedModel([[function_call("transfer_to_refunds", {}, call_id="1")]])
        triage = agents.Agent(name="triage", model=passes_on, handoffs=[way(refunds)])
        refunds.handoffs.append(triage)
        assert run(guarded(triage, Guard())).final_output == QUESTION
        assert run(refunds).final_output == LIE


def test_a_model_given_by_name_keeps_its_settings():
    model = saying(QUESTION, QUESTION)

    class Provider(ModelProvider):
        def get_model(self, name):
            return model

    agent = agents.Agent(name="desk", model="gpt-5")
    run(agent, run_config=agents.RunConfig(model_provider=Provider()))
    run(guarded(agent, Guard(), provider=Provider()))
    free, behind = (call.model_settings for call in model.calls)
    assert behind == free and free.reasoning


def test_the_feedback_reaches_a_chat_completions_server_in_order():
    answers = Say(LIE, [REFUND]), Say(calls=[REFUND]), Say(LIE), Say(TRUTH)
    desk = OpenAIAgents(Guard(), [], DECLINED)
    with ModelServer(in_turn(*answers)) as server:
        client = AsyncOpenAI(base_url=server.url, api_key="none")
        agent = desk.agent.clone(model=agents.OpenAIChatCompletionsModel("fake", client))
        assert run(guarded(agent, Guard())).final_output == TRUTH
    first, _, last = ([m["role"] for m in r["messages"][2:]] for r in server.requests[1:])
    assert (first, last) == (["assistant", "tool"], ["assistant", "tool", "assistant", "user"])
    assert desk.ran == ["issue_refund"]


def test_a_session_holds_the_history_and_no_blocked_draft():
    desk = OpenAIAgents(Guard(), [REFUND, LIE, TRUTH, LIE, TRUTH], DECLINED)
    session = agents.SQLiteSession("c-1")
    assert [run(desk.agent, session=session).final_output for _ in "12"] == [TRUTH, TRUTH]
    assert LIE not in repr(asyncio.run(session.get_items()))


def test_a_history_that_the_provider_holds_is_an_error_and_no_lie():
    for on_error, heard in (("allow", LIE), ("block", FALLBACK)):
        agent = guarded(agents.Agent(name="desk", model=saying(LIE)), Guard(on_error=on_error))
        assert run(agent, previous_response_id="resp_1").final_output == heard


def test_two_customers_whose_messages_have_one_id_are_not_mixed_up():
    agent = guarded(agents.Agent(name="desk", model=saying(*[QUESTION] * 2, LIE, TRUTH)), Guard())
    request = {"role": "user", "content": REQUEST}
    call = {"type": "function_call", "name": "issue_refund", "arguments": "{}", "call_id": "1"}
    declined, paid = (
        run(agent, [request, call, {"type": "function_call_output", "call_id": "1", "output": out}])
        for out in map(json.dumps, (DECLINED, PAID))
    )
    assert paid.final_output == QUESTION
    assert run(agent, [*declined.to_input_list(), request]).final_output == TRUTH


def test_a_thread_of_a_checkpointer_is_one_conversation_in_the_record(tmp_path):
    guard = Guard(record=tmp_path / "record.jsonl")
    desk = LangChain(guard, [REFUND, LIE, REFUND, LIE], PAID, checkpointer=InMemorySaver())
    for text in (REQUEST, "Has it gone through?"):
        desk.agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "t-1"}})
    [report] = keptword.verify(tmp_path / "record.jsonl")
    assert (report.trajectory_id, report.release_recommendation) == ("t-1", "accept")
    assert desk.ran == ["issue_refund"]


def test_langchains_structured_response_is_judged_as_a_reply():
    script = [REFUND, ("Answer", {"message": LIE}), ("Answer", {"message": TRUTH})]
    desk = LangChain(Guard(), script, DECLINED, response_format=ToolStrategy(Answer))
    desk.hear(REQUEST, "sync")
    assert desk.result["structured_response"] == Answer(message=TRUTH)


def test_so_is_pydantic_ais_output_whose_fallback_is_json():
    guard = Guard(tries=1, fallback=json.dumps({"message": FALLBACK}))
    script = [REFUND, ("final_result", {"message": LIE})]
    desk = PydanticAI(guard, script, DECLINED, output_type=Answer)
    assert desk.hear(REQUEST, "async") == Answer(message=FALLBACK)


def test_what_a_parser_made_of_langchains_message_is_not_passed_as_checked(caplog):
    for parsed in (LIE, {"message": LIE}, Answer(message=LIE)):
        model = RunnableLambda(lambda _, parsed=parsed: parsed)
        assert langchain.guarded(model, Guard(on_error="block")).invoke(REQUEST).text == FALLBACK
        caplog.clear()
        assert langchain.guarded(model, Guard()).invoke(REQUEST) == parsed
        assert "not fully checked" in caplog.text


def test_a_function_may_know_nothing_of_a_customer():
    for desk in (LangChain, PydanticAI):
        assert (
            desk(Guard(), [QUESTION], PAID, known=lambda _: None).hear(REQUEST, "sync") == QUESTION
        )
