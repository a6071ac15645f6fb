"""Admits model calls against a budget: reserve the worst case first, settle afterwards."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from keptword.core.errors import RunError
from keptword.core.trajectory import Usage
from keptword.llm import ledger_store
from keptword.llm.chat import CallError, RefusalCause, Reply, Spender
from keptword.llm.costs import Costs, add_up
from keptword.llm.models import Model
from keptword.llm.prices import Limits

_POLL_SECONDS = 0.02
_REFUSALS: dict[RefusalCause, str] = {
    "overrun": "an earlier call cost more than was reserved for it, so calls have stopped",
    "deadline": "the deadline for model calls has passed",
    "call-limit": "the limit on model calls has been reached",
    "budget-exhausted": "what is left of the budget cannot cover the worst case of this call",
}


class Reservation(NamedTuple):
    """Asks to make one attempt. Attempts at the same call share a `key`."""

    key: str
    role: Spender
    micro_usd: int
    model: Model
    request: str


class Settlement(NamedTuple):
    """What came of an attempt. A cost of None is unknown, and keeps the reservation."""

    cost_micro_usd: int | None
    reply: Reply | None = None
    usage: Usage | None = None
    status: int | None = None
    response: str | None = None
    error: str | None = None
    latency_ms: float | None = None


class Ledger:
    """The account of one run, safe across threads and processes. With no folder it is in memory."""

    def __init__(self, folder: Path | None, limits: Limits) -> None:
        self.limits = limits
        self._folder = folder
        self._lock = threading.Lock()
        self._final_costs: Costs | None = None
        with ledger_store.explaining_faults(folder):
            self._db = ledger_store.connect(folder)
        try:
            self._create_or_resume()
        except RunError:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._final_costs = self.costs()
        finally:
            with self._lock:
                self._db.close()

    def reserve(self, wanted: Sequence[Reservation], lease_seconds: float) -> list[int | Reply]:
        """Admit all of the attempts or none, and give each one's id.

        A call that has already finished gives its reply instead, whatever the limits. This waits
        while only calls in flight stand in the way, and raises CallError for a refusal. An attempt
        that is not settled within its lease counts as lost in a crash.
        """
        while True:
            with self._transaction():
                admitted = self._try_to_admit(wanted, lease_seconds)
            if isinstance(admitted, str):
                raise CallError(admitted, _REFUSALS[admitted])
            if admitted is not None:
                return admitted
            time.sleep(_POLL_SECONDS)

    def settle(self, attempt: int, outcome: Settlement) -> None:
        """Record the cost and the reply in one step, so that what was paid for is never lost."""
        cost = outcome.cost_micro_usd
        with self._transaction():
            changed = self._db.execute(
                "UPDATE attempts SET state = ?, held = coalesce(?, reserved), owner = NULL"
                " WHERE id = ? AND owner IS NOT NULL",
                ("unknown" if cost is None else "known", cost, attempt),
            ).rowcount
            if not changed:
                raise RunError(f"attempt {attempt} is not waiting to be settled")
            self._db.execute(
                "UPDATE exchanges SET status = ?, response = ?, error = ?, latency_ms = ?,"
                " usage = ?, reply = ? WHERE id = ?",
                (
                    *(outcome.status, outcome.response, outcome.error, outcome.latency_ms),
                    *(_json(outcome.usage), _json(outcome.reply), attempt),
                ),
            )
            if self._one("SELECT held > reserved FROM attempts WHERE id = ?", attempt):
                self._db.execute("UPDATE ledger SET halted = 'overrun'")

    def adopt(self, call: Reservation, reply: Reply) -> None:
        """Keep a reply that another run paid for. It is neither a call nor a cost of this one."""
        with self._transaction():
            if ledger_store.finished_reply(self._db, call.key) is None:
                attempt = self._insert(call._replace(micro_usd=0), "reused", None, None)
                self._db.execute(
                    "UPDATE exchanges SET reply = ? WHERE id = ?", (_json(reply), attempt)
                )

    def finished_reply(self, key: str) -> Reply | None:
        with self._transaction():
            return ledger_store.finished_reply(self._db, key)

    def has_unknown_cost(self, key: str) -> bool:
        with self._transaction():
            return ledger_store.has_unknown_cost(self._db, key)

    def costs(self) -> Costs:
        """They can still be read once the ledger is closed."""
        if self._final_costs is not None:
            return self._final_costs
        with self._transaction():
            return add_up(self._db, ledger_store.read_invoiced(self._folder))

    def _create_or_resume(self) -> None:
        with self._transaction():
            for statement in ledger_store.TABLES:
                self._db.execute(statement)
            self._db.execute(
                "INSERT INTO ledger SELECT ?, ?, ?, NULL WHERE NOT EXISTS (SELECT 1 FROM ledger)",
                (ledger_store.LEDGER_SCHEMA, _json(self.limits), time.time()),
            )
            stored = ledger_store.read_limits(self._db)
            if stored != self.limits:
                raise RunError(
                    f"the ledger's limits are {_json(stored)}, not {_json(self.limits)}",
                    str(self._folder),
                    "Repeat the same limits, or start a new folder with --reuse naming this one.",
                )

    def _try_to_admit(
        self, wanted: Sequence[Reservation], lease_seconds: float
    ) -> list[int | Reply] | RefusalCause | None:
        """None means: ask again once a call in flight has settled."""
        replies = [ledger_store.finished_reply(self._db, call.key) for call in wanted]
        unpaid = [call for call, reply in zip(wanted, replies, strict=True) if reply is None]
        if unpaid:
            in_flight = self._calls_in_flight()
            if any(call.key == key for call in unpaid for key, _ in in_flight):
                return None
            spare = self._budget_left_after(unpaid)
            may_be_freed = sum(held for _, held in in_flight)
            if cause := self._refusal(len(unpaid), affordable=spare + may_be_freed >= 0):
                rows = [(call.key, call.role, cause) for call in unpaid]
                self._db.executemany("INSERT OR REPLACE INTO refusals VALUES (?, ?, ?)", rows)
                return cause
            if spare < 0:
                return None
        lease_ends_at = time.time() + lease_seconds
        return [
            self._insert(call, "reserved", ledger_store.this_process(), lease_ends_at)
            if reply is None
            else reply
            for call, reply in zip(wanted, replies, strict=True)
        ]

    def _calls_in_flight(self) -> list[tuple[str, int]]:
        """Their keys and amounts. Those that a crash left behind become unknown for good."""
        alive = []
        for attempt, key, held, owner, lease_ends_at in self._db.execute(
            "SELECT id, key, held, owner, lease_ends_at FROM attempts WHERE state = 'reserved'"
        ).fetchall():
            if time.time() > lease_ends_at or ledger_store.has_ended(owner):
                self._db.execute("UPDATE attempts SET state = 'unknown' WHERE id = ?", (attempt,))
            else:
                alive.append((key, held))
        return alive

    def _budget_left_after(self, calls: list[Reservation]) -> int:
        if self.limits.budget_micro_usd is None:
            return 0
        committed: int = self._one("SELECT coalesce(sum(held), 0) FROM attempts")
        for attempt, invoiced in ledger_store.read_invoiced(self._folder).items():
            held = self._one("SELECT held FROM attempts WHERE id = ? AND state != 'known'", attempt)
            committed += 0 if held is None else invoiced - held
        return self.limits.budget_micro_usd - committed - sum(call.micro_usd for call in calls)

    def _refusal(self, calls: int, affordable: bool) -> RefusalCause | None:
        if self.limits.deadline_seconds is not None:
            # Stored, so that setting the clock back reopens nothing.
            self._db.execute(
                "UPDATE ledger SET halted = 'deadline' WHERE halted IS NULL AND opened_at <= ?",
                (time.time() - self.limits.deadline_seconds,),
            )
        halted: RefusalCause | None = self._one("SELECT halted FROM ledger")
        if halted:
            return halted
        if self.limits.max_calls is not None:
            made = self._one("SELECT count(*) FROM attempts WHERE state != 'reused'")
            if made + calls > self.limits.max_calls:
                return "call-limit"
        return None if affordable else "budget-exhausted"

    def _insert(
        self, call: Reservation, state: str, owner: str | None, lease_ends_at: float | None
    ) -> int:
        amounts = (call.micro_usd, call.micro_usd)
        self._db.execute(
            "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (call.key, call.role, state, *amounts, time.time(), owner, lease_ends_at),
        )
        attempt: int = self._one("SELECT last_insert_rowid()")
        self._db.execute(
            "INSERT INTO exchanges (id, model, request) VALUES (?, ?, ?)",
            (attempt, _json(call.model), call.request),
        )
        self._db.execute("DELETE FROM refusals WHERE key = ?", (call.key,))
        return attempt

    def _one(self, query: str, *parameters: object) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, ledger_store.explaining_faults(self._folder), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


def _json(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
