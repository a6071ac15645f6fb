"""The one family of errors that keptword raises on purpose."""

import re


class KeptwordError(Exception):
    """A problem that the user can mend: what is wrong, where it is, and what to do about it."""

    def __init__(self, problem: str, where: str | None = None, remedy: str | None = None) -> None:
        super().__init__(problem, where, remedy)
        self.problem = problem
        self.where = where
        self.remedy = remedy

    def __str__(self) -> str:
        text = f"{self.where}: {self.problem}" if self.where else self.problem
        return f"{text.rstrip('.')}. {self.remedy}" if self.remedy else text


class InputError(KeptwordError):
    """A log, table or other data file, or one record of it, cannot be read."""


class ConfigError(KeptwordError):
    """A policy, gate file, suite or option is wrong."""


class RunError(KeptwordError):
    """A run folder cannot be opened, resumed or written."""


class MissingPackageError(KeptwordError):
    """A compiled package that some systems have no wheel for is needed, and cannot be loaded."""

    def __init__(self, what: str, package: str) -> None:
        super().__init__(
            f"{what} need {package}, which is not installed or cannot be loaded",
            remedy=f"Try `pip install {package}`. If there is none for this system, run keptword "
            "where there is, such as in the image python:3.13-slim, or leave them out.",
        )
        self.args = what, package


def schema_version(found: object, known: str) -> int | None:
    """The version that `found` names, if it is a schema of the same format as `known`."""
    name, _, version = str(found).partition("/")
    is_same_format = name == known.partition("/")[0] and re.fullmatch("0|[1-9][0-9]{0,8}", version)
    return int(version) if is_same_format else None


def schema_remedy(found: object, known: str) -> str:
    """What to do about data whose schema cannot be read. `known` is the newest that can."""
    version = schema_version(found, known)
    if version is None:
        return "keptword does not know that format. Restore it from a copy, or make it anew."
    if version > int(known.partition("/")[2]):
        return "Upgrade keptword."
    return "Open it with the version that wrote it, or make it anew."
