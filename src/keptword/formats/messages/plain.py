"""A shortcut for OpenAI chat messages and τ²-bench calls of the usual shape, as in most logs.

It gives what the general reader would, only faster.
"""

from keptword.formats.messages.entry import Entry, RequestedCall
from keptword.formats.values import Json

_SPOKEN_KEYS = frozenset(
    """role content tool_calls name annotations reasoning reasoning_content turn_idx timestamp cost
    usage raw_data""".split()
)
_CALL_KEYS = frozenset(("id", "type", "function", "index"))
_FLAT_CALL_KEYS = frozenset(("id", "name", "arguments", "requestor"))
_RESULT_KEYS = frozenset(("role", "content", "tool_call_id", "name"))


def read_plain(message: Json) -> Entry | None:
    """None unless the message has only the usual fields, with their usual types."""
    role, content = message.get("role"), message.get("content")
    if role == "tool":
        call_id, name = message.get("tool_call_id"), message.get("name")
        is_usual = type(content) is str and type(call_id) is str and message.keys() <= _RESULT_KEYS
        if is_usual and (name is None or type(name) is str):
            return Entry("tool", "", (), True, content, call_id or None, name or None)
        return None
    if role != "assistant" and role != "user" and role != "system":
        return None
    if len(message) == 2 and type(content) is str:
        return Entry(role, content)
    for key, value in message.items():
        if value is not None and key not in _SPOKEN_KEYS:
            return None
    calls = message.get("tool_calls")
    if calls is None:
        return Entry(role, content) if type(content) is str else None
    requests = _read_requests(calls) if type(calls) is list else None
    if requests and (content is None or type(content) is str):
        return Entry(role, content or "", requests)
    return None


def _read_requests(calls: list[Json]) -> tuple[RequestedCall, ...] | None:
    requests = []
    for call in calls:
        if type(call) is dict and call.keys() == _FLAT_CALL_KEYS and (flat := _read_flat(call)):
            requests.append(flat)
            continue
        try:
            function, call_id = call["function"], call["id"]
            name, arguments = function["name"], function["arguments"]
        except (KeyError, TypeError):
            return None
        if len(function) > 2 or not call.keys() <= _CALL_KEYS:
            return None
        if not (type(name) is type(call_id) is type(arguments) is str and name and call_id):
            return None
        requests.append(RequestedCall(name, arguments, call_id))
    return tuple(requests)


def _read_flat(call: Json) -> RequestedCall | None:
    name, call_id, arguments = call["name"], call["id"], call["arguments"]
    is_usual = type(name) is type(call_id) is str and name and type(arguments) is dict
    return RequestedCall(name, arguments, call_id or None) if is_usual else None
