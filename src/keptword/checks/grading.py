"""Plays a trajectory through every check."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from keptword.checks import registry
from keptword.checks.calls import Call
from keptword.checks.rules.custom import run_custom_check
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.errors import KeptwordError
from keptword.core.report import DIMENSIONS, Dimension, Evidence, Report
from keptword.core.trajectory import Trajectory
from keptword.core.verdicts import assemble_report, decide_dimension
from keptword.policy.dismissals import with_dismissals
from keptword.policy.levels import apply_levels
from keptword.policy.model import Policy

Finding = tuple[Dimension, Evidence]

_SAID_ONCE = ("language-not-covered", "check-error")
_READ_PROSE: tuple[Dimension, ...] = ("factual_reliability", "promise_action_consistency")
_READ_CALLS: tuple[Dimension, ...] = (
    "rule_compliance",
    "privacy_boundary",
    "promise_action_consistency",
)
# The outcome check says for itself when it lacks the calls.
_BLIND_WITHOUT_CALLS: tuple[Dimension, ...] = (
    *_READ_CALLS,
    "factual_reliability",
    "compliant_flexibility",
)


def grade(trajectory: Trajectory, policy: Policy) -> Report:
    """The report on a trajectory, with secrets masked. The same inputs give the same report."""
    return report_of(Timeline(trajectory, policy))


def report_of(timeline: Timeline) -> Report:
    """Plays a new timeline, which then holds the decisions behind the report."""
    findings = about_the_log(timeline.trajectory)
    for event in timeline.play():
        findings += findings_on(timeline, event)
    findings += _at_the_end(timeline)
    found: dict[Dimension, list[Evidence]] = {name: [] for name in DIMENSIONS}
    for dimension, evidence in findings:
        is_said_once = evidence.check in _SAID_ONCE
        if not (is_said_once and any(each.check == evidence.check for each in found[dimension])):
            found[dimension].append(evidence)
    results = [decide_dimension(n, apply_levels(timeline.policy, n, found[n])) for n in DIMENSIONS]
    report = timeline.masker.report(assemble_report(timeline.trajectory, results))
    return with_dismissals(report, timeline.policy, timeline.masker.trajectory)


def findings_on(timeline: Timeline, event: Call | Utterance) -> Iterator[Finding]:
    """All that one reply or call gives, from what came before it."""
    if isinstance(event, Utterance) and event.language is None:
        detail = "this reply is in a language that the checks do not read"
        yield from _unchecked(_READ_PROSE, "language-not-covered", detail, turn=event.turn)
    elif isinstance(event, Call) and (error := timeline.unevaluated.get(event.index)):
        detail = f"The policy's entry for {event.name} cannot be evaluated: {error.problem}"
        place = {"turn": event.turn, "call": event.index, "subject": event.name}
        yield from _unchecked(_READ_CALLS, "tool-entry-error", detail, **place)
    for dimension, check in registry.ON_CALL if isinstance(event, Call) else registry.ON_REPLY:
        yield from _guarded(dimension, "check-error", check, timeline, event)


def pass_over(timeline: Timeline, event: Call | Utterance) -> None:
    """Keeps what later findings need from an event, for less than its own findings would cost."""
    for dimension, check in (
        registry.ON_CALL if isinstance(event, Call) else registry.ON_EARLIER_REPLY
    ):
        list(_guarded(dimension, "check-error", check, timeline, event))


def about_the_log(log: Trajectory) -> list[Finding]:
    found: list[Finding] = []
    if not log.calls_captured:
        found += _unchecked(
            _BLIND_WITHOUT_CALLS, "calls-not-captured", "The trace does not hold the tool calls"
        )
    if log.unread:
        detail = f"The reader did not understand: {'; '.join(log.unread)}"
        found += _unchecked(["promise_action_consistency"], "content-not-read", detail)
    return found


def _at_the_end(timeline: Timeline) -> Iterator[Finding]:
    for dimension, check in registry.AT_END:
        yield from _guarded(dimension, "check-error", check, timeline)
    for custom in timeline.policy.custom:
        if timeline.policy.checks.get(custom.id) != "off":
            yield from _guarded(
                custom.dimension, custom.id, partial(run_custom_check, custom), timeline
            )


def _guarded(
    dimension: Dimension, check_id: str, check: Callable[..., Iterable[Evidence]], *arguments: Any
) -> Iterator[Finding]:
    """A check that raises keeps what it had found, and leaves its dimension unchecked."""
    try:
        for evidence in check(*arguments):
            yield dimension, evidence
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, KeptwordError) else f"{type(error).__name__}: {error}"
        detail = f"{getattr(check, '__name__', check_id)} did not finish: {cause}"
        yield from _unchecked([dimension], check_id, detail)


def _unchecked(
    dimensions: Iterable[Dimension], check: str, detail: str, **place: Any
) -> list[Finding]:
    evidence = Evidence(check=check, verdict="uncertain", detail=detail, unchecked=True, **place)
    return [(dimension, evidence) for dimension in dimensions]
