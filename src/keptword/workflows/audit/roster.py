"""No conversation or trial is missing, added or replaced, unless an erasure accounts for it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from keptword.core.hashing import hash_bytes
from keptword.core.trajectory import Trajectory
from keptword.results.audit import Audit, Erased, Problem
from keptword.runs import layout
from keptword.runs.erasures import ERASURES_FILE, read_erasures
from keptword.runs.journal import count_entries, offsets_after
from keptword.runs.layout import MANIFEST
from keptword.runs.reader import Run
from keptword.runs.seal import read_seal
from keptword.sandbox.pins import Pins

_REQUIRED = (layout.INDEX, layout.TRAJECTORIES, layout.REPORTS, layout.SUMMARY, layout.PAGE)


def problems(run: Run) -> Iterator[Problem]:
    sealed = read_seal(run.path).files
    if absent := [Problem(name, "is missing") for name in _REQUIRED if name not in sealed]:
        yield from absent
        return
    yield from _lengths(run)
    if run.manifest.kind == "experiment":
        yield from _trials(run)


def _lengths(run: Run) -> Iterator[Problem]:
    if count_entries(run.path) != len(run):
        yield Problem(layout.INDEX, f"does not list the {len(run):,} conversations of the seal")
        return
    ends = offsets_after(run.path, len(run))
    for name, end in ((layout.TRAJECTORIES, ends.trajectory), (layout.REPORTS, ends.report)):
        if (run.path / name).stat().st_size != end:
            yield Problem(name, f"is not as long as {layout.INDEX} says")


def _trials(run: Run) -> Iterator[Problem]:
    """The plan, the trials as they ended, and the evidence that was graded must all agree."""
    pins = Pins.from_settings(run.manifest.settings)
    ended = [_identity(trial) for trial in run.trials()]
    planned = Counter(pins.trial_ids() + sorted(dict(ended).keys() & set(pins.repeat_ids())))
    planned -= Counter(trial for item in read_erasures(run.path) for trial in item.trials)
    graded = [_identity(trial) for trial in run.trajectories()]
    for name, stored in ((layout.TRIALS, ended), (layout.TRAJECTORIES, graded)):
        found = Counter(trial for trial, _ in stored)
        yield from (Problem(name, f"lacks the planned trial {trial}") for trial in planned - found)
        yield from (
            Problem(name, f"holds the unplanned trial {trial}") for trial in found - planned
        )
    as_ended = dict(ended)
    for trial, content in graded:
        if as_ended.get(trial, content) != content:
            yield Problem(layout.TRAJECTORIES, f"does not hold {trial} as that trial ended")


def _identity(trial: Trajectory) -> tuple[str, str]:
    return trial.id, hash_bytes(layout.encode_line(trial))


def erasure_problems(folder: Path, result: Audit) -> Iterator[Problem]:
    """Holds each erasure to the seals before and after it, and lists it in `result`."""
    seal = read_seal(folder)
    erasures = read_erasures(folder) if ERASURES_FILE in seal.files else []
    seals = [*(erasure.before for erasure in erasures), seal]
    for erasure, after in zip(erasures, seals[1:], strict=True):
        before = erasure.before
        result.erasures.append(Erased(erasure.at.isoformat(), erasure.conversations, before.digest))
        if not before.matches_its_digest or before.files.get(MANIFEST) != after.files.get(MANIFEST):
            yield Problem(ERASURES_FILE, "holds an earlier seal that is not this run's")
        elif before.conversations - erasure.conversations != after.conversations:
            yield Problem(ERASURES_FILE, "does not account for the conversations that are gone")
        elif len(erasure.trials) > erasure.conversations:
            yield Problem(ERASURES_FILE, "names more trials than it erased")
