"""`keptword case`: recorded conversations as a suite for the sandbox."""

from pathlib import Path
from typing import Annotated

import typer

from keptword.cli.options import PolicyOption
from keptword.cli.output import note, print_error, warn, write_stdout
from keptword.core.errors import ConfigError, InputError
from keptword.core.text import counted, one_line

_DEFAULT_SAMPLE = 20


def case(
    path: Annotated[
        str, typer.Argument(metavar="RUN", help="A run, a log file or a folder of logs.")
    ],
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Ids, or at-N for a position. With none, a sample."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The suite to make or add to, not standard output."),
    ] = None,
    cause: Annotated[
        str | None,
        typer.Option(metavar="CHECK", help="Sample those with this check, rule or dimension."),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help=f"The sample's size; {_DEFAULT_SAMPLE} by default."),
    ] = None,
    no_faults: Annotated[
        bool, typer.Option("--no-faults", help="Make no variants in which a write goes wrong.")
    ] = False,
    policy: PolicyOption = None,
) -> None:
    """Turn recorded conversations into cases for `keptword run`."""
    from keptword.workflows.case.choosing import Conversations
    from keptword.workflows.case.making import make_suite

    if ids and (cause or sample):
        raise ConfigError("give ids, or draw a sample with --cause and --sample, but not both")
    errors: list[InputError] = []

    def report(error: InputError) -> None:
        errors.append(error)
        print_error(error)

    source = Conversations(path, policy, report)
    chosen = source.named(ids) if ids else source.sample(sample or _DEFAULT_SAMPLE, cause)
    if errors and not chosen:
        raise typer.Exit(2)
    made = make_suite(chosen, source.policy, out=out, policy_file=policy, faults=not no_faults)
    if out is None:
        write_stdout(made.text.encode())
    for error in made.left_out:
        report(error)
    for warning in made.warnings:
        warn(one_line(warning, 1000))
    if source.eligible > len(chosen):
        note(f"Drew {len(chosen):,} of {source.eligible:,} conversations; --sample takes more.")
    cases = f"{counted(len(made.replays), 'case')} and {counted(made.variants, 'fault variant')}"
    note(f"Wrote {cases}{f' to {out}' if out else ''}.")
    if made.policy_copy:
        note(f"Wrote the run's policy to {made.policy_copy}.")
    note(
        f"Secrets and redacted fields have stand-ins ({made.stand_ins:,}). Names, addresses and "
        "emails stay unless the policy redacts them, so read the suite before you commit it."
    )
    if errors:
        raise typer.Exit(2)
