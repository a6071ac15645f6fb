"""A list of messages with optional fields beside it, in the dialect of any provider."""

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble, entries_under
from keptword.formats.format import Format
from keptword.formats.messages.dialects import is_message
from keptword.formats.values import Json, as_list

_MESSAGE_KEYS = (
    *("messages", "conversations", "contents", "conversation", "chat_history", "history"),
    *("transcript", "turns", "dialogue", "trajectory", "input", "items"),
)


def _message_keys(record: Json) -> list[str]:
    if "messages" in record:
        return ["messages"]
    return [key for key in _MESSAGE_KEYS if any(map(is_message, as_list(record.get(key))[:3]))]


def _convert(record: Json) -> Trajectory:
    return assemble(entries_under(record, *_message_keys(record) or _MESSAGE_KEYS), record)


FORMAT = Format(
    "openai-chat",
    lambda record: bool(_message_keys(record)),
    _convert,
    dialects=(
        "anthropic",
        "bedrock",
        "gemini",
        "langchain",
        "openai-responses",
        "openai-agents",
        "openai-realtime",
        "pydantic-ai",
        "react-text",
        "sharegpt",
        "vercel-ai",
    ),
    accounted=("messages",),
)
