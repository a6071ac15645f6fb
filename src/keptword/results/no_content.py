"""`--no-content`: verdicts that can be published, because they hold nothing that was said."""

from msgspec.structs import replace

from keptword.core.report import Evidence, Report
from keptword.results.causes import cause_title

_HIDDEN_ERROR = "the harness could not finish the conversation"


def without_content(report: Report) -> Report:
    """Keep verdicts, ids, turns and check ids; drop every field that can hold a log's values."""
    dimensions = [
        replace(result, evidence=[_bare(item) for item in result.evidence])
        for result in report.dimensions
    ]
    error = None if report.error is None else _HIDDEN_ERROR
    return replace(report, dimensions=dimensions, metadata={}, error=error)


def _bare(evidence: Evidence) -> Evidence:
    # A subject is usually a tool's name, but a field's path can hold a customer's id or email.
    return replace(evidence, quote=None, detail=cause_title(evidence.check), subject=None)
