"""`keptword rollout`: staged exposure, with rollback."""

import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keptword.cli.options import GATE_EXIT_CODES, FormatOption, JsonOption, PolicyOption
from keptword.cli.output import print_error, print_json, warn
from keptword.core.errors import ConfigError

if TYPE_CHECKING:
    from keptword.release.rollout.record import Record

FolderArgument = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="Where the rollout keeps its record.")
]
TrafficPaths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH...]",
        help="Logs or runs to take the next step on. Without any, it says where it stands.",
        show_default=False,
    ),
]
StartOption = Annotated[
    Path | None,
    typer.Option(
        "--start", metavar="PLAN", help="Begin with the releases and stages in this YAML."
    ),
]
ResumeOption = Annotated[
    bool, typer.Option("--resume", help="Lift a restriction, or begin a stuck stage afresh.")
]
RollBackOption = Annotated[
    str | None, typer.Option("--roll-back", metavar="REASON", help="Roll back now, for good.")
]
UserOption = Annotated[
    str | None, typer.Option("--user", metavar="ID", help="Print this customer's arm.")
]
ShareOption = Annotated[
    float | None,
    typer.Option("--share", metavar="X", help="Give the verdict on this share, such as 0.25."),
]
AtOption = Annotated[
    str | None,
    typer.Option(
        "--at", metavar="TIME", help="Take this for the present, to rehearse on old logs."
    ),
]


def rollout(
    folder: FolderArgument,
    paths: TrafficPaths = None,
    start: StartOption = None,
    resume: ResumeOption = False,
    roll_back: RollBackOption = None,
    user: UserOption = None,
    share: ShareOption = None,
    at: AtOption = None,
    policy: PolicyOption = None,
    as_json: JsonOption = False,
    format: FormatOption = None,
) -> None:
    """Widen a release step by step, or hold, restrict or roll it back.

    Exit code: 1 once it is rolled back, 3 if the traffic did not widen it or --share is not
    allowed yet, 2 if some input cannot be read, and otherwise 0.
    """
    from keptword.release.rollout.record import read_record
    from keptword.release.rollout.routing import status_of

    if sum([bool(paths), start is not None, resume, roll_back is not None, user is not None]) > 1:
        problem = "traffic, --start, --resume, --roll-back and --user are separate steps"
        raise ConfigError(problem, remedy="Give one of them.")
    if share is not None and not 0 < share <= 1:
        raise ConfigError(f"--share is a share, such as 0.25 for 25%, and cannot be {share:g}")
    now, unreadable = _present(at), 0
    if user is not None:
        return _print_arm(folder, user, None if at is None else now, as_json)
    if paths:
        before = read_record(folder)
        share = share or before.plan.after(before.latest.share)
        record, unreadable = _look(folder, paths, policy, format, now)
    else:
        record = _by_hand(folder, start, resume, roll_back, policy, now)
    status = status_of(record, now, share or 1.0)
    if as_json:
        print_json(status)
    else:
        from keptword.views.release.rollout import print_rollout

        print_rollout(record, status)
    is_answer = share is not None or status.verdict == "block"
    raise typer.Exit(2 if unreadable else GATE_EXIT_CODES[status.verdict] if is_answer else 0)


def _present(at: str | None) -> float:
    from keptword.formats.circumstances import time_of

    now = time.time() if at is None else time_of({"timestamp": at})
    if now is None:
        raise ConfigError(f"--at {at!r} is no clear time", remedy="Write 2025-03-09T10:01:00Z.")
    if now > time.time():
        raise ConfigError(f"--at {at!r} is still to come", remedy="Name a time that has passed.")
    return now


def _print_arm(folder: Path, user: str, now: float | None, as_json: bool) -> None:
    from keptword.release.rollout.record import read_record
    from keptword.release.rollout.routing import arm_for, arm_in

    arm = arm_for(folder, user) if now is None else arm_in(read_record(folder), user, now)
    if as_json:
        print_json({"arm": arm})
    else:
        print(arm)


def _look(
    folder: Path, paths: list[str], policy: Path | None, format: str | None, now: float
) -> "tuple[Record, int]":
    from keptword.grading.traffic import open_traffic
    from keptword.workflows.rollout.running import Rollout

    # A policy's own checks may print, and that must not end up in the JSON.
    with redirect_stdout(sys.stderr), open_traffic(paths, policy, format, print_error) as traffic:
        running = Rollout(folder, traffic.policy, traffic.judge)
        running.add((report for report, _, _ in traffic), now)
        for note in traffic.notes():
            warn(note)
        record = running.look(now, traffic.unreadable + traffic.lost_by_runs())
    # A rollback must reach whoever acts on the exit code, whatever else went wrong.
    return record, 0 if record.latest.stage == "rolled_back" else traffic.unreadable


def _by_hand(
    folder: Path,
    plan: Path | None,
    resume: bool,
    roll_back: str | None,
    policy: Path | None,
    now: float,
) -> "Record":
    from keptword.checks.policies import open_policy
    from keptword.release.rollout.plan import load_plan
    from keptword.release.rollout.record import read_record
    from keptword.workflows.rollout.running import Rollout

    if plan is not None:
        return Rollout(folder, open_policy(policy)).start(load_plan(plan), now)
    if roll_back is not None:
        return Rollout(folder).roll_back(roll_back, now)
    return Rollout(folder).resume(now) if resume else read_record(folder)
