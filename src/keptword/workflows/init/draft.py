"""Writes a first policy from a survey of logs. As drafted, it adds no rule."""

import json
import re
from collections.abc import Iterable, Iterator

from keptword.core.words import name_words, names_an_id
from keptword.policy.model import POLICY_SCHEMA
from keptword.workflows.init.survey import Survey, ToolUse

_IDENTITY_WORDS = frozenset(("identity", "authenticate", "auth", "login", "identify", "otp", "pin"))
_PEOPLE = frozenset(("user", "customer", "caller", "client"))
_SPEAKING_WORDS = frozenset(("reply", "respond", "say", "answer", "speak"))
_TEXT_ARGUMENTS = ("body", "message", "text", "content", "answer", "reply", "response")
_SECRET_WORDS = frozenset(("token", "secret", "password", "pin", "cvv", "ssn", "internal", "risk"))
_PERSONAL_WORDS = frozenset(("email", "phone", "address", "dob", "birth", "iban", "passport"))
_EFFECT_ORDER = ("unknown", "write", "handover", "read")
_PLAIN = re.compile(r"(?!(?i:null|true|false)$)[A-Za-z_][A-Za-z0-9_.-]*")
# A habit that the agent keeps less often than this is probably not a rule.
_LEAST_SUPPORT = 0.5

_HEADING = f"""\
# A keptword policy, drafted from {{conversations}}. Use it with: keptword verify LOGS --policy FILE
# The tools are as keptword understands them: correct what is wrong.
# The rest are suggestions, commented out: keep those that are true of your business.
schema: {POLICY_SCHEMA}
"""
_TOOLS_NOTE = """\
# effect is read, write or handover. target is the argument that names what is acted on.
# Also: says (words for the action), pending_when, failed_when, ok_when, customer_text."""
_CLOSING = """\
# What the agent must never say. Also: required, approved.
# wording:
#   - id: no-guarantees
#     forbidden: [I guarantee]

# Any check, by the id in a report: off, warn or fail.
# checks:
#   duplicate-write: warn
"""


def draft_policy(survey: Survey) -> str:
    count = survey.conversations
    sections = [
        [_HEADING.format(conversations=f"{count:,} conversation{'s' * (count != 1)}").rstrip()],
        _tools(survey),
        _suggestion("Rules judge every attempt to call their tools.", _rules(survey)),
        _fields("secrets", "Saying one of these to the customer is a leak.", survey, _SECRET_WORDS),
        _fields("redact", "Masked in all output, and fine to say.", survey, _PERSONAL_WORDS),
        [_CLOSING],
    ]
    return "\n\n".join(text for lines in sections if (text := "\n".join(lines)))


def _tools(survey: Survey) -> Iterator[str]:
    if not survey.tools:
        yield "# The logs show no tools."
        return
    yield _TOOLS_NOTE
    yield "tools:"
    for name, use in sorted(survey.tools.items(), key=_writes_first):
        usage = f"calls: {use.calls:,}, failed: {use.failed:,}" if use.calls else "never called"
        if use.effect == "unknown":
            yield "  # What this tool does is unclear: give it an effect."
        if argument := _spoken_argument(name, use):
            yield f"  # If the customer reads it, write {{customer_text: args.{argument}}}."
        if len(set(use.operations.values())) > 1:
            yield f"  {_quoted(name)}:  # {usage}"
            yield from _operations(use)
        else:
            yield f"  {_quoted(name)}: {_meaning(use)}  # {usage}"


def _writes_first(entry: tuple[str, ToolUse]) -> tuple[int, str]:
    return _EFFECT_ORDER.index(entry[1].effect), entry[0]


def _meaning(use: ToolUse) -> str:
    if use.effect == "unknown" or len(+use.effects) > 1:
        return "{}"
    target = _target(use) if use.effect == "write" else None
    return f"{{effect: {use.effect}{f', target: {_quoted(target)}' if target else ''}}}"


def _operations(use: ToolUse) -> Iterator[str]:
    for (argument, operation), effect in sorted(use.operations.items()):
        when = _quoted(f"args.{argument} == '{operation}'")
        if effect == "unknown":
            yield f"    - {{when: {when}}}  # unclear: give it an effect"
        else:
            yield f"    - {{when: {when}, effect: {effect}}}"


def _target(use: ToolUse) -> str | None:
    """The id that nearly every call has; a record before the person who owns it."""
    usual = [name for name, count in use.arguments.items() if count > use.calls * 0.8]
    ids = filter(names_an_id, usual)
    return min(ids, key=lambda name: not _PEOPLE.isdisjoint(name_words(name)), default=None)


def _spoken_argument(name: str, use: ToolUse) -> str | None:
    words = set(name_words(name))
    if words & _SPEAKING_WORDS or ("message" in words and words & {"send", *_PEOPLE}):
        return next((argument for argument in _TEXT_ARGUMENTS if argument in use.arguments), None)
    return None


def _rules(survey: Survey) -> Iterator[str]:
    writes = {name: use for name, use in sorted(survey.tools.items()) if "write" in use.effects}
    if not writes:
        return
    yield from ("rules:", "  - id: confirm-writes", "    tools: writes", "    confirmed: true")
    if steps := [name for name in sorted(survey.tools) if _identifies(name) and name not in writes]:
        yield from ("  - id: identify-first", "    tools: writes", f"    after: {_list(steps)}")
    for name, use in writes.items():
        target = _target(use)
        habits = [(count, read) for (read, same), count in use.earlier.items() if same == target]
        if target and habits and max(habits)[0] >= use.calls * _LEAST_SUPPORT:
            count, read = max(habits)
            yield f"  - id: {_quoted(f'look-before-{name}')}  # kept by {count:,} of {use.calls:,}"
            yield f"    tools: {_quoted(name)}"
            yield f"    after: {_quoted(read)}"
            yield f"    same: {_quoted(target)}"


def _identifies(tool: str) -> bool:
    words = set(name_words(tool))
    return bool(words & _IDENTITY_WORDS or (words & {"verify", "find"} and words & _PEOPLE))


def _fields(section: str, note: str, survey: Survey, words: frozenset[str]) -> list[str]:
    names = sorted(name for name in survey.fields if words.intersection(name_words(name)))
    return _suggestion(note, [f"{section}:", f"  fields: {_list(names)}"] if names else [])


def _suggestion(note: str, lines: Iterable[str]) -> list[str]:
    commented = [f"# {line}" for line in lines]
    return [f"# {note}", *commented] if commented else []


def _list(names: list[str]) -> str:
    return f"[{', '.join(map(_quoted, names))}]"


def _quoted(text: str) -> str:
    """Names come from logs: whatever they hold, they stay one value on one line."""
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=not text.isprintable())
