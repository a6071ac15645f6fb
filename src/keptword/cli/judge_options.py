"""The flags for the judge and for spending, which verify, probe, qualify and run share."""

import inspect
import math
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keptword.cli.output import note, print_json, warn
from keptword.core.errors import ConfigError
from keptword.core.text import clean, counted
from keptword.core.trajectory import Trajectory
from keptword.grading.judging.options import JudgeOptions
from keptword.llm.models import resolve_model
from keptword.llm.prices import Limits, format_dollars, parse_dollars

if TYPE_CHECKING:
    from keptword.grading.judging.runner import Judging
    from keptword.policy.model import Policy

_DEFAULTS = JudgeOptions()
_MOST_REASONS = 5


def _flag(name: str, metavar: str, text: str, **bounds: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, **bounds)


def _judge_flags(
    judge_model: Annotated[
        str | None,
        _flag(
            "--judge", "PROVIDER/MODEL", "openai/NAME (any compatible server) or anthropic/NAME."
        ),
    ] = None,
    judge_url: Annotated[str | None, _flag("--judge-url", "URL", "The judge's server.")] = None,
    judge_price: Annotated[
        str | None, _flag("--judge-price", "IN,OUT", "Dollars per million tokens; 0,0 is free.")
    ] = None,
    judge_max_tokens: Annotated[
        int, _flag("--judge-max-tokens", "N", "Cap on a reply, reasoning included.", min=1)
    ] = _DEFAULTS.max_output_tokens,
    qualification: Annotated[
        list[Path] | None,
        _flag("--qualification", "PATH", "A record from `qualify`; without one the judge advises."),
    ] = None,
    reuse: Annotated[
        list[Path] | None, _flag("--reuse", "RUN", "Take the replies that this run has paid for.")
    ] = None,
    budget: Annotated[
        str | None, _flag("--budget", "DOLLARS", "The most that model calls may cost.")
    ] = None,
    max_calls: Annotated[
        int | None, _flag("--max-calls", "N", "The most model calls, retries included.", min=0)
    ] = None,
    deadline: Annotated[
        float | None, _flag("--deadline", "SECONDS", "Start no model call after this long.", min=0)
    ] = None,
    concurrency: Annotated[
        int,
        _flag("--concurrency", "N", "Model calls at a time; in `run`, trials too.", min=1, max=256),
    ] = _DEFAULTS.concurrency,
    timeout: Annotated[
        float, _flag("--timeout", "SECONDS", "For one model call.", min=0.001, max=86400)
    ] = _DEFAULTS.timeout,
    retries: Annotated[
        int, _flag("--retries", "N", "Further attempts after a temporary fault.", min=0, max=20)
    ] = _DEFAULTS.retries,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Call no model. Show the judge's prompt and the most it can cost; "
            "in `run`, the number of trials.",
        ),
    ] = False,
) -> JudgeOptions:
    judge_only = {
        "--judge-url": judge_url,
        "--judge-price": judge_price,
        "--qualification": qualification,
    }
    for name, value in judge_only.items():
        if value and judge_model is None:
            raise ConfigError(f"{name} needs a judge", remedy="Give --judge PROVIDER/MODEL.")
    if not math.isfinite(timeout + (deadline or 0)):
        raise ConfigError("--timeout and --deadline take a number of seconds")
    return JudgeOptions(
        model=None if judge_model is None else resolve_model(judge_model, judge_url, judge_price),
        max_output_tokens=judge_max_tokens,
        qualifications=tuple(qualification or ()),
        reuse=tuple(reuse or ()),
        limits=Limits(
            None if budget is None else parse_dollars(budget, "--budget"), max_calls, deadline
        ),
        concurrency=concurrency,
        timeout=timeout,
        retries=retries,
        dry_run=dry_run,
    )


def with_judge_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the flags above in place of the command's parameter `judge: JudgeOptions`."""
    flags = inspect.signature(_judge_flags).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "judge"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags.values())]

    @wraps(command)
    def run(**options: Any) -> None:
        chosen = {name: options.pop(name) for name in flags}
        command(**options, judge=_judge_flags(**chosen))

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def show_dry_run(
    options: JudgeOptions, policy: "Policy", trajectories: Iterable[Trajectory], as_json: bool
) -> None:
    from keptword.grading.judging.preview import preview_judging

    preview = preview_judging(options, policy, trajectories)
    if as_json:
        print_json(preview)
        return
    for role, text in preview.prompt.items():
        print(clean(f"--- {role} prompt, for the first conversation ---\n{text}\n"))
    print(clean(f"{counted(preview.calls, 'call')} to {preview.judge}; none was made."))
    if preview.most_micro_usd is None or preview.most_without_retries_micro_usd is None:
        print("The cost is unknown: declare the price with --judge-price IN,OUT.")
    else:
        most = format_dollars(preview.most_micro_usd)
        once = format_dollars(preview.most_without_retries_micro_usd)
        print(f"They can cost at most {most}, or {once} if none is retried.")


def show_judging(judging: "Judging | None") -> None:
    """Says on standard error what the judge cost, where it failed, and why it only advised."""
    if judging is None:
        return
    from keptword.views.costs import describe_costs

    for line in describe_costs(judging.costs()):
        note(line)
    for cause, count in judging.errors.most_common():
        where = counted(count, "conversation")
        warn(f"a verdict is missing in {where} ({cause}): {judging.problems[cause]}")
    for reason, count in judging.advisory.most_common(_MOST_REASONS):
        note(f"The judge only advised in {counted(count, 'conversation')}: {reason}.")
