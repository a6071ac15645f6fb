"""No conversation or trial is missing, added or replaced."""

from collections import Counter
from collections.abc import Iterator

from keptword.core.hashing import hash_bytes
from keptword.core.trajectory import Trajectory
from keptword.results.audit import Problem
from keptword.runs import layout
from keptword.runs.erasures import read_erasures
from keptword.runs.index import count_entries, offsets_after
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
