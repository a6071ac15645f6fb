"""Tells a customer's own conversations from text that only mentions the customer."""

import re

import msgspec

from keptword.core.errors import ConfigError
from keptword.core.trajectory import Trajectory
from keptword.formats.circumstances import customer_of
from keptword.runs.layout import encode_line

# A shorter id, such as 17, is found in any text.
_SHORTEST_TELLING = 5


class Customer:
    def __init__(self, id: str) -> None:
        if not id.strip() or customer_of({"user_id": id}) is None or not _is_text(id):
            remedy = "Give the user_id of one customer."
            raise ConfigError(f"{id!r} stands for nobody in particular", "--user", remedy)
        self.id = id
        self.as_stored = encode_line(id)[1:-2]
        self.as_json = msgspec.json.encode(id)[1:-1]
        self._mention = re.compile(rb"(?<![\w-])%b(?![\w-])" % re.escape(self.as_stored))

    def owns(self, log: Trajectory) -> bool:
        return self.id in (customer_of(log.metadata), log.cluster_id)

    def is_named_in(self, data: bytes) -> bool:
        is_telling = len(self.id) >= _SHORTEST_TELLING
        return is_telling and self.as_stored in data and bool(self._mention.search(data))


def _is_text(id: str) -> bool:
    return id.encode(errors="replace").decode() == id
