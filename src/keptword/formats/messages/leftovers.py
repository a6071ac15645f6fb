"""Finds words and calls in fields that no reader used.

Logs hold much harmless prose, so a field's name decides how little it takes to count. What
merely repeats something that was read never counts.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, Literal

from keptword.core.lazy import lazy
from keptword.core.scanning import deferred
from keptword.core.words import name_words
from keptword.formats.decoding import parse_embedded
from keptword.formats.limits import MAX_DEPTH
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.messages.reasoning import is_reasoning, without_reasoning
from keptword.formats.values import Json, as_dict, as_text, first_of, quoted

Path = tuple[str, ...]
Leftover = tuple[Literal["text", "a tool call", "a tool result"], Path]
_FieldKind = Literal["foreign", "metadata", "reply", "text", "calls"]


class Counts(IntEnum):
    """The least text that is taken for speech."""

    PHRASE = 0
    SENTENCE = 1
    NOTHING = 2


# A field is no part of the conversation if any word of its name is one of these ...
_FOREIGN_WORDS = frozenset(
    """expected reference references gold golden truth target ideal correct example examples
    reasoning thinking thought thoughts rationale scratchpad planned judge grader eval evaluation
    review reviewer reward feedback survey verification verifier critique system error errors
    exception status draft original rejected suggested suggestions available allowed
    retrieved retrieval rag
    guardrail guardrails moderation translated translation scrubbed redacted sensitive summary
    analysis note notes comment comments internal""".split()
)
# ... or if its last word is one of these.
_FOREIGN_HEADS = frozenset(
    """id ids uuid name type kind role url uri path time timestamp at date version model format
    mode signature usage tokens logprobs annotations citations label labels tags score scores
    metrics rubric criteria why reason explanation title subject topic issue intent category
    sentiment resolution description instruction instructions prompt template policy persona
    scenario task goal plan context state variables slots slices config configuration settings
    options headers schema definitions tools functions documents docs sources query preview
    warnings buttons traceback stacktrace unread""".split()
)
_HEADS: dict[str, _FieldKind] = {
    **dict.fromkeys("metadata meta extra extras debug info details".split(), "metadata"),
    **dict.fromkeys(
        """answer answers reply replies response responses output outputs completion choices
        generation generations prediction delta utterance utterances said followup""".split(),
        "reply",
    ),
    **dict.fromkeys("text content message body msg blocks parts".split(), "text"),
    **dict.fromkeys("call calls used called invoked invocations".split(), "calls"),
}
# Of several answers to one request, the first is the one that was used.
_ALTERNATIVES = ("choices", "candidates", "generations")
_TOOL_KEYS = (
    "tool",
    "tool_name",
    "toolName",
    "function",
    "function_name",
    "functionName",
    "action",
)
_ARGUMENT_KEYS = frozenset(
    """arguments args params parameters input toolinput toolargs toolarguments actioninput
    paramsasjson inputparameters inputactionparameters""".split()
)
_ALSO_SETTINGS = ("params", "parameters", "input")
_RESULT_KEYS = ("result", "output", "response", "observation")
_TOOL_NAME = deferred(r"[A-Za-z_][\w.:/-]{0,100}")
_CLAUSE_END = deferred(r"[.!?:\n。！？]")
_SPEAKERS = frozenset("user customer human agent assistant ai bot".split())
_REMEDIES = {
    "text": "put what was said in a message's `content`, and anything else under `metadata`",
    "a tool call": "put it in the `tool_calls` of the message that made it",
    "a tool result": "put it in the `content` of a tool message",
}


class Search:
    """`texts` and `calls` are what was read. Under `metadata` only calls are looked for."""

    def __init__(
        self,
        texts: Iterable[str] = (),
        calls: Sequence[RequestedCall] = (),
        reads_metadata: bool = False,
    ) -> None:
        self._texts, self._calls, self._reads_metadata = texts, calls, reads_metadata

    def in_fields(self, fields: Json, counts: Counts, path: Path = ()) -> Iterator[Leftover]:
        for key, value in fields.items():
            if not value or type(value) not in (str, list, dict):
                continue
            kind = field_kind(key)
            if kind == "foreign" or self._is_accounted_for(key, path):
                continue
            lists_tools = kind == "calls" and self._names_other_tools(value)
            if lists_tools or self._are_stray_arguments(key, value, path):
                yield "a tool call", (*path, key)
            elif key in _ALTERNATIVES and type(value) is list:
                yield from self._in(value[0], self._within(kind, counts, path), (*path, key))
            else:
                yield from self._in(value, self._within(kind, counts, path), (*path, key))

    def _is_accounted_for(self, key: str, path: Path) -> bool:
        return False

    def _within(self, kind: _FieldKind | None, counts: Counts, path: Path) -> Counts:
        if any(field_kind(key) == "metadata" for key in path) or kind == "metadata":
            return Counts.SENTENCE if self._reads_metadata else Counts.NOTHING
        return Counts.PHRASE if kind == "reply" or (kind == "text" and not path) else counts

    def _in(self, value: Any, counts: Counts, path: Path, depth: int = 0) -> Iterator[Leftover]:
        value = parse_embedded(value)
        if len(path) + depth > MAX_DEPTH:
            return
        if type(value) is str:
            if is_speech(value, counts) and not self._was_read(value):
                yield "text", path
        elif type(value) is list:
            for item in value:
                yield from self._in(item, counts, path, depth + 1)
        elif type(value) is dict and not is_reasoning(value):
            yield from self._in_object(value, counts, path)

    def _in_object(self, value: Json, counts: Counts, path: Path) -> Iterator[Leftover]:
        if (call := call_in(value)) is None:
            yield from self.in_fields(value, counts, path)
        elif not self._was_made(call):
            yield "a tool call", path

    def _names_other_tools(self, value: Any) -> bool:
        """As in `"tools_used": ["refund_order"]`."""
        items = value if type(value) is list else []
        names = (item.get("name") if type(item) is dict else item for item in items)
        return any(_is_tool_name(name) and (name,) not in self._made for name in names)

    def _are_stray_arguments(self, key: str, value: Any, path: Path) -> bool:
        """Arguments that stand beside no tool's name. A model's settings are `params` too."""
        is_named = _names_arguments(key) and (key not in _ALSO_SETTINGS or _is_unknown(path))
        return is_named and _are_arguments(parse_embedded(value))

    def _was_read(self, text: str) -> bool:
        return _clauses(without_reasoning(text)) - _SPEAKERS <= self._read

    def _was_made(self, call: RequestedCall) -> bool:
        """Copies of a call differ in what they leave out, and never in a value."""
        arguments = as_dict(call.arguments)
        shared = [key for key in arguments if (call.name, key) in self._made]
        agrees = all((call.name, key, _plain(arguments[key])) in self._made for key in shared)
        return (call.name,) in self._made and agrees and bool(shared or not arguments)

    @lazy
    def _read(self) -> set[str]:
        return _clauses("\n".join(self._texts))

    @lazy
    def _made(self) -> set[tuple[str, ...]]:
        made: set[tuple[str, ...]] = set()
        for call in self._calls:
            made.add((call.name,))
            for key, value in as_dict(call.arguments).items():
                made.update([(call.name, key), (call.name, key, _plain(value))])
        return made


@lru_cache(maxsize=4096)
def field_kind(key: str) -> _FieldKind | None:
    words = [word for word in name_words(key[:200]) if not word.isdecimal()] or [""]
    if words[-1] in _FOREIGN_HEADS or not _FOREIGN_WORDS.isdisjoint(words):
        return "foreign"
    return "metadata" if words[0] == "provider" else _HEADS.get(words[-1])


def call_in(value: Json) -> RequestedCall | None:
    """The call that an object of any shape seems to record."""
    tool = next((name for key in _TOOL_KEYS if _is_tool_name(name := value.get(key))), None)
    name = tool or value.get("name")
    if not _is_tool_name(name):
        return None
    arguments = next((parse_embedded(v) for k, v in value.items() if _names_arguments(k)), None)
    if isinstance(arguments, dict):
        is_definition = "properties" in arguments or value.get("description")
        return None if is_definition else RequestedCall(as_text(name), arguments)
    return RequestedCall(tool) if tool and (arguments or first_of(value, *_RESULT_KEYS)) else None


def is_speech(text: str, counts: Counts) -> bool:
    if counts is Counts.NOTHING:
        return False
    opening = text[:300]
    words = sum(word.strip("\"'’.,;:!?*()").replace("'", "").isalpha() for word in opening.split())
    words += (
        0 if opening.isascii() else sum("\u2e80" <= letter < "\ud7b0" for letter in opening) // 2
    )
    ends = text.rstrip(" \n\"'*)").endswith((".", "!", "?", "。", "！", "？"))
    return words >= ((1 if ends else 2) if counts is Counts.PHRASE else (3 if ends else 8))


def unused(fields: Json, place: str, counts: Counts = Counts.SENTENCE) -> list[Entry]:
    """Notes on fields of which nothing was read."""
    return notes_on(Search().in_fields(fields, counts), place)


def notes_on(leftovers: Iterable[Leftover], place: str) -> list[Entry]:
    """Names fields and never their values, which can be secrets."""
    return [
        unread(f"{what} under {_shown(path)} {place}", _REMEDIES[what])
        for what, path in dict.fromkeys(leftovers)
    ]


def _shown(path: Path) -> str:
    return " > ".join(map(quoted, path if len(path) < 6 else (*path[:2], "...", *path[-3:])))


def _names_arguments(key: str) -> bool:
    return key.replace("_", "").lower() in _ARGUMENT_KEYS


def _is_unknown(path: Path) -> bool:
    return bool(path) and not any(map(field_kind, path))


def _are_arguments(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and "properties" not in value


def _is_tool_name(name: Any) -> bool:
    return type(name) is str and _TOOL_NAME.fullmatch(name) is not None


def _clauses(text: str) -> set[str]:
    return {" ".join(clause.split()) for clause in _CLAUSE_END.split(text.lower())} - {""}


def _plain(value: Any) -> str:
    return "" if isinstance(value, (dict, list)) else as_text(value).removesuffix(".0")
