"""Reads each tool call once: what it does, to what, how it ended, and how sure that is."""

from keptword.checks.calls.call import Call
from keptword.checks.calls.reading import with_readings

__all__ = ["Call", "with_readings"]
