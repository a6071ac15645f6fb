"""Creates a run folder, or resumes one, and seals it."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, Self

import msgspec

from keptword.core.errors import RunError
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.core.version import VERSION
from keptword.runs import layout
from keptword.runs.journal import ENTRY_SIZE, Journal
from keptword.runs.lock import FolderLock
from keptword.runs.manifest import Manifest, RunKind, describe_differences, read_manifest
from keptword.runs.notes import Note
from keptword.runs.seal import Seal, read_seal, write_seal
from keptword.runs.trials import read_trials, write_trial


class RunWriter:
    """The one process that may write to a run, for as long as its `with` block lasts.

    A folder that holds a run of the same kind, settings and policy is resumed. If that run is
    finished, `sealed` is true and nothing more can be written. Any other content is refused.
    `policy` is the JSON that `store_policy` gives.
    """

    def __init__(
        self,
        path: Path,
        *,
        kind: RunKind,
        settings: Mapping[str, Any],
        policy: bytes,
        pins: Mapping[str, Any] | None = None,
        verifier_version: str = VERSION,
    ) -> None:
        self.path = path
        self.evidence_dir = path / layout.EVIDENCE
        wanted = Manifest(
            kind=kind,
            verifier_version=verifier_version,
            created_at=datetime.now(UTC).isoformat(timespec="seconds"),
            settings=_as_stored(settings),
            pins=_as_stored(pins or {}),
            policy=msgspec.json.decode(policy),
        )
        self._made_folder = not path.exists()
        if path.exists() and not path.is_dir():
            raise RunError("is a file, and a run is a folder", str(path), "Choose another --out.")
        with self._writing(), ExitStack() as held:
            path.mkdir(parents=True, exist_ok=True)
            self._refuse_other_files()
            if not (path / layout.SEAL).exists():
                held.callback(self._unlock, FolderLock(path))
            self.sealed = (path / layout.SEAL).exists()
            is_started = self.sealed or (path / layout.MANIFEST).exists()
            self.manifest = self._resume(wanted) if is_started else self._start(wanted)
            if not self.sealed:
                self._remove_partial_files()
                self.evidence_dir.mkdir(mode=0o700, exist_ok=True)
                self._journal = Journal(path)
                held.callback(self._journal.close)
            self._held = held.pop_all()

    @classmethod
    def reopened(cls, path: Path) -> Self:
        """For finishing a run, whichever version graded it. Nothing may be graded into it."""
        stored = read_manifest(path)
        return cls(
            path,
            kind=stored.kind,
            settings=stored.settings,
            policy=layout.encode_line(stored.policy),
            verifier_version=stored.verifier_version,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            error.add_note("Repeat the command to resume it.")
        self._held.close()

    def __len__(self) -> int:
        """How many conversations are stored."""
        return read_seal(self.path).conversations if self.sealed else self._journal.count

    def append(self, trajectory: Trajectory, report: Report) -> None:
        self.append_lines(layout.encode_line(trajectory), layout.encode_line(report))

    def append_lines(self, trajectory: bytes, report: bytes) -> None:
        """Append a conversation that a worker has already encoded with `encode_line`."""
        with self.changing():
            self._journal.append(trajectory, report)

    def sync(self) -> None:
        """What has been appended outlives a power cut once this returns."""
        with self.changing():
            self._journal.sync()

    def note(self, note: Note) -> None:
        with self.changing():
            self._journal.note(layout.encode_line(note))

    def store_trial(self, trial: Trajectory) -> str:
        """Store a trial under its content hash, and return that. Safe from any thread."""
        with self.changing():
            return write_trial(self.path, trial)

    def trials(self) -> Iterator[Trajectory]:
        return read_trials(self.path)

    @contextmanager
    def create(self, name: str) -> Iterator[BinaryIO]:
        """Write a file of the run, whole or not at all."""
        with self.changing(), layout.create_whole(self.path / name) as file:
            yield file

    def write_json(self, name: str, value: Any) -> None:
        with self.create(name) as file:
            file.write(layout.encode_document(value))

    def seal(self) -> Seal:
        with self.changing():
            self._journal.sync()
            for path in self.evidence_dir.rglob("*"):
                path.chmod(0o700 if path.is_dir() else layout.OWNER_ONLY)
            seal = write_seal(self.path, self._journal.count)
        self.sealed = True
        return seal

    def discard(self) -> None:
        """Remove an unfinished run, and on leaving its folder, unless that was there before."""
        with self.changing():
            self._journal.close()
            shutil.rmtree(self.evidence_dir)
            for name in (layout.INDEX, layout.REPORTS, layout.MANIFEST):
                (self.path / name).unlink()

    def drop_conversations(self, keeping: int = 0) -> None:
        """Make an unfinished run go on after its first few conversations. Its ledger stays."""
        with self.changing():
            self._journal.close()
            os.truncate(self.path / layout.INDEX, keeping * ENTRY_SIZE)
            self._journal = Journal(self.path)

    def _refuse_other_files(self) -> None:
        names = {path.name for path in self.path.iterdir() if not path.name.startswith(".")}
        if names and layout.MANIFEST not in names:
            remedy = "Name a new or empty folder with --out."
            raise RunError("already holds files, and is not a run", str(self.path), remedy)

    def _unlock(self, lock: FolderLock) -> None:
        """The lock's file stays for as long as there is an unfinished run to compete for."""
        lock.release()
        with suppress(OSError):
            if (self.path / layout.SEAL).exists():
                (self.path / layout.LOCK).unlink()
            elif not (self.path / layout.MANIFEST).exists():
                (self.path / layout.LOCK).unlink()
                if self._made_folder:
                    self.path.rmdir()

    def _start(self, manifest: Manifest) -> Manifest:
        self.write_json(layout.MANIFEST, manifest)
        return manifest

    def _resume(self, wanted: Manifest) -> Manifest:
        stored = read_manifest(self.path)
        changes = describe_differences(stored.kind, wanted.kind) or describe_differences(
            _identity(stored), _identity(wanted)
        )
        if changes:
            remedy = "Choose another --out, or delete the folder to start again."
            raise RunError(f"holds a different run: {changes}", str(self.path), remedy)
        return stored

    def _remove_partial_files(self) -> None:
        for path in self.path.rglob(f".*{layout.PARTIAL_SUFFIX}"):
            path.unlink()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For any write to the folder: refuses a finished run, and explains a full disk."""
        if self.sealed:
            raise RunError("is finished and cannot be changed", str(self.path))
        with self._writing():
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = "Mend that and repeat the command: it resumes where it stopped."
            problem = f"cannot be written ({error.strerror or error})"
            raise RunError(problem, str(self.path), remedy) from error


def _as_stored(value: Any) -> Any:
    """As it will read back from JSON, where a tuple is a list and a date is text."""
    return msgspec.json.decode(msgspec.json.encode(value))


def _identity(manifest: Manifest) -> dict[str, Any]:
    return {
        "verifier_version": manifest.verifier_version,
        "policy": manifest.policy,
        **manifest.settings,
    }
