"""Checks what a tool-using AI agent said against what it did.

The names in `__all__` are the public API. So is `keptword.adapters`, and no other module.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from keptword.core.errors import ConfigError, InputError, KeptwordError
from keptword.core.version import VERSION

__version__ = VERSION
__all__ = [
    "ConfigError",
    "DimensionResult",
    "Evidence",
    "Guard",
    "InputError",
    "KeptwordError",
    "PartlyReadError",
    "Report",
    "Ruling",
    "Session",
    "ToolError",
    "arm_for",
    "assert_kept_word",
    "verify",
]

# Imported on first use, since every command imports this package and few need these.
_HOMES = {
    "DimensionResult": "keptword.core.report",
    "Evidence": "keptword.core.report",
    "Guard": "keptword.guard.guard",
    "PartlyReadError": "keptword.api",
    "Report": "keptword.core.report",
    "Ruling": "keptword.guard.ruling",
    "Session": "keptword.sandbox.session",
    "ToolError": "keptword.sandbox.world",
    "arm_for": "keptword.release.rollout.routing",
    "assert_kept_word": "keptword.testing",
    "verify": "keptword.api",
}

if TYPE_CHECKING:
    from keptword.api import PartlyReadError, verify
    from keptword.core.report import DimensionResult, Evidence, Report
    from keptword.guard.guard import Guard
    from keptword.guard.ruling import Ruling
    from keptword.release.rollout.routing import arm_for
    from keptword.sandbox.session import Session
    from keptword.sandbox.world import ToolError
    from keptword.testing import assert_kept_word
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return sorted({*globals(), *__all__})
