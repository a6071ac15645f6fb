"""Measures a stored run against labels, as it is or under another policy."""

from pathlib import Path

from keptword.calibration.changes import PolicyChanges
from keptword.calibration.comparison import Calibration, compare_with_labels
from keptword.calibration.label_files import LabelRow, labels_in_logs, read_label_rows
from keptword.calibration.matching import Identity, MatchedLabels, blind_sample, match_labels
from keptword.checks.calls import with_readings
from keptword.core.errors import InputError
from keptword.core.hashing import hash_file
from keptword.core.report import DIMENSIONS
from keptword.formats.files import log_files
from keptword.grading.regrader import Regrader, is_judged
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy
from keptword.runs.reader import Run
from keptword.views.output.progress import progress


def calibrate_run(run: Run, labels: Path | None) -> tuple[Calibration, list[InputError]]:
    """The comparison, and the labels that could not be read."""
    rows, identities = _labels_of(run, labels)
    matched = match_labels(rows, identities)
    if not (matched.verdicts or matched.tied):
        raise next(iter(matched.errors), None) or _nothing_labelled(matched.unmatched, labels, run)
    sample = blind_sample(rows, identities)
    return compare_with_labels(run, matched, sample, with_readings), matched.errors


def try_policy(
    run: Run, policy: Policy, labels: Path | None
) -> tuple[PolicyChanges, MatchedLabels]:
    """Both sides are graded by this version, so that every change is the policy's doing."""
    matched = match_labels(*_labels_of(run, labels))
    if labels and not (matched.verdicts or matched.tied):
        raise next(iter(matched.errors), None) or _nothing_labelled(matched.unmatched, labels, run)
    own = restore_policy(run.stored_policy())
    before, by_code = Regrader(run, own), Regrader(run, own, with_judge=False)
    after, result = Regrader(run, policy), PolicyChanges()
    with progress("Regrading", len(run)) as advance:
        for position, (trajectory, stored) in enumerate(run.pairs()):
            now = after.regrade(trajectory, stored)
            if is_judged(stored) and not is_judged(now):
                result.to_judge_again += 1
                was = by_code.regrade(trajectory, stored)
            else:
                was = stored if before.is_same_version else before.regrade(trajectory, stored)
            result.add(was, now, matched.verdicts.get(position, {}))
            advance(1)
    return result, matched


def _labels_of(run: Run, labels: Path | None) -> tuple[list[LabelRow | InputError], list[Identity]]:
    """With no `labels`, those made in review, or else the `expert_labels` of the run's logs."""
    # One file may also label the policy's criteria, which only `qualify` measures.
    names = [*DIMENSIONS, *(item.id for item in restore_policy(run.stored_policy()).criteria)]
    rows = list(read_label_rows(labels or run.path, names))
    if labels is None and not rows:
        rows = list(labels_in_logs(log_files(_unchanged_inputs(run)), names))
    return rows, [Identity(r.trajectory_id, r.arm, r.trial) for r in run.reports()]


def _unchanged_inputs(run: Run) -> list[Path]:
    if run.manifest.kind != "verify":
        return []
    folder = Path(run.manifest.pins.get("cwd", ""))
    hashes = run.manifest.settings.get("inputs", {})
    inputs = {folder / name: digest for name, digest in hashes.items()}
    return [path for path, digest in inputs.items() if path.is_file() and hash_file(path) == digest]


def _nothing_labelled(unmatched: list[str], labels: Path | None, run: Run) -> InputError:
    where = str(labels or run.path)
    if unmatched:
        problem = f"no label is about a conversation of this run (the first names {unmatched[0]!r})"
        return InputError(problem, where, "Use the trajectory_id of each report.")
    remedy = "Label the run with `keptword review`, or give a file of labels with --labels."
    return InputError("there are no labels", where, remedy)
