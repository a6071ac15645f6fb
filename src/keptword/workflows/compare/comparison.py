"""Decides on two opened arms, and writes the decision out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct

from keptword.core.hashing import hash_bytes
from keptword.core.report import Dimension
from keptword.grading.logs import Conversations
from keptword.grading.safely import mask_as_read
from keptword.judge.criteria import criteria_of
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.release.deciding import decide, pair_for
from keptword.release.decision import Decision, Grading
from keptword.release.gate import Gate
from keptword.release.labels import apply_label_table
from keptword.release.limits import hard_limits, watched_checks
from keptword.release.outcomes import Outcome
from keptword.release.unpaired import decide_unpaired, one_case_each
from keptword.runs import layout
from keptword.runs.reader import Run
from keptword.runs.writer import RunWriter
from keptword.views.naming import Facts, date_and_time, short_path, titles_under
from keptword.views.release.markdown import decision_markdown
from keptword.views.release.page import Exhibit, flips_to_show, write_decision_page
from keptword.workflows.compare.arms import Arms, pinned_gate
from keptword.workflows.compare.inputs import Grader, Input, open_run

_Fault = tuple[str, str, Sequence[Outcome]]
"""A name, a status, and the candidate's trials that show it."""

_CONVERSATIONS_PER_LIMIT = 4
_CAUSES_SHOWN = 5
_TABLE_NOTE = (
    "Outcome tables hold no conversations: their passed column stands for the metric, "
    "and nothing here checked for leaks."
)


class Comparison(Struct):
    arms: Arms
    decision: Decision

    def write_markdown(self, path: Path) -> None:
        with layout.removed_on_failure(path):
            path.write_text(decision_markdown(self.decision), encoding="utf-8", newline="\n")

    def write_page(self, path: Path, *, content: bool = True) -> None:
        grader = self.arms.inputs[-1].grader
        shown = grader is not None and content
        flips = flips_to_show(self.decision) if shown else []
        faults = self._faults() if shown else []
        examples = [_one_per_case(culprits) for _, _, culprits in faults]
        wanted = [flip.positions[1] for flip in flips] + list(chain(*examples))
        before = _masked(self.arms.inputs[0], [flip.positions[0] for flip in flips])
        after = _masked(self.arms.inputs[-1], wanted)
        flipped = {
            flip.case_id: [before[old], after[new]]
            for flip in flips
            for old, new in [flip.positions]
            if old in before and new in after
        }
        exhibits = [
            Exhibit(name, status, len(culprits), [after[at] for at in positions])
            for (name, status, culprits), positions in zip(faults, examples, strict=True)
        ]
        titles = titles_under(grader.policy if grader else None)
        with layout.removed_on_failure(path):
            write_decision_page(
                path, self.decision, flipped, exhibits, self._facts(content), titles
            )

    def _faults(self) -> list[_Fault]:
        """The unmet limits. Live traffic has no flips to show, so its failures are added."""
        arms = self.arms
        if arms.unpaired:
            cases = one_case_each(arms.candidate.outcomes)
        else:
            cases = pair_for(arms.gate, arms.baseline, arms.candidate).cases
        watched = _watched(arms.gate, arms.inputs[0].grader)
        measured = hard_limits(cases, self.decision.slices, arms.gate, watched)
        faults: list[_Fault] = [
            (limit.name, limit.status, culprits)
            for limit, _, culprits in measured
            if limit.status != "met" and culprits
        ]
        faults.sort(key=lambda fault: fault[1] != "broken")
        return faults + (_commonest_failures(arms.candidate.outcomes) if arms.unpaired else [])

    def _facts(self, content: bool) -> Facts:
        inputs = self.arms.inputs
        roles = ["Baseline", "Candidate"] if len(inputs) > 1 else ["Both arms"]
        facts = [("Decided", date_and_time(datetime.now(UTC).isoformat()))]
        for role, opened in zip(roles, inputs, strict=True):
            facts.append((role, short_path(opened.source.path)))
            for name, value in opened.facts if content else []:
                facts.append((f"{role} {name.lower()}" if len(inputs) > 1 else name, value))
        return facts


def _commonest_failures(outcomes: Iterable[Outcome]) -> list[_Fault]:
    by_check = defaultdict(list)
    for outcome in outcomes:
        for _, check in outcome.failed if outcome.passed is False else ():
            by_check[check].append(outcome)
    commonest = sorted(by_check, key=lambda check: -len(by_check[check]))[:_CAUSES_SHOWN]
    return [(check, "fail", by_check[check]) for check in commonest]


def _one_per_case(culprits: Sequence[Outcome]) -> list[int]:
    positions: dict[str, int] = {}
    for outcome in culprits:
        if outcome.position is not None:
            positions.setdefault(outcome.case_id, outcome.position)
    return list(positions.values())[:_CONVERSATIONS_PER_LIMIT]


def _masked(opened: Input, positions: Iterable[int | None]) -> Conversations:
    wanted = {position for position in positions if position is not None}
    if opened.grader is None or not wanted:
        return {}
    policy = opened.grader.policy
    loaded = opened.grader.load(wanted).items()
    return {at: (mask_as_read(log, policy), report) for at, (log, report) in loaded}


def compare(arms: Arms, labels: Path | None = None) -> Comparison:
    if labels is not None:
        outcomes = {"baseline": arms.baseline.outcomes, "candidate": arms.candidate.outcomes}
        apply_label_table(labels, outcomes)
    grader = arms.inputs[0].grader
    decision = (decide_unpaired if arms.unpaired else decide)(
        arms.baseline,
        arms.candidate,
        arms.gate,
        watched=_watched(arms.gate, grader),
        grading=_grading(grader) if grader else None,
        notes=arms.notes if grader else [*arms.notes, _TABLE_NOTE],
    )
    return Comparison(arms, decision)


def compare_run(run: Run) -> Comparison:
    """The decision on a run with two arms, under the plan that it pinned."""
    gate = pinned_gate(run) or Gate()
    return compare(Arms.of(gate, [open_run(run, gate.metric)]))


def gate_run(writer: RunWriter) -> Decision:
    """Decide on a run whose trials are all stored, and add the decision to what will be sealed."""
    comparison = compare_run(Run(writer.path, as_it_stands=True))
    writer.write_json(layout.DECISION, comparison.decision)
    with writer.changing():
        comparison.write_markdown(writer.path / layout.DECISION_MARKDOWN)
        comparison.write_page(writer.path / layout.DECISION_PAGE)
    return comparison.decision


def _watched(gate: Gate, grader: Grader | None) -> dict[str, Dimension | None]:
    if grader is None:
        # The default limit on leaks is for conversations; with it no table could ever ship.
        return dict.fromkeys(gate.never_fail or [])
    return watched_under(gate, grader.policy, grader.judge)


def watched_under(
    gate: Gate, policy: Policy, judge: dict[str, Any] | None
) -> dict[str, Dimension | None]:
    # A judge that saw only some of the conversations cannot say that none broke a criterion.
    judged = judge and judge["qualifications"] and "selection" not in judge
    unjudged = set() if judged else {item.check for item in criteria_of(policy)}
    return {
        check: None if check in unjudged else dimension
        for check, dimension in watched_checks(gate, policy).items()
    }


def _grading(grader: Grader) -> Grading:
    return Grading(
        verifier_version=grader.verifier_version,
        policy_hash=hash_bytes(store_policy(grader.policy)),
        judge=grader.judge,
    )
