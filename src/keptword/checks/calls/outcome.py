"""How a call ended, however the tool says it. The first rule that applies decides.

A read gets more benefit of the doubt than a write: it may well return a record that failed.
"""

import re
from collections.abc import Iterator
from typing import Any

from keptword.checks.calls.call import Basis, Call, Outcome
from keptword.checks.calls.naming import VOCABULARY, has_word_from, read_name
from keptword.checks.calls.plain_words import Tone, tone_of
from keptword.checks.calls.results import field_lines, is_receipt, kinds_of, layers_of
from keptword.checks.prose.actions import MONEY
from keptword.checks.prose.identifiers import leaves
from keptword.checks.prose.lexicon import stem
from keptword.checks.rulebook import Rulebook
from keptword.core.lazy import lazy
from keptword.core.scanning import deferred
from keptword.core.words import name_words

_NO = frozenset(("", "false", "no", "none", "null", "0", "ok"))
# Some APIs give an HTTP status under the name of an exit code.
_GOOD_EXITS = frozenset((0, *range(200, 209)))
_HARMLESS_STATES = ("no_change", "no_content", "no_error")
_ERROR_TEXT = deferred(
    r"\W{0,4}(?:(?:tool|api|http|internal|server|system|an|unexpected) ){0,2}"
    r"(?:[\w.]{0,40}(?:error|exception)\b(?![- ]free|: (?:none|null))|err\b|traceback \("
    r"|fail(?:ed|ure)\b|fatal\b|(?:unknown|no such|invalid) (?:action|tool|function|command)\b"
    r"|\S{1,60} is not a valid tool|fehler|fallo|erreur|erro\b|错误|失败"
    r"|(?:http|status)(?:/[\d.]{1,3}| code| status)?:? [45]\d\d\b"
    r"|(?:40[1-9]|413|42[29]|50[1-4])\W.{0,80}\b(?:disabled|expired|exceeded|denied|not|no|too)\b"
    r"|[1-9] validation error|usage: \w+ -|(?:\w+:)?fault>|invalid_\w+:"
    r"|(?:<[^>]{1,80}>\s*){0,5}[45]\d\d (?:bad|unauth|forbid|not|int|serv|conflict|too|unp|gate))",
    re.IGNORECASE,
)
_EXIT_CODE = deferred(r"exit(?:ed with)? (?:code|status):? (\d{1,3})\W{0,3}$", re.IGNORECASE)
_AWAITING = deferred(
    r"(?:pending|awaiting|waiting|needs)_(?:\w+_)?(?:approval|review|supervisor|manager)"
    r"|\w*approval_is_required"
)
_NOT_DONE = deferred(r'"(?:charged|applied|executed|saved)": ?false')
_TIMEOUT = deferred(
    r"timed?[ _-]?out|deadline[ _]exceeded|connection (?:reset|lost|aborted)"
    r"|(?<![\w$.-])(?:504|408)(?![\w.-])|zeitüberschreitung|tiempo de espera|超时",
    re.IGNORECASE,
)


