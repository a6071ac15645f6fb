"""A quick, linear-time look for a pattern, which clears most conversations before slower work.

A pattern must mean the same to RE2 and to `re`, and not make `re` backtrack.
"""

import re
from functools import cache
from typing import Any, cast

import msgspec


def text_has(pattern: str, text: str) -> bool:
    """Whether an RE2 pattern occurs in `text`, in any case."""
    return _compiled(pattern).search(text.encode("utf-8", "replace")) is not None


def data_may_have(pattern: str, value: Any) -> bool:
    """Whether an RE2 pattern occurs in the JSON of `value`; true where there is no such JSON."""
    try:
        data = msgspec.json.encode(value)
    except (TypeError, ValueError, OverflowError, RecursionError):
        return True
    return _compiled(pattern).search(data) is not None


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern of the slower work. It is compiled on first use, which keeps start-up short."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(*self._source), name)
        setattr(self, name, attribute)
        return attribute


@cache
def _compiled(pattern: str) -> Any:
    try:
        import re2
    except ImportError:
        return _WithoutRe2(pattern)
    return re2.compile(f"(?i){pattern}".encode())


class _WithoutRe2:
    """Slower, for systems that have no wheel of RE2. It only ever gets keptword's own patterns."""

    def __init__(self, pattern: str) -> None:
        spelled = re.sub(r"\\x\{(\w+)\}", lambda match: chr(int(match[1], 16)), pattern)
        self._pattern = re.compile(spelled, re.IGNORECASE | re.ASCII)

    def search(self, data: bytes) -> re.Match[str] | None:
        return self._pattern.search(data.decode())
