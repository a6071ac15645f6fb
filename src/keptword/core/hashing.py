"""Content hashes, written as ``sha256:<hex>``.

`hashlib` loads OpenSSL, so it is imported on first use: grading seldom needs it.
"""

import json
from pathlib import Path
from typing import Any

import msgspec


def hash_bytes(data: bytes) -> str:
    import hashlib

    return "sha256:" + hashlib.sha256(data).hexdigest()


def hash_file(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def hash_value(value: Any) -> str:
    """Hash a value that has no stored bytes, as compact JSON with sorted keys."""
    text = json.dumps(
        msgspec.to_builtins(value), sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )
    return hash_bytes(text.encode("utf-8", "surrogatepass"))
