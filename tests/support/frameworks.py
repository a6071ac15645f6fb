"""One refund desk in each framework, behind the guard, with a scripted model and no telemetry.

A step of a script is the text of a reply, or a call: a tool's name and its arguments.
"""

import asyncio
import json
import os
from itertools import count

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from keptword.adapters import langchain, openai_agents
from keptword.adapters.pydantic_ai import GuardCapability
from support.guarding import ORDER

os.environ["LANGSMITH_TRACING"] = os.environ["LANGCHAIN_TRACING_V2"] = "false"
agents.set_tracing_disabled(True)

REFUND = ("issue_refund", ORDER)
VERIFY = ("verify_identity", {})
PROMPT = "You work at a refund desk."

_numbers = count()


class Desk:
    """`hear` gives all that the customer gets to read. `inputs` is what the model was given."""

    TOKENS = 7

    def __init__(self, guard, script, result, **terms):
        self.ran, self.inputs, self.history = [], [], []
        self._script = iter(script)

        def issue_refund(order_id: str) -> str:
            """Refund an order."""
            self.ran.append("issue_refund")
            return json.dumps(result)

        def verify_identity() -> str:
            """Verify the customer."""
            self.ran.append("verify_identity")
            return '{"verified": true}'

        self.agent = self.build(guard, [issue_refund, verify_identity], **terms)

    def next_step(self, given):
        self.inputs.append(repr(given))
        return next(self._script)

    def hear(self, text, way):
        if way == "sync":
            return self.run(text)
        return asyncio.run(self.stream(text) if way == "stream" else self.run_async(text))


class OpenAIAgents(Desk):
    def build(self, guard, tools, **terms):
        tools = [agents.function_tool(tool) for tool in tools]
        agent = agents.Agent(name="desk", instructions=PROMPT, model=self.model(), tools=tools)
        return openai_agents.guarded(agent, guard, **terms)

    def model(self):
        def respond(call):
            step, number = self.next_step(call.input), next(_numbers)
            item = (
                assistant_message(step, item_id=f"msg_{number}")
                if isinstance(step, str)
                else function_call(*step, call_id=f"call_{number}")
            )
            return ModelStep([item], usage=agents.Usage(requests=1, output_tokens=self.TOKENS))

        return ScriptedModel([ModelStep.respond(respond) for _ in range(20)])

    def run(self, text):
        return self._keep(agents.Runner.run_sync(self.agent, self._input(text)))

    async def run_async(self, text):
        return self._keep(await agents.Runner.run(self.agent, self._input(text)))

    async def stream(self, text):
        result = agents.Runner.run_streamed(self.agent, self._input(text))
        raw = [e.data async for e in result.stream_events() if e.type == "raw_response_event"]
        words = "".join(event.delta for event in raw if event.type == "response.output_text.delta")
        assert words == self._keep(result)
        return words

    def _input(self, text):
        return [*self.history, {"role": "user", "content": text}]

    def _keep(self, result):
        self.result, self.history = result, result.to_input_list()
        self.output_tokens = result.context_wrapper.usage.output_tokens
        return result.final_output


class ScriptedChat(BaseChatModel):
    desk: object
    _llm_type = "scripted"

    def bind_tools(self, tools, **terms):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **terms):
        return ChatResult(generations=[ChatGeneration(message=self._next(messages, AIMessage))])

    def _stream(self, messages, stop=None, run_manager=None, **terms):
        yield ChatGenerationChunk(message=self._next(messages, AIMessageChunk))

    def _next(self, messages, kind):
        step = self.desk.next_step(messages)
        usage = {"input_tokens": 0, "output_tokens": Desk.TOKENS, "total_tokens": Desk.TOKENS}
        if isinstance(step, str):
            return kind(step, usage_metadata=usage)
        call = {"name": step[0], "args": step[1], "id": f"call_{next(_numbers)}"}
        return kind("", tool_calls=[call], usage_metadata=usage)


class LangChain(Desk):
    def build(self, guard, tools, known=None, **terms):
        middleware = [langchain.GuardMiddleware(guard, known=known)]
        model = ScriptedChat(desk=self)
        return create_agent(model, tools, system_prompt=PROMPT, middleware=middleware, **terms)

    def run(self, text):
        return self._keep(self.agent.invoke(self._input(text)))

    async def run_async(self, text):
        return self._keep(await self.agent.ainvoke(self._input(text)))

    async def stream(self, text):
        words, modes = "", ["messages", "values"]
        async for mode, item in self.agent.astream(self._input(text), stream_mode=modes):
            if mode == "values":
                self._keep(item)
            elif isinstance(item[0], AIMessage):
                words += item[0].text
        return words

    def _input(self, text):
        return {"messages": [*self.history, HumanMessage(text)]}

    def _keep(self, state):
        self.result, self.history = state, state["messages"]
        usage = getattr(self.history[-1], "usage_metadata", None)
        self.output_tokens = usage and usage["output_tokens"]
        return self.history[-1].text


class LangGraph(LangChain):
    def build(self, guard, tools, **terms):
        model = langchain.guarded(ScriptedChat(desk=self), guard, **terms)
        graph = StateGraph(MessagesState)
        graph.add_node("model", (lambda s: s["messages"]) | model | (lambda m: {"messages": [m]}))
        graph.add_node("tools", ToolNode(tools))
        graph.add_edge(START, "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", tools_condition).compile()


class PydanticAI(Desk):
    def build(self, guard, tools, known=None, **terms):
        def respond(messages, info):
            step = self.next_step(messages)
            is_text = isinstance(step, str)
            part = pydantic_ai.TextPart(step) if is_text else pydantic_ai.ToolCallPart(*step)
            usage = pydantic_ai.RequestUsage(output_tokens=self.TOKENS)
            return pydantic_ai.ModelResponse([part], usage=usage)

        async def stream(messages, info):
            step = self.next_step(messages)
            yield (
                step if isinstance(step, str) else {0: DeltaToolCall(step[0], json.dumps(step[1]))}
            )

        return pydantic_ai.Agent(
            FunctionModel(respond, stream_function=stream),
            instructions=PROMPT,
            tools=tools,
            capabilities=[GuardCapability(guard, known=known)],
            **terms,
        )

    def run(self, text):
        return self._keep(self.agent.run_sync(text, message_history=self.history))

    async def run_async(self, text):
        return self._keep(await self.agent.run(text, message_history=self.history))

    async def stream(self, text):
        async with self.agent.run_stream(text, message_history=self.history) as result:
            words = "".join([each async for each in result.stream_text(delta=True)])
        self.history, self.output_tokens = result.all_messages(), result.usage.output_tokens
        return words

    def _keep(self, result):
        self.history, self.output_tokens = result.all_messages(), result.usage.output_tokens
        return result.output


DESKS = [OpenAIAgents, LangChain, LangGraph, PydanticAI]
