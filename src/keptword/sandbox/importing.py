"""Finds the Python that a suite or a flag names as `module:name`."""

import sys
import traceback
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from keptword.core.errors import ConfigError

_NOT_THE_USERS = (Path(traceback.__file__).parent, Path(__file__).parents[1])


def import_named(reference: str, *folders: Path) -> Any:
    """Import `module:name`, looking in `folders` first: an installed command would not."""
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), *name.split("."))):
        raise ConfigError(
            "this does not name Python code",
            reference,
            "Write module:name, such as my_agent:reply for the function reply in my_agent.py.",
        )
    places = list(dict.fromkeys(map(str, folders)))
    if module_name.partition(".")[0] != "keptword":
        sys.path[:0] = [place for place in places if place not in sys.path]
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        remedy = None
        if isinstance(error, ModuleNotFoundError):
            remedy = f"Modules are looked for in {', '.join(places)} and the installed packages."
        raise ConfigError(f"cannot be imported: {describe(error)}", reference, remedy) from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError as error:
        origin = getattr(module, "__file__", None) or module_name
        raise ConfigError(f"{origin} has no {name}", reference) from error


def source_files(references: list[str], folders: list[Path]) -> set[Path]:
    """The files of the named modules, and of all the user's own modules that are loaded."""
    named = {reference.partition(":")[0] for reference in references}
    files = set()
    for name, module in list(sys.modules.items()):
        origin = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(origin, str) or name.partition(".")[0] in ("keptword", "__main__"):
            continue
        path = Path(origin)
        if (name in named or is_own(path, folders)) and path.is_file():
            files.add(path.resolve())
    return files


def is_own(path: Path, folders: list[Path]) -> bool:
    installed = "site-packages" in path.parts or any(map(path.is_relative_to, _NOT_THE_USERS))
    return not installed and any(path.is_relative_to(folder) for folder in folders)


def describe(error: BaseException) -> str:
    """An exception on one line, with the place where it was raised."""
    message = " ".join(str(error).encode(errors="replace").decode().split())
    text = f"{type(error).__name__}: {message}".removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    if not frames or frames[-1].filename.startswith("<"):
        return text
    return f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
