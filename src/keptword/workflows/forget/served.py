"""Finds a customer in the folder of a server: in its inbox, and in copies that were replaced."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from keptword.core.trajectory import Trajectory
from keptword.formats.reading import Batch, read_batch
from keptword.runs.replaced import read_replaced
from keptword.workflows.forget.customer import Customer
from keptword.workflows.forget.runs import Search
from keptword.workflows.serve.inbox import Inbox
from keptword.workflows.serve.outbox import Outbox


class Served:
    """`numbers` are those of every stored copy of the customer's conversations.

    Messages that wait for an endpoint are erased if they have one of the `ids`.
    """

    def __init__(self, inbox: Inbox, searches: Mapping[Path, Search], customer: Customer) -> None:
        self.waiting = 0
        self.ids: set[str] = set()
        self._inbox = inbox
        self._keys: set[bytes] = set()
        self._naming: set[bytes] = set()
        numbers = {log.source.index for found in searches.values() for log in found.own.values()}
        numbers |= self._search_inbox(customer)
        replaced = {old: new for path in searches for old, new in read_replaced(path).items()}
        for old in sorted(replaced, reverse=True):
            numbers |= {old} if replaced[old] in numbers else set()
        self._keys.update(inbox.keys_stored_as(numbers))
        self.numbers = numbers

    @property
    def mentions(self) -> int:
        """How many conversations of others have the id, among those in the inbox."""
        return len(self._naming - self._keys)

    def erase(self) -> None:
        """What was dropped stays known by its hash, so an exporter's retry cannot bring it back."""
        self._inbox.drop(self._keys)
        names = (msgspec.json.encode(name)[1:-1] for name in self.ids)
        texts = [form % name for name in names for form in (b'"%b"', b"Conversation %b ")]
        Outbox(self._inbox.database).remove_holding(texts)
        self._inbox.database.scrub()

    def _search_inbox(self, customer: Customer) -> set[int]:
        """Returns the numbers under which parts of the customer's conversations were stored."""
        numbers: set[int] = set()
        for key in {key for text in customer.spellings for key in self._inbox.keys_holding(text)}:
            arrival = self._inbox.arrival(key)
            log = next(read_batch(Batch([arrival.record]))) if arrival else None
            data = b",".join(self._inbox.pieces_of(key))
            is_named = customer.is_named_in(data)
            has_id = is_named or b'"%b"' % customer.as_stored in data
            # Spans that make no conversation are the customer's if they have the id at all.
            if customer.owns(log) if isinstance(log, Trajectory) else has_id:
                self._keys.add(key)
                if arrival:
                    numbers |= arrival.earlier
                    self.waiting += not arrival.earlier
            elif is_named:
                self._naming.add(key)
        return numbers