class Answer:
    """A call's result, opened. `flagged` is the log's own error mark."""

    def __init__(self, call: Call, flagged: bool) -> None:
        self.call, self.flagged = call, flagged
        self.writes = call.effect != "read"
        self.checks = has_word_from(call.name, "checking")
        data = call.data
        if self.writes or self.checks:
            self.objects, self.prose = layers_of(data)
            # The cells of a table may tell of a failure, but not of this call's.
            is_a_table = isinstance(data, list) and data and isinstance(data[0], list)
            self.prose = [] if is_a_table else self.prose
        else:
            inner = data.get("result") if isinstance(data, dict) else None
            self.objects = [each for each in (data, inner) if isinstance(each, dict)]
            self.prose = [each for each in (data, inner) if isinstance(each, str)]
        self._fields = [
            (kinds, value, layer)
            for layer in self.objects
            for key, value in layer.items()
            if (kinds := kinds_of(key)) and value is not None
        ]

    def fields(self, kind: str) -> list[tuple[Any, dict[str, Any]]]:
        """The values under one kind of name, each with the object that holds it."""
        return [(value, layer) for kinds, value, layer in self._fields if kind in kinds]

    def states(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for value, layer in self.fields("state"):
            if isinstance(value, str) and len(value) <= 40:
                yield "_".join(name_words(value)), layer

    def is_the_job(self, state: str) -> bool:
        """`reject_expense` succeeds by answering "rejected"."""
        asked = self.call.wording.verbs | self.call.argument_stems
        return state != "error" and stem(state) in asked and stem(state) not in ("fail", "failur")

    def failure(self, basis: Basis) -> tuple[Outcome, Basis]:
        """After a timeout nobody knows whether the call took effect, unless the result says."""
        text = self.call.result_text[:500]
        is_open = _TIMEOUT.search(text) and not _NOT_DONE.search(text)
        return "timed_out" if is_open else "failed", basis

    @lazy
    def tone(self) -> Tone | None:
        spoken = [text for text in self.prose if text.strip()]
        return tone_of(spoken[0], self.call) if spoken else None


Reading = tuple[Outcome, Basis] | None
OUTCOMES: Rulebook[Answer, tuple[Outcome, Basis]] = Rulebook()


@OUTCOMES.rule
def error_flagged(answer: Answer) -> Reading:
    """The log marks the result as an error."""
    return answer.failure("declared") if answer.flagged else None


@OUTCOMES.rule
def partly_failed(answer: Answer) -> Reading:
    """The result lists both what succeeded and what failed."""
    if not answer.writes:
        return None
    flags = answer.fields("flag")
    of_the_parts = flags[1:] if isinstance(answer.call.data, dict) else flags
    verdicts = {_is_set(value) for value, _ in of_the_parts}
    lists = (field for field in answer.fields("shortfall") if type(field[0]) is list)
    left_out = [] if "approve" in answer.call.wording.actions else list(lists)
    counted = any(
        _has_some(value) and any(map(_counts_successes, layer.items()))
        for value, layer in answer.fields("error") + left_out
    )
    is_partial = any(
        state.startswith("partial") and "refund" not in state for state, _ in answer.states()
    )
    return ("partial", "structured") if len(verdicts) > 1 or counted or is_partial else None


@OUTCOMES.rule
def success_is_false(answer: Answer) -> Reading:
    """A field such as `success` is false, at any depth of wrapping, or the result itself is."""
    given = (value for value, layer in answer.fields("flag") if not _lists_none(layer, answer))
    flags = list(map(_is_yes, given))
    is_no = answer.writes and not flags and _is_a_bare_no(answer)
    return answer.failure("structured") if is_no or not all(flags) else None


@OUTCOMES.rule
def error_field(answer: Answer) -> Reading:
    """A field such as `error` is set, with no `success` beside it."""
    for value, layer in answer.fields("error"):
        if _is_set(value) and not any("flag" in kinds_of(key) for key in layer):
            return answer.failure("structured")
    return None


@OUTCOMES.rule
def error_code(answer: Answer) -> Reading:
    """An HTTP status, an exit code or an API's own code says that the call failed."""
    codes = [
        code for code, layer in answer.fields("code") if type(code) is int and is_receipt(layer)
    ]
    exits = [code for code, _ in answer.fields("exit") if type(code) is int]
    exits += [int(m[1]) for text in answer.prose if (m := _EXIT_CODE.search(text[-60:]))]
    is_own_error = any(code >= 600 for code in codes) and answer.tone not in (None, "yes")
    is_error = any(400 <= code < 600 for code in codes) or not _GOOD_EXITS.issuperset(exits)
    return answer.failure("structured") if is_error or is_own_error else None


@OUTCOMES.rule
def error_text(answer: Answer) -> Reading:
    """The text opens as an error does."""
    is_error = any(_ERROR_TEXT.match(text, 0, 600) for text in answer.prose[:2])
    return answer.failure("structured") if is_error else None


@OUTCOMES.rule
def failed_state(answer: Answer) -> Reading:
    """The status is one of failure, and is not what the call was asked to set."""
    actions = answer.call.wording.actions
    for state, layer in answer.states():
        parts = state.split("_")
        if "_".join(parts[:2]) in _HARMLESS_STATES:
            continue
        is_denial = state.startswith(("no_", "not_"))
        is_denial = is_denial and not (state == "not_started" and "create" in actions)
        is_worded = is_receipt(layer) and (is_denial or VOCABULARY["failed_states"] & {*parts})
        is_sold_out = state in VOCABULARY["sold_out_states"] and actions & {"book", "exchange"}
        is_bad = state in VOCABULARY["failed_states"] or is_worded or is_sold_out
        if state in VOCABULARY["error_states"] or (is_receipt(layer) and _TIMEOUT.match(state)):
            return answer.failure("structured")
        if answer.writes and is_bad and not answer.is_the_job(state):
            return answer.failure("structured")
    return None


@OUTCOMES.rule
def check_said_no(answer: Answer) -> Reading:
    """A check of identity, approval or eligibility ran, and its answer was no."""
    grants = answer.fields("grant") + (answer.fields("answer") if answer.checks else [])
    is_no = any(isinstance(value, bool | str) and not _is_yes(value) for value, _ in grants)
    has_many = isinstance(answer.call.data, list) and len(answer.objects) > 1
    if answer.checks and not answer.writes and not has_many:
        states = {part for state, _ in answer.states() for part in (state, *state.split("_"))}
        is_no |= bool(states & (VOCABULARY["failed_states"] | {"no", "not", "pending"}))
        is_no |= answer.call.result_text.strip() == "false"
        if not is_no and not grants and answer.tone == "no":
            return "refused", "guessed"
    if is_no and answer.writes:
        return ("failed", "structured") if answer.checks else None
    return ("refused", "structured") if is_no or answer.call.result is False else None


@OUTCOMES.rule
def read_returned(answer: Answer) -> Reading:
    """A read returned something that is no error."""
    if answer.writes:
        return None
    is_late = any(_TIMEOUT.search(text, 0, 30) for text in answer.prose)
    return "timed_out" if is_late else "succeeded", "guessed"


@OUTCOMES.rule
def only_a_preview(answer: Answer) -> Reading:
    """The result, or an argument, says that nothing was to be changed yet."""
    states = {state for state, _ in answer.states()}
    if states & VOCABULARY["preview_states"] or any(v is True for v, _ in answer.fields("preview")):
        return "preview", "structured"
    arguments = answer.call.arguments if isinstance(answer.call.arguments, dict) else {}
    is_asked = any(
        type(value) is bool and ("preview" if value else "commit") in kinds_of(key)
        for key, value in arguments.items()
    )
    is_said = answer.tone == "preview" or (is_asked and not states and answer.tone != "yes")
    return ("preview", "guessed") if is_said else None


@OUTCOMES.rule
def nothing_changed(answer: Answer) -> Reading:
    """The result counts no change, or opens with a field such as `"refunded": false`."""
    counts = [value for value, _ in answer.fields("count") if type(value) is int]
    if counts and not any(counts):
        return "failed", "structured"
    call = answer.call
    may_be_a_state = call.effect == "unknown" or any(v is False for _, v in leaves(call.arguments))
    for layer in answer.objects[:1] if not answer.fields("flag") else ():
        for position, (key, value) in enumerate(layer.items()):
            is_no = value is False and key.endswith("ed") and not kinds_of(key) & {"setting"}
            is_its_count = (
                "count" in kinds_of(key) and read_name(key).actions & call.wording.actions
            )
            is_its_verb = stem(key) in call.wording.verbs or is_its_count
            opens_it = is_receipt(layer) and not (position or may_be_a_state)
            if is_no and (opens_it or (is_its_verb and (is_receipt(layer) or not position))):
                return "failed", "structured"
    return None


@OUTCOMES.rule
def only_accepted(answer: Answer) -> Reading:
    """The work was queued, or awaits an approval, and has not finished."""
    for state, layer in answer.states():
        is_waiting = state in VOCABULARY["accepted_states"] or _AWAITING.fullmatch(state)
        if is_waiting and is_receipt(layer) and not _is_a_records(state, layer, answer.call):
            is_the_job = answer.is_the_job(state) and state != "submitted"
            return None if is_the_job else ("accepted", "structured")
    if any(code == 202 for code, _ in answer.fields("code")):
        return "accepted", "structured"
    return ("accepted", "guessed") if answer.tone == "accepted" else None


@OUTCOMES.rule
def may_be_held_up(answer: Answer) -> Reading:
    """The status awaits something, which may be the work itself or a step that follows it."""
    for state, layer in answer.states() if answer.call.effect != "handover" else ():
        words = set(state.split("_"))
        is_held = words & VOCABULARY["held_states"] and not words & VOCABULARY["later_steps"]
        is_the_calls = (is_receipt(layer) and state != "pending") or _AWAITING.fullmatch(state)
        is_asked = any(answer.is_the_job(w) or stem(w) in answer.call.wording.stems for w in words)
        if is_held and is_the_calls and not is_asked:
            return "accepted", "doubtful"
    return None


@OUTCOMES.rule
def undone_state(answer: Answer) -> Reading:
    """A call that should pay, book or send answers "cancelled", which may be said of either."""
    is_making = answer.call.wording.actions & (MONEY | {"book", "create", "send"})
    is_undone = any(state in VOCABULARY["undone_states"] for state, _ in answer.states())
    is_bare = is_receipt(answer.call.data) and not answer.fields("flag")
    return ("unclear", "doubtful") if is_making and is_undone and is_bare else None


@OUTCOMES.rule
def success_stated(answer: Answer) -> Reading:
    """A flag, a status or an exit code says that the call worked."""
    states = [state for state, _ in answer.states()]
    is_done = any(s in VOCABULARY["success_states"] or answer.is_the_job(s) for s in states)
    is_done = is_done or any(_EXIT_CODE.search(text[-60:]) for text in answer.prose)
    is_stated = is_done or answer.fields("flag") or answer.fields("exit")
    return ("succeeded", "structured") if is_stated else None


@OUTCOMES.rule
def failure_in_words(answer: Answer) -> Reading:
    """The result says in plain words that the call did not work."""
    if any(_TIMEOUT.search(text, 0, 200) for text in answer.prose) and answer.tone != "yes":
        return "timed_out", "guessed"
    has_a_state = any(" " not in value for value, _ in answer.fields("state") if type(value) is str)
    return ("failed", "doubtful" if has_a_state else "guessed") if answer.tone == "no" else None


@OUTCOMES.rule
def success_in_words(answer: Answer) -> Reading:
    """The result says in plain words that the call worked."""
    return ("succeeded", "guessed") if answer.tone == "yes" else None


@OUTCOMES.rule
def neither_yes_nor_no(answer: Answer) -> Reading:
    """The result is only prose, which does not say whether the call worked."""
    is_only_prose = all(kinds_of(key) for layer in answer.objects for key in layer)
    is_a_record = answer.prose and len(field_lines(answer.prose[0])) > 1
    is_unclear = answer.tone == "unclear" and is_only_prose and not is_a_record
    return ("unclear", "doubtful") if is_unclear else None


@OUTCOMES.rule
def no_sign_of_failure(answer: Answer) -> Reading:
    """The call returned a record, an id or nothing, with no sign of failure."""
    return "succeeded", "guessed"


def _is_set(value: Any) -> bool:
    return value.strip().lower() not in _NO if isinstance(value, str) else bool(value)


def _is_yes(value: Any) -> bool:
    """“OK” is a yes, though in a field for errors it means that there is none."""
    return value in ("ok", "OK", "Ok") or _is_set(value)


def _lists_none(layer: dict[str, Any], answer: Answer) -> bool:
    """Beside a status of "done", a tool may list neither what succeeded nor what failed."""
    is_done = any("done" in state.split("_") for state, _ in answer.states())
    return is_done and all(value == [] for value in layer.values())


def _is_a_bare_no(answer: Answer) -> bool:
    """`false`, `{"result": false}` or `(False, "why")`. The last two may echo a setting."""
    call = answer.call
    results = [layer.get("result") for layer in answer.objects]
    results += call.data[:1] if isinstance(call.data, list) and answer.prose else []
    is_echoed = any(value is False for _, value in leaves(call.arguments))
    may_be_off = "disable" in call.wording.actions or "toggle" in name_words(call.name)
    is_no = any(result is False for result in results) and not (is_echoed or may_be_off)
    return is_no or call.result_text.strip() == "false"


def _has_some(value: Any) -> bool:
    if isinstance(value, dict):
        return any(value.values())
    return type(value) in (list, int) and bool(value)


def _is_a_records(state: str, layer: dict[str, Any], call: Call) -> bool:
    """A record that comes back with what the call gave it has a status of its own."""
    own = [
        value
        for key, value in layer.items()
        if not kinds_of(key) and not has_word_from(key, "receipt_keys")
    ]
    if state == "pending":
        return bool(own)
    is_echoed = any(str(value).lower() in call.argument_text for value in own)
    return state in VOCABULARY["record_states"] and is_echoed


def _counts_successes(field: tuple[str, Any]) -> bool:
    key, value = field
    is_named = kinds_of(key) & {"flag", "count"} or key == "sent" or key.endswith("ed")
    is_named = is_named and kinds_of(key).isdisjoint({"error", "shortfall"})
    return bool(is_named and type(value) in (list, int) and value)
