"""The list of formats, and the choice among them."""

from typing import Any

from keptword.core.errors import ConfigError, InputError
from keptword.formats.campaign import reader as campaign
from keptword.formats.format import Format
from keptword.formats.readers import (
    adk,
    agentdojo,
    atif,
    bedrock_agents,
    chat,
    dialogflow,
    elevenlabs,
    exchanges,
    guard,
    inspect,
    langchain_steps,
    langfuse,
    langgraph,
    langsmith,
    mlflow,
    n8n,
    native,
    otel,
    rasa,
    retell,
    rows,
    tau1,
    tau2,
    vapi,
)
from keptword.formats.values import Json, quoted

# The first that recognises a record reads it, so particular shapes come before general ones.
FORMATS: tuple[Format, ...] = (
    guard.FORMAT,
    native.FORMAT,
    tau1.FORMAT,
    tau2.FORMAT,
    agentdojo.FORMAT,
    inspect.FORMAT,
    atif.FORMAT,
    adk.FORMAT,
    campaign.FORMAT,
    vapi.WEBHOOK,
    vapi.FORMAT,
    retell.WEBHOOK,
    retell.FORMAT,
    elevenlabs.WEBHOOK,
    elevenlabs.FORMAT,
    rasa.FORMAT,
    dialogflow.FORMAT,
    bedrock_agents.FORMAT,
    n8n.FORMAT,
    langchain_steps.FORMAT,
    langgraph.FORMAT,
    langsmith.FORMAT,
    mlflow.FORMAT,
    otel.FORMAT,
    langfuse.FORMAT,
    exchanges.FORMAT,
    chat.FORMAT,
    rows.FORMAT,
)

_MOST_KEYS_SHOWN = 8


def format_names() -> list[str]:
    return sorted({name for known in FORMATS for name in (known.name, *known.dialects)})


def formats_named(name: str | None) -> tuple[Format, ...]:
    """The formats that `--format name` leaves to choose from."""
    if name is None:
        return FORMATS
    found = tuple(known for known in FORMATS if name.lower() in (known.name, *known.dialects))
    if not found:
        remedy = f"Use one of: {', '.join(format_names())}."
        raise ConfigError(f"there is no format named {quoted(name)}", "--format", remedy)
    return found


def format_called(name: str) -> Format:
    return next(known for known in FORMATS if known.name == name)


def detect(record: Json, name: str | None = None) -> Format | None:
    """The format of a record. One that the user named is used even if it does not look right."""
    candidates = formats_named(name)
    for candidate in candidates:
        if candidate.recognises(record):
            return candidate
    return None if name is None else candidates[-1]


def unknown_shape(value: Any) -> InputError:
    problem = f"not a conversation in a known format: found {_shape(value)}"
    return InputError(problem, remedy=supported())


def _shape(value: Any) -> str:
    """Names keys and never values, which can be secrets."""
    if isinstance(value, dict) and value:
        keys = ", ".join(quoted(key) for key in list(value)[:_MOST_KEYS_SHOWN])
        return f"an object with the keys {keys}{', ...' if len(value) > _MOST_KEYS_SHOWN else ''}"
    if isinstance(value, list):
        return "a list without messages" if value else "an empty list"
    kinds = {dict: "an empty object", str: "a string", bool: "true or false", type(None): "null"}
    return kinds.get(type(value), "a number")


def no_conversations() -> InputError:
    return InputError("there are no conversations in it: no model call or tool is recorded")


def supported() -> str:
    return (
        'The simplest log is one {"messages": [...]} a line. '
        f"Supported formats: {', '.join(format_names())}."
    )
