"""Finds the programs that some tests need."""

import os
import shutil

import pytest


def program(name, *other_names):
    """Its path. Without it the test is skipped, or fails where CI requires every program."""
    setting = f"KEPTWORD_{name.upper()}"
    for path in (os.environ.get(setting), *map(shutil.which, [name, *other_names])):
        if path:
            return path
    stop = pytest.fail if os.environ.get("KEPTWORD_REQUIRE_PROGRAMS") else pytest.skip
    return stop(f"no {name}: put it on PATH or set {setting}")
