"""What a rollout allows at this moment: each customer's arm, and a verdict for a deploy tool."""

import logging
import os
import time
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from keptword.core.errors import KeptwordError
from keptword.formats.circumstances import customer_of
from keptword.release.decision import GateVerdict
from keptword.release.outcomes import ArmName
from keptword.release.rollout.plan import HOUR
from keptword.release.rollout.record import RECORD, Action, Record, Stage, read_record

STATUS_SCHEMA = "keptword.rollout-status/1"

_BUCKETS = 10_000


class Status(Struct, kw_only=True):
    """`verdict` says whether the candidate may have the share that was `asked` about."""

    schema: str = STATUS_SCHEMA
    verdict: GateVerdict
    asked: float
    share: float
    stage: Stage
    action: Action
    stale: bool
    baseline: str
    candidate: str
    since: datetime
    looked_at: datetime
    reasons: list[str]


def arm_for(folder: str | os.PathLike[str], user_id: str | int | None) -> ArmName:
    """Whether this customer gets the "candidate" or the "baseline" of the rollout in `folder`.

    A customer keeps the candidate as its share grows. The answer is the baseline for a customer
    with no id, and whenever the rollout is missing, damaged, rolled back or no longer watched.
    """
    try:
        file = Path(folder, RECORD).stat()
        version = (file.st_ino, file.st_mtime_ns, file.st_size)
    except OSError:
        version = None
    record = _record_in(Path(folder), version)
    return arm_in(record, user_id, time.time()) if record else "baseline"


def arm_in(record: Record, user_id: str | int | None, now: float) -> ArmName:
    customer = customer_of({"user_id": str(user_id)})
    if customer is None:
        return "baseline"
    digest = sha256(f"{record.plan.candidate}\n{customer}".encode(errors="replace")).digest()
    bucket = int.from_bytes(digest[:8]) % _BUCKETS
    return "candidate" if bucket < round(_share(record, now) * _BUCKETS) else "baseline"


def status_of(record: Record, now: float, asked: float = 1.0) -> Status:
    """The verdict stays `ship` for as long as the share is allowed, so it can be polled."""
    latest, change, stale = record.latest, record.changes[-1], _is_stale(record, now)
    allowed = not stale and latest.stage != "restricted" and latest.share >= asked
    reasons = latest.reasons
    if latest is not change and latest.stage in ("restricted", "rolled_back"):
        reasons = [*change.reasons, reasons[0]]
    if stale:
        hours = f"{record.plan.stale_after_hours:g} hours"
        reasons = [f"Nobody has looked for over {hours}, so every customer gets the baseline."]
    verdict: GateVerdict = "ship" if allowed else "inconclusive"
    return Status(
        verdict="block" if latest.stage == "rolled_back" else verdict,
        asked=asked,
        share=_share(record, now),
        stage=latest.stage,
        action=latest.action,
        stale=stale,
        baseline=record.plan.baseline,
        candidate=record.plan.candidate,
        since=change.at,
        looked_at=latest.at,
        reasons=reasons,
    )


def _share(record: Record, now: float) -> float:
    return 0.0 if _is_stale(record, now) else record.latest.share


def _is_stale(record: Record, now: float) -> bool:
    unwatched = now - record.latest.at.timestamp() > record.plan.stale_after_hours * HOUR
    return unwatched and record.latest.stage not in ("full", "rolled_back")


@lru_cache(maxsize=16)
def _record_in(folder: Path, version: object) -> Record | None:
    """Each version of the file is read, or complained of, once."""
    try:
        return read_record(folder)
    except (KeptwordError, OSError) as error:
        logging.getLogger("keptword").warning("every customer gets the baseline: %s", error)
        return None
