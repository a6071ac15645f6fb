"""`rollout.json`: the plan, and every step that was taken, with its evidence."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from keptword.core.errors import RunError
from keptword.release.decision import Decision
from keptword.release.rollout.plan import RolloutPlan
from keptword.runs.layout import create_whole, encode_document, read_document

RECORD = "rollout.json"
RECORD_SCHEMA = "keptword.rollout/1"

_ERASED = "(erased)"

Action = Literal["start", "hold", "widen", "restrict", "resume", "roll_back"]
Stage = Literal["shadow", "canary", "wider", "full", "restricted", "rolled_back"]


class Step(Struct, kw_only=True):
    """`stage` and `share` are what the step leaves in force.

    `skipped` counts, by reason, the conversations given since the last look that were not used.
    """

    at: datetime
    action: Action
    stage: Stage
    share: float
    reasons: list[str]
    skipped: dict[str, int] = {}
    decision: Decision | None = None


class Record(Struct, frozen=True, kw_only=True):
    schema: str = RECORD_SCHEMA
    plan: RolloutPlan
    steps: list[Step]

    def __post_init__(self) -> None:
        if not self.changes or not all(step.at.tzinfo for step in self.steps):
            raise ValueError("it has no start, or a time without a zone")

    @property
    def latest(self) -> Step:
        return self.steps[-1]

    @property
    def changes(self) -> list[Step]:
        """Each of these opens a period that has to earn the next with evidence of its own."""
        return [step for step in self.steps if step.action != "hold"]

    def with_step(self, step: Step) -> Self:
        """Of several holds in a row only the last is kept, so looking often costs no room."""
        repeats = step.action == self.latest.action == "hold"
        return replace(self, steps=[*self.steps[: len(self.steps) - repeats], step])


def without_ids(record: Record, ids: Collection[str]) -> Record:
    """Reasons name a conversation before "fails", or in a list that follows a colon."""
    if not ids:
        return record
    either = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    named = re.compile(
        rf"(?:(?<=^Conversation )|(?<=[:,] ))(?:{either})(?= fails |, | and |\.(?: |$))"
    )
    for step in record.steps:
        for said in (step, step.decision) if step.decision else (step,):
            said.reasons = [named.sub(_ERASED, reason) for reason in said.reasons]
        for limit in step.decision.limits if step.decision else ():
            limit.cases = [_ERASED if case in ids else case for case in limit.cases]
    return record


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def read_record(folder: Path) -> Record:
    if not (folder / RECORD).exists():
        remedy = "Start one with `keptword rollout FOLDER --start PLAN`."
        raise RunError("holds no rollout", str(folder), remedy)
    return read_document(folder / RECORD, Record, RECORD_SCHEMA)


def write_record(folder: Path, record: Record) -> None:
    with create_whole(folder / RECORD) as file:
        file.write(encode_document(record))
