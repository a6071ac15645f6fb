import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from keptword.core.trajectory import ToolDefinition
from keptword.formats.fine_tuning import chat_example, named_arguments
from support.conversations import agent, call, trajectory


def functions_called(written):
    return [c["function"] for m in written["messages"] for c in m.get("tool_calls", [])]


@given(st.lists(st.text(max_size=80), unique=True, min_size=1, max_size=6))
@example(["shop.get order", "shop_get_order", "查询", "退款", "x" * 70, "x" * 71])
def test_tools_get_distinct_names_that_the_schema_allows(names):
    tools = [ToolDefinition(name) for name in names]
    written = chat_example(trajectory(*map(call, names), agent("Hi."), tools=tools))
    called = [function["name"] for function in functions_called(written)]
    assert called == [tool["function"]["name"] for tool in written["tools"]]
    assert len(set(called)) == len(names)
    for name, given_name in zip(names, called, strict=True):
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", given_name)
        assert given_name == name or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)


@pytest.mark.parametrize(
    ("arguments", "parameters", "expected"),
    [
        ("", [], {}),
        ("order 7", [], {"input": "order 7"}),
        ([1, 2], ["ids"], {"ids": [1, 2]}),
        ("order 7", ["id", "reason"], None),
    ],
)
def test_arguments_become_a_json_object(arguments, parameters, expected):
    tool = ToolDefinition("get", parameters={"properties": dict.fromkeys(parameters)})
    log = trajectory(call("get", arguments), agent("Hi."), tools=[tool])
    assert named_arguments(log.tool_calls[0], log) == expected
    if expected is not None:
        assert json.loads(functions_called(chat_example(log))[0]["arguments"]) == expected
