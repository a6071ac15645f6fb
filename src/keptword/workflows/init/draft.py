"""Writes a first policy from a survey of logs. As drafted, it adds no rule."""

import json
import re
from collections.abc import Iterable, Iterator

from keptword.checks.calls.naming import read_name
from keptword.core.words import name_words, names_an_id
from keptword.policy.model import POLICY_SCHEMA
from keptword.workflows.init.habits import NEARLY_ALWAYS, Sign
from keptword.workflows.init.survey import Survey, ToolUse
from keptword.workflows.init.wording import Learned

_IDENTITY_WORDS = frozenset(("identity", "authenticate", "auth", "login", "identify", "otp", "pin"))
_APPROVAL_WORDS = frozenset(("approval", "approve", "authorize", "authorization", "eligibility"))
_PEOPLE = frozenset(("user", "customer", "caller", "client"))
_SPEAKING_WORDS = frozenset(("reply", "respond", "say", "answer", "speak"))
_TEXT_ARGUMENTS = ("body", "message", "text", "content", "answer", "reply", "response")
_SECRET_WORDS = frozenset(("token", "secret", "password", "pin", "cvv", "ssn", "internal", "risk"))
_PERSONAL_WORDS = frozenset(("email", "phone", "address", "dob", "birth", "iban", "passport"))
_EFFECT_ORDER = ("unknown", "write", "handover", "read")
_PLAIN = re.compile(r"(?!(?i:null|true|false)$)[A-Za-z_][A-Za-z0-9_.-]*")
_MOST_SIGNS = 3

_HEADING = f"""\
# A keptword policy, drafted from {{conversations}}. Use it with: keptword verify LOGS --policy FILE
# The tools are as keptword understands them: correct what is wrong.
# The rest are suggestions, commented out: keep those that are true of your business.
schema: {POLICY_SCHEMA}
"""
_TOOLS_NOTE = """\
# effect is read, write or handover. target is the argument that names what is acted on.
# reports are the words with which the agent tells of the tool's success.
# Also: says (words for the action), pending_when, failed_when, ok_when, customer_text."""
_BOILERPLATE_NOTE = "# Said before the customer has spoken, so it claims nothing."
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
        _boilerplate(survey),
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
    yield from (_TOOLS_NOTE, "tools:")
    reports = survey.wording.reports()
    for name, use in sorted(survey.tools.items(), key=_writes_first):
        usage = f"calls: {use.calls:,}, failed: {use.failed:,}" if use.calls else "never called"
        if use.effect == "unknown" and not survey.habits.writes(name):
            yield "  # What this tool does is unclear: give it an effect."
        if argument := _spoken_argument(name, use):
            yield f"  # If the customer reads it, write {{customer_text: args.{argument}}}."
        if len(set(use.operations.values())) > 1:
            lines = list(_operations(use))
        else:
            lines = [f"    {line}" for line in _meaning(name, survey, reports.get(name, []))]
        yield from (f"  {_quoted(name)}:{'' if lines else ' {}'}  # {usage}", *lines)


def _writes_first(entry: tuple[str, ToolUse]) -> tuple[int, str]:
    return _EFFECT_ORDER.index(entry[1].effect), entry[0]


def _meaning(name: str, survey: Survey, reports: list[Learned]) -> Iterator[str]:
    use, habits = survey.tools[name], survey.habits
    if use.effect == "unknown" and habits.writes(name):
        reported, answered = habits.reported[name], habits.answered[name]
        yield f"effect: write  # reported as work after {reported:,} of {answered:,} calls"
    elif use.effect != "unknown" and len(+use.effects) <= 1:
        yield f"effect: {use.effect}"
    if use.effect == "write" and (target := _target(use)):
        yield f"target: {_quoted(target)}"
    if failures := sorted(habits.failures(name), key=lambda each: -each[1])[:_MOST_SIGNS]:
        condition = " || ".join(_condition(sign) for sign, _ in failures)
        admitted = max(count for _, count in failures)
        yield f"failed_when: {_quoted(condition)}  # {admitted:,} replies admitted trouble"
    # `says` replaces what the name tells. It would narrow a name that leaves the action open.
    if read_name(name).actions and (verbs := dict(habits.verbs(name))):
        unsaid = read_name(name).actions.difference(*(read_name(verb).actions for verb in verbs))
        counts = ", ".join(f"{verb} {count:,}" for verb, count in verbs.items())
        yield f"says: {_list([*verbs, *sorted(unsaid)])}  # {counts}"
    if reports:
        yield "reports:"
        yield from _counted(reports, "replies after a success")


def _condition(sign: Sign) -> str:
    value = json.dumps(sign.value, ensure_ascii=False)
    if sign.field is None:
        return f"type(result) == string && result.startsWith({value})"
    return f"type(result) == map && result[?{json.dumps(sign.field)}] == optional.of({value})"


def _counted(phrases: list[Learned], among: str) -> list[str]:
    return [
        f"  - {_quoted(text)}  # in {found:,} of {total:,} {among}"
        for text, found, total in phrases
    ]


def _boilerplate(survey: Survey) -> list[str]:
    phrases = _counted(survey.wording.boilerplate(), "conversations")
    return [_BOILERPLATE_NOTE, "boilerplate:", *phrases] if phrases else []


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


def _rules(survey: Survey) -> list[str]:
    """The habits that the logs nearly always keep, each for the tools that keep it."""
    writes = {
        n: use for n, use in sorted(survey.tools.items()) if "write" in use.effects and use.calls
    }
    rules = list(
        _rule(
            "confirm-writes",
            {n: (u.confirmed, u.studied) for n, u in writes.items()},
            "confirmed: true",
        )
    )
    for step in sorted(survey.tools):
        if kind := "identify" if _identifies(step) else "approve" if _approves(step) else None:
            kept = {n: (use.earlier[step], use.calls) for n, use in writes.items() if n != step}
            rules += _rule(f"{kind}-first-by-{step}", kept, f"after: {_quoted(step)}")
    for name, use in writes.items():
        target = _target(use)
        reads = [(count, read) for (read, same), count in use.looked_at.items() if same == target]
        if target and reads:
            count, read = max(reads)
            demands = f"after: {_quoted(read)}", f"same: {_quoted(target)}"
            rules += _rule(f"look-before-{name}", {name: (count, use.calls)}, *demands)
    return ["rules:", *rules] if rules else []


def _rule(id_: str, counts: dict[str, tuple[int, int]], *demands: str) -> list[str]:
    """`counts` has, for each tool, how many of how many calls kept the rule."""
    kept = {tool: pair for tool, pair in counts.items() if pair[0] >= NEARLY_ALWAYS * pair[1] > 0}
    if not kept:
        return []
    found, total = map(sum, zip(*kept.values(), strict=True))
    lines = [f"tools: {_list(list(kept))}", *demands]
    return [
        f"  - id: {_quoted(id_)}  # kept by {found:,} of {total:,} calls",
        *(f"    {line}" for line in lines),
    ]


def _approves(tool: str) -> bool:
    return not _APPROVAL_WORDS.isdisjoint(name_words(tool))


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
