"""An experiment's trials, each stored under the hash of its content as soon as it ends."""

from collections.abc import Iterator
from pathlib import Path

from keptword.core.hashing import hash_bytes
from keptword.core.trajectory import Trajectory, as_stored
from keptword.runs.layout import (
    OWNER_ONLY,
    TRIALS,
    create_whole,
    damaged,
    decode,
    encode_line,
    unreadable,
)


def write_trial(folder: Path, trial: Trajectory) -> str:
    data = encode_line(trial)
    content_hash = hash_bytes(data)
    (folder / TRIALS).mkdir(mode=0o700, exist_ok=True)
    with create_whole(folder / TRIALS / _file_name(content_hash), OWNER_ONLY) as file:
        file.write(data)
    return content_hash


def read_trials(folder: Path) -> Iterator[Trajectory]:
    for path in sorted((folder / TRIALS).glob("[!.]*.json")):
        try:
            data = path.read_bytes()
        except OSError as error:
            raise unreadable(path, error) from None
        if path.name != _file_name(hash_bytes(data)):
            raise damaged(str(path), "its content does not match the hash in its name")
        yield as_stored(decode(data, Trajectory, str(path)))


def _file_name(content_hash: str) -> str:
    return content_hash.removeprefix("sha256:") + ".json"
