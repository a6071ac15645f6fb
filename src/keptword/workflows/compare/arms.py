"""Finds the two arms in what `compare` or `plan` was given, and the gate to hold them to."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
from msgspec import Struct

from keptword.checks.policies import open_policy
from keptword.core.errors import ConfigError, InputError
from keptword.core.version import VERSION
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy, store_policy
from keptword.policy.validation import require_packages
from keptword.release.deciding import Arm
from keptword.release.gate import Gate, gate_from, load_gate
from keptword.release.outcomes import ARMS, ArmName
from keptword.release.unpaired import live_gate, slice_by_fields
from keptword.runs.manifest import describe_differences
from keptword.runs.reader import Run, is_run
from keptword.views.naming import listed
from keptword.workflows.audit.currency import expiries
from keptword.workflows.compare.inputs import (
    Grader,
    Input,
    open_file,
    open_folder,
    open_run,
    runs_without_logs,
)

_MOST_NAMED = 12


class Split(NamedTuple):
    """The field that tells the arms of one input apart, and its value in each."""

    field: str
    baseline: str
    candidate: str


class CompareRequest(Struct, kw_only=True):
    """`paths` holds the baseline and the candidate, or one input with both.

    `overrides` are gate settings from the command line; they win over the gate file.
    """

    paths: list[str]
    gate_file: Path | None = None
    overrides: dict[str, Any] = {}
    policy_file: Path | None = None
    format: str | None = None
    unpaired: bool = False
    split: Split | None = None

    def gate(self, pinned: Gate | None = None) -> Gate:
        gate = pinned if pinned and not self.gate_file else load_gate(self.gate_file)
        gate = gate_from(msgspec.to_builtins(gate) | self.overrides)
        return live_gate(gate) if self.unpaired else gate


class Arms(Struct):
    """`inputs` has one entry when a single input holds both arms."""

    gate: Gate
    inputs: list[Input]
    baseline: Arm
    candidate: Arm
    notes: list[str]
    unpaired: bool = False

    @classmethod
    def of(
        cls, gate: Gate, inputs: list[Input], unpaired: bool = False, split: Split | None = None
    ) -> Self:
        for opened in inputs:
            _require_outcomes(opened)
        if split:
            baseline, candidate = (_arm_with(inputs[0], split.field, name) for name in split[1:])
        elif len(inputs) == 1:
            baseline, candidate = (_named_arm(inputs[0], name) for name in ARMS)
        else:
            _require_same_grading(*inputs)
            baseline, candidate = map(_only_arm, inputs)
        notes = [note for opened in inputs for note in opened.notes]
        if unpaired:
            slice_by_fields(baseline.outcomes, candidate.outcomes, gate)
        else:
            notes[:0] = [_paired_by_id(opened) for opened in inputs if opened.without_case]
        if split:
            notes[:0] = [_describe_split(split, inputs[0], baseline, candidate)]
        return cls(gate, inputs, baseline, candidate, list(dict.fromkeys(notes)), unpaired)

    @property
    def errors(self) -> list[InputError]:
        return [error for opened in self.inputs for error in opened.errors]


@contextmanager
def open_arms(request: CompareRequest) -> Iterator[Arms]:
    """A log that is set against a run is graded with the run's policy, unless one is given.

    Where two versions of keptword would grade the arms, this one grades both.
    """
    runs = {path: Run(Path(path)) for path in request.paths if is_run(Path(path))}
    folders = {path: found for path in request.paths if (found := runs_without_logs(path))}
    first_run = next(iter(runs.values()), None)
    pinned = pinned_gate(first_run) if first_run and len(request.paths) == 1 else None
    gate = request.gate(pinned)
    policy = _policy_for(request, first_run or next((of[-1] for of in folders.values()), None))
    if (runs or folders) and set(request.paths) - {*runs, *folders}:
        require_packages(policy)
    versions = {runs[p].manifest.verifier_version if p in runs else VERSION for p in request.paths}
    with ExitStack() as cleanup:
        inputs = [
            open_run(runs[path], gate.metric, regrade=len(versions) > 1)
            if path in runs
            else open_folder(path, folders[path], gate.metric)
            if path in folders
            else open_file(path, policy, request.format, gate.metric, cleanup)
            for path in request.paths
        ]
        arms = Arms.of(gate, inputs, request.unpaired, request.split)
        arms.notes += [note for run in runs.values() for note in _expiry_notes(run)]
        if pinned and pinned != gate:
            changes = describe_differences(msgspec.to_builtins(pinned), msgspec.to_builtins(gate))
            arms.notes.append(
                f"This departs from the plan that the run pinned: {changes}. "
                "The stated error rate holds only for a plan that was fixed beforehand."
            )
        yield arms


def pinned_gate(run: Run) -> Gate | None:
    settings = run.manifest.settings.get("gate")
    return None if settings is None else gate_from(settings, str(run.path))


def _expiry_notes(run: Run) -> list[str]:
    """Kept out of a run's own decision, which an audit must reproduce on any day."""
    found = expiries(run, restore_policy(run.stored_policy()), datetime.now(UTC))
    return [f"{run.path} is no longer current: {reason}." for reason in found]


