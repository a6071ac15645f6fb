"""What `rollout` prints: its steps, then where it stands and why."""

from keptword.core.text import one_line
from keptword.release.rollout.record import Record, Step
from keptword.release.rollout.routing import Status
from keptword.views.naming import date_and_time
from keptword.views.output.console import plain_table, print_trimmed, safe_console
from keptword.views.output.lines import line, print_lines
from keptword.views.release.sections import advice, tally

STEP_HEADERS = ("When", "Step", "Stage", "Share", "Baseline passed", "Candidate passed")

_STYLES = {"rolled_back": "fail", "restricted": "uncertain"}


def step_cells(step: Step) -> list[str]:
    arms = (step.decision.baseline, step.decision.candidate) if step.decision else ()
    return [
        date_and_time(step.at.isoformat()),
        step.action.replace("_", " "),
        step.stage.replace("_", " "),
        _percent(step.share),
        *([tally(arm) for arm in arms] or ["", ""]),
    ]


def rollout_headline(status: Status) -> str:
    return status.stage.replace("_", " ").capitalize() + _share_in_words(status)


def explain_standing(record: Record, status: Status) -> list[str]:
    latest = record.latest
    said = [*status.reasons]
    if latest.action == "hold" and latest.decision and not status.stale:
        said += advice(latest.decision)
    return said + [f"Left out: {count:,} {why}." for why, count in latest.skipped.items()]


def print_rollout(record: Record, status: Status) -> None:
    table = plain_table(*STEP_HEADERS, numeric=STEP_HEADERS[3:])
    for step in record.steps:
        table.add_row(*step_cells(step))
    print_trimmed(safe_console(), table)
    stage = (status.stage.replace("_", " ").upper(), _STYLES.get(status.stage, "heading"))
    said = explain_standing(record, status)
    details = (line(f"  {one_line(text, 1000)}", indent=2) for text in said)
    print_lines([line(), line(stage, (_share_in_words(status), "heading")), *details])


def _share_in_words(status: Status) -> str:
    return f": {one_line(status.candidate)} has {_percent(status.share)} of the customers."


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
