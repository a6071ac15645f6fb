"""Sets single findings aside, each known by a fingerprint of the conversation that led to it."""

import math
import re
from collections.abc import Callable
from functools import cache

from keptword.core.hashing import hash_value
from keptword.core.report import Dimension, Evidence, Report
from keptword.core.trajectory import Trajectory
from keptword.core.verdicts import decide_dimension, with_dimensions
from keptword.policy.levels import set_aside
from keptword.policy.model import Policy

_FOLDER = re.compile(r"\A.*[\\/](?=.*#\d+\Z)")
_DIGITS = 16


def with_dismissals(report: Report, policy: Policy, masked: Callable[[], Trajectory]) -> Report:
    """Takes a masked report. `masked` is called only if a dismissal names this conversation."""
    if not policy.dismissed:
        return report
    name = lasting_id(report.trajectory_id)
    reasons = {
        (entry.check, entry.finding): entry.reason
        for entry in policy.dismissed
        if entry.conversation == name
    }
    if not reasons:
        return report
    masked = cache(masked)

    def considered(item: Evidence, dimension: Dimension) -> Evidence:
        reason = can_be_dismissed(item) and reasons.get((item.check, fingerprint(item, masked())))
        return set_aside(item, dimension, f"Dismissed ({reason})") if reason else item

    dimensions = [
        decide_dimension(old.dimension, [considered(item, old.dimension) for item in old.evidence])
        for old in report.dimensions
    ]
    return with_dimensions(report, dimensions)


def can_be_dismissed(item: Evidence) -> bool:
    """What was not checked has not been found, rightly or wrongly."""
    return item.verdict in ("fail", "uncertain") and not item.unchecked


def lasting_id(trajectory_id: str) -> str:
    """An id that was made of a file's path and a position outlasts a move to another folder."""
    return _FOLDER.sub("", trajectory_id)


def fingerprint(item: Evidence, masked: Trajectory) -> str:
    """Covers the finding and all that was said and done up to it, but not our words for it.

    It is of the masked conversation, since a short secret could be guessed from its hash.
    Stored policies hold it, so it must never change.
    """
    end = item.turn or math.inf
    said = [m for m in masked.messages if m.role != "tool" and m.turn <= end]
    past: list[object] = [(m.turn, m.role, m.content) for m in said]
    past += [(c.turn, c.name, c.arguments, c.result) for c in masked.tool_calls if c.turn <= end]
    # With neither words nor a call to point at, only the detail tells two findings apart.
    place = item.detail if item.quote is None and item.call is None else [item.quote, item.call]
    digest = hash_value([item.check, item.turn, item.subject, place, past])
    # The letter keeps YAML from reading a number.
    return "f" + digest.partition(":")[2][: _DIGITS - 1]
