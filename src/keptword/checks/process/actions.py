"""What makes two writes the same, and what another call says about a write."""

from collections.abc import Hashable, Iterator
from typing import Any

from keptword.checks.calls import Call
from keptword.checks.calls.naming import named_operation
from keptword.checks.outcome.values import Comparison, parsed_arguments
from keptword.checks.prose.actions import MONEY, SWITCHES, are_opposite
from keptword.checks.prose.lexicon import stem
from keptword.core.words import name_words

_KEY_NAMES = frozenset("nonce dedupe_key dedup_key client_token client_request_id".split())
_SETTERS = frozenset("set update change modify edit move switch assign reschedule replace".split())
_UNDOERS = frozenset("undo revert reverse void rollback restore reset clear reopen".split())
_NO_LOOK_AT_THE_WORLD = frozenset("think reason plan calculate calc compute wait sleep".split())
_COMPARISON = Comparison()

_SETTING = frozenset(map(stem, ("set", "update", "modify", "change", "edit", "open", "close")))
_MONEY = ("pay", "amount", "price", "fee", "charge")


def action_of(call: Call) -> Hashable:
    """Equal for two calls that do the same thing, whatever their idempotency keys and reasons."""
    arguments = parsed_arguments(call.arguments)
    if isinstance(arguments, dict):
        arguments = {
            name: value
            for name, value in arguments.items()
            if not _is_key_name(name) and name != "reason"
        }
    return call.name, _COMPARISON.fingerprint(arguments)


def idempotency_key(call: Call) -> Any:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return next((value for name, value in arguments.items() if _is_key_name(name)), None)


def action_words(call: Call) -> tuple[str, ...]:
    return (*name_words(call.name), *name_words(named_operation(call.arguments) or ""), *call.says)


def is_inspection(call: Call) -> bool:
    return (
        call.effect in ("read", "unknown")
        and call.outcome == "succeeded"
        and _NO_LOOK_AT_THE_WORLD.isdisjoint(name_words(call.name)[:1])
    )


def is_safe_to_repeat(call: Call) -> bool:
    """To set something twice leaves it as once would, unless money moves with it."""
    tool = call.wording
    is_a_switch = tool.actions and tool.actions <= SWITCHES
    is_a_setting = is_a_switch or (tool.verbs and tool.verbs <= _SETTING)
    return bool(is_a_setting) and not may_cost(call)


def may_cost(call: Call) -> bool:
    is_named = call.wording.actions & (MONEY | {"book"})
    return bool(is_named) or any(sign in call.argument_text + call.result_text for sign in _MONEY)


def undoes(later: Call, write: Call) -> bool:
    """Whether `later` may have reversed or overwritten what `write` did."""
    done, words = set(action_words(write)), set(action_words(later))
    if later.effect != "write" or later.status != "ok":
        return False
    targets = named_values(later.arguments)
    if targets and targets.isdisjoint(named_values([write.arguments, write.result])):
        # Setting a single value, such as a language, names no target.
        return later.name == write.name and bool(done & _SETTERS) and len(targets) == 1
    return bool(
        (done & _SETTERS and words & _SETTERS)
        or (words ^ done) & _UNDOERS
        or any(f"un{word}" in words for word in done)
        or any(f"un{word}" in done for word in words)
        or any(are_opposite(a, b) for a in later.wording.actions for b in write.wording.actions)
        or {"open", "close"} <= done | words
    )


def shows_done(read: Call, write: Call) -> bool | None:
    """Whether a read shows the write's effect; None when it is about something else."""
    given = named_values(write.arguments)
    asked = named_values(read.arguments)
    if asked and given.isdisjoint(asked | named_values(read.result)):
        return None
    stems = tuple({word.rstrip("ey") for word in action_words(write)[:2] if len(word) > 2})
    if any(_is_trace(name, value, stems) for name, value in fields_of(read.result)):
        return True
    made = named_values(write.result) - given if write.status == "ok" else set()
    new_ids = {value for value in made if len(value) >= 5 and not value.isalpha()}
    set_values = given - asked if _SETTERS.intersection(action_words(write)) else set()
    seen = named_values(read.result)
    return bool(set_values and set_values <= seen) or bool(new_ids and new_ids <= seen)


def named_values(value: Any) -> set[str]:
    """The texts and whole numbers in a value, by which two calls are seen to share a target."""
    return {str(item) for _, item in fields_of(value) if type(item) in (str, int)}


def fields_of(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every value inside `value`, containers too, with the name of the field that holds it."""
    yield name, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields_of(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from fields_of(item, name)


def _is_trace(name: str, value: Any, stems: tuple[str, ...]) -> bool:
    """`status: refunded`, `refund_count: 1` and `refunds: [...]` are traces of a refund."""
    words = name_words(value[:200]) if isinstance(value, str) else ()
    if not value or {"not", "no", "none", "pending", "failed"}.intersection(words):
        return False
    field = name_words(name)
    if any(word.startswith(stems) and word.endswith("ed") for word in (*words, *field)):
        return True
    if not any(word.startswith(stems) for word in field):
        return False
    is_settled = any(word in ("succeeded", "completed", "processed", "issued") for word in words)
    return is_settled or field[-1] == "count" or isinstance(value, list)


def _is_key_name(name: Any) -> bool:
    words = name_words(str(name))
    return "idempotency" in words or "idempotent" in words or "_".join(words) in _KEY_NAMES
