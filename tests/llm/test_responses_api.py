import json

import pytest

from keptword.core.trajectory import Usage
from keptword.llm.chat import CallError, ChatMessage, ChatRequest
from keptword.llm.client import Client
from keptword.llm.ledger import Ledger
from keptword.llm.models import resolve_model
from keptword.llm.prices import Limits
from support.model_server import Fault, ModelServer, in_turn
from support.providers import refusal

SAID = {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}


def response(**fields):
    return Fault(200, json.dumps({"status": "completed", "output": [SAID]} | fields))


def ask(*answers, **fields):
    with ModelServer(in_turn(*answers)) as server:
        model = resolve_model("openai/fake", f"{server.url}/responses", "1,1")
        request = ChatRequest(
            model=model, role="judge", messages=[ChatMessage("user", "?")], **fields
        )
        return Client(Ledger(None, Limits()), retries=0).chat(request), server.requests


def test_a_url_that_ends_in_responses_is_asked_there_at_once_and_stores_nothing():
    usage = {"input_tokens": 9, "output_tokens": 4, "input_tokens_details": {"cached_tokens": 6}}
    reply, (sent,) = ask(response(usage=usage), system="Be brief.", json_schema={"type": "object"})
    assert (reply.text, reply.usage, reply.cost_micro_usd) == ("Hi", Usage(3, 4, 6, 0), 13)
    assert (sent["store"], sent["instructions"]) == (False, "Be brief.")
    assert sent["text"]["format"]["schema"] == {"type": "object"}


@pytest.mark.parametrize(
    ("fields", "finish"),
    [
        ({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}, "length"),
        ({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "refusal"),
        ({"status": "incomplete"}, "other"),
        ({"output": [SAID | {"content": [{"type": "refusal", "refusal": "No."}]}]}, "refusal"),
    ],
)
def test_an_unfinished_response_says_why(fields, finish):
    assert ask(response(**fields))[0].finish == finish


def test_a_failed_response_is_the_servers_error():
    with pytest.raises(CallError, match="overloaded") as raised:
        ask(response(status="failed", error={"message": "overloaded"}))
    assert raised.value.cause == "server-error"


@pytest.mark.parametrize("param", ["include", "text.format"])
def test_what_a_model_does_not_support_is_dropped(param):
    answers = refusal("It is not supported with this model.", param=param), response()
    reply, (first, second) = ask(*answers, json_schema={"type": "object"})
    assert (reply.text, first.keys() - second.keys()) == ("Hi", {param.partition(".")[0]})
