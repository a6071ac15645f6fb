"""What has arrived, joined into conversations as `formats/spool.py` joins a file's fragments."""

import sqlite3
from collections.abc import Iterable, Iterator

from msgspec import Struct

from keptword.core.errors import InputError
from keptword.formats import limits
from keptword.formats.files import LogFile
from keptword.formats.records import Record
from keptword.formats.spool import joined_record
from keptword.runs.layout import SERVED_SOURCE
from keptword.workflows.serve.database import Database
from keptword.workflows.serve.intake import Piece, digest_of

OPEN_SECONDS = 86_400
"""For this long after its last piece, a conversation can go on."""

_NOISE_SECONDS = 3600
_TRAJECTORIES = LogFile(SERVED_SOURCE, SERVED_SOURCE, is_a_run=True)
_EXPIRED_AT_ONCE = 2000
_BATCH_BYTES = 8 * limits.MEGABYTE

# A group takes the name that its earliest piece gives.
_NOTE_GROUP = """
INSERT INTO groups VALUES (:name, :key, :format, :conversation, :time, :telling, :now, :expires,
    NULL, NULL)
ON CONFLICT (name) DO UPDATE SET telling = telling OR :telling, expires = max(expires, :expires)
"""
_NAME_GROUP = """
UPDATE groups SET key = :key, conversation = :conversation, named_at = :time
WHERE name = :name AND (conversation IS NULL OR :time < named_at)
"""
_PUT_OFF = """
UPDATE groups SET due = :due, expires = :expires
WHERE telling AND key = (SELECT key FROM groups WHERE name = :name AND telling)
"""
_GROUPS = (
    "SELECT name, due, number, began, format, conversation FROM groups WHERE key = ? AND telling"
)
_PIECES = """
SELECT id, data FROM groups JOIN pieces ON grp = name WHERE key = ? AND telling
"""


class Arrival(Struct, kw_only=True):
    """A conversation as it stood when it was taken out to be graded.

    `earlier` holds the numbers under which parts of it have been stored, and `groups` the time
    at which each of its groups was due.
    """

    record: Record | InputError
    name: str | None
    began: float
    earlier: set[int]
    groups: dict[bytes, float | None]
    is_whole: bool


