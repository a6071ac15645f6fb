"""Prints pip constraints that hold each dependency at the lowest version that it may have."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = [line for lines in project["optional-dependencies"].values() for line in lines]
for line in [*project["dependencies"], *extras]:
    if bound := re.match(r"([\w.-]+)[^>]*>=([\w.]+)[^;]*(;.*)?", line):
        print(f"{bound[1]}=={bound[2]}{bound[3] or ''}")
    elif not line.startswith(project["name"]):
        raise SystemExit(f"pyproject.toml: {line} has no lower bound")
