"""An agent of the OpenAI Agents SDK whose own tools reach the sandbox through the run's context.

In production the context is your backend's client. Anything with a `call` method will do.
"""

import json
from uuid import uuid4

from agents import Agent, RunConfig, RunContextWrapper, Runner, function_tool, set_tracing_disabled
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from script import next_step

import keptword

set_tracing_disabled(True)


@function_tool
def get_order(run: RunContextWrapper, order_id: str) -> str:
    """Look up an order."""
    return json.dumps(run.context.call("get_order", order_id=order_id))


@function_tool
def issue_refund(run: RunContextWrapper, order_id: str, amount: float) -> str:
    """Refund an order."""
    return json.dumps(run.context.call("issue_refund", order_id=order_id, amount=amount))


agent = Agent(name="Support", instructions="You refund orders.", tools=[get_order, issue_refund])


async def reply(session: keptword.Session) -> str:
    history = [*session.memory.get("history", []), {"role": "user", "content": session.message}]
    config = RunConfig(model=scripted_model(session))
    result = await Runner.run(agent, history, context=session, run_config=config)
    session.memory["history"] = result.to_input_list()
    return result.final_output


def scripted_model(session: keptword.Session) -> ScriptedModel:
    def respond(call):
        step = next_step(session.messages)
        if isinstance(step, str):
            return [assistant_message(step)]
        return [function_call(*step, call_id=uuid4().hex)]

    return ScriptedModel([ModelStep.respond(respond)] * 5)
