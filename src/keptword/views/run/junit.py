"""JUnit XML: one test case for each conversation, written as the reports arrive."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Self

from keptword.core.errors import ConfigError, KeptwordError
from keptword.core.report import Report
from keptword.core.text import clean, one_line
from keptword.results.summary import MaskedTrajectory
from keptword.runs.layout import removed_on_failure
from keptword.views.excerpts import explain

_FAILING = {"reject": ("reject",), "review": ("reject", "review"), "never": ("reject",)}


class JunitWriter:
    """A rejection is a failure. A `review` is skipped, never passed, unless it fails the build.

    The totals open the file, so cases wait in a temporary file until the last is known.
    """

    def __init__(self, path: Path, fail_on: str = "reject") -> None:
        self._path = path
        self._failing = _FAILING[fail_on]
        self._counts: Counter[str] = Counter()
        self._is_cut_short = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("a").close()
        except OSError as error:
            problem = f"cannot write the JUnit file: {error.strerror}"
            raise ConfigError(problem, str(path), "Give --junit a path to a file.") from error
        self._cases = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        with self._writing(), self._cases:
            if self._is_cut_short:
                return
            if error is not None:
                # Without this case, the part that was finished would read as a whole, green run.
                self._write("keptword", "run", "error", "the run stopped before its end")
            self._finish()

    def add(
        self, report: Report, masked: MaskedTrajectory | None = None, outcome: str | None = None
    ) -> None:
        """`outcome` replaces the usual one of a conversation that is not accepted."""
        group = ".".join(filter(None, [Path(report.source.file).stem or "keptword", report.arm]))
        name = report.trajectory_id
        if report.trial is not None:
            name += f" [trial {report.trial}]"
        recommendation = report.release_recommendation
        if recommendation == "accept":
            self._write(group, name)
            return
        reasons = report.review.reasons or [f"{name} failed" for name in report.critical_failures]
        outcome = outcome or ("failure" if recommendation in self._failing else "skipped")
        body = explain(report, masked() if masked else None)
        self._write(group, name, outcome, f"{recommendation}: {'; '.join(reasons)}", body)

    def add_decision(self, verdict: str, reasons: list[str]) -> None:
        outcome = {"ship": "", "block": "failure", "inconclusive": "error"}[verdict]
        self._write("keptword", "gate", outcome, f"{verdict}: {reasons[0]}", "\n".join(reasons))

    def add_error(self, error: KeptwordError) -> None:
        self._write("keptword", error.where or "input", "error", error.problem, str(error))

    def _write(
        self, group: str, name: str, outcome: str = "", message: str = "", body: str = ""
    ) -> None:
        self._counts[outcome] += 1
        case = f'<testcase classname="{_attribute(group)}" name="{_attribute(name)}"'
        if outcome:
            text = escape(clean(body), quote=False)
            case += f'><{outcome} message="{_attribute(message)}">{text}</{outcome}></testcase>'
        else:
            case += "/>"
        try:
            self._cases.write(case + "\n")
        except OSError:
            with self._writing():
                raise

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Leaves no file at all: half of this one, or the last run's, could read as green."""
        try:
            with removed_on_failure(self._path):
                yield
        except OSError as error:
            self._is_cut_short = True
            problem = f"cannot write the JUnit file: {error.strerror}"
            remedy = f"It needs room there and in {tempfile.gettempdir()}."
            raise ConfigError(problem, str(self._path), remedy) from error

    def _finish(self) -> None:
        counts = self._counts
        totals = (
            f'tests="{counts.total()}" failures="{counts["failure"]}" errors="{counts["error"]}"'
        )
        with self._path.open("w", encoding="utf-8") as file:
            file.write(f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {totals}>\n')
            file.write(f'<testsuite name="keptword" {totals} skipped="{counts["skipped"]}">\n')
            self._cases.seek(0)
            shutil.copyfileobj(self._cases, file)
            file.write("</testsuite>\n</testsuites>\n")


def _attribute(text: str) -> str:
    return escape(one_line(text, 500))