def _policy_for(request: CompareRequest, run: Run | None) -> Policy:
    if run is None:
        return open_policy(request.policy_file)
    stored = restore_policy(run.stored_policy())
    if request.policy_file is None:
        return stored
    given = open_policy(request.policy_file)
    if changes := describe_differences(_plain(stored), _plain(given)):
        problem = f"was graded under another policy than {request.policy_file}: {changes}"
        raise ConfigError(problem, str(run.path), "Verify it again with that policy.")
    return given


def _require_outcomes(opened: Input) -> None:
    if not opened.outcomes:
        raise next(iter(opened.errors), InputError("holds no trials", opened.source.path))


def _require_same_grading(baseline: Input, candidate: Input) -> None:
    if baseline.grader and candidate.grader:
        if changes := describe_differences(_identity(baseline.grader), _identity(candidate.grader)):
            problem = f"the two were graded differently; from baseline to candidate, {changes}"
            raise ConfigError(problem, remedy="Verify both with the same policy and judge.")
    elif baseline.grader or candidate.grader:
        raise ConfigError(
            f"the baseline is a {baseline.source.kind} and the candidate a "
            f"{candidate.source.kind}, so they were graded differently",
            remedy="Give two outcome tables, or runs and logs alone.",
        )


def _named_arm(opened: Input, name: ArmName) -> Arm:
    found = _arm_names(opened)
    if found != list(ARMS):
        raise InputError(
            f"one input must hold the arms baseline and candidate, and this has {', '.join(found)}",
            opened.source.path,
            "Name both, as in keptword compare BASELINE CANDIDATE, or part them with --by.",
        )
    return Arm(opened.source, [outcome for outcome in opened.outcomes if outcome.arm == name])


def _arm_with(opened: Input, field: str, value: str) -> Arm:
    outcomes = [outcome for outcome in opened.outcomes if (field, value) in outcome.fields]
    if outcomes:
        return Arm(opened.source, outcomes)
    found = Counter(pair for outcome in opened.outcomes for pair in outcome.fields)
    if values := [pair[1] for pair, _ in found.most_common() if pair[0] == field]:
        remedy = f"Its values are {listed(values, _MOST_NAMED)}."
    elif found:
        remedy = f"The fields are {listed(sorted({name for name, _ in found}), _MOST_NAMED)}."
    else:
        remedy = "Record it beside the messages, or under metadata."
    raise InputError(f"no conversation has {value!r} as its {field}", opened.source.path, remedy)


def _describe_split(split: Split, opened: Input, *arms: Arm) -> str:
    others = len(opened.outcomes) - sum(len(arm.outcomes) for arm in arms)
    text = f"The baseline is {split.field} {split.baseline}, and the candidate {split.candidate}."
    return text + (f" Conversations of neither ({others:,}) are left out." if others > 0 else "")


def _paired_by_id(opened: Input) -> str:
    return (
        f"In {opened.source.path}, conversations with no case_id ({opened.without_case:,}) are "
        "paired by their own id, or by file name and position if they have none."
    )


def _only_arm(opened: Input) -> Arm:
    if len(found := _arm_names(opened)) > 1:
        remedy = "Give it as the only input, or split it."
        raise InputError(f"holds several arms ({', '.join(found)})", opened.source.path, remedy)
    return Arm(opened.source, opened.outcomes)


def _arm_names(opened: Input) -> list[str]:
    return sorted({outcome.arm or "no arm" for outcome in opened.outcomes})


def _identity(grader: Grader) -> dict[str, Any]:
    judge = {"judge": grader.judge} if grader.judge else {}
    return {"policy": _plain(grader.policy), **judge}


def _plain(policy: Policy) -> Any:
    return msgspec.json.decode(store_policy(policy))
