"""Takes conversations out of a run, so that an interruption leaves the old run or the new one."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from keptword.runs import layout
from keptword.runs.notes import read_notes
from keptword.runs.reader import Run
from keptword.runs.writer import RunWriter

_BEGUN, _READY = ".rewriting", ".rewritten"


@contextmanager
def rewriting(run: Run, without: Collection[int]) -> Iterator[RunWriter]:
    """An unfinished copy without these positions, whose files replace the run's on leaving."""
    copy = run.path / _BEGUN / run.path.resolve().name
    try:
        copy.mkdir(parents=True)
        shutil.copy(run.path / layout.MANIFEST, copy)
        with RunWriter.reopened(copy) as writer:
            for note in read_notes(run.path):
                writer.note(note)
            lines = zip(run.trajectory_lines(), run.report_lines(), strict=True)
            for position, pair in enumerate(lines):
                if position not in without:
                    writer.append_lines(*pair)
            writer.sync()
            yield writer
        copy.rename(run.path / _READY)
    finally:
        finish_rewriting(run.path)


def is_being_rewritten(folder: Path) -> bool:
    """By another process, or by one that was interrupted."""
    return (folder / _BEGUN).exists() or (folder / _READY).exists()


def finish_rewriting(folder: Path) -> None:
    """Completes a rewriting whose copy was ready, and drops one whose copy was not."""
    if (folder / _BEGUN).exists():
        shutil.rmtree(folder / _BEGUN)
    if (folder / _READY).exists():
        for entry in sorted((folder / _READY).glob("[!.]*")):
            if (folder / entry.name).is_dir():
                shutil.rmtree(folder / entry.name)
            entry.replace(folder / entry.name)
        shutil.rmtree(folder / _READY)
