"""Whether a run still speaks for today. None of this bears on its integrity."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from keptword.core.errors import KeptwordError, RunError
from keptword.core.hashing import hash_file
from keptword.formats.files import STDIN
from keptword.judge.judgments import JUDGMENTS_FILE, read_judgments
from keptword.judge.qualifications import read_qualification
from keptword.policy.model import Policy
from keptword.results.audit import expiry
from keptword.runs.layout import MANIFEST
from keptword.runs.manifest import Manifest, read_manifest
from keptword.runs.reader import Run
from keptword.sandbox.pins import Pins, files_read


def lapses(run: Run, policy: Policy, now: datetime) -> Iterator[str]:
    yield from _changed_inputs(run.manifest.settings.get("inputs"), run.manifest)
    yield from _changed_inputs(files_read(run.path), run.manifest)
    yield from expiries(run, policy, now)


def expiries(run: Run, policy: Policy, now: datetime) -> Iterator[str]:
    """What has run out or been withdrawn: the evidence, a judge's qualification, a waiver."""
    if run.manifest.kind == "experiment":
        yield from _expiry(run.manifest, now)
    yield from _qualification_problems(run.path)
    for waiver in policy.waivers:
        if waiver.expires < now.date():
            yield f"the waiver of {waiver.check} expired on {waiver.expires}"


def _expiry(manifest: Manifest, now: datetime) -> list[str]:
    pins = Pins.from_settings(manifest.settings)
    try:
        return expiry(pins.valid_until(datetime.fromisoformat(manifest.created_at)), now)
    except (ValueError, TypeError, OverflowError):
        raise RunError("has no usable period of validity", MANIFEST) from None


def _changed_inputs(inputs: object, manifest: Manifest) -> Iterator[str]:
    """A relative path is taken from where the run was made, or else from here."""
    made_in = Path(str(manifest.pins.get("cwd", "")))
    for name, stored in inputs.items() if isinstance(inputs, dict) else ():
        if name != STDIN and stored is not None:
            found = _hash_of(made_in / name) or _hash_of(Path(name))
            if found != stored:
                yield f"the input {name} {'has changed' if found else 'is gone, or unreadable'}"


def _hash_of(path: Path) -> str | None:
    """Only a regular file is opened: a run could name a pipe or a device that never ends."""
    try:
        return hash_file(path) if path.is_file() else None
    except (OSError, ValueError):
        return None


def _qualification_problems(folder: Path) -> list[str]:
    """Why a qualification that the run's verdicts rest on is no longer current."""
    if not (folder / JUDGMENTS_FILE).is_file():
        return []
    relied_on = {
        standing.qualification
        for judgment in read_judgments(folder).values()
        for standing in judgment.standings.values()
    }
    files: dict[str, str] = read_manifest(folder).settings.get("qualification_files") or {}
    return [
        f"the judge's qualification {path} {problem}"
        for record_id, path in files.items()
        if record_id in relied_on and (problem := _problem(record_id, Path(path)))
    ]


def _problem(record_id: str, path: Path) -> str | None:
    try:
        record = read_qualification(path)
    except KeptwordError as error:
        return f"cannot be confirmed ({error.problem})"
    return record.lapse(datetime.now(UTC)) if record.id == record_id else "has been replaced"
