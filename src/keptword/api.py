"""The Python API: conversations in, typed reports out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from keptword.checks.policies import open_policy
from keptword.core.errors import ConfigError, InputError
from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.formats.reading import read_trajectories, trajectory_from_messages
from keptword.grading.safely import grade_safely
from keptword.policy.model import Policy

PathLike = str | os.PathLike[str]
Conversations = PathLike | Iterable[PathLike] | Iterable[Any] | Mapping[str, Any]


class PartlyReadError(InputError):
    """Some input could not be read. `errors` says where and why; `reports` covers the rest."""

    def __init__(self, errors: Sequence[InputError], reports: Sequence[Report]) -> None:
        first = errors[0]
        more = f" (and {len(errors) - 1:,} more: see `errors`)" if len(errors) > 1 else ""
        super().__init__(first.problem + more, first.where, first.remedy)
        self.errors = list(errors)
        self.reports = list(reports)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.errors, self.reports)


def verify(
    source: Conversations, *, policy: PathLike | None = None, format: str | None = None
) -> list[Report]:
    """Grade conversations, and return one report for each, in order.

    `source` is a log file or folder, several of them, or one conversation: a list of chat
    messages, or a mapping that holds them. `policy` is a policy file. `format` names the format
    of the files, in place of detecting it.

    Raises `ConfigError` for a wrong policy or format, and `InputError` unless every conversation
    was read. For files that is a `PartlyReadError`, which holds the reports on the rest.
    """
    rules = policy_at(policy)
    reports, errors = [], []
    for item in read_source(source, format):
        if isinstance(item, InputError):
            errors.append(item)
        else:
            reports.append(grade_safely(item, rules))
    if errors:
        raise PartlyReadError(errors, reports)
    return reports


def policy_at(path: PathLike | None) -> Policy:
    if path is not None and not isinstance(path, str | os.PathLike):
        problem = f"expected the path of a policy file, not {type(path).__name__}"
        raise ConfigError(problem, remedy="Save the policy as YAML, and give its path.")
    return open_policy(None if path is None else os.fspath(path))


def read_source(source: Conversations, format: str | None) -> Iterator[Trajectory | InputError]:
    if isinstance(source, Mapping):
        return iter([trajectory_from_messages(source)])
    if isinstance(source, bytes) or not isinstance(source, Iterable | os.PathLike):
        raise InputError(f"expected a path or chat messages, not {type(source).__name__}")
    items = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not items:
        raise InputError("there is nothing to verify: the list is empty")
    if all(isinstance(item, str | os.PathLike) for item in items):
        return read_trajectories(items, format=format)
    if all(map(_is_a_conversation, items)):
        raise InputError("the list holds whole conversations", remedy="Give them one at a time.")
    return iter([trajectory_from_messages(items)])


def _is_a_conversation(item: object) -> bool:
    messages = item.get("messages") if isinstance(item, Mapping) else item
    return isinstance(messages, list) and bool(messages) and isinstance(messages[0], Mapping)
