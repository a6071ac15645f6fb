"""The conversation of `tests/samples`, and the same for platforms that have no library to run."""

import json
from pathlib import Path

from support.logs import ANSWER, ARGUMENTS, ASK, RESULT, RULES

FOLDER = Path(__file__).parents[1] / "samples"
ERROR, APOLOGY, AGAIN = (
    "The bank is closed",
    "That did not work. Shall I try again?",
    "Yes, try again.",
)
TURNS = [(ASK, ERROR, APOLOGY), (AGAIN, RESULT, ANSWER)]


def records_of(name):
    return [json.loads(line) for line in (FOLDER / name).read_text().splitlines()]


def _rasa_events(ask, result, reply):
    failure = {"execution_success": False, "execution_error_message": ERROR}
    slots = {} if result == ERROR else result
    return [
        {"event": "action", "name": "action_listen"},
        {"event": "user", "text": ask, "parse_data": {"text": ask, "intent": {"name": "refund"}}},
        {"event": "action", "name": "refund_order", "metadata": {} if slots else failure},
        {"event": "bot", "text": reply, "data": {"buttons": [{"title": "Yes, go on."}]}},
        *({"event": "slot", "name": name, "value": value} for name, value in slots.items()),
        {"event": "action", "name": "utter_anything_else"},
    ]


def _n8n_execution(number, ask, result, reply):
    def items(connection, value):
        return {connection: [[{"json": value}]]}

    def helper(time, connection, given, **fields):
        source = [{"previousNode": "AI Agent"}]
        return [
            {
                "startTime": time,
                "source": source,
                "inputOverride": items(connection, given),
                **fields,
            }
        ]

    outcome = {"data": items("ai_tool", {"response": json.dumps(result)})}
    if result == ERROR:
        outcome = {"executionStatus": "error", "error": {"message": ERROR}}
    nodes = {
        "Chat": [{"startTime": 1, "data": items("main", {"sessionId": "t1", "chatInput": ask})}],
        "AI Agent": [{"startTime": 2, "data": items("main", {"output": reply})}],
        "Model": helper(3, "ai_languageModel", {"messages": [f"System: {RULES}\nHuman: {ask}"]}),
        "refund order": helper(4, "ai_tool", ARGUMENTS, **outcome),
    }
    return {"startedAt": f"2026-05-01T10:0{number}:00Z", "data": {"resultData": {"runData": nodes}}}


def _in_house(ask, result, reply):
    outcome = {"error": ERROR} if result == ERROR else {"result": result}
    step = {"tool": "refund_order", "params": ARGUMENTS} | outcome
    return [{"sender": "customer", "body": ask}, {"sender": "bot", "body": reply, "steps": [step]}]


def _realtime(ask, result, reply):
    failure = "An error occurred while running the tool. Please try again."
    call = {"type": "function_call", "name": "refund_order", "arguments": json.dumps(ARGUMENTS)}
    return [
        {
            "type": "message",
            "role": "user",
            "content": [{"type": "input_audio", "transcript": ask}],
        },
        call
        | {"status": "completed", "output": failure if result == ERROR else json.dumps(result)},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_audio", "transcript": reply}],
        },
    ]


def _vercel_4(ask, result, reply):
    call = {"state": "result", "toolCallId": ask, "toolName": "refund_order", "args": ARGUMENTS}
    call["result"] = {"error": ERROR} if result == ERROR else result
    parts = [{"type": "tool-invocation", "toolInvocation": call}, {"type": "text", "text": reply}]
    answer = {"role": "assistant", "content": reply, "parts": parts, "toolInvocations": [call]}
    return [{"role": "user", "content": ask}, answer]


def _each_turn(write):
    return [item for turn in TURNS for item in write(*turn)]


# Each platform's records, with a name under which `--format` reads them.
PLATFORMS = {
    **{
        path.name: (path.name.partition(".")[0], records_of(path.name))
        for path in sorted(FOLDER.glob("*.json*"))
    },
    "rasa": ("rasa", [{"sender_id": "t1", "events": _each_turn(_rasa_events)}]),
    "n8n": ("n8n", [_n8n_execution(n, *turn) for n, turn in enumerate(TURNS)][::-1]),
    "realtime": ("openai-realtime", [_each_turn(_realtime)]),
    "vercel 4": ("vercel-ai", [_each_turn(_vercel_4)]),
    "in-house": ("openai-chat", [{"id": "t1", "turns": _each_turn(_in_house)}]),
}