class Inbox:
    """Safe from any thread. Times are seconds since 1970."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, pieces: Iterable[Piece], now: float, quiet_seconds: float) -> int:
        """Returns how many were new, once they are on the disk."""
        due: dict[bytes, float] = {}
        new = 0
        with self.database.writing() as db:
            for piece in pieces:
                seen = "INSERT OR IGNORE INTO seen VALUES (?, ?)"
                if db.execute(seen, (piece.digest, now)).rowcount:
                    _store(db, piece, now)
                    due[piece.group] = now + (quiet_seconds if piece.format else 0)
                    new += 1
            for name, time in due.items():
                db.execute(_PUT_OFF, {"name": name, "due": time, "expires": now + OPEN_SECONDS})
        return new

    def put_off_traces(self, until: float) -> None:
        with self.database.writing() as db:
            later = "UPDATE groups SET due = :until WHERE due < :until AND format IS NOT NULL"
            db.execute(later, {"until": until})

    def count_due(self, by: float) -> int:
        with self.database.reading() as db:
            query = "SELECT count(DISTINCT key) FROM groups INDEXED BY groups_by_due WHERE due <= ?"
            return int(db.execute(query, [by]).fetchone()[0])

    def due(self, now: float, most: int) -> list[Arrival]:
        """Those that have waited longest. They stay due until they are `settled`."""
        with self.database.reading() as db:
            query = "SELECT key FROM groups WHERE due <= ? ORDER BY due, rowid LIMIT ?"
            keys = dict.fromkeys(key for (key,) in db.execute(query, (now, most)))
        arrivals, size = [], 0
        for key in keys:
            if size < _BATCH_BYTES and (arrival := self.arrival(key)):
                arrivals.append(arrival)
                size += len(arrival.record.data) if isinstance(arrival.record, Record) else 0
        return arrivals

    def arrival(self, key: bytes) -> Arrival | None:
        """None if its pieces show nothing of an agent."""
        with self.database.reading() as db:
            groups = db.execute(_GROUPS, [key]).fetchall()
            if not groups:
                return None
            format, name = groups[0][4:]
            return Arrival(
                record=_record_of(db.execute(_PIECES, [key]), format, name),
                name=name,
                began=min(group[3] for group in groups),
                earlier={group[2] for group in groups} - {None},
                groups={group[0]: group[1] for group in groups},
                is_whole=format is None,
            )

    def settled(self, arrival: Arrival, number: int) -> None:
        """It has been stored under this number. A piece that came meanwhile keeps it due."""
        with self.database.writing() as db:
            for name, due in arrival.groups.items():
                db.execute("UPDATE groups SET number = ? WHERE name = ?", (number, name))
                done = "UPDATE groups SET due = NULL WHERE name = ? AND due IS ?"
                if db.execute(done, (name, due)).rowcount and arrival.is_whole:
                    db.execute("DELETE FROM pieces WHERE grp = ?", [name])
            # A trace that moved here from another conversation took that one's stored copy along.
            orphaned = "UPDATE groups SET number = NULL, due = coalesce(due, 0) WHERE number = ?"
            db.executemany(orphaned, [[earlier] for earlier in arrival.earlier])
            self.set_last_number(number)

    def last_number(self) -> int | None:
        with self.database.reading() as db:
            number: int | None = db.execute("SELECT last_number FROM inbox").fetchone()[0]
            return number

    def set_last_number(self, number: int) -> None:
        with self.database.writing() as db:
            db.execute("UPDATE inbox SET last_number = ?", [number])

    def expire(self, now: float, seen_before: float) -> bool:
        """Only so much at a time that nothing is kept waiting. Returns whether there was any."""
        old = "SELECT name FROM groups WHERE expires < ? AND due IS NULL ORDER BY expires LIMIT ?"
        unseen = "DELETE FROM seen WHERE digest IN (SELECT digest FROM seen WHERE at < ? LIMIT ?)"
        with self.database.writing() as db:
            groups = db.execute(old, (now, _EXPIRED_AT_ONCE)).fetchall()
            _drop_groups(db, groups)
            return bool(db.execute(unseen, (seen_before, _EXPIRED_AT_ONCE)).rowcount or groups)

    def keys_holding(self, text: bytes) -> list[bytes]:
        query = "SELECT DISTINCT key FROM pieces JOIN groups ON name = grp WHERE instr(data, ?)"
        with self.database.reading() as db:
            return [key for (key,) in db.execute(query, [text])]

    def pieces_of(self, key: bytes) -> list[bytes]:
        query = "SELECT data FROM groups JOIN pieces ON grp = name WHERE key = ?"
        with self.database.reading() as db:
            return [data for (data,) in db.execute(query, [key])]

    def keys_stored_as(self, numbers: Iterable[int]) -> list[bytes]:
        query = "SELECT key FROM groups WHERE number = ?"
        with self.database.reading() as db:
            return [key for number in numbers for (key,) in db.execute(query, [number])]

    def drop(self, keys: Iterable[bytes]) -> None:
        query = "SELECT name FROM groups WHERE key = ?"
        with self.database.writing() as db:
            _drop_groups(db, [name for key in keys for name in db.execute(query, [key])])


def _store(db: sqlite3.Connection, piece: Piece, now: float) -> None:
    row = {
        "name": piece.group,
        "key": digest_of(piece.format, piece.conversation) if piece.conversation else piece.group,
        "format": piece.format,
        "conversation": piece.conversation,
        "time": piece.time,
        "telling": not piece.noise,
        "now": now,
        "expires": now + _NOISE_SECONDS,
    }
    db.execute(_NOTE_GROUP, row)
    if piece.conversation:
        db.execute(_NAME_GROUP, row)
    if piece.format is None:
        db.execute("DELETE FROM pieces WHERE grp = ?", [piece.group])
    db.execute("INSERT INTO pieces VALUES (NULL, ?, ?)", (piece.group, piece.data))


def _record_of(
    rows: Iterator[tuple[int, bytes]], format: str | None, name: str | None
) -> Record | InputError:
    pieces, size = [], 0
    for row in rows:
        pieces.append(row)
        if (size := size + len(row[1])) > limits.MAX_RECORD_BYTES:
            return limits.record_too_large()
    data = b",".join(data for _, data in sorted(pieces))
    return joined_record(format, name, data) if format else Record(data, file=_TRAJECTORIES)


def _drop_groups(db: sqlite3.Connection, names: list[tuple[bytes]]) -> None:
    db.executemany("DELETE FROM pieces WHERE grp = ?", names)
    db.executemany("DELETE FROM groups WHERE name = ?", names)
