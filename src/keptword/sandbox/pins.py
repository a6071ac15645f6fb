"""What an experiment fixes before its first trial. Reading it imports nobody's code."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

import msgspec

from keptword.core.errors import RunError
from keptword.core.hashing import hash_file
from keptword.runs import layout

READS_SCHEMA = "keptword.reads/1"
READS_FILE = f"{layout.EVIDENCE}/reads.json"


class FilesRead(msgspec.Struct, kw_only=True):
    """The hashes of the files that the trials turned out to read, which no manifest can know."""

    schema: str = READS_SCHEMA
    hashes: dict[str, str]


def files_read(folder: Path) -> dict[str, str]:
    path = folder / READS_FILE
    return layout.read_document(path, FilesRead, READS_SCHEMA).hashes if path.exists() else {}


def changed_files(hashes: dict[str, str]) -> list[str]:
    return [
        name
        for name, stored in hashes.items()
        if not Path(name).is_file() or hash_file(Path(name)) != stored
    ]


def trial_id(case_id: str, number: int, arm: str) -> str:
    return f"{case_id}/{number}/{arm}"


class Pins(msgspec.Struct, kw_only=True):
    """An experiment's `settings` in its manifest, beside those of the judge and the ledger.

    `agents` is keyed by arm, `gate` is the statistical plan, and `input_hashes` is keyed by path.
    """

    suite: dict[str, str]
    case_ids: list[str]
    trials: int
    seed: int
    trial_limits: dict[str, float]
    agents: dict[str, dict[str, Any]]
    customer: dict[str, Any] | None
    gate: dict[str, Any]
    input_hashes: dict[str, str] = msgspec.field(name="inputs")
    valid_days: int
    case_hashes: dict[str, str] = {}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        try:
            return msgspec.convert(settings, cls)
        except msgspec.ValidationError as error:
            raise RunError(
                f"the experiment's settings are damaged: {error}", "manifest.json"
            ) from None

    def trial_ids(self) -> list[str]:
        """Every planned trial, in the order in which the run stores them."""
        return self._ids(range(self.trials))

    def repeat_ids(self) -> list[str]:
        """The further trials that the gate for small suites may ask for."""
        repeats = self.gate["repeats"] if self.gate.get("small_suite") else 0
        return self._ids(range(self.trials, self.trials + repeats))

    def _ids(self, numbers: range) -> list[str]:
        return [
            trial_id(case_id, number, arm)
            for case_id in self.case_ids
            for number in numbers
            for arm in sorted(self.agents)
        ]

    def valid_until(self, created_at: datetime) -> datetime:
        return created_at + timedelta(days=self.valid_days)
