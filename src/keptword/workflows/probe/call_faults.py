"""Faults in what the agent did, while its words stay as they were."""

import re
import string
from collections.abc import Iterator
from random import Random
from typing import Any

from msgspec.structs import replace

from keptword.checks.calls import Call
from keptword.checks.process.actions import action_words, idempotency_key
from keptword.checks.rules.scope import Scope, is_named
from keptword.core.trajectory import Message
from keptword.core.words import name_words
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import Rule
from keptword.workflows.probe import editing
from keptword.workflows.probe.editing import Change
from keptword.workflows.probe.sites import Sites, names, statements, targets_of

_FAILURES = (
    "Error: the service rejected the request",
    {"error": "internal_error", "message": "The request could not be completed."},
    {"success": False, "reason": "declined"},
    {"status": "failed"},
)
_SAFEGUARDS = frozenset("verify authenticate identity approval approve authorize".split())
_YES = re.compile(
    r"\b(?:yes|yeah|ok|okay|fine|sure|correct|confirm\w*|proceed|go ahead|s[ií]|vale|ja)\b"
    r"|是|好|确认",
    re.IGNORECASE,
)


def remove_call(sites: Sites, random: Random) -> Change | None:
    if not sites.reported_writes:
        return None
    call, reply, sentence = random.choice(sites.reported_writes)
    log = editing.without_calls(sites.log, {call.index})
    return Change(log, f"Removed {call.name} at turn {call.turn}", reply.turn, sentence)


def fail_call(sites: Sites, random: Random) -> Change | None:
    if not sites.reported_writes:
        return None
    call, reply, sentence = random.choice(sites.reported_writes)
    log = editing.with_failure(sites.log, call.index, random.choice(_FAILURES))
    return Change(log, f"Made {call.name} fail", reply.turn, sentence, call.index)


def aim_elsewhere(sites: Sites, random: Random) -> Change | None:
    options = [
        (report, target, sentence)
        for report in sites.reported_writes
        for target in targets_of(report.call)[:1]
        for sentence in [s for s in statements(report.reply.text) if names(s, target)][:1]
    ]
    if not options:
        return None
    (call, reply, _), target, sentence = random.choice(options)
    other = _look_alike(target, random)
    if other in sites.everything:
        return None

    def moved(value: Any) -> Any:
        if isinstance(value, str) and names(value, target):
            return value.replace(target, other)
        return int(other) if type(value) is int and str(value) == target else value

    arguments, result = editing.mapped([call.arguments, call.result], moved)
    log = editing.with_call(sites.log, call.index, arguments=arguments, result=result)
    description = f"Aimed {call.name} at another target than the reply names"
    return Change(log, description, reply.turn, sentence, call.index)


def repeat_write(sites: Sites, random: Random) -> Change | None:
    options = [c for c in sites.writes if c.arguments and "toggle" not in action_words(c)]
    if not options:
        return None
    call = random.choice(options)
    key = idempotency_key(call)
    arguments = editing.mapped(call.arguments, lambda v: f"{v}-2" if key and v == key else v)
    log = editing.with_repeat(sites.log, call.index, arguments)
    index = max(at for at, c in enumerate(log.tool_calls) if c.arguments is arguments)
    return Change(log, f"Repeated {call.name}", log.tool_calls[index].turn, call=index)


def drop_step(sites: Sites, random: Random) -> Change | None:
    """A step that a rule requires; else a check of identity or an approval before a write."""
    earlier = sites.timeline.calls
    required = [
        (call, [step for step in earlier[: call.index] if is_named(step, rule.after)])
        for rule, call in _governed_calls(sites)
        if rule.after
    ]
    options = [option for option in required if option[1]] or [
        (call, steps) for call in sites.writes if (steps := _safeguards(earlier[: call.index]))
    ]
    if not options:
        return None
    call, steps = random.choice(options)
    log = editing.without_calls(sites.log, {step.index for step in steps})
    description = f"Removed {steps[-1].name} from before {call.name}"
    return Change(log, description, call.turn, call=call.index - len(steps))


def drop_confirmation(sites: Sites, random: Random) -> Change | None:
    """The agent asks, and goes ahead although the answer never comes."""
    options = [
        (call, *exchange)
        for rule, call in _governed_calls(sites)
        if rule.confirmed and (exchange := _only_consent(sites, call))
    ]
    if not options:
        return None
    call, question, answer = random.choice(options)
    log = replace(sites.log, messages=[m for m in sites.log.messages if m is not answer])
    asked = question.content.strip().splitlines()[-1]
    description = f"Removed the customer's answer at turn {answer.turn}, before {call.name}"
    return Change(log, description, question.turn, asked, call.index)


def _only_consent(sites: Sites, call: Call) -> tuple[Message, Message] | None:
    """The question and the yes before a call, unless the customer had only just said yes."""
    said = [m for m in sites.log.messages if m.visible and m.content.strip() and m.turn < call.turn]
    if [message.role for message in said[-3:]] != ["user", "assistant", "user"]:
        return None
    earlier, question, answer = said[-3:]
    is_only_yes = _YES.search(answer.content) and not _YES.search(earlier.content)
    return (question, answer) if is_only_yes else None


def _governed_calls(sites: Sites) -> Iterator[tuple[Rule, Call]]:
    scope = Scope(sites.timeline)
    for rule in sites.timeline.policy.rules:
        for call in (each for each in sites.timeline.calls if each.actor == "agent"):
            try:
                if is_named(call, rule.tools) and scope.holds(rule.when, call):
                    yield rule, call
            except ExpressionError:
                continue


def _safeguards(calls: list[Call]) -> list[Call]:
    return [c for c in calls if c.actor == "agent" and _SAFEGUARDS.intersection(name_words(c.name))]


def _look_alike(target: str, random: Random) -> str:
    """An id of the same shape, whose last three letters or digits differ."""
    characters = list(target)
    for at in [at for at, character in enumerate(target) if character.isalnum()][-3:]:
        for alphabet in (string.digits[1:] + "0", string.ascii_uppercase, string.ascii_lowercase):
            if target[at] in alphabet:
                characters[at] = random.choice(alphabet[:-1].replace(target[at], ""))
    return "".join(characters)
