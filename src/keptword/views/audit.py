"""What `audit` found, as data and for the terminal."""

from typing import Literal

from msgspec import Struct

from keptword.llm.prices import format_dollars
from keptword.views.console import safe_console
from keptword.views.naming import date_and_time
from keptword.views.text import counted, one_line

_MOST_SHOWN = 10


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


def print_audit(audit: Audit) -> None:
    console = safe_console()

    def section(heading: str, style: str, lines: list[str]) -> None:
        console.print(heading, style=style, soft_wrap=True)
        for line in lines[:_MOST_SHOWN]:
            console.print(f"  {one_line(line, 400)}", soft_wrap=True)
        if len(lines) > _MOST_SHOWN:
            console.print(f"  --json lists {len(lines) - _MOST_SHOWN:,} more.", style="muted")

    if audit.intact:
        section("Intact", "pass", _confirmed(audit))
    else:
        section("Audit failed", "fail", [f"{item.file}: {item.detail}" for item in audit.problems])
    if audit.current is not None:
        standing = ("Current", "pass") if audit.current else ("Not current", "uncertain")
        section(*standing, audit.not_current)
    if audit.regrade and (changed := audit.regrade.changed_verdicts):
        heading = (
            f"keptword {audit.regrade.version} changes {counted(len(changed), 'verdict')} "
            f"that {one_line(audit.regrade.stored_version)} gave"
        )
        lines = [f"{c.trajectory_id}: {c.dimension} was {c.stored}, now {c.now}" for c in changed]
        section(heading, "uncertain", lines)
    if audit.erasures:
        section("Erased", "unchecked", [*map(describe_erased, audit.erasures)])
    if audit.notes:
        section("Not covered", "unchecked", audit.notes)
    if audit.digest:
        console.print(f"Digest: {audit.digest}", soft_wrap=True)


def describe_erased(item: Erased) -> str:
    lost = counted(item.conversations, "conversation")
    return f"{lost} on {date_and_time(item.at)}, when the digest was {item.earlier_digest}."


def _confirmed(audit: Audit) -> list[str]:
    lines = [f"{audit.hashes_confirmed:,} hashes match."]
    if regrade := audit.regrade:
        is_same = regrade.version == regrade.stored_version
        result = "giving the same findings" if is_same else "by another version of keptword"
        regraded = counted(regrade.conversations, "conversation")
        lines.append(f"{regraded} regraded with no model call, {result}.")
    if costs := audit.costs:
        known = format_dollars(costs.known_subtotal_micro_usd)
        if costs.complete_micro_usd is None:
            unknown = counted(costs.unknown_parts, "unknown cost")
            lines.append(f"The known costs add up to {known}. With {unknown}, there is no total.")
        else:
            lines.append(f"The costs add up to {known}.")
    return lines
