"""The ledger's SQLite file, the owners of its reservations, and the invoiced amounts beside it."""

import os
import platform
import secrets
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from keptword.core.errors import RunError, schema_remedy
from keptword.llm.chat import Reply
from keptword.llm.prices import Limits

LEDGER_SCHEMA = "keptword.ledger/1"
RECONCILIATION_SCHEMA = "keptword.reconciliation/1"
LEDGER_FILE = "evidence/ledger.sqlite"
# Invoices come after a run is sealed, so they stay out of the file that the seal hashes.
RECONCILIATIONS_FILE = "annotations/reconciled.jsonl"

# `held` is what counts against the budget: the cost once it is known, else the reservation.
# The bulky text has a table of its own, so that adding up attempts stays quick.
TABLES = (
    """CREATE TABLE IF NOT EXISTS ledger (
        schema TEXT NOT NULL, limits TEXT NOT NULL, opened_at REAL NOT NULL, halted TEXT)""",
    """CREATE TABLE IF NOT EXISTS attempts (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, role TEXT NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('reserved', 'known', 'unknown', 'reused')),
        reserved INTEGER NOT NULL, held INTEGER NOT NULL, started_at REAL NOT NULL,
        owner TEXT, lease_ends_at REAL)""",
    "CREATE INDEX IF NOT EXISTS attempts_by_key ON attempts (key)",
    "CREATE INDEX IF NOT EXISTS attempts_by_state ON attempts (state, held)",
    """CREATE TABLE IF NOT EXISTS exchanges (
        id INTEGER PRIMARY KEY REFERENCES attempts, model TEXT NOT NULL, request TEXT NOT NULL,
        status INTEGER, response TEXT, error TEXT, usage TEXT, latency_ms REAL, reply TEXT)""",
    """CREATE TABLE IF NOT EXISTS refusals (
        key TEXT PRIMARY KEY, role TEXT NOT NULL, cause TEXT NOT NULL)""",
)
_LOCK_WAIT_SECONDS = 60
# Tells this process from an earlier one with the same id, as in a restarted container.
_TOKEN = secrets.token_hex(4)


class Reconciliation(Struct, kw_only=True):
    schema: str = RECONCILIATION_SCHEMA
    attempt: int
    invoiced_micro_usd: int
    recorded_at: str


def connect(folder: Path | None) -> sqlite3.Connection:
    """Open for writing. The rollback journal leaves one file at rest, for a seal to hash."""
    target = ":memory:"
    if folder is not None:
        path = folder / LEDGER_FILE
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        target = str(path)
    connection = sqlite3.connect(
        target, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    connection.execute("PRAGMA synchronous = FULL")
    return connection


def has_ledger(folder: Path) -> bool:
    return (folder / LEDGER_FILE).is_file()


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open without changing a byte, unless a killed writer left a transaction to undo."""
    path = folder / LEDGER_FILE
    mode = "rw" if path.with_name(path.name + "-journal").exists() else "ro"
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    with (
        explaining_faults(folder),
        closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_SECONDS)) as connection,
    ):
        read_limits(connection)
        yield connection


@contextmanager
def explaining_faults(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, msgspec.DecodeError) as error:
        where = str(folder / LEDGER_FILE) if folder else None
        raise RunError(f"the ledger cannot be used ({error})", where) from error


def read_limits(connection: sqlite3.Connection) -> Limits:
    row = connection.execute("SELECT schema, limits FROM ledger").fetchone()
    if row is None:
        raise sqlite3.DatabaseError("its limits are missing")
    if row[0] != LEDGER_SCHEMA:
        remedy = schema_remedy(row[0], LEDGER_SCHEMA)
        raise RunError(f"the ledger has the format {row[0]!r}", remedy=remedy)
    return msgspec.json.decode(row[1], type=Limits)


def finished_reply(connection: sqlite3.Connection, key: str) -> Reply | None:
    row = connection.execute(
        "SELECT reply FROM attempts JOIN exchanges USING (id)"
        " WHERE key = ? AND reply IS NOT NULL ORDER BY id",
        (key,),
    ).fetchone()
    return msgspec.json.decode(row[0], type=Reply) if row else None


def has_unknown_cost(connection: sqlite3.Connection, key: str) -> bool:
    query = "SELECT 1 FROM attempts WHERE key = ? AND state = 'unknown'"
    return connection.execute(query, (key,)).fetchone() is not None


def erase_exchanges(folder: Path, keeping: Collection[str]) -> None:
    """Drops the words of every call whose key is not kept. Its usage and cost stay."""
    with explaining_faults(folder), closing(connect(folder)) as connection:
        connection.create_function("is_kept", 1, keeping.__contains__)
        connection.execute(
            "UPDATE exchanges SET request = 'null', response = NULL, error = NULL, reply = NULL"
            " WHERE id IN (SELECT id FROM attempts WHERE NOT is_kept(key))"
        )
        connection.execute("VACUUM")


def read_invoiced(folder: Path | None) -> dict[int, int]:
    """Invoiced micro-dollars by attempt. A later line corrects an earlier one."""
    if folder is None or not (path := folder / RECONCILIATIONS_FILE).exists():
        return {}
    invoiced = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            entry = msgspec.json.decode(line, type=Reconciliation)
        except msgspec.DecodeError as error:
            raise RunError(str(error), f"{path}:{number}", "Mend or remove the line.") from error
        if entry.schema != RECONCILIATION_SCHEMA:
            remedy = schema_remedy(entry.schema, RECONCILIATION_SCHEMA)
            raise RunError(f"has the format {entry.schema!r}", f"{path}:{number}", remedy)
        invoiced[entry.attempt] = entry.invoiced_micro_usd
    return invoiced


def this_process() -> str:
    return f"{os.getpid()} {_TOKEN} {platform.node()}"


def has_ended(owner: str) -> bool:
    """False where it cannot be told; the reservation's lease then runs out in time."""
    pid, token, host = owner.split(" ", 2)
    if host != platform.node() or os.name != "posix":
        return False
    if int(pid) == os.getpid():
        return token != _TOKEN
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
