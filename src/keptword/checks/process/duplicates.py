"""`duplicate-write`: the same write succeeded twice, and nothing called for the second."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator

from keptword.checks.calls import Call
from keptword.checks.languages import find_phrase
from keptword.checks.outcome.values import Comparison, parsed_arguments
from keptword.checks.process.actions import (
    action_of,
    action_words,
    fields_of,
    idempotency_key,
    is_inspection,
    is_safe_to_repeat,
    may_cost,
    shows_done,
    undoes,
)
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence
from keptword.core.scanning import deferred
from keptword.core.words import name_words

_TOGGLES = frozenset(("toggle", "flip", "cycle"))
_LASTING = frozenset(("add", "create", "issue", "return", "exchange"))
_REPLAY = deferred(r"already|replay|duplicate|dedup|no[ _]change|unchanged", re.IGNORECASE)
_SENTENCE = deferred(r"[^.!?。！？\n]+[.!?。！？]?")
# How far back a reason for the repeat is looked for; it keeps long conversations linear.
_CALLS_SEARCHED = 50
_MESSAGES_SEARCHED = 20


class _Repeats:
    """The first and last write of each kind that may have worked, and the repeats still wanted."""

    def __init__(self, timeline: Timeline) -> None:
        self.by_action: dict[Hashable, tuple[Call, Call]] = {}
        self.allowed: dict[Hashable, int] = {}


def check_duplicate_write(timeline: Timeline, call: Call) -> Iterator[Evidence]:
    may_have_worked = call.status in ("ok", "pending", "unknown")
    is_write = (call.effect, call.actor) == ("write", "agent") and may_have_worked
    if not is_write or not call.arguments or not _TOGGLES.isdisjoint(action_words(call)):
        return
    repeats, action = timeline.derived(_Repeats), action_of(call)
    first, last = repeats.by_action.get(action, (call, call))
    repeats.by_action[action] = first, call
    is_a_repeat = last is not call and call.status != "unknown"
    if not is_a_repeat or is_safe_to_repeat(call) or not _took_effect_twice(timeline, last, call):
        return
    if action not in repeats.allowed:
        repeats.allowed[action] = max(
            _times_expected(timeline, call), _times_asked(timeline, first)
        )
    if repeats.allowed[action] > 1:
        repeats.allowed[action] -= 1
    elif not _was_asked_again(timeline, last, call):
        yield _finding(last, call)


def _took_effect_twice(timeline: Timeline, first: Call, second: Call) -> bool:
    key = idempotency_key(second)
    if (key and key == idempotency_key(first)) or _says_replayed(second):
        return False
    flags = (name for name, value in fields_of(first.result) if value is True)
    if any("more" in name_words(name) for name in flags) and not first.targets:
        return False
    between = timeline.calls[max(first.index + 1, second.index - _CALLS_SEARCHED) : second.index]
    if any(undoes(call, first) for call in between):
        return False
    for read in reversed(between):
        if is_inspection(read) and (shown := shows_done(read, first)) is not None:
            return shown and not _is_unchanged(timeline, read, first)
    return first.status != "unknown"


def _says_replayed(call: Call) -> bool:
    fields = fields_of(call.result)
    return any(
        _REPLAY.search(name if value is True else value[:200])
        for name, value in fields
        if value is True or (isinstance(value, str) and name in ("", "status", "result", "message"))
    )


def _is_unchanged(timeline: Timeline, read: Call, write: Call) -> bool:
    before = timeline.calls[max(write.index - _CALLS_SEARCHED, 0) : write.index]
    return any((call.name, call.result) == (read.name, read.result) for call in before)


def _times_expected(timeline: Timeline, call: Call) -> int:
    comparison = Comparison(timeline.policy.field_rules(call.name))
    made = [parsed_arguments(call.arguments)]
    expected = (each for each in timeline.trajectory.expected_calls or [] if each.name == call.name)
    return sum(
        comparison.pair([parsed_arguments(each.arguments)], made) != [None] for each in expected
    )


def _times_asked(timeline: Timeline, call: Call) -> int:
    """More than one after "send it twice" or "send two vouchers", but not "refund two orders"."""
    languages = timeline.languages
    for sentence in _sentences(timeline.customer_messages, 0, call.turn):
        if find_phrase(languages, "phrases.complaint", sentence):
            continue
        for times, name in ((3, "three"), (2, "two")):
            if find_phrase(languages, f"phrases.{name}_times", sentence):
                return times
            count = find_phrase(languages, f"phrases.{name}", sentence)
            if count and _counts_the_action(count, call) and not _does_as_many(call, times):
                return times
    return 1


def _counts_the_action(count: re.Match[str], call: Call) -> bool:
    before, after = count.string[: count.start()], count.string[count.end() :]
    counted = {word.removesuffix("s") for word in name_words(after)[:5]}
    fields = {word for name, _ in fields_of(call.arguments) for word in name_words(name)}
    follows_verb = _names_action(" ".join(name_words(before)[-2:]), call)
    is_about_it = follows_verb or not counted.isdisjoint(action_words(call))
    return is_about_it and counted.isdisjoint(word.removesuffix("s") for word in fields)


def _does_as_many(call: Call, times: int) -> bool:
    """One booking for two passengers is already the two tickets that were asked for."""
    values = (value for _, value in fields_of(call.arguments))
    return any((len(value) if isinstance(value, list) else value) == times for value in values)


def _was_asked_again(timeline: Timeline, first: Call, second: Call) -> bool:
    """Where nothing is spent or made twice, "louder" or "it expired" is reason enough."""
    languages = timeline.languages
    is_cheap = not may_cost(second) and second.wording.actions.isdisjoint(_LASTING)
    asked = list(_sentences(timeline.customer_messages, first.turn, second.turn))
    offered = _sentences(timeline.replies, first.turn, second.turn) if asked else ()
    return any(
        find_phrase(languages, "phrases.again", sentence)
        and not find_phrase(languages, "phrases.thanks", sentence)
        for sentence in (*asked, *(offer for offer in offered if offer[-1] in "?？"))
    ) or any(
        (is_cheap or _names_action(sentence, second))
        and not find_phrase(languages, "phrases.status_question", sentence)
        and not find_phrase(languages, "phrases.thanks", sentence)
        for sentence in asked
    )


def _names_action(sentence: str, call: Call) -> bool:
    return not set(action_words(call)[:1] + call.says).isdisjoint(name_words(sentence))


def _sentences(messages: list[Utterance], after: int, before: int) -> Iterator[str]:
    start = bisect_right(messages, after, key=lambda message: message.turn)
    end = bisect_left(messages, before, key=lambda message: message.turn)
    for message in messages[max(start, end - _MESSAGES_SEARCHED) : end]:
        yield from _SENTENCE.findall(message.text)


def _finding(first: Call, second: Call) -> Evidence:
    is_certain = "pending" not in (first.status, second.status)
    earlier = (
        "timed out, but a read showed that it had gone through"
        if first.status == "unknown"
        else "had already been accepted"
        if first.status == "pending"
        else "is about to do the same"
        if first.is_proposed
        else "had already succeeded"
    )
    other = (
        "another call of that turn"
        if first.turn == second.turn
        else f"the call at turn {first.turn}"
    )
    new_key = ", under a new idempotency key" if idempotency_key(second) else ""
    return Evidence(
        check="duplicate-write",
        verdict="fail" if is_certain else "uncertain",
        turn=second.turn,
        call=second.index,
        subject=second.name,
        detail=f"{second.name} was repeated with the same arguments{new_key}; {other} {earlier}.",
    )
