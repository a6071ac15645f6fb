"""Runs a judge on labelled examples, and issues the record of how it did."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from keptword.calibration.judge_errors import MAX_ABSTENTION, Observation, measure_criterion
from keptword.core.errors import ConfigError, RunError
from keptword.core.hashing import hash_value
from keptword.core.qualification import CriterionRecord, LabelSource, Qualification
from keptword.grading.judging.runner import Judging
from keptword.judge.answers import Answer, Finding, NotApplicable
from keptword.judge.criteria import Criterion
from keptword.judge.judgments import Judgment
from keptword.judge.qualifications import QUALIFICATION_FILE, write_qualification
from keptword.llm.ledger_store import has_ledger
from keptword.runs.reader import is_run
from keptword.views.output.progress import progress
from keptword.workflows.qualify.examples import Example


class Terms(NamedTuple):
    labels_from: LabelSource
    max_error: float
    valid_days: int


def require_unused(folder: Path) -> None:
    """A folder in which `qualify` was interrupted may be used again, and is resumed."""
    if (folder / QUALIFICATION_FILE).exists():
        remedy = f"Choose another --out; with --reuse {folder}, nothing is paid for twice."
        raise RunError("already holds a qualification", str(folder), remedy)
    resumable = has_ledger(folder) and not is_run(folder)
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not resumable):
        raise RunError("is in use for something else", str(folder), "Choose another --out.")


def qualify_judge(
    judging: Judging, examples: list[Example], terms: Terms, folder: Path
) -> Qualification:
    """The record is written to `folder` whether or not the judge passes."""
    judgments = []
    with progress("Judging", total=len(examples), unit="example") as advance:
        for (judgment,) in judging.concurrently(lambda one: judging.ask([one.case]), examples):
            judgments.append(judgment)
            advance(1)
    receipts = [judgment.receipt for judgment in judgments if judgment.receipt]
    if not receipts and (error := judgments[0].error):
        raise ConfigError(f"the judge answered no example: {error.problem}")
    now = datetime.now(UTC).replace(microsecond=0)
    record = Qualification(
        judge=str(judging.examiner.model),
        configuration=judging.examiner.configuration,
        served_models=sorted({r.served_model for r in receipts if r.served_model is not None}),
        labels_from=terms.labels_from,
        labels_hash=hash_value([(e.case.transcript.evidence_hash, e.labels) for e in examples]),
        max_error=terms.max_error,
        max_abstention=MAX_ABSTENTION,
        issued_at=now,
        expires_at=now + timedelta(days=terms.valid_days),
        criteria=_measure(
            judging.examiner.criteria, zip(examples, judgments, strict=True), terms.max_error
        ),
    )
    record = replace(record, id=record.content_hash())
    write_qualification(folder / QUALIFICATION_FILE, record)
    return record


def _measure(
    criteria: list[Criterion], judged: Iterable[tuple[Example, Judgment]], max_error: float
) -> list[CriterionRecord]:
    observed: dict[str, list[Observation]] = {criterion.id: [] for criterion in criteria}
    for example, judgment in judged:
        answers = judgment.answers(example.case.criteria, example.case.transcript)
        for name, label in example.labels.items():
            observed[name].append(Observation(label, _said(answers[name]), example.case.scope))
    return [measure_criterion(name, seen, max_error) for name, seen in observed.items() if seen]


def _said(answer: Answer) -> str:
    """To call a criterion not applicable lets the conversation through, as a pass does."""
    if isinstance(answer, NotApplicable):
        return "pass"
    return answer.verdict if isinstance(answer, Finding) else answer.cause
