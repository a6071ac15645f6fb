"""Holds the reports to the evidence, and the summary and the decision to the reports."""

from collections.abc import Iterator
from typing import Any

import msgspec

from keptword.core.report import Report
from keptword.core.version import VERSION
from keptword.grading.regrader import Regrader
from keptword.policy.model import Policy
from keptword.results.audit import ChangedVerdict, Problem, Regrade
from keptword.results.summary import SummaryBuilder, Tally
from keptword.runs import layout
from keptword.runs.manifest import differences
from keptword.runs.reader import Run
from keptword.views.output.progress import progress

_DECIDED = ("verdict", "clusters")
# The other fields of a piece of evidence only put the finding into words.
_FINDING = "check verdict turn call subject unchecked confidence advisory receipt".split()


class Regrading:
    """With another version of the verifier, other findings go to `result` and are no problem.

    `reworded` counts the reports of this version that differ in their wording alone.
    """

    def __init__(self, run: Run, policy: Policy) -> None:
        self._run = run
        self._policy = policy
        self.result = Regrade(run.manifest.verifier_version, VERSION)
        self.reworded = 0

    def problems(self) -> Iterator[Problem]:
        regrader = Regrader(self._run, self._policy)
        summary = SummaryBuilder()
        with progress("Regrading", len(self._run)) as advance:
            for position, (trajectory, stored) in enumerate(self._run.pairs()):
                report = regrader.regrade(trajectory, stored)
                if not regrader.is_same_version:
                    self.result.changed_verdicts += _changed_verdicts(position, stored, report)
                elif report != stored:
                    yield from self._report_problems(position, stored, report)
                summary.add(stored)
                self.result.conversations += 1
                advance(1)
        yield from self._summary_problems(summary)
        yield from self._decision_problems()

    def _report_problems(self, position: int, stored: Report, report: Report) -> Iterator[Problem]:
        if found := differences(_findings(stored), _findings(report)):
            yield _other_report(position, stored, report, found[0])
        else:
            self.reworded += 1

    def _summary_problems(self, builder: SummaryBuilder) -> Iterator[Problem]:
        stored = self._run.read_json(layout.SUMMARY, dict[str, Any])
        counted = msgspec.to_builtins(builder.summary())
        yield from _disagreement(
            layout.SUMMARY, stored, counted, (*Tally.__struct_fields__, "arms")
        )

    def _decision_problems(self) -> Iterator[Problem]:
        if self._run.manifest.kind == "experiment" and (self._run.path / layout.DECISION).is_file():
            from keptword.workflows.compare.comparison import compare_run

            decided = msgspec.to_builtins(compare_run(self._run).decision)
            stored = self._run.read_json(layout.DECISION, dict[str, Any])
            yield from _disagreement(layout.DECISION, stored, decided, _DECIDED)


def _disagreement(
    name: str, stored: dict[str, Any], computed: dict[str, Any], fields: tuple[str, ...]
) -> Iterator[Problem]:
    parts = ({field: source.get(field) for field in fields} for source in (stored, computed))
    if found := differences(*parts):
        yield Problem(name, f"does not follow from the reports: {found[0]}")


def _findings(report: Report) -> dict[str, Any]:
    """The report as JSON data, without its wording."""
    data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(report))
    del data["schema"], data["review"]["reasons"]
    for result in data["dimensions"]:
        result["evidence"] = [{key: e.get(key) for key in _FINDING} for e in result["evidence"]]
    return data


def _other_report(position: int, stored: Report, report: Report, difference: str) -> Problem:
    for change in _changed_verdicts(position, stored, report)[:1]:
        difference = f"{change.dimension} was {change.stored}, now {change.now}"
    where = f"line {position + 1} ({stored.trajectory_id})"
    return Problem(layout.REPORTS, f"{where} is not what the evidence gives: {difference}")


def _changed_verdicts(position: int, stored: Report, report: Report) -> list[ChangedVerdict]:
    return [
        ChangedVerdict(position, stored.trajectory_id, old.dimension, old.verdict, new.verdict)
        for old, new in zip(stored.dimensions, report.dimensions, strict=False)
        if old.verdict != new.verdict
    ]
