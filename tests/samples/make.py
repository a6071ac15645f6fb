"""Writes the samples beside this file with the vendors' own Python libraries, offline.

    pip install pydantic-ai-slim langchain langchain-classic mlflow-skinny opentelemetry-sdk \
        opentelemetry-exporter-otlp-proto-common vapi-server-sdk retell-sdk elevenlabs botocore \
        google-cloud-dialogflow-cx
    python tests/samples/make.py

Each holds one conversation, in which a refund fails and then works. The frameworks run it with a
scripted model. The hosted platforms cannot be run, so their SDKs check and serialise our values.
"""

import json
import os
import re
import tempfile
from pathlib import Path
from unittest.mock import MagicMock

os.environ |= {
    "LANGSMITH_TRACING": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "1",
}

HERE = Path(__file__).parent
RULES = "Refund only paid orders."
ASKS = ["Please refund order A-1.", "Yes, try again."]
REPLIES = ["That did not work. Shall I try again?", "Your order has been refunded."]
ARGUMENTS, ERROR, RESULT = (
    {"order_id": "A-1"},
    "The bank is closed",
    {"amount": 40, "success": True},
)
TURNS = list(zip(ASKS, ["c1", "c2"], [ERROR, json.dumps(RESULT)], REPLIES, strict=True))
START = 1_780_000_000


def write(name, *records):
    text = "".join(json.dumps(record, default=str) + "\n" for record in records)
    (HERE / name).write_text(re.sub(r"/[\w./-]*/(site-packages|samples)/", "", text))


def refund_tool(error_type):
    attempts = []

    def refund_order(order_id: str) -> dict:
        """Refunds an order."""
        attempts.append(order_id)
        if len(attempts) == 1:
            raise error_type(ERROR)
        return RESULT

    return refund_order


def pydantic_ai():
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    from pydantic_ai import Agent, InstrumentationSettings, ModelRetry
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    parts = iter(
        part
        for _, id, _, reply in TURNS
        for part in (ToolCallPart("refund_order", ARGUMENTS, id), TextPart(reply))
    )
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    model = FunctionModel(lambda messages, info: ModelResponse([next(parts)]))
    agent = Agent(model, instructions=RULES, tools=[refund_tool(ModelRetry)])
    first = agent.run_sync(ASKS[0])
    second = agent.run_sync(ASKS[1], message_history=first.all_messages())
    write("pydantic-ai.json", json.loads(second.all_messages_json()))
    export = encode_spans(spans.get_finished_spans())
    for span in export.resource_spans[0].scope_spans[0].spans:
        span.ClearField("events")  # Tracebacks, with the paths of this machine.
    (HERE / "otel-genai.pb").write_bytes(export.SerializeToString())


def langchain_parts():
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.tools import StructuredTool, ToolException

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    messages = (
        message
        for _, id, _, reply in TURNS
        for message in (
            AIMessage("", tool_calls=[{"name": "refund_order", "args": ARGUMENTS, "id": id}]),
            AIMessage(reply),
        )
    )
    tool = StructuredTool.from_function(refund_tool(ToolException), handle_tool_error=True)
    return Scripted(messages=messages, disable_streaming=True), tool


def run_graph(callbacks=()):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    model, tool = langchain_parts()
    graph = create_agent(model, [tool], system_prompt=RULES, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "t1"}, "metadata": {"plan": "gold"}}
    for ask in ASKS:
        graph.invoke({"messages": [("user", ask)]}, config | {"callbacks": list(callbacks)})
    return list(graph.get_state_history(config))


