"""Excerpts and findings as plain text, for a terminal or a failed test."""

from keptword.core.report import Evidence, Report
from keptword.core.text import counted, one_line
from keptword.core.trajectory import Trajectory
from keptword.results.causes import STATUSES, cause_title, findings
from keptword.results.excerpt import ExcerptLine, excerpt, quoted_line

MARK_OPEN, MARK_CLOSE = ">>>", "<<<"
_MOST_FINDINGS = 20


def line_label(line: ExcerptLine) -> str:
    return f"{line.turn:>3} {line.speaker:<8}"


def marked_words(line: ExcerptLine) -> str:
    """The offending words between marks that survive a pipe and a screen without colour."""
    return f"{MARK_OPEN}{line.marked}{MARK_CLOSE}" if line.marked else ""


def excerpt_text(lines: list[ExcerptLine]) -> str:
    return "\n".join(
        f"{line_label(line)} | {line.before}{marked_words(line)}{line.after}" for line in lines
    )


def explain(report: Report, masked: Trajectory | None) -> str:
    """The findings of one report as plain text, worst first."""
    found = sorted(findings(report), key=lambda pair: STATUSES.index(pair[0].status))
    blocks = []
    for cause, evidence in found[:_MOST_FINDINGS]:
        title = one_line(cause_title(cause.check))
        block = [f"{cause.status.upper()} {cause.dimension}: {title} [{one_line(cause.check)}]"]
        if masked and (lines := excerpt(masked, evidence)):
            block.append(excerpt_text(lines))
        elif evidence.quote:
            block.append(excerpt_text([quoted_line(evidence.turn or 0, None, evidence.quote)]))
        block.append(f"    {why(evidence)}")
        blocks.append("\n".join(block))
    if len(found) > _MOST_FINDINGS:
        blocks.append(f"… and {counted(len(found) - _MOST_FINDINGS, 'more finding')}")
    return "\n\n".join(blocks) or one_line("; ".join(report.review.reasons), 500)


def why(evidence: Evidence) -> str:
    where = f"turn {evidence.turn}: " if evidence.turn else ""
    return where + one_line(evidence.detail, 400)
