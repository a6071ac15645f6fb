"""The parts of a server's folder, and whose turn it is to change its runs."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keptword.core.errors import RunError
from keptword.runs.layout import OWNER_ONLY, SERVED_RUNS, create_whole
from keptword.runs.lock import BusyError, FolderLock

_HANDOVER_SECONDS = 600


class ServerFolder:
    """There is a lock on each of `path`, `runs` and `inbox`.

    The first keeps a second server out. Whoever changes runs holds the second. Another process
    asks the server for that one by holding the third.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs = path / SERVED_RUNS
        self.rollouts = path / "rollouts"
        # Hidden, so that a command that is given the whole folder does not take it for logs.
        self.inbox = path / ".inbox"
        self.database = self.inbox / "inbox.sqlite"
        self.token_file = path / ".token"

    def exists(self) -> bool:
        return self.database.is_file()

    def occupy(self) -> FolderLock:
        """Makes the folder if need be. A rollout may have been started in it beforehand."""
        others = set(self.path.glob("[!.]*")) - {self.runs, self.rollouts}
        if self.path.is_file() or (others and not self.exists()):
            remedy = "Name a new or empty folder."
            raise RunError("is in use, and is not a server's folder", str(self.path), remedy)
        self.runs.mkdir(parents=True, exist_ok=True)
        self.inbox.mkdir(mode=0o700, exist_ok=True)
        try:
            return FolderLock(self.path)
        except BusyError:
            remedy = "Stop that one, or name another folder."
            raise RunError("another server is using it", str(self.path), remedy) from None

    def token(self) -> str:
        """Made once, so that exporters and links outlive a restart."""
        if not (self.token_file.exists() and self.token_file.read_bytes().strip()):
            with create_whole(self.token_file, OWNER_ONLY) as file:
                file.write(f"{secrets.token_hex(24)}\n".encode())
        return self.token_file.read_text("utf-8", "replace").strip()

    def is_wanted(self) -> bool:
        """Whether another process is waiting for its turn, or taking it."""
        try:
            FolderLock(self.inbox).release()
        except BusyError:
            return True
        return False

    def turn(self) -> FolderLock:
        self.runs.mkdir(exist_ok=True)
        return FolderLock(self.runs, _HANDOVER_SECONDS)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """A running server goes on receiving meanwhile, and afterwards reads its runs anew."""
        with FolderLock(self.inbox, _HANDOVER_SECONDS), self.turn():
            yield