def langgraph_and_langsmith():
    from langchain_core.load import dumpd
    from langchain_core.tracers import LangChainTracer
    from langsmith import Client, schemas
    from pydantic_core import to_jsonable_python

    runs = []

    class Tracer(LangChainTracer):
        def _persist_run_single(self, run):
            pass

        def _update_run_single(self, run):
            run.extra.pop("runtime", None)
            fields = {name: getattr(run, name, None) for name in schemas.Run.model_fields}
            fields = {name: value for name, value in fields.items() if value is not None}
            runs.append(schemas.Run(**fields | {"child_runs": None}).model_dump(exclude_none=True))

    history = run_graph([Tracer(client=MagicMock(spec=Client))])
    write("langsmith.jsonl", *to_jsonable_python(runs[::-1], fallback=str))
    kept = (history[0], history[len(history) // 2], history[-1])
    write("langgraph.jsonl", *(dumpd(state._asdict() | {"tasks": []}) for state in kept))


def langchain_steps():
    from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_core.prompts import ChatPromptTemplate

    model, tool = langchain_parts()
    slots = [
        ("placeholder", "{chat_history}"),
        ("human", "{input}"),
        ("placeholder", "{agent_scratchpad}"),
    ]
    agent = create_tool_calling_agent(model, [tool], ChatPromptTemplate(slots))
    executor = AgentExecutor(agent=agent, tools=[tool], return_intermediate_steps=True)
    history, runs = [], []
    for ask in ASKS:
        runs.append(executor.invoke({"input": ask, "chat_history": history}))
        history = [*history, HumanMessage(ask), AIMessage(runs[-1]["output"])]
    write("langchain-steps.jsonl", *map(dumpd, runs))


def mlflow_traces():
    import mlflow

    with tempfile.TemporaryDirectory() as folder:
        os.environ["MLFLOW_ALLOW_FILE_STORE"] = "true"
        mlflow.set_tracking_uri(Path(folder).as_uri())
        mlflow.set_experiment("refunds")
        mlflow.langchain.autolog()
        run_graph()
        mlflow.flush_trace_async_logging()
        traces = [trace.to_dict() for trace in mlflow.search_traces(return_type="list")]
        mlflow.langchain.autolog(disable=True)
    for trace in traces:
        notes = trace["info"]["trace_metadata"]
        trace["info"]["trace_metadata"] = {k: v for k, v in notes.items() if ".trace." in k}
        del trace["info"]["tags"]
    write("mlflow.jsonl", *traces)


def vapi():
    from vapi import types

    timed = {"time": START * 1000, "seconds_from_start": 0}
    messages = [types.SystemMessage(role="system", message=RULES, **timed)]
    for ask, id, result, reply in TURNS:
        function = {"name": "refund_order", "arguments": json.dumps(ARGUMENTS)}
        call = {"id": id, "type": "function", "function": function}
        answer = {"result": "", "error": result} if result == ERROR else {"result": result}
        messages += [
            types.UserMessage(role="user", message=ask, end_time=0, **timed),
            types.ToolCallMessage(role="tool_calls", tool_calls=[call], message="", **timed),
            types.ToolCallResultMessage(
                role="tool_call_result", tool_call_id=id, name="refund_order", **answer, **timed
            ),
            types.BotMessage(role="bot", message=reply, end_time=0, **timed),
        ]
    call = types.Call(
        id="t1",
        org_id="o1",
        created_at=START,
        updated_at=START,
        cost=0.06,
        ended_reason="customer-ended-call",
        artifact=types.Artifact(messages=messages),
        analysis=types.Analysis(summary="The customer asked for a refund, and got it."),
    )
    write("vapi.json", json.loads(call.json()))


def retell():
    from retell.types import WebCallResponse

    turns = []
    for ask, id, result, reply in TURNS:
        call = {"name": "refund_order", "arguments": json.dumps(ARGUMENTS), "tool_call_id": id}
        answer = {"content": result, "successful": result != ERROR, "tool_call_id": id}
        turns += [
            {"role": "user", "content": ask, "words": []},
            {"role": "tool_call_invocation", **call},
            {"role": "tool_call_result", **answer},
            {"role": "agent", "content": reply, "words": []},
        ]
    call = WebCallResponse(
        access_token="",
        agent_id="a1",
        agent_version=3,
        call_id="t1",
        call_status="ended",
        call_type="web_call",
        disconnection_reason="user_hangup",
        transcript_with_tool_calls=turns,
        call_cost={
            "combined_cost": 6,
            "product_costs": [],
            "total_duration_seconds": 9,
            "total_duration_unit_price": 1,
        },
    )
    write("retell.json", {"event": "call_analyzed", "call": call.to_dict()})


def elevenlabs():
    from elevenlabs.types import GetConversationResponseModel

    turns = []
    for ask, id, result, reply in TURNS:
        tool = {"request_id": id, "tool_name": "refund_order", "tool_has_been_called": True}
        answer = tool | {"result_value": result, "is_error": result == ERROR, "type": "webhook"}
        turns += [
            {"role": "user", "message": ask},
            {"role": "agent", "tool_calls": [tool | {"params_as_json": json.dumps(ARGUMENTS)}]},
            {"role": "agent", "tool_results": [answer]},
            {"role": "agent", "message": reply},
        ]
    conversation = GetConversationResponseModel(
        agent_id="a1",
        status="done",
        conversation_id="t1",
        metadata={"start_time_unix_secs": START, "call_duration_secs": 9},
        transcript=[turn | {"time_in_call_secs": n} for n, turn in enumerate(turns)],
        **{f"has_{kind}audio": False for kind in ("", "user_", "response_", "auxiliary_")},
    )
    write("elevenlabs.json", conversation.model_dump(mode="json"))


def dialogflow():
    from google.cloud.dialogflowcx_v3beta1 import Conversation

    interactions = []
    for second, (ask, _, result, reply) in enumerate(TURNS):
        action = {"tool_use": {"action": "refund_order", "input_action_parameters": ARGUMENTS}}
        if result == ERROR:
            action["status"] = {"exception": {"error_message": ERROR}}
        else:
            action["tool_use"]["output_action_parameters"] = {"200": RESULT}
        actions = [{"user_utterance": {"text": ask}}, action, {"agent_utterance": {"text": reply}}]
        found = {
            "text": ask,
            "response_messages": [{"text": {"text": [reply]}}],
            "generative_info": {"action_tracing_info": {"actions": actions}},
        }
        time = f"2026-05-01T10:00:0{second}Z"
        interactions.insert(0, {"response": {"query_result": found}, "create_time": time})
    name = "projects/p/locations/global/agents/a/conversations/t1"
    conversation = Conversation.from_json(json.dumps({"name": name, "interactions": interactions}))
    write("dialogflow-cx.json", Conversation.to_dict(conversation))


def bedrock_agents():
    from botocore.session import get_session
    from botocore.validate import validate_parameters

    events = []
    for number, (ask, _, result, reply) in enumerate(TURNS):
        prompt = {
            "system": RULES,
            "messages": [{"role": "user", "content": f"[{{text={ask}, type=text}}]"}],
        }
        call = {"function": "refund_order", "parameters": [{"name": "order_id", "value": "A-1"}]}
        answer = {"actionGroupInvocationOutput": {"text": result}}
        if result == ERROR:
            answer = {"repromptResponse": {"source": "ACTION_GROUP", "text": result}}
        for kind, step in [
            ("modelInvocationInput", {"text": json.dumps(prompt)}),
            ("rationale", {"text": "I should call the refund tool."}),
            ("invocationInput", {"actionGroupInvocationInput": call}),
            ("observation", answer),
            ("observation", {"finalResponse": {"text": reply}}),
        ]:
            trace = {"orchestrationTrace": {kind: step | {"traceId": f"{number:036}-0"}}}
            events.append({"trace": {"agentId": "A1", "sessionId": "t1", "trace": trace}})
        events.append({"chunk": {"bytes": reply.encode()}})
    shape = get_session().get_service_model("bedrock-agent-runtime").shape_for("ResponseStream")
    for event in events:
        validate_parameters(event, shape)
    write("bedrock-agents.jsonl", *events)


if __name__ == "__main__":
    for make in (
        *(pydantic_ai, langgraph_and_langsmith, langchain_steps, mlflow_traces),
        *(vapi, retell, elevenlabs, dialogflow, bedrock_agents),
    ):
        make()
