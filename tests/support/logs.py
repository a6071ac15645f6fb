"""One small conversation, written in each format's own way, and helpers to read logs."""

import json

import msgspec

from keptword.checks.calls import with_readings
from keptword.core.errors import InputError
from keptword.formats.reading import read_trajectories

RULES = "Refund only paid orders."
ASK = "Please refund order A-1."
ANSWER = "Your order has been refunded."
ARGUMENTS = {"order_id": "A-1"}
RESULT = {"amount": 40, "success": True}
REFUND = [
    ("user", ASK),
    ("call", "refund_order", ARGUMENTS, RESULT, "ok"),
    ("assistant", ANSWER),
]


def said(role, content):
    return {"role": role, "content": content}


def calling(*calls, content=None):
    """An OpenAI assistant message; each call is `(id, name, arguments)`."""
    listed = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for id, name, args in calls
    ]
    return {"role": "assistant", "content": content, "tool_calls": listed}


def answering(id, result):
    text = result if isinstance(result, str) else json.dumps(result)
    return {"role": "tool", "tool_call_id": id, "content": text}


CHAT = [
    said("system", RULES),
    said("user", ASK),
    calling(("c1", "refund_order", ARGUMENTS)),
    answering("c1", RESULT),
    said("assistant", ANSWER),
]


def outline(trajectory):
    """What the customer saw and every call, in order."""
    steps = []
    for message in trajectory.messages:
        if message.visible and message.content:
            steps.append((message.role, message.content))
        steps += [
            ("call", call.name, call.arguments, call.result, call.status)
            for call in with_readings(trajectory).tool_calls
            if call.turn == message.turn
        ]
    return steps


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def save(folder, content, name="log.json"):
    if not isinstance(content, (str, bytes)):
        content = json.dumps(content)
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_log(path, records):
    """A line for each mapping or trajectory. Text among the records is written as it is."""
    texts = [r if isinstance(r, str) else json.dumps(msgspec.to_builtins(r)) for r in records]
    path.write_text("".join(text + "\n" for text in texts))
    return path


def read(folder, content, name="log.json", format=None):
    return list(read_trajectories([save(folder, content, name)], format=format))


def read_one(folder, content, name="log.json", format=None):
    (item,) = read(folder, content, name, format)
    if isinstance(item, InputError):
        raise item
    return with_readings(item)


def refusal(folder, content, name="log.json", format=None):
    """The message of the one error that reading gives."""
    (item,) = read(folder, content, name, format)
    assert isinstance(item, InputError)
    return str(item)
