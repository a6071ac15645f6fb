"""What a run did not check, and how to switch each part on."""

from typing import NamedTuple

from keptword.core.catalog import CHECKS
from keptword.results.summary import Cause, Summary


class Gap(NamedTuple):
    conversations: int
    what: str
    remedy: str


def gaps(summary: Summary) -> list[Gap]:
    # One cause, such as an uncovered language, can leave several dimensions unchecked.
    by_check: dict[str, Gap] = {}
    for cause in summary.causes:
        if cause.status == "unchecked":
            gap = Gap(cause.conversations, _described(cause), cause.remedy or "")
            by_check.setdefault(cause.check, gap)
    found = list(by_check.values())
    if no_outcome := summary.dimensions["task_resolution"]["not_applicable"]:
        info = CHECKS["no-ground-truth"]
        found.append(Gap(no_outcome, info.title, info.remedy or ""))
    if not summary.judged:
        what = "No model judged tone and free-text statements"
        found.append(Gap(summary.conversations, what, "Add --judge PROVIDER/MODEL."))
    elif unjudged := summary.conversations - summary.judged:
        found.append(Gap(unjudged, "The judge was not sent these conversations", ""))
    return found


def _described(cause: Cause) -> str:
    """A user's own rule has no remedy in the catalog, so its example says what went wrong."""
    detail = cause.example.evidence.detail.rstrip(".")
    if cause.remedy is None and detail != cause.title:
        return f"{cause.title}: {detail}"
    return f"{cause.title} ({', '.join(cause.subjects)})" if cause.subjects else cause.title
