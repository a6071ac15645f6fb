"""Messages for the endpoints that the user named. Each waits on the disk until it is taken."""

import logging
import threading
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Mapping
from http.client import HTTPException
from typing import Literal

from msgspec import Struct

from keptword.core.errors import KeptwordError
from keptword.core.version import VERSION
from keptword.workflows.serve.database import Database

Target = Literal["webhook", "verdicts"]

_KEPT_SECONDS = 86_400
_TIMEOUT_SECONDS = 10
_IDLE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 60
# These blame the message. Any other status may pass, or be mended by whoever runs the endpoint.
_NEVER_TAKEN = (400, 413, 422)
_LOG = logging.getLogger("keptword")


class Outbox:
    def __init__(self, database: Database) -> None:
        self.database = database

    def put(self, target: Target, body: bytes, now: float) -> None:
        with self.database.writing() as db:
            db.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?)", (target, now, body))

    def first(self, target: Target, most: int) -> dict[int, bytes]:
        with self.database.reading() as db:
            query = "SELECT id, body FROM outbox WHERE target = ? ORDER BY id LIMIT ?"
            return dict(db.execute(query, (target, most)))

    def remove(self, ids: Iterable[int]) -> None:
        with self.database.writing() as db:
            db.executemany("DELETE FROM outbox WHERE id = ?", [[each] for each in ids])

    def remove_holding(self, texts: Iterable[bytes]) -> None:
        with self.database.writing() as db:
            db.executemany("DELETE FROM outbox WHERE instr(body, ?)", [[text] for text in texts])

    def expire(self, now: float) -> bool:
        """As `Inbox.expire`."""
        old = "DELETE FROM outbox WHERE id IN (SELECT id FROM outbox ORDER BY id LIMIT 2000)"
        with self.database.writing() as db:
            return bool(db.execute(f"{old} AND at < ?", [now - _KEPT_SECONDS]).rowcount)

    def counts(self) -> dict[str, int]:
        with self.database.reading() as db:
            return dict(db.execute("SELECT target, count(*) FROM outbox GROUP BY target"))


class Endpoint(Struct, kw_only=True):
    """`wrap` makes the body of a request of up to `batch` messages."""

    target: Target
    url: str
    headers: Mapping[str, str] = {}
    batch: int = 1
    wrap: Callable[[Iterable[bytes]], bytes] = b"".join


class Courier:
    """Delivers each message at least once, in order. `trouble` is why the last try failed."""

    def __init__(self, outbox: Outbox, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.trouble: str | None = None
        self._outbox = outbox
        # With only these handlers it follows no redirect, which would lead to another address.
        self._opener = urllib.request.OpenerDirector()
        for handler in (
            urllib.request.ProxyHandler,
            urllib.request.HTTPHandler,
            urllib.request.HTTPSHandler,
        ):
            self._opener.add_handler(handler())

    def run(self, stopped: threading.Event) -> None:
        pause = 0.0
        while not stopped.wait(pause):
            try:
                messages = self._outbox.first(self._endpoint.target, self._endpoint.batch)
                if messages and not self._deliver(messages):
                    pause = min(max(2 * pause, 1), _LONGEST_PAUSE_SECONDS)
                else:
                    pause = 0 if len(messages) == self._endpoint.batch else _IDLE_SECONDS
            except KeptwordError:
                pause = _LONGEST_PAUSE_SECONDS  # The keeper reports a database that fails.

    def _deliver(self, messages: dict[int, bytes]) -> bool:
        """Whether they are done with. No message names the address, which may hold a secret."""
        headers = {"Content-Type": "application/json", "User-Agent": f"keptword/{VERSION}"}
        body = self._endpoint.wrap(messages.values())
        request = urllib.request.Request(
            self._endpoint.url, body, {**headers, **self._endpoint.headers}
        )
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                status = response.status
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            self._note(
                f"cannot be reached ({getattr(cause, 'strerror', None) or type(cause).__name__})"
            )
            return False
        if status in _NEVER_TAKEN:
            self._note(f"refused a message with status {status}, and it was dropped")
        elif status >= 300:
            self._note(f"answers with status {status}")
            return False
        else:
            self.trouble = None
        self._outbox.remove(messages)
        return True

    def _note(self, problem: str) -> None:
        name = "The webhook" if self._endpoint.target == "webhook" else "The endpoint for verdicts"
        if self.trouble != (trouble := f"{name} {problem}."):
            _LOG.warning(trouble)
        self.trouble = trouble
