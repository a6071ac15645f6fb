"""Runs a policy's own Python functions, and turns what they return into evidence."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from keptword.checks.calls import with_readings
from keptword.checks.timeline import Timeline
from keptword.core.report import Evidence
from keptword.policy.custom import load_function
from keptword.policy.model import CustomCheck


def run_custom_check(check: CustomCheck, timeline: Timeline) -> Iterator[Evidence]:
    """None and True pass. False, or text that says what is wrong, fails. Evidence stands as is."""
    function = load_function(check.function, timeline.policy)
    returned = function(with_readings(timeline.trajectory))
    several = isinstance(returned, Iterable) and not isinstance(returned, str | dict)
    for finding in returned if several else [returned]:
        if finding is not None and finding is not True:
            yield _as_evidence(check, finding)


def _as_evidence(check: CustomCheck, finding: Any) -> Evidence:
    if finding is False:
        finding = f"{check.function} returned False"
    if isinstance(finding, str):
        return Evidence(check=check.id, verdict="fail", detail=finding)
    if not isinstance(finding, Evidence):
        raise TypeError(f"it gave {type(finding).__name__}, not text, a bool, Evidence or None")
    evidence = msgspec.convert(msgspec.structs.asdict(finding) | {"check": check.id}, Evidence)
    if evidence.verdict == "not_applicable" and check.dimension != "task_resolution":
        raise ValueError("only task_resolution can be not_applicable")
    return evidence
