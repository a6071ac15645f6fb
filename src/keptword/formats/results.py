"""A tool's own answer, taken out of what MCP and the frameworks wrap it in."""

from typing import Any

from keptword.core.scanning import deferred
from keptword.formats.decoding import parse_embedded
from keptword.formats.values import Json, as_text, first_of, objects

_MCP_KEYS = frozenset(
    """content isError is_error structuredContent structured_content meta _meta resultType
    result_type""".split()
)
_TEXT_PART_KEYS = frozenset(("type", "text", "annotations", "meta", "_meta", "providerData"))
# What a framework writes in the place of an answer. These logs have no other error flag.
_STAND_INS = (
    "An error occurred while running the tool.",
    "Tool execution was not approved.",
    "No result returned.",
)
_FIELD = r"""(\w+)=(True|False|None|-?\d+(?:\.\d+)?|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_ONE_FIELD = deferred(_FIELD)
_PRINTED_OBJECT = deferred(rf"(?:{_FIELD} ?)++|\w+\((?:{_FIELD}(?:, )?)++\)")
_LONGEST_PRINTED_OBJECT = 2000


def unwrapped(content: Any) -> tuple[Any, bool]:
    """The answer, and whether its wrapping marks it as a failure."""
    result = parse_embedded(content)
    if type(result) is str:
        return _printed_object(result) or result, result.startswith(_STAND_INS)
    if type(result) is list:
        return (_texts_of(result), False) if _are_text_parts(result) else (result, False)
    if type(result) is not dict:
        return result, False
    # Gemini keeps an MCP answer under `result`, or under `error` if it is one.
    inner = first_of(result, "result", "error") if len(result) == 1 else result
    if isinstance(inner, dict) and _is_mcp_answer(inner):
        own = first_of(inner, "structuredContent", "structured_content")
        failed = first_of(inner, "isError", "is_error") is True or "error" in result
        return own or _texts_of(inner["content"]) or result, failed
    if "type" in result and _are_text_parts([result]):
        return unwrapped(result["text"])
    return result, "content" in result and result.get("isError") is True


def _is_mcp_answer(value: Json) -> bool:
    return isinstance(value.get("content"), list) and value.keys() <= _MCP_KEYS


def _are_text_parts(items: list[Any]) -> bool:
    return bool(items) and all(
        type(item) is dict
        and item.get("type") == "text"
        and isinstance(item.get("text"), str)
        and item.keys() <= _TEXT_PART_KEYS
        for item in items
    )


def _texts_of(parts: list[Any]) -> Any:
    texts = [as_text(part["text"]) for part in objects(parts) if "text" in part]
    return parse_embedded("\n".join(texts))


def _printed_object(text: str) -> Json | None:
    """Python prints a Pydantic model or a dataclass as `success=False reason='closed'`."""
    if "=" not in text or len(text) > _LONGEST_PRINTED_OBJECT:
        return None
    if not _PRINTED_OBJECT.fullmatch(text):
        return None
    members = ", ".join(f"'{name}': {value}" for name, value in _ONE_FIELD.findall(text))
    fields = parse_embedded(f"{{{members}}}")
    return fields if isinstance(fields, dict) else None
