"""What a finished experiment came to, read from its folder."""

from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from keptword.core.report import Report
from keptword.llm.costs import Costs, read_costs
from keptword.release.decision import Decision
from keptword.results.no_content import without_content
from keptword.results.summary import Summary, SummaryBuilder
from keptword.runs.layout import SUMMARY
from keptword.runs.reader import Run
from keptword.runs.seal import read_seal
from keptword.workflows.compare.comparison import compare_run

EXPERIMENT_SCHEMA = "keptword.experiment/1"


class Result(msgspec.Struct, kw_only=True):
    """`unknowns` counts the trials whose outcome is unknown, by cause."""

    schema: str = EXPERIMENT_SCHEMA
    run: str
    digest: str
    summary: Summary
    costs: Costs | None
    unknowns: dict[str, int]
    decision: Decision | None

    def flattened(self) -> dict[str, Any]:
        """With the decision's fields at the top, where `compare --json` has them."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return {**(fields.pop("decision") or {}), **fields}


def read_result(folder: Path, *, content: bool = True) -> Result:
    run = Run(folder)
    reports = [report if content else without_content(report) for report in run.reports()]
    summary = run.read_json(SUMMARY, Summary) if content else _summary_of(reports)
    return Result(
        run=str(folder),
        digest=read_seal(folder).digest,
        summary=summary,
        costs=read_costs(folder),
        unknowns=dict(Counter(report.error for report in reports if report.error).most_common()),
        decision=compare_run(run).decision if len(summary.arms) > 1 else None,
    )


def _summary_of(reports: list[Report]) -> Summary:
    builder = SummaryBuilder()
    for report in reports:
        builder.add(report)
    return builder.summary()
