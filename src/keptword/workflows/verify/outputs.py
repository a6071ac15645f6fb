"""Hands each report of a `verify` to the outputs that were asked for, as it arrives."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from keptword.core.errors import InputError, KeptwordError
from keptword.core.report import Recommendation, Report
from keptword.core.trajectory import Trajectory
from keptword.grading.safely import grading_failure, mask_as_read
from keptword.policy.model import Policy
from keptword.results.summary import Summary, SummaryBuilder
from keptword.runs.layout import encode_line

if TYPE_CHECKING:
    from keptword.views.run.junit import JunitWriter

FailOn = Literal["reject", "review", "never"]

_FAILING: dict[FailOn, tuple[Recommendation, ...]] = {
    "reject": ("reject",),
    "review": ("reject", "review"),
    "never": (),
}


class Outputs(msgspec.Struct, kw_only=True):
    """Reports go to `write_json` if there is one, and otherwise into a summary."""

    show_error: Callable[[KeptwordError], object]
    write_json: Callable[[bytes], object] | None = None
    junit: Path | None = None
    fail_on: FailOn = "reject"
    no_content: bool = False

    @property
    def quote_conversations(self) -> bool:
        return not self.no_content and (self.write_json is None or self.junit is not None)


class Results:
    """What a `verify` has found so far."""

    def __init__(self, outputs: Outputs, policy: Policy, junit: "JunitWriter | None") -> None:
        self._outputs = outputs
        self._policy = policy
        self._junit = junit
        self._summary = SummaryBuilder()
        self._recommendations: Counter[Recommendation] = Counter()
        self._unreadable = 0
        self._tools: set[str] = set()
        self.errors = 0

    @property
    def conversations(self) -> int:
        return self._recommendations.total()

    @property
    def failed(self) -> bool:
        return any(self._recommendations[name] for name in _FAILING[self._outputs.fail_on])

    def summary(self) -> Summary:
        return self._summary.summary(self._unreadable)

    def policy_warnings(self) -> list[str]:
        from keptword.policy.warnings import policy_warnings

        return policy_warnings(self._policy, self._tools) if self.conversations else []

    def add_report(self, report: Report, line: bytes, load: Callable[[], Trajectory]) -> None:
        """`line` is the report encoded; `load` is called only if the conversation is quoted."""
        self._recommendations[report.release_recommendation] += 1
        if failure := grading_failure(report):
            where = f"{report.source.file}, conversation {report.trajectory_id}"
            self._add_error(KeptwordError(failure, where, "Please report this fault."))
        masked = None
        if self._outputs.no_content:
            from keptword.results.no_content import without_content

            report = without_content(report)
            line = encode_line(report)
        elif self._outputs.quote_conversations:
            masked = cache(lambda: mask_as_read(load(), self._policy))
        if self._outputs.write_json:
            self._outputs.write_json(line)
        else:
            self._summary.add(report, masked)
        if self._junit:
            self._junit.add(report, masked)

    def add_unreadable(self, error: InputError) -> None:
        self._unreadable += 1
        self._add_error(error)

    def add_tools(self, names: Iterable[str]) -> None:
        self._tools.update(names)

    def _add_error(self, error: KeptwordError) -> None:
        self.errors += 1
        self._outputs.show_error(error)
        if self._junit:
            self._junit.add_error(error)


@contextmanager
def open_results(outputs: Outputs, policy: Policy) -> Iterator[Results]:
    if outputs.junit is None:
        yield Results(outputs, policy, None)
        return
    from keptword.views.run.junit import JunitWriter

    with JunitWriter(outputs.junit, outputs.fail_on) as junit:
        yield Results(outputs, policy, junit)
