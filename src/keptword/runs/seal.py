"""The last file of a run: the hash of every other one, and one digest for them all."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from keptword.core.errors import RunError
from keptword.core.hashing import hash_bytes, hash_file
from keptword.runs.layout import (
    ANNOTATIONS,
    DECISION_MARKDOWN,
    DECISION_PAGE,
    EVIDENCE,
    PAGE,
    SEAL,
    create_whole,
    damaged,
    encode_document,
    read_document,
    unreadable,
)

SEAL_SCHEMA = "keptword.seal/1"

_CHANGES = {
    "changed": "has changed since the run was sealed",
    "missing": "is missing",
    "added": "was added after the run was sealed",
}
_READ_BY_NO_COMMAND = (PAGE, DECISION_PAGE, DECISION_MARKDOWN)


class Seal(Struct, kw_only=True):
    schema: str = SEAL_SCHEMA
    digest: str
    conversations: int
    files: dict[str, str]

    @property
    def matches_its_digest(self) -> bool:
        return self == _seal_of(self.files, self.conversations)


class Alteration(NamedTuple):
    file: str
    change: Literal["changed", "missing", "added"]

    @property
    def detail(self) -> str:
        return _CHANGES[self.change]

    @property
    def is_stray(self) -> bool:
        """A file such as `junit.xml` that was put beside the reports, and is no part of the run."""
        return self.change == "added" and not self.file.startswith(f"{EVIDENCE}/")


def write_seal(folder: Path, conversations: int) -> Seal:
    seal = _seal_of({name: hash_file(folder / name) for name in _names_in(folder)}, conversations)
    with create_whole(folder / SEAL) as file:
        file.write(encode_document(seal))
    return seal


def read_seal(folder: Path) -> Seal:
    """The seal, provided that it agrees with its own digest to the byte."""
    path = folder / SEAL
    seal = read_document(path, Seal, SEAL_SCHEMA)
    if encode_document(_seal_of(seal.files, seal.conversations)) != path.read_bytes():
        raise damaged(str(path), "it does not match its own digest")
    return seal


def altered_files(folder: Path, unread: Collection[str] = ()) -> list[Alteration]:
    """Every file that is not as it was when the run was sealed. The `unread` need only exist."""
    try:
        sealed = read_seal(folder).files
    except RunError:
        return [Alteration(SEAL, "changed" if (folder / SEAL).exists() else "missing")]
    # Only names found in the folder are opened, so a seal cannot point at a file elsewhere.
    present = set(_names_in(folder))
    alterations = []
    for name in sorted(present.union(sealed)):
        if name not in present:
            alterations.append(Alteration(name, "missing"))
        elif name not in sealed:
            alterations.append(Alteration(name, "added"))
        elif name not in unread and _hash_of(folder / name) != sealed[name]:
            alterations.append(Alteration(name, "changed"))
    return alterations


def require_unaltered(folder: Path, unread: Collection[str] = ()) -> None:
    """Refuses a run whose data is not as it was sealed. An altered page only draws a warning."""
    for alteration in altered_files(folder, unread):
        where = str(folder / alteration.file)
        if alteration.file in _READ_BY_NO_COMMAND:
            logging.getLogger("keptword").warning("%s %s", where, alteration.detail)
        elif not alteration.is_stray:
            remedy = "Restore the run from a copy, or make a new one."
            raise RunError(alteration.detail, where, remedy)


def _seal_of(files: dict[str, str], conversations: int) -> Seal:
    listing = f"{conversations}\n" + "".join(f"{files[name]} {name}\n" for name in sorted(files))
    return Seal(digest=hash_bytes(listing.encode()), conversations=conversations, files=files)


def _names_in(folder: Path, prefix: str = "") -> list[str]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise unreadable(folder, error) from None
    names = []
    for entry in entries:
        name = prefix + entry.name
        # File managers leave hidden files in any folder that they show.
        if name in (SEAL, ANNOTATIONS) or entry.name.startswith("."):
            continue
        if entry.is_file():
            names.append(name)
        elif entry.is_dir() and not entry.is_symlink():
            names += _names_in(entry, f"{name}/")
    return names


def _hash_of(path: Path) -> str:
    try:
        return hash_file(path)
    except OSError as error:
        raise unreadable(path, error) from None
