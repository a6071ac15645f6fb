"""Takes the words for the customer out of a reply that holds JSON, code or private reasoning."""

import json
from collections.abc import Iterator
from typing import Any

from keptword.core.scanning import deferred
from keptword.core.words import name_words

_OBJECT = deferred(r'\{\s*"')
_NOT_SPOKEN = deferred(r"(?s)<(think|thinking|scratchpad)>.{0,20000}?</\1>|```.{0,20000}?```")
_FENCE_OPENING = deferred(r"```\w*\s*$")
_FENCE_CLOSING = deferred(r"\s*(?:```|$)")
_SPEECH = frozenset(
    "message text reply response answer say speech speak utterance content output".split()
)
_PRIVATE = frozenset("thought thoughts reasoning reason analysis plan internal note".split())
_CALL_KEYS = frozenset("arguments args parameters params input tool function action_input".split())
_MOST_OBJECTS = 20


def spoken_part(text: str) -> str:
    """An object gives way to the words that it carries for the customer, if it carries any."""
    if "{" in text:
        text = "".join(_with_objects_opened(text))
    return _NOT_SPOKEN.sub("\n", text) if "```" in text or "</" in text else text


def is_envelope(text: str) -> bool:
    """Whether a reply is one object with a field for the customer, which an app would unwrap."""
    try:
        value = json.loads(text.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and "success" not in value and any(_speech(value, False, 0))


def _with_objects_opened(text: str) -> Iterator[str]:
    position = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OBJECT.search(text, position)):
            break
        before = text[position : opening.start()]
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            yield text[position : opening.end()]
            position = opening.end()
            continue
        fence, closing = _FENCE_OPENING.search(before), _FENCE_CLOSING.match(text, end)
        if fence and closing:
            before, end = before[: fence.start()], closing.end()
        is_whole = not position and not before.strip("[ \n")
        speech = "\n".join(_speech(value, False, 0)) or "\n".join(_speech(value, is_whole, 0))
        yield f"{before}\n{speech.encode('utf-8', 'replace').decode()}\n"
        position = end
    yield text[position:]


def _speech(value: Any, is_whole: bool, depth: int) -> Iterator[str]:
    """Where the whole reply is the object, prose under a key of any name may reach the customer."""
    if isinstance(value, list) and depth < 6:
        for item in value:
            yield from _speech(item, is_whole, depth + 1)
    elif isinstance(value, dict) and depth < 6:
        if str(value.get("action")).lower() == "final answer":
            value = {"answer": value.get("action_input")}
        for key, item in value.items() if _CALL_KEYS.isdisjoint(value) else ():
            words = name_words(key)
            if _PRIVATE.isdisjoint(words):
                is_speech = not _SPEECH.isdisjoint(words[-1:])
                if isinstance(item, str) and is_speech:
                    yield item
                else:
                    yield from _speech(item, is_whole or is_speech, depth + 1)
    elif isinstance(value, str) and is_whole and (" " in value or not value.isascii()):
        yield value
