"""What `forget` took out of a run, told without naming anyone."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from keptword.runs.layout import read_document
from keptword.runs.seal import Seal

ERASURES_SCHEMA = "keptword.erasures/1"
ERASURES_FILE = "erasures.json"


class Erasure(Struct, kw_only=True):
    """`before` is the seal that the run had. `trials` are those that an experiment now lacks."""

    at: datetime
    conversations: int
    trials: list[str] = []
    before: Seal


class Erasures(Struct, kw_only=True):
    schema: str = ERASURES_SCHEMA
    erasures: list[Erasure]


def read_erasures(folder: Path) -> list[Erasure]:
    """Oldest first."""
    path = folder / ERASURES_FILE
    return read_document(path, Erasures, ERASURES_SCHEMA).erasures if path.exists() else []
