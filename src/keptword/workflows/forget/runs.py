"""Makes a run anew without some of its conversations, and records that it did."""

import shutil
from bisect import bisect_left
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from keptword.core.errors import RunError
from keptword.core.trajectory import Trajectory
from keptword.grading.finishing import finish_run
from keptword.grading.judging.cases import case_to_judge
from keptword.judge.judgments import JUDGMENTS_FILE, Judgment, read_judgments
from keptword.llm.ledger_store import erase_exchanges, has_ledger
from keptword.policy.model import Policy
from keptword.policy.storage import restore_policy
from keptword.runs import layout
from keptword.runs.erasures import ERASURES_FILE, Erasure, Erasures, read_erasures
from keptword.runs.labels import LABELS_FILE, LabelStore
from keptword.runs.notes import read_notes
from keptword.runs.reader import Run
from keptword.runs.replaced import REPLACED_FILE
from keptword.runs.rewriting import rewriting
from keptword.runs.seal import altered_files, read_seal
from keptword.runs.writer import RunWriter
from keptword.workflows.compare.comparison import gate_run
from keptword.workflows.forget.customer import Customer

_DECISION_FILES = (layout.DECISION, layout.DECISION_MARKDOWN, layout.DECISION_PAGE)
_WRITTEN_ANEW = [Path(name).name for name in (layout.TRAJECTORIES, layout.NOTES, layout.TRIALS)]


class Search(NamedTuple):
    """The customer's conversations by position, and the positions of others that name the id."""

    own: dict[int, Trajectory]
    mentions: list[int]
    is_in_notes: bool


def search_run(run: Run, customer: Customer) -> Search:
    """It reads the evidence, since a report may have the id masked."""
    labels = run.path / LABELS_FILE
    found = Search({}, [], labels.exists() and customer.is_named_in(labels.read_bytes()))
    for position, line in enumerate(run.trajectory_lines()):
        if customer.may_be_in(line):
            if customer.owns(log := run.trajectory(position)):
                found.own[position] = log
            elif customer.is_named_in(line):
                found.mentions.append(position)
    return found


def erase_from_run(folder: Path, own: Mapping[int, Trajectory], customer: Customer) -> str:
    """Returns the new digest. A run that is not as it was sealed is refused, and not laundered."""
    run, before = Run(folder), read_seal(folder)
    if any(at >= len(run) or run.trajectory(at) != log for at, log in own.items()):
        raise RunError("changed while it was being searched", str(folder), "Try again.")
    ids = {log.id for log in own.values()}
    policy = restore_policy(run.stored_policy())
    erasure = Erasure(
        at=datetime.now(UTC).replace(microsecond=0),
        conversations=len(own),
        trials=sorted(ids) if run.manifest.kind == "experiment" else [],
        before=before,
    )
    with rewriting(run, own) as writer:
        _copy_evidence(run, writer, ids)
        _erase_model_calls(Run(writer.path, as_it_stands=True), ids, policy)
        _copy_annotations(run, writer.path, sorted(own), customer)
        writer.write_json(ERASURES_FILE, Erasures(erasures=[*read_erasures(folder), erasure]))
        if layout.DECISION in before.files and len(writer):
            gate_run(writer)
        unreadable = sum(note.problem is not None for note in read_notes(folder))
        seal = finish_run(writer, policy, unreadable=unreadable)
    for name in (before.files.keys() & _DECISION_FILES) - seal.files.keys():
        (folder / name).unlink(missing_ok=True)
    return seal.digest


def erase_notes(folder: Path, customer: Customer) -> None:
    """For a run that has nothing else of the customer's."""
    _write_labels(LabelStore(folder), folder / LABELS_FILE, [], customer)


def added_files(folder: Path) -> list[Path]:
    """What someone has put in a run's folder."""
    changes = altered_files(folder, unread=read_seal(folder).files)
    added = {folder / change.file for change in changes if change.is_stray}
    added |= {file for file in (folder / layout.ANNOTATIONS).rglob("[!.]*") if file.is_file()}
    return sorted(added - {folder / LABELS_FILE, folder / REPLACED_FILE})


def _copy_evidence(run: Run, writer: RunWriter, erased_ids: Collection[str]) -> None:
    left_out = shutil.ignore_patterns(".*", *_WRITTEN_ANEW)
    source = run.path / layout.EVIDENCE
    shutil.copytree(source, writer.evidence_dir, ignore=left_out, dirs_exist_ok=True)
    for trial in run.trials():
        if trial.id not in erased_ids:
            writer.store_trial(trial)


def _erase_model_calls(copy: Run, erased_ids: Collection[str], policy: Policy) -> None:
    """A call keeps its words only if it is known to be about a conversation that stays."""
    kept: list[Judgment] = []
    if (copy.path / JUDGMENTS_FILE).exists():
        namesakes = (pair for pair in copy.pairs() if pair[0].id in erased_ids)
        spared = {case.key for pair in namesakes if (case := case_to_judge(*pair, policy))}
        kept = [
            judgment
            for judgment in read_judgments(copy.path).values()
            if judgment.trajectory_id not in erased_ids or judgment.conversation in spared
        ]
        (copy.path / JUDGMENTS_FILE).write_bytes(b"".join(map(layout.encode_line, kept)))
    if has_ledger(copy.path):
        erase_exchanges(copy.path, {item.receipt.call for item in kept if item.receipt})


def _copy_annotations(run: Run, copy: Path, erased: list[int], customer: Customer) -> None:
    if (run.path / layout.ANNOTATIONS).is_dir():
        shutil.copytree(run.path / layout.ANNOTATIONS, copy / layout.ANNOTATIONS)
    if (run.path / LABELS_FILE).exists():
        _write_labels(LabelStore(run.path), copy / LABELS_FILE, erased, customer)


def _write_labels(store: LabelStore, path: Path, erased: list[int], customer: Customer) -> None:
    """A label follows its conversation to its new position."""
    labels = [
        replace(
            label,
            position=label.position - bisect_left(erased, label.position),
            note="" if customer.is_named_in(label.note.encode()) else label.note,
        )
        for label in store.lines()
        if label.position not in erased
    ]
    with layout.create_whole(path, layout.OWNER_ONLY) as file:
        file.write(msgspec.json.Encoder().encode_lines(labels))
