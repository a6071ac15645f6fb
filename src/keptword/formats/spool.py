"""Gathers the fragments of conversations on disk, so that joining them takes little memory."""

import pickle
import sqlite3
from collections.abc import Iterator

import msgspec

from keptword.core.errors import InputError
from keptword.formats import limits
from keptword.formats.files import LogFile
from keptword.formats.format import Fragment
from keptword.formats.records import Record

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE fragments (position INTEGER PRIMARY KEY, grp TEXT, data BLOB);
CREATE INDEX fragments_by_group ON fragments (grp);
CREATE TABLE groups (
    grp TEXT PRIMARY KEY, position INTEGER, file INTEGER, line INTEGER, format TEXT, scope TEXT,
    conversation TEXT, time REAL, telling INTEGER
);
CREATE TABLE whole (position INTEGER PRIMARY KEY, file INTEGER, item BLOB);
"""
_NOTE_GROUP = """
INSERT INTO groups VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (grp) DO UPDATE SET
    telling = telling OR excluded.telling,
    conversation = CASE
        WHEN conversation IS NULL OR excluded.time < time
        THEN coalesce(excluded.conversation, conversation) ELSE conversation END,
    time = CASE
        WHEN excluded.conversation IS NOT NULL AND (conversation IS NULL OR excluded.time < time)
        THEN excluded.time ELSE time END
"""
_LIST_CONVERSATIONS = """
CREATE INDEX groups_by_conversation ON groups (scope, conversation);
CREATE TABLE listed AS
    SELECT min(position) AS position, file, line, format, scope, conversation, grp, NULL AS item
    FROM groups WHERE telling GROUP BY scope, conversation IS NULL, coalesce(conversation, grp)
    UNION ALL SELECT position, file, NULL, NULL, NULL, NULL, NULL, item FROM whole;
CREATE INDEX listed_by_file ON listed (file, position);
"""
_LISTED = """
SELECT line, format, scope, conversation, grp, item FROM listed WHERE file = ? ORDER BY position
"""
_FRAGMENTS = """
SELECT data FROM fragments WHERE grp IN (
    SELECT ? UNION SELECT grp FROM groups WHERE scope = ? AND conversation = ? AND telling
) ORDER BY position
"""


def joined_record(
    format: str, conversation: str | None, fragments: bytes, line: int | None = None
) -> Record:
    """`fragments` is the JSON of each, with commas between."""
    data = b'{"conversation":%b,"fragments":[%b]}' % (msgspec.json.encode(conversation), fragments)
    return Record(data, line, joined_as=format)


class Spool:
    """Add everything, call `finish`, then take each file's items.

    A conversation belongs to the file, and the place, of its first fragment.
    """

    def __init__(self) -> None:
        # An empty name is a private file that SQLite removes, even after a kill.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._position = 0

    def close(self) -> None:
        self._database.close()

    def add_whole(self, file: int, item: Record | InputError) -> None:
        self._position += 1
        row = (self._position, file, pickle.dumps(item))
        self._database.execute("INSERT INTO whole VALUES (?, ?, ?)", row)

    def add_fragment(
        self, file: int, line: int | None, format: str, scope: str, fragment: Fragment
    ) -> None:
        """Only fragments of one `scope` can be joined."""
        self._position += 1
        group, data = f"{scope} {fragment.group}", msgspec.json.encode(fragment.data)
        place = (group, self._position, file, line, format, scope)
        self._database.execute(
            "INSERT INTO fragments VALUES (?, ?, ?)", (self._position, group, data)
        )
        self._database.execute(
            _NOTE_GROUP, (*place, fragment.conversation, fragment.time, not fragment.noise)
        )

    def finish(self) -> bool:
        """Returns whether there is anything to take."""
        self._database.executescript(_LIST_CONVERSATIONS)
        return self._database.execute("SELECT 1 FROM listed").fetchone() is not None

    def items_of(self, number: int, file: LogFile) -> Iterator[Record | InputError]:
        for line, format, scope, conversation, group, item in self._database.execute(
            _LISTED, [number]
        ):
            if item is not None:
                yield pickle.loads(item)
            elif (fragments := self._fragments(group, scope, conversation)) is None:
                yield Record(b"", line, file=file).locate(limits.record_too_large())
            else:
                yield joined_record(format, conversation, fragments, line)

    def _fragments(self, group: str, scope: str, conversation: str | None) -> bytes | None:
        pieces, size = [], 0
        for (data,) in self._database.execute(_FRAGMENTS, (group, scope, conversation)):
            pieces.append(data)
            if (size := size + len(data)) > limits.MAX_RECORD_BYTES:
                return None
        return b",".join(pieces)
