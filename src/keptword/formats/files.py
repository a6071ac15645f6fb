"""Finds the logs among the paths that the user gave."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct, structs

from keptword.core.errors import RunError
from keptword.core.scanning import deferred

STDIN = "-"

_LOG_NAME = deferred(
    r".*\.(jsonl?|ndjson|csv|tsv|eval|log|pb|binpb)(\.[\d-]+)?(\.gz)?|.*\.gz", re.I | re.S
)
_COMPANION_NAME = deferred(
    r"(manifest|package|package-lock|tsconfig|metadata|dataset_infos?|config|.*\.schema)\.json",
    re.I,
)
_TOOL_FOLDERS = ("node_modules", "__pycache__", "__MACOSX")
_ROLLOUT_RECORD = "rollout.json"
_MOST_NAMES_SHOWN = 3


class LogFile(Struct, frozen=True):
    """`path` is shown to the user, and `label` names conversations that have no id.

    `stored_at` is where to read a copy, if standard input has been saved to a file. `refusal`
    is the problem and the remedy of a run that must not be read.
    """

    path: str
    label: str
    stored_at: str | None = None
    refusal: tuple[str, str | None] | None = None
    is_a_run: bool = False

    @property
    def location(self) -> str:
        return self.stored_at or self.path

    @property
    def can_be_reread(self) -> bool:
        return self.location != STDIN and Path(self.location).is_file()


LogPaths = Iterable[str | os.PathLike[str] | LogFile]


def log_files(paths: LogPaths) -> list[LogFile]:
    """Each file once, in the order given, with each folder's logs sorted by path."""
    skipped: list[Path] = []
    found = (file for path in paths for file in _expand(path, skipped))
    files = list({file.location: file for file in found}.values())
    if skipped:
        names = ", ".join(ascii(path.name) for path in skipped[:_MOST_NAMES_SHOWN])
        more = ", ..." if len(skipped) > _MOST_NAMES_SHOWN else ""
        logging.getLogger("keptword").warning(
            "skipped what is not named like a log (%d in all): %s%s", len(skipped), names, more
        )
    uses = Counter(file.label for file in files)
    return [structs.replace(f, label=f.path) if uses[f.label] > 1 else f for f in files]


def holds_logs(folder: Path) -> bool:
    return any(_walk(folder, []))


def _expand(given: str | os.PathLike[str] | LogFile, skipped: list[Path]) -> list[LogFile]:
    if isinstance(given, LogFile):
        return [given]
    if os.fspath(given) == STDIN:
        return [LogFile(STDIN, "stdin")]
    # An empty name, as from an unset variable, must not come to mean the current folder.
    path = Path(os.fspath(given) or '""')
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
        return [_log_file(path, path.name)]
    if _is_run(path):
        return [_evidence_of(path)]
    logs = [_log_file(log, log.relative_to(path).as_posix()) for log in _walk(path, skipped)]
    # A folder without logs stays in the list, to be reported when its turn comes.
    return logs or [_log_file(path, path.name)]


def _is_run(folder: Path) -> bool:
    from keptword.runs.reader import is_run

    return is_run(folder)


def _evidence_of(run: Path) -> LogFile:
    from keptword.runs.reader import Run

    try:
        evidence = Run(run).as_log()
    except RunError as error:
        refused = _log_file(Path(error.where or run), run.name)
        return structs.replace(refused, refusal=(error.problem, error.remedy))
    return structs.replace(_log_file(evidence, run.name), is_a_run=True)


def _log_file(path: Path, label: str) -> LogFile:
    shown = _printable(str(path))
    stored_at = None if shown == str(path) else str(path)
    return LogFile(shown, _printable(label.removesuffix(".gz")), stored_at)


def _printable(name: str) -> str:
    """A file name need not be UTF-8, but whatever goes into a trajectory must."""
    return name.encode("utf-8", "replace").decode()


def _walk(folder: Path, skipped: list[Path]) -> Iterator[Path]:
    try:
        children = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for child in children:
        if child.name.startswith(".") or child.name in _TOOL_FOLDERS:
            continue
        if not child.is_dir():
            is_log = _LOG_NAME.fullmatch(child.name) and not _COMPANION_NAME.fullmatch(child.name)
            if is_log:
                yield child
            else:
                skipped.append(child)
        elif child.is_symlink():
            skipped.append(child)
        elif not (_is_run(child) or os.path.exists(child / _ROLLOUT_RECORD)):  # noqa: PTH110
            yield from _walk(child, skipped)
