"""Audits a run folder or a campaign packet."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from keptword.core.errors import ConfigError, KeptwordError, MissingPackageError, RunError
from keptword.core.text import counted
from keptword.formats.campaign.audit import audit_packet
from keptword.policy.storage import restore_policy
from keptword.results.audit import Audit, Problem
from keptword.runs import layout
from keptword.runs.reader import Run, is_run, not_a_run
from keptword.runs.seal import altered_files, read_seal
from keptword.workflows.audit import costs, currency, roster
from keptword.workflows.audit.regrading import Regrading


def audit_path(path: Path, *, expect: str | None = None, allow_code: bool = False) -> Audit:
    """Raises only where `path` is nothing that can be audited, or is of another format."""
    expected = None if expect is None else _digest(expect)
    now = datetime.now(UTC)
    if path.is_file():
        result = audit_packet(path, now)
        result.problems += _unexpected(path.name, result, expected)
    elif is_run(path):
        result = _audit_hashes(path)
        if not result.problems:
            result.problems += _guarded(path, lambda: roster.erasure_problems(path, result))
        result.problems += _unexpected(layout.SEAL, result, expected)
        # Nothing is read, and above all no code is run, from a run that is not the sealed one.
        if not result.problems:
            result.problems += _guarded(
                path, lambda: _audit_contents(path, result, allow_code, now)
            )
    else:
        raise not_a_run(path)
    result.intact = not result.problems
    return result


def _audit_hashes(folder: Path) -> Audit:
    result = Audit()
    _refuse_other_format(folder)
    for item in altered_files(folder):
        if item.is_stray:
            result.notes.append(f"{item.file} was added after the seal, and is no part of the run.")
        elif item == (layout.SEAL, "missing"):
            detail = "is missing: it was removed, or the run is not finished"
            result.problems.append(Problem(item.file, detail))
        else:
            result.problems.append(Problem(item.file, item.detail))
    if not result.problems:
        seal = read_seal(folder)
        result.digest, result.hashes_confirmed = seal.digest, len(seal.files)
    return result


def _audit_contents(
    folder: Path, result: Audit, allow_code: bool, now: datetime
) -> Iterator[Problem]:
    """A seal can be written anew by anyone, so what it covers must also agree with itself."""
    run = Run(folder, as_it_stands=True)
    result.kind = run.manifest.kind
    policy = restore_policy(run.stored_policy(), allow_code=allow_code)
    regrading = Regrading(run, policy)
    yield from _guarded(folder, lambda: roster.problems(run))
    yield from _guarded(folder, regrading.problems)
    yield from _guarded(folder, lambda: costs.problems(run))
    result.regrade = regrading.result
    if reworded := regrading.reworded:
        result.notes.append(
            f"The wording of {counted(reworded, 'report')} differs from what the checks say now, "
            "and is held to its hash alone."
        )
    result.costs = costs.add_up(run)
    result.not_current = list(currency.lapses(run, policy, now))
    result.current = not result.not_current
    if policy.custom and not allow_code:
        result.notes.append(
            f"The policy's own Python checks ({', '.join(check.id for check in policy.custom)}) "
            "were not run, and their findings were taken as stored. If you trust the run, "
            "give --allow-code."
        )


def _guarded(folder: Path, problems: Callable[[], Iterable[Problem]]) -> Iterator[Problem]:
    """A stored file that cannot be read as what it should be is a finding, not a usage error."""
    try:
        yield from problems()
    except (layout.OtherFormatError, MissingPackageError):
        raise
    except KeptwordError as error:
        where = (error.where or layout.MANIFEST).removeprefix(f"{folder}{os.sep}")
        yield Problem(where, error.problem)


def _refuse_other_format(folder: Path) -> None:
    try:
        Run(folder, as_it_stands=True)
    except layout.OtherFormatError:
        raise
    except RunError:
        return  # The hashes will say which file is damaged.


def _digest(text: str) -> str:
    digits = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digits):
        remedy = "Give the whole digest that `keptword audit` printed."
        raise ConfigError(f"{text!r} is not a digest", "--expect", remedy)
    return f"sha256:{digits}"


def _unexpected(file: str, result: Audit, expected: str | None) -> list[Problem]:
    """Anyone can write a record of an erasure, so it explains a new digest and excuses none."""
    if expected is None or result.digest in (None, expected):
        return []
    detail = f"has the digest {result.digest}, not the expected {expected}"
    if any(item.earlier_digest == expected for item in result.erasures):
        detail += ", which it records as its digest before an erasure. Expect what `forget` printed"
    return [Problem(file, detail)]
