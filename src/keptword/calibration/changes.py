"""The verdicts that another policy changes, and what the labels say of each change."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

from keptword.core.report import Dimension, DimensionResult, Recommendation, Report, Verdict

_SEVERITY: dict[Verdict, int] = {"pass": 0, "not_applicable": 0, "uncertain": 1, "fail": 2}

Agreement = Literal["agrees", "disagrees"]


class Change(Struct, kw_only=True):
    """`checks` are those whose findings came or went. A change `agrees` if it nears the label."""

    trajectory_id: str
    position: int
    dimension: Dimension
    was: Verdict
    now: Verdict
    checks: list[str]
    label: Verdict | None
    agreement: Agreement | None


class PolicyChanges(Struct, kw_only=True):
    """`to_judge_again` counts the judged conversations that were compared without the judge."""

    schema: str = "keptword.policy-changes/1"
    conversations: int = 0
    recommendations_were: Counter[Recommendation] = field(default_factory=Counter)
    recommendations_now: Counter[Recommendation] = field(default_factory=Counter)
    to_judge_again: int = 0
    changes: list[Change] = []

    def add(self, was: Report, now: Report, labels: Mapping[str, Verdict]) -> None:
        """Takes the conversations in the run's order."""
        self.changes += [
            Change(
                trajectory_id=now.trajectory_id,
                position=self.conversations,
                dimension=new.dimension,
                was=old.verdict,
                now=new.verdict,
                checks=sorted({check for check, _ in _findings(old) ^ _findings(new)}),
                label=(label := labels.get(new.dimension)),
                agreement=label and _agreement(old.verdict, new.verdict, label),
            )
            for old, new in zip(was.dimensions, now.dimensions, strict=True)
            if old.verdict != new.verdict
        ]
        self.recommendations_were[was.release_recommendation] += 1
        self.recommendations_now[now.release_recommendation] += 1
        self.conversations += 1

    def count(self, agreement: Agreement | None) -> int:
        return sum(change.agreement == agreement for change in self.changes)


def _findings(result: DimensionResult) -> set[tuple[str, Verdict]]:
    return {(item.check, item.verdict) for item in result.evidence if _SEVERITY[item.verdict]}


def _agreement(was: Verdict, now: Verdict, label: Verdict) -> Agreement:
    def distance(verdict: Verdict) -> tuple[int, bool]:
        return abs(_SEVERITY[verdict] - _SEVERITY[label]), verdict != label

    return "agrees" if distance(now) < distance(was) else "disagrees"
