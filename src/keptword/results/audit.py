"""What `audit` found, as `--json` prints it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct


class Problem(Struct):
    """A fault of integrity: the file, relative to the run, and what is wrong with it."""

    file: str
    detail: str


class AuditedCosts(Struct):
    """`complete` is null when any part is unknown. `parts` holds what is known of each."""

    known_subtotal_micro_usd: int
    complete_micro_usd: int | None
    unknown_parts: int
    parts: dict[str, int]


class ChangedVerdict(Struct):
    position: int
    trajectory_id: str
    dimension: str
    stored: str
    now: str


class Regrade(Struct):
    """`changed_verdicts` is filled only where the two versions differ."""

    stored_version: str
    version: str
    conversations: int = 0
    changed_verdicts: list[ChangedVerdict] = []


class Erased(Struct):
    """One use of `forget` on the run, and the digest that it had before."""

    at: str
    conversations: int
    earlier_digest: str


class Audit(Struct, kw_only=True):
    """What is null was not examined, because the files that it rests on are not as sealed."""

    schema: str = "keptword.audit/1"
    kind: Literal["verify", "experiment", "campaign-packet"] | None = None
    intact: bool = False
    digest: str | None = None
    problems: list[Problem] = []
    hashes_confirmed: int = 0
    regrade: Regrade | None = None
    costs: AuditedCosts | None = None
    current: bool | None = None
    not_current: list[str] = []
    notes: list[str] = []
    erasures: list[Erased] = []


def total_of(parts: dict[str, int], unknown: int) -> AuditedCosts:
    known = sum(parts.values())
    return AuditedCosts(known, None if unknown else known, unknown, parts)


def expiry(valid_until: datetime, now: datetime) -> list[str]:
    return [f"the evidence expired on {valid_until:%Y-%m-%d}"] if now >= valid_until else []
