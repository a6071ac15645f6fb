"""A Pydantic AI agent whose own tools reach the sandbox through its dependencies.

In production `deps` is your backend's client. Anything with a `call` method will do.
"""

from pydantic_ai import Agent, ModelResponse, RunContext, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from script import next_step

import keptword

agent = Agent(instructions="You refund orders.")
agent.instrument = False


@agent.tool
def get_order(run: RunContext, order_id: str) -> dict:
    """Look up an order."""
    return run.deps.call("get_order", order_id=order_id)


@agent.tool
def issue_refund(run: RunContext, order_id: str, amount: float) -> dict:
    """Refund an order."""
    return run.deps.call("issue_refund", order_id=order_id, amount=amount)


async def reply(session: keptword.Session) -> str:
    history, model = session.memory.get("history"), scripted_model(session)
    result = await agent.run(session.message, message_history=history, deps=session, model=model)
    session.memory["history"] = result.all_messages()
    return result.output


def scripted_model(session: keptword.Session) -> FunctionModel:
    def respond(messages, info):
        step = next_step(session.messages)
        return ModelResponse([TextPart(step) if isinstance(step, str) else ToolCallPart(*step)])

    return FunctionModel(respond)
