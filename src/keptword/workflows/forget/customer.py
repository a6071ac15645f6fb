"""Tells a customer's own conversations from text that only mentions the customer."""

import json
import re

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
        # A span's attribute may itself be JSON, in which the id is escaped a second time.
        inner = (id, json.dumps(id)[1:-1], json.dumps(id, ensure_ascii=False)[1:-1])
        self.spellings = {json.dumps(text, ensure_ascii=False)[1:-1].encode() for text in inner}
        self.spellings.add(self.as_stored)
        either = b"|".join(map(re.escape, self.spellings))
        self._mention = re.compile(rb"(?:(?<![\w-])|(?<=\\[nrt]))(?:%b)(?![\w-])" % either)

    def owns(self, log: Trajectory) -> bool:
        return self.id in (customer_of(log.metadata), log.cluster_id)

    def is_named_in(self, data: bytes) -> bool:
        is_possible = len(self.id) >= _SHORTEST_TELLING and self.may_be_in(data)
        return is_possible and bool(self._mention.search(data))

    def may_be_in(self, data: bytes) -> bool:
        return any(spelling in data for spelling in self.spellings)


def _is_text(id: str) -> bool:
    return id.encode(errors="replace").decode() == id
