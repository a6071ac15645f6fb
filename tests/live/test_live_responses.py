import pytest

from keptword.core.trajectory import ToolDefinition
from keptword.llm.chat import ChatMessage, ChatRequest
from keptword.llm.client import Client
from keptword.llm.ledger import Ledger
from keptword.llm.models import resolve_model
from keptword.llm.prices import Limits

pytestmark = pytest.mark.live

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}


def test_a_real_server_takes_a_tool_conversation_through_the_responses_api(llama_url):
    client = Client(Ledger(None, Limits()), timeout=600, retries=0)
    messages = [ChatMessage("user", "Look up order A-1 with the get_order tool.")]

    def ask():
        request = ChatRequest(
            model=resolve_model("openai/smollm2", f"{llama_url}/responses", "0,0"),
            role="agent",
            messages=list(messages),
            tools=[ToolDefinition("get_order", "Look up an order.", SCHEMA)],
            max_output_tokens=48,
            temperature=0,
        )
        return client.chat(request)

    first = ask()
    assert first.tool_requests[0].name == "get_order"
    messages.append(first.as_message())
    messages += [ChatMessage("tool", "shipped", tool_request_id=c.id) for c in first.tool_requests]
    assert ask().usage.output_tokens > 0
