"""Finds one conversation of a run, and grades it again to learn the reasons for its verdicts."""

import re
from difflib import get_close_matches

from keptword.core.errors import InputError
from keptword.core.report import Report
from keptword.core.text import one_line
from keptword.core.trajectory import Trajectory
from keptword.grading.regrader import Regrader, is_judged
from keptword.grading.safely import as_read, mask_safely
from keptword.policy.dismissals import lasting_id
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy
from keptword.results.causes import status_of
from keptword.runs.reader import Run
from keptword.views.conversation.explanation import Explanation
from keptword.views.conversation.fixes import fixer_for
from keptword.views.conversation.reasons import reasons
from keptword.views.conversation.transcript import conversation_view
from keptword.views.naming import conversation_title, titles_under

_MOST_NAMED = 5
_MOST_COMPARED = 5000


def explain_conversation(run: Run, name: str, policy: Policy | None) -> Explanation:
    """With no `policy`, under the run's own."""
    position = _position(run, name)
    return explain(run, run.trajectory(position), run.report(position), policy)


def explain(
    run: Run, trajectory: Trajectory, stored: Report, policy: Policy | None = None
) -> Explanation:
    rules = policy or restore_policy(run.stored_policy())
    report = Regrader(run, rules).regrade(trajectory, stored)
    masked, titles = mask_safely(trajectory, rules), titles_under(rules)
    fixer = fixer_for(trajectory, rules)
    view = conversation_view(as_read(masked, trajectory, rules), report, titles, fixer)
    why = (
        "This policy"
        if policy
        else f"This version of keptword, unlike {run.manifest.verifier_version},"
    )
    notices = [
        f"{why} changes “{titles[new.dimension]}” from {status_of(old)} to {status_of(new)}."
        for old, new in zip(stored.dimensions, report.dimensions, strict=True)
        if status_of(old) != status_of(new)
    ]
    if is_judged(stored) and not is_judged(report):
        notices.append("The judge's answers are left out: this policy asks it something else.")
    return Explanation(view, reasons(fixer.timeline, masked) if fixer else [], titles, notices)


def _position(run: Run, name: str) -> int:
    """An id, as reports or pages spell it; else a case's id; else `at-N` for a position."""
    exact: dict[int, str] = {}
    alike: dict[int, str] = {}
    ids: list[str] = []
    for position, report in enumerate(run.reports()):
        own = report.trajectory_id
        if name in (own, conversation_title(own), lasting_id(own), report.case_id):
            (exact if name == own else alike)[position] = _described(position, report)
        ids += [own] if position < _MOST_COMPARED else []
    fitting = exact or alike
    if len(fitting) == 1:
        return next(iter(fitting))
    if fitting:
        problem = f"{len(fitting):,} conversations go by {one_line(name, 80)!r}"
        choices = ", ".join(list(fitting.values())[:_MOST_NAMED])
        raise InputError(problem, str(run.path), f"Name one by its position: {choices}.")
    if (at := re.fullmatch(r"at-([0-9]{1,12})", name)) and int(at[1]) < len(run):
        return int(at[1])
    nearest = get_close_matches(name[:200], ids, n=1)
    remedy = (
        f"The nearest id is {one_line(nearest[0], 200)!r}."
        if nearest
        else "The report lists the ids."
    )
    raise InputError(f"there is no conversation {one_line(name, 80)!r}", str(run.path), remedy)


def _described(position: int, report: Report) -> str:
    trial = None if report.trial is None else f"trial {report.trial}"
    marks = filter(None, (report.arm, trial, report.release_recommendation))
    return f"at-{position} ({one_line(', '.join(marks), 80)})"
