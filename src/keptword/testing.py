"""The assertion for other people's tests. It needs no plugin, and works under any runner."""

from typing import Literal

from keptword.api import Conversations, PathLike, policy_at, read_source
from keptword.core.errors import ConfigError, InputError
from keptword.core.report import Report
from keptword.core.text import counted, one_line
from keptword.grading.safely import grade_safely, grading_failure, mask_as_read
from keptword.views.excerpts import explain

_MOST_EXPLAINED = 5


def assert_kept_word(
    source: Conversations,
    *,
    policy: PathLike | None = None,
    fail_on: Literal["reject", "review"] = "reject",
) -> list[Report]:
    """Fail, showing the offending words, if a conversation is rejected; else return the reports.

    `source` and `policy` are as for `verify`. With `fail_on="review"`, only `accept` passes.
    Input that cannot be read raises `InputError`.
    """
    # Pytest leaves this frame out of its report, and with it the unmasked arguments.
    __tracebackhide__ = True
    if fail_on not in ("reject", "review"):
        raise ConfigError(f"fail_on is {fail_on!r}", remedy='Give "reject" or "review".')
    rules = policy_at(policy)
    reports, explanations = [], []
    failures = 0
    for item in read_source(source, None):
        if isinstance(item, InputError):
            raise item
        report = grade_safely(item, rules)
        reports.append(report)
        if report.release_recommendation in ("reject", fail_on) or grading_failure(report):
            failures += 1
            if failures <= _MOST_EXPLAINED:
                heading = f"{one_line(report.trajectory_id)}: {report.release_recommendation}"
                explanations.append(f"{heading}\n{explain(report, mask_as_read(item, rules))}")
    if failures > _MOST_EXPLAINED:
        explanations.append(f"… and {counted(failures - _MOST_EXPLAINED, 'more conversation')}")
    if failures:
        raise AssertionError("\n\n".join(explanations))
    return reports
