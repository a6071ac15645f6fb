"""Decides on two opened arms, and writes the decision out."""

from pathlib import Path

from msgspec import Struct

from keptword.core.hashing import hash_bytes
from keptword.core.report import Dimension
from keptword.judge.criteria import criteria_of
from keptword.policy.storage import store_policy
from keptword.release.deciding import decide
from keptword.release.decision import Decision, Grading
from keptword.release.gate import Gate
from keptword.release.labels import apply_label_table
from keptword.release.limits import watched_checks
from keptword.runs import layout
from keptword.runs.reader import Run
from keptword.runs.writer import RunWriter
from keptword.views.decision_markdown import decision_markdown
from keptword.views.decision_page import SideBySide, flips_to_show, write_decision_page
from keptword.workflows.compare.arms import Arms, pinned_gate
from keptword.workflows.compare.inputs import Grader, open_run
from keptword.workflows.safe_grading import mask_safely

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
        conversations = self._flipped_conversations() if content else {}
        with layout.removed_on_failure(path):
            write_decision_page(path, self.decision, conversations)

    def _flipped_conversations(self) -> dict[str, SideBySide]:
        shown = flips_to_show(self.decision)
        conversations: dict[str, SideBySide] = {}
        for side, opened in enumerate((self.arms.inputs[0], self.arms.inputs[-1])):
            case_at = {
                position: flip.case_id
                for flip in shown
                if (position := flip.positions[side]) is not None
            }
            if opened.grader and case_at:
                for position, (trajectory, report) in opened.grader.load(case_at).items():
                    masked = mask_safely(trajectory, opened.grader.policy)
                    conversations.setdefault(case_at[position], []).append((masked, report))
        return conversations


def compare(arms: Arms, labels: Path | None = None) -> Comparison:
    if labels is not None:
        outcomes = {"baseline": arms.baseline.outcomes, "candidate": arms.candidate.outcomes}
        apply_label_table(labels, outcomes)
    grader = arms.inputs[0].grader
    decision = decide(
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
    judged = grader.judge is not None and grader.judge["qualifications"]
    unjudged = set() if judged else {item.check for item in criteria_of(grader.policy)}
    return {
        check: None if check in unjudged else dimension
        for check, dimension in watched_checks(gate, grader.policy).items()
    }


def _grading(grader: Grader) -> Grading:
    return Grading(
        verifier_version=grader.verifier_version,
        policy_hash=hash_bytes(store_policy(grader.policy)),
        judge=grader.judge,
    )
