"""Collects what agrees, and what does not, in a campaign packet."""

from typing import Any

from keptword.runs.manifest import differences

Json = dict[str, Any]


class Findings:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self.hashes: set[str] = set()

    def hashed(self, place: str, stored: Any, computed: str) -> None:
        if stored == computed:
            self.hashes.add(computed)
        else:
            self.faults.append(f"{place} does not match what it is the hash of")

    def same(self, place: str, stored: Any, computed: Any) -> None:
        if differences(stored, computed):
            self.faults.append(
                f"{place} is {stored!r:.80}, but the evidence gives {computed!r:.80}"
            )

    def same_fields(self, place: str, stored: Json, computed: Json) -> None:
        for name, value in computed.items():
            self.same(f"{place}.{name}", stored[name], value)
