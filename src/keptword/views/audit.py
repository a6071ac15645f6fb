"""What `audit` found, for the terminal."""

from keptword.core.catalog import dimension_label
from keptword.core.text import counted, one_line
from keptword.llm.prices import format_dollars
from keptword.results.audit import Audit, Erased
from keptword.views.naming import date_and_time
from keptword.views.output.console import safe_console

_MOST_SHOWN = 10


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
        lines = [
            f"{c.trajectory_id}: {dimension_label(c.dimension)} was {c.stored}, now {c.now}"
            for c in changed
        ]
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
