"""What the judge replied about a conversation, kept so that a regrade needs no call."""

import threading
from pathlib import Path

from msgspec import Struct

from keptword.core.hashing import hash_value
from keptword.core.trajectory import Trajectory
from keptword.judge.answers import Answer, NoVerdict, read_answers
from keptword.judge.criteria import Criterion
from keptword.judge.qualifications import Standing
from keptword.judge.transcript import Transcript
from keptword.llm.chat import Finish
from keptword.runs import layout

JUDGMENT_SCHEMA = "keptword.judgment/1"
JUDGMENTS_FILE = f"{layout.EVIDENCE}/judgments.jsonl"


class Receipt(Struct, kw_only=True):
    """Binds a reply to the agent's messages, the evidence shown, the judge and its qualifications.

    `call` is the key of the call in the ledger.
    """

    message_hash: str
    evidence_hash: str
    configuration: str
    served_model: str | None
    call: str
    reply: str
    finish: Finish
    qualifications: dict[str, str | None]

    @property
    def id(self) -> str:
        return hash_value(self)


class Judgment(Struct, kw_only=True):
    """A reply with its receipt, or else the `error` of a call that got none and has no receipt.

    `revision` is that of the built-in criteria as they were put to the judge.
    """

    schema: str = JUDGMENT_SCHEMA
    conversation: str
    trajectory_id: str
    standings: dict[str, Standing]
    error: NoVerdict | None = None
    receipt_id: str | None = None
    receipt: Receipt | None = None
    revision: int = 1

    def answers(self, criteria: list[Criterion], transcript: Transcript) -> dict[str, Answer]:
        error = self.error or _NOT_BOUND
        if self.receipt is None or not self._binds(self.receipt, transcript):
            return {criterion.id: error for criterion in criteria}
        return read_answers(self.receipt.reply, self.receipt.finish, criteria, transcript)

    def _binds(self, receipt: Receipt, transcript: Transcript) -> bool:
        return (
            receipt.id == self.receipt_id
            and receipt.qualifications == qualifications_in(self.standings)
            and receipt.message_hash == transcript.message_hash
            and receipt.evidence_hash == transcript.evidence_hash
        )


_NOT_BOUND = NoVerdict("receipt-mismatch", "the stored judgment is not about this evidence")


def qualifications_in(standings: dict[str, Standing]) -> dict[str, str | None]:
    return {criterion: standing.qualification for criterion, standing in standings.items()}


def conversation_key(trajectory: Trajectory, transcript: Transcript) -> str:
    place = [trajectory.source, trajectory.arm, trajectory.case_id, trajectory.trial]
    return hash_value([trajectory.id, *place, transcript.evidence_hash])


class JudgmentLog:
    """Appends each judgment before its report is stored. Thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JUDGMENTS_FILE
        self._lock = threading.Lock()
        self._path.touch(mode=layout.OWNER_ONLY)
        layout.drop_unfinished_line(self._path)

    def append(self, judgment: Judgment) -> None:
        with self._lock:
            layout.append_lines(self._path, [judgment])


def read_judgments(folder: Path) -> dict[str, Judgment]:
    """By conversation. One that was judged again on a resume has its last judgment."""
    path = folder / JUDGMENTS_FILE
    judgments = {}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            judgment = layout.decode(line, Judgment, f"{path}, line {number}", JUDGMENT_SCHEMA)
            judgments[judgment.conversation] = judgment
    return judgments
