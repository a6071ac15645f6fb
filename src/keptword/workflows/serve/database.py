"""The server's SQLite file. What is committed there outlives `kill -9` and a power cut."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keptword.core.errors import RunError, schema_remedy
from keptword.runs.layout import OWNER_ONLY, OtherFormatError

INBOX_SCHEMA = "keptword.inbox/1"

# A conversation is the `groups` that share a `key`. It is `due` for grading at that time, and was
# last stored under `number`. A piece stays `seen` long after it has been dropped.
_TABLES = """
CREATE TABLE IF NOT EXISTS groups (
    name BLOB PRIMARY KEY, key BLOB NOT NULL, format TEXT, conversation TEXT, named_at REAL,
    telling INTEGER NOT NULL, began REAL NOT NULL, expires REAL NOT NULL, due REAL, number INTEGER
);
CREATE INDEX IF NOT EXISTS groups_by_key ON groups (key);
CREATE INDEX IF NOT EXISTS groups_by_expiry ON groups (expires);
CREATE INDEX IF NOT EXISTS groups_by_due ON groups (due) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS groups_by_number ON groups (number) WHERE number IS NOT NULL;
CREATE TABLE IF NOT EXISTS pieces (id INTEGER PRIMARY KEY, grp BLOB NOT NULL, data BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS pieces_by_group ON pieces (grp);
CREATE TABLE IF NOT EXISTS seen (digest BLOB PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS seen_by_time ON seen (at);
CREATE TABLE IF NOT EXISTS outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, target TEXT NOT NULL, at REAL NOT NULL, body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS outbox_by_target ON outbox (target, id);
CREATE TABLE IF NOT EXISTS told (key TEXT PRIMARY KEY, body BLOB NOT NULL);
"""
_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 16000000;
"""
_LOCK_WAIT_SECONDS = 5
# Rebuilding the file keeps writers waiting, and exporters give up after ten seconds.
_MOST_BYTES_REBUILT = 200_000_000


class Database:
    """Threads may share it, and other processes may open the same file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        if not path.exists():
            path.touch(OWNER_ONLY)
        with self._explaining_faults():
            self._connection = sqlite3.connect(
                path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript(_SETTINGS)
        try:
            self._prepare()
        except RunError:
            self.close()
            raise

    def _prepare(self) -> None:
        with self.writing() as db:
            db.execute(
                "CREATE TABLE IF NOT EXISTS inbox (schema TEXT NOT NULL, last_number INTEGER)"
            )
            found = db.execute("SELECT schema FROM inbox").fetchone()
            if found is None:
                db.execute("INSERT INTO inbox VALUES (?, NULL)", [INBOX_SCHEMA])
            elif found[0] != INBOX_SCHEMA:
                problem = f"has the format {found[0]!r}, and this keptword reads {INBOX_SCHEMA}"
                raise OtherFormatError(
                    problem, str(self.path), schema_remedy(found[0], INBOX_SCHEMA)
                )
            for statement in _TABLES.split(";"):
                db.execute(statement)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explaining_faults():
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which any that is begun inside it joins."""
        with self.reading() as db:
            if db.in_transaction:
                yield db
                return
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db

    def scrub(self) -> None:
        """Deleted rows are overwritten, but the log and the gaps in pages can hold old copies."""
        with self.reading() as db:
            if self.path.stat().st_size < _MOST_BYTES_REBUILT:
                db.execute("VACUUM")
        if not self.empty_log():
            raise RunError("is too busy to be cleared", str(self.path), "Repeat the command.")

    def empty_log(self) -> bool:
        """Whether it could."""
        with self.reading() as db:
            return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise RunError(f"cannot be used ({error})", str(self.path)) from error
