"""Holds the record of erasures to the seals before and after each."""

from collections.abc import Iterator
from pathlib import Path

from keptword.results.audit import Audit, Erased, Problem
from keptword.runs.erasures import ERASURES_FILE, read_erasures
from keptword.runs.layout import MANIFEST
from keptword.runs.seal import read_seal


def problems(folder: Path, result: Audit) -> Iterator[Problem]:
    """Lists the erasures in `result` as it goes."""
    seal = read_seal(folder)
    erasures = read_erasures(folder) if ERASURES_FILE in seal.files else []
    seals = [*(erasure.before for erasure in erasures), seal]
    for erasure, after in zip(erasures, seals[1:], strict=True):
        before = erasure.before
        result.erasures.append(Erased(erasure.at.isoformat(), erasure.conversations, before.digest))
        if not before.matches_its_digest or before.files.get(MANIFEST) != after.files.get(MANIFEST):
            yield Problem(ERASURES_FILE, "holds an earlier seal that is not this run's")
        elif before.conversations - erasure.conversations != after.conversations:
            yield Problem(ERASURES_FILE, "does not account for the conversations that are gone")
        elif len(erasure.trials) > erasure.conversations:
            yield Problem(ERASURES_FILE, "names more trials than it erased")
