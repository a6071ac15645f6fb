"""`keptword verify`: logs to reports."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from keptword.cli.judge_options import show_dry_run, show_judging, with_judge_options
from keptword.cli.options import FormatOption, JsonOption, LogPaths, NoContentOption, PolicyOption
from keptword.cli.output import prepare_output, print_error, warn
from keptword.core.errors import ConfigError
from keptword.grading.judging.options import JudgeOptions, Selection

if TYPE_CHECKING:
    from keptword.workflows.verify.outputs import Outputs, Results
    from keptword.workflows.verify.request import VerifyRequest


class FailOn(StrEnum):
    reject = "reject"
    review = "review"
    never = "never"


OutOption = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="RUN",
        help="Keep the reports, their evidence and report.html in this folder, or resume it.",
    ),
]
JunitOption = Annotated[
    Path | None, typer.Option("--junit", metavar="FILE", help="Also write JUnit XML for CI.")
]
FailOnOption = Annotated[
    FailOn, typer.Option("--fail-on", help="The mildest recommendation that gives exit code 1.")
]
WorkersOption = Annotated[
    int | None,
    typer.Option(
        "--workers",
        metavar="N",
        min=1,
        max=1024,
        help="Processes to grade in. A large input uses every core by default.",
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="URL", help="Grade on the Dask cluster at this address."),
]
DoubtfulOption = Annotated[
    bool,
    typer.Option(
        "--judge-doubtful", help="Judge only the conversations in which code is in doubt."
    ),
]
SampleOption = Annotated[
    float | None,
    typer.Option(
        "--judge-sample",
        metavar="SHARE",
        help="Judge only this share, such as 0.1; with --judge-doubtful, of the others.",
    ),
]


@with_judge_options
def verify(
    paths: LogPaths,
    policy: PolicyOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
    junit: JunitOption = None,
    fail_on: FailOnOption = FailOn.reject,
    no_content: NoContentOption = False,
    format: FormatOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    judge_doubtful: DoubtfulOption = False,
    judge_sample: SampleOption = None,
    *,
    judge: JudgeOptions,
) -> None:
    """Say which conversations went wrong, where and why.

    Exit code: 0 if nothing is rejected, 1 if something is, 2 if some input cannot be read.
    """
    from keptword.checks.policies import open_policy
    from keptword.formats.files import log_files
    from keptword.formats.registry import formats_named
    from keptword.workflows.verify.outputs import Outputs
    from keptword.workflows.verify.request import VerifyRequest

    if workers is not None and scheduler is not None:
        raise ConfigError("--workers and --scheduler both say where to grade", remedy="Give one.")
    if junit is not None:
        prepare_output(junit, rb"<testsuite", "JUnit XML")
    formats_named(format)
    request = VerifyRequest(
        files=log_files(paths),
        policy=open_policy(policy),
        format=format,
        workers=workers,
        scheduler=scheduler,
        judge=_selecting(judge, judge_doubtful, judge_sample).reusing_runs_among(paths),
        show_judging=show_judging,
    )
    if judge.dry_run:
        raise typer.Exit(_dry_run(request, as_json))
    outputs = Outputs(
        show_error=print_error,
        write_json=sys.stdout.buffer.write if as_json else None,
        junit=junit,
        fail_on=fail_on.value,
        no_content=no_content,
    )
    results = _results(request, outputs, out)
    for warning in results.policy_warnings():
        warn(warning)
    if results.conversations and not as_json:
        from keptword.views.run.terminal import print_summary

        print_summary(results.summary(), out)
    raise typer.Exit(2 if results.errors else 1 if results.failed else 0)


def _selecting(judge: JudgeOptions, doubtful: bool, share: float | None) -> JudgeOptions:
    if not doubtful and share is None:
        return judge
    if judge.model is None:
        flag = "--judge-doubtful" if doubtful else "--judge-sample"
        raise ConfigError(f"{flag} needs a judge", remedy="Give --judge PROVIDER/MODEL.")
    if share is not None and not 0 < share <= 1:
        remedy = "Give a share above 0 and up to 1, such as 0.1."
        raise ConfigError(f"{share:g} is out of range", "--judge-sample", remedy)
    return replace(judge, selection=None if share == 1 else Selection(doubtful, share or 0.0))


def _results(request: "VerifyRequest", outputs: "Outputs", out: Path | None) -> "Results":
    # A policy's own checks may print, and that must not end up among the reports.
    with redirect_stdout(sys.stderr):
        if out is None:
            from keptword.workflows.verify.request import verify_live

            return verify_live(request, outputs)
        from keptword.workflows.verify.stored import verify_into_run

        return verify_into_run(request, outputs, out)


def _dry_run(request: "VerifyRequest", as_json: bool) -> int:
    """Show what the judge would be sent, and return the exit code."""
    from keptword.cli.logs import ReadableLogs

    logs = ReadableLogs(request.files, request.format)
    show_dry_run(request.judge, request.policy, logs, as_json)
    return 2 if logs.any_unreadable else 0
