"""A stored run as the baseline, so that only the candidate is played and paid for."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from keptword.core.errors import ConfigError
from keptword.core.hashing import hash_value
from keptword.core.trajectory import Source, Trajectory
from keptword.runs.reader import Run
from keptword.runs.seal import read_seal
from keptword.sandbox.pins import Pins
from keptword.sandbox.suite import Suite
from keptword.sandbox.trial import Trial

STORE_ANEW = "Make one with `keptword run` on this suite, with the released agent."

_NOT_PLAYED = "the stored baseline has no trial of this case, which is new or has changed"


@dataclass(frozen=True)
class StoredBaseline:
    """`trials` holds those of the cases that are still the same, by case id and number."""

    path: Path
    digest: str
    pins: Pins
    valid_until: datetime
    trials: dict[tuple[str, int], Trajectory]

    def has(self, trial: Trial) -> bool:
        return (trial.case.id, trial.number) in self.trials

    def copy_of(self, trial: Trial, suite_name: str) -> Trajectory:
        """The new run holds and grades the copy, so it is whole without the stored one."""
        stored = self.trials.get((trial.case.id, trial.number)) or Trajectory(
            id="",
            ended_by="harness_error",
            error=_NOT_PLAYED,
            case_id=trial.case.id,
            trial=trial.number,
        )
        return replace(
            stored,
            id=trial.id,
            arm=trial.arm,
            source=Source(suite_name, trial.position),
            cluster_id=trial.case.cluster_id or trial.case.id,
            slices=trial.case.slices,
        )


def open_baseline(path: Path, suite: Suite) -> StoredBaseline:
    """Of a run with two arms it takes the candidate, which is the one that was then released."""
    run = Run(path)
    if run.manifest.kind != "experiment":
        raise ConfigError("holds logs, and no trials of a suite", str(path), STORE_ANEW)
    pins = Pins.from_settings(run.manifest.settings)
    same = _unchanged_cases(pins, suite)
    arm = "candidate" if "candidate" in pins.agents else "baseline"
    trials = {
        (trial.case_id, trial.trial or 0): trial
        for trial in run.trajectories()
        if trial.arm == arm and trial.case_id in same
    }
    valid_until = pins.valid_until(datetime.fromisoformat(run.manifest.created_at))
    return StoredBaseline(path, read_seal(path).digest, pins, valid_until, trials)


def _unchanged_cases(pins: Pins, suite: Suite) -> set[str]:
    if pins.case_hashes:
        return {c.id for c in suite.cases if pins.case_hashes.get(c.id) == hash_value(c)}
    # 0.1.0 stored one hash, for the instructions, the tools and all the cases that it played.
    cases = {case.id: case for case in suite.cases}
    played = [cases[case_id] for case_id in pins.case_ids if case_id in cases]
    return set(pins.case_ids) if suite.hash_with(played) == pins.suite.get("hash") else set()
