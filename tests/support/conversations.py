"""Builds small trajectories from steps: `user(...)`, `agent(...)` and `call(...)`."""

import json

from keptword.core.trajectory import Message, ToolCall, Trajectory

SUCCESS = {"success": True}


def user(text):
    return ("user", text)


def agent(text):
    return ("assistant", text)


def call(name, arguments=None, result=SUCCESS, **fields):
    """A call and its result; `fields` are what the log declares, such as `status`."""
    return ("call", (name, {} if arguments is None else arguments, result, fields))


def trajectory(*steps, **fields):
    messages, calls = [], []
    for kind, content in steps:
        turn = len(messages) + 1
        if kind != "call":
            messages.append(Message(turn, kind, content))
            continue
        name, arguments, result, overrides = content
        calls.append(ToolCall(turn, name, arguments, result, result_turn=turn + 1, **overrides))
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        messages += [Message(turn, "assistant"), Message(turn + 1, "tool", text, visible=False)]
    return Trajectory(**{"id": "t", "messages": messages, "tool_calls": calls} | fields)
