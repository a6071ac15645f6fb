"""Which conversations of a run went on later, and were stored again as a whole.

Only `serve` does that. It numbers what it stores, and keeps the number as `source.index`.
"""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from keptword.runs import layout

REPLACED_SCHEMA = "keptword.replaced/1"
REPLACED_FILE = f"{layout.ANNOTATIONS}/replaced.jsonl"


class _Replacement(Struct, kw_only=True):
    schema: str = REPLACED_SCHEMA
    number: int
    by: int


def read_replaced(folder: Path) -> dict[int, int]:
    """The number of each later copy, by that of the copy in this run."""
    path = folder / REPLACED_FILE
    whole_lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    found = (layout.decode(line, _Replacement, str(path), REPLACED_SCHEMA) for line in whole_lines)
    return {item.number: item.by for item in found}


def mark_replaced(folder: Path, replacements: Mapping[int, int]) -> None:
    path = folder / REPLACED_FILE
    path.parent.mkdir(exist_ok=True)
    path.touch()
    layout.drop_unfinished_line(path)
    layout.append_lines(path, (_Replacement(number=n, by=by) for n, by in replacements.items()))
