"""Applies a policy's check levels and waivers to evidence."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from msgspec.structs import replace

from keptword.core.report import Dimension, Evidence
from keptword.policy.model import Policy, Waiver


def apply_levels(
    policy: Policy, dimension: Dimension, evidence: Iterable[Evidence]
) -> list[Evidence]:
    """Drop the checks that are off, turn findings down or up, and mark the waived ones."""
    if not policy.checks and not policy.waivers:
        return list(evidence)
    return [
        _adjusted(policy, dimension, item)
        for item in evidence
        if policy.checks.get(item.check) != "off"
    ]


def set_aside(item: Evidence, dimension: Dimension, why: str) -> Evidence:
    """An outcome whose failure is set aside has not been shown to be right."""
    verdict = "not_applicable" if dimension == "task_resolution" else "pass"
    return replace(item, verdict=verdict, detail=f"{why}: {item.detail}", unchecked=False)


def is_set_aside(item: Evidence) -> bool:
    is_cleared = item.verdict in ("pass", "not_applicable")
    return is_cleared and item.detail.startswith(("Waived until ", "Dismissed ("))


def _adjusted(policy: Policy, dimension: Dimension, item: Evidence) -> Evidence:
    if item.verdict not in ("fail", "uncertain"):
        return item
    for waiver in policy.waivers:
        if _covers(waiver, item):
            return set_aside(item, dimension, f"Waived until {waiver.expires} ({waiver.reason})")
    level = policy.checks.get(item.check)
    if level is None or item.unchecked:
        return item
    return replace(item, verdict="fail" if level == "fail" else "uncertain")


def _covers(waiver: Waiver, item: Evidence) -> bool:
    if waiver.check != item.check:
        return False
    subject = item.subject or ""
    return waiver.subject in (None, subject) or fnmatchcase(subject, waiver.subject or "")
