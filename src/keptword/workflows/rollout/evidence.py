"""The outcomes that a rollout has counted: one file for each stage, and no word that was said."""

from collections.abc import Collection, Iterator
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from keptword.core.report import Report
from keptword.formats.circumstances import slice_name
from keptword.release.outcomes import ArmName, Outcome
from keptword.release.rollout.plan import RolloutPlan
from keptword.release.unpaired import with_slices
from keptword.runs import layout

ENTRY_SCHEMA = "keptword.rollout-outcome/1"

_FILE_NAME = "outcomes-{}.jsonl"


class Entry(Struct, kw_only=True):
    """`key` is the same for every copy of a conversation."""

    schema: str = ENTRY_SCHEMA
    key: str
    outcome: Outcome


class StageEvidence:
    """A later line replaces an earlier one with its key. Use it only under the folder's lock."""

    def __init__(self, folder: Path, number: int) -> None:
        self.number = number
        self.path = _path_of(folder, number)
        self.outcomes: dict[str, Outcome] = {}
        self.spent = {
            entry.key
            for earlier in range(1, number)
            for entry in _entries(_path_of(folder, earlier), 0)
        }
        self._size = self._inode = 0

    def catch_up(self) -> None:
        """Takes in what was appended since, by this process or another."""
        inode = self.path.stat().st_ino if self.path.exists() else 0
        if inode != self._inode:  # An erasure has written the file anew.
            self.outcomes, self._size, self._inode = {}, 0, inode
        self.outcomes |= {entry.key: entry.outcome for entry in _entries(self.path, self._size)}
        self._size = self.path.stat().st_size if self.path.exists() else 0

    def append(self, entries: list[Entry]) -> None:
        if entries:
            self.path.touch(layout.OWNER_ONLY)
            layout.append_lines(self.path, entries)
            self.catch_up()

    def arm(self, name: ArmName) -> list[Outcome]:
        return [outcome for outcome in self.outcomes.values() if outcome.arm == name]


def entry_of(report: Report, outcome: Outcome, arm: ArmName, plan: RolloutPlan) -> Entry:
    """Keeps the slices that the plan names, and customers only as hashes."""
    wanted = [
        f for f in outcome.fields if f[0] in plan.slice_by or slice_name(f) in plan.gate.slices
    ]
    customer = outcome.cluster_id or outcome.user_id
    # An id made of a file's name and a position says nothing of which conversation it is.
    has_own_id = not report.trajectory_id.endswith(f"#{report.source.index}")
    # A server may give many conversations one time, and then only its number tells them apart.
    is_numbered = not customer and report.source.file == layout.SERVED_SOURCE
    key = _hashed(
        arm, customer, report.trajectory_id if has_own_id or is_numbered else outcome.time
    )
    kept = replace(
        outcome,
        arm=arm,
        cluster_id=_hashed(outcome.cluster_id) if outcome.cluster_id else None,
        user_id=_hashed(outcome.user_id) if outcome.user_id else None,
        case_id=outcome.case_id if has_own_id else f"{outcome.case_id} at {outcome.time}",
        slices=with_slices(outcome, wanted),
        fields=(),
    )
    return Entry(key=key, outcome=kept)


def entries_of_customer(folder: Path, customer: str, conversations: Collection[str]) -> list[Entry]:
    """An outcome has no customer if the id was masked, and is then known by its conversation."""
    hashed = _hashed(customer)
    return [
        entry
        for path in folder.glob(_FILE_NAME.format("*"))
        for entry in _entries(path, 0)
        if hashed in (entry.outcome.user_id, entry.outcome.cluster_id)
        or (entry.outcome.user_id is None and entry.outcome.case_id in conversations)
    ]


def remove_entries(folder: Path, keys: Collection[str]) -> None:
    for path in sorted(folder.glob(_FILE_NAME.format("*"))) if keys else ():
        kept = (entry for entry in _entries(path, 0) if entry.key not in keys)
        with layout.create_whole(path, layout.OWNER_ONLY) as file:
            file.writelines(map(layout.encode_line, kept))


def _hashed(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def _path_of(folder: Path, number: int) -> Path:
    return folder / _FILE_NAME.format(number)


def _entries(path: Path, start: int) -> Iterator[Entry]:
    """Cuts off a last line that a crash left unfinished."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        file.seek(start)
        for line in file:
            if line.endswith(b"\n"):
                yield layout.decode(line, Entry, str(path), ENTRY_SCHEMA)
            else:
                file.truncate(file.tell() - len(line))
