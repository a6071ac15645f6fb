"""`keptword compare`: the release gate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keptword.cli.options import (
    GATE_EXIT_CODES,
    FormatOption,
    GateOption,
    JsonOption,
    MarginOption,
    MetricOption,
    NoContentOption,
    PolicyOption,
    SequentialOption,
    SmallSuiteOption,
    gate_overrides,
)
from keptword.cli.output import prepare_output, print_error, print_json
from keptword.core.errors import ConfigError

if TYPE_CHECKING:
    from keptword.workflows.compare.arms import Split

_MARKDOWN_SIGN = rb"\A## \S+ (Ship|Block|Inconclusive): "
_PAGE_SIGN = rb"<title>Release gate: "

BaselineArgument = Annotated[
    str,
    typer.Argument(
        metavar="BASELINE",
        help="A run, a log or an outcome table. Alone, it holds both arms.",
        show_default=False,
    ),
]
CandidateArgument = Annotated[
    str | None,
    typer.Argument(metavar="[CANDIDATE]", help="The new version's, likewise.", show_default=False),
]
UnpairedOption = Annotated[
    bool,
    typer.Option("--unpaired", help="Compare live traffic, in which the arms share no case."),
]
ByOption = Annotated[
    str | None,
    typer.Option(
        "--by",
        metavar="FIELD",
        help="Likewise, for one input in which this field, such as release, parts the arms.",
    ),
]
BaselineValueOption = Annotated[
    str | None, typer.Option("--baseline", metavar="A", help="With --by, the baseline's value.")
]
CandidateValueOption = Annotated[
    str | None, typer.Option("--candidate", metavar="B", help="With --by, the candidate's value.")
]
LabelsOption = Annotated[
    Path | None,
    typer.Option(
        "--labels",
        metavar="FILE",
        help="People's answers on a random sample, as CSV, in place of a run's own labels.",
    ),
]
MarkdownOption = Annotated[
    Path | None,
    typer.Option("--markdown", metavar="FILE", help="Also write a summary for a pull request."),
]
HtmlOption = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Also write a page with the cases that flipped."),
]


def compare(
    baseline: BaselineArgument,
    candidate: CandidateArgument = None,
    unpaired: UnpairedOption = False,
    by: ByOption = None,
    baseline_value: BaselineValueOption = None,
    candidate_value: CandidateValueOption = None,
    metric: MetricOption = None,
    margin: MarginOption = None,
    sequential: SequentialOption = False,
    small_suite: SmallSuiteOption = False,
    gate: GateOption = None,
    policy: PolicyOption = None,
    labels: LabelsOption = None,
    as_json: JsonOption = False,
    markdown: MarkdownOption = None,
    html: HtmlOption = None,
    no_content: NoContentOption = False,
    format: FormatOption = None,
) -> None:
    """Say whether the candidate may replace the baseline.

    Exit code: 0 to ship, 1 to block, 3 if inconclusive, 2 if some input cannot be read.
    """
    from keptword.workflows.compare import comparison
    from keptword.workflows.compare.arms import CompareRequest, open_arms

    request = CompareRequest(
        paths=[baseline] if candidate is None else [baseline, candidate],
        gate_file=gate,
        overrides=gate_overrides(metric, margin, sequential, small_suite),
        policy_file=policy,
        format=format,
        unpaired=unpaired or by is not None,
        split=_split(by, baseline_value, candidate_value, two_inputs=candidate is not None),
    )
    for output, sign in ((markdown, _MARKDOWN_SIGN), (html, _PAGE_SIGN)):
        if output:
            _refuse_if_sealed(output)
            prepare_output(output, sign, "an earlier decision")
    with open_arms(request) as arms:
        for error in arms.errors:
            print_error(error)
        result = comparison.compare(arms, labels)
        if markdown:
            result.write_markdown(markdown)
        if html:
            result.write_page(html, content=not no_content)
    if as_json:
        print_json(result.decision)
    else:
        from keptword.views.release.terminal import print_decision

        print_decision(result.decision)
    raise typer.Exit(2 if arms.errors else GATE_EXIT_CODES[result.decision.verdict])


def _split(
    field: str | None, baseline: str | None, candidate: str | None, two_inputs: bool
) -> "Split | None":
    from keptword.workflows.compare.arms import Split

    if field is None and baseline is None and candidate is None:
        return None
    remedy = "Write it as: keptword compare INPUT --by release --baseline v1 --candidate v2."
    if field is None or baseline is None or candidate is None or two_inputs:
        problem = "--by, --baseline and --candidate go together, and with one input"
        raise ConfigError(problem, remedy=remedy)
    if baseline == candidate:
        raise ConfigError(f"--baseline and --candidate are both {baseline!r}", remedy=remedy)
    return Split(field, baseline, candidate)


def _refuse_if_sealed(output: Path) -> None:
    from keptword.runs.reader import is_run
    from keptword.runs.seal import read_seal

    target = output.resolve()
    if target.exists() and is_run(target.parent) and target.name in read_seal(target.parent).files:
        raise ConfigError("is a sealed part of a run", str(output), "Write it elsewhere.")
