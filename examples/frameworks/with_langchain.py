"""A LangChain agent, on LangGraph, whose own tools reach the sandbox through the runtime's context.

In production `Shop.backend` is your backend's client. Anything with a `call` method will do.
"""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from langchain.agents import create_agent
from langchain.messages import AIMessage, HumanMessage
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langsmith import tracing_context
from script import next_step

import keptword


@dataclass
class Shop:
    backend: Any


@tool
def get_order(order_id: str, runtime: ToolRuntime[Shop]) -> dict:
    """Look up an order."""
    return runtime.context.backend.call("get_order", order_id=order_id)


@tool
def issue_refund(order_id: str, amount: float, runtime: ToolRuntime[Shop]) -> dict:
    """Refund an order."""
    return runtime.context.backend.call("issue_refund", order_id=order_id, amount=amount)


def build_agent(model):
    tools = [get_order, issue_refund]
    return create_agent(model, tools, system_prompt="You refund orders.", context_schema=Shop)


def reply(session: keptword.Session) -> str:
    history = [*session.memory.get("history", []), HumanMessage(session.message)]
    agent = build_agent(ScriptedModel(messages=scripted_messages(session)))
    with tracing_context(enabled=False):
        state = agent.invoke({"messages": history}, context=Shop(backend=session))
    session.memory["history"] = state["messages"]
    return state["messages"][-1].text


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def scripted_messages(session: keptword.Session):
    while not isinstance(step := next_step(session.messages), str):
        yield AIMessage("", tool_calls=[{"name": step[0], "args": step[1], "id": uuid4().hex}])
    yield AIMessage(step)
