"""The standing today of the judge that took part in a run."""

from datetime import UTC, datetime
from pathlib import Path

from keptword.core.errors import KeptwordError
from keptword.judge.judgments import JUDGMENTS_FILE, read_judgments
from keptword.judge.qualifications import read_qualification
from keptword.runs.manifest import read_manifest


def qualification_problems(folder: Path) -> list[str]:
    """Why a qualification that the run's verdicts rest on is no longer current."""
    if not (folder / JUDGMENTS_FILE).is_file():
        return []
    relied_on = {
        standing.qualification
        for judgment in read_judgments(folder).values()
        for standing in judgment.standings.values()
    }
    files: dict[str, str] = read_manifest(folder).settings.get("qualification_files") or {}
    return [
        f"the judge's qualification {path} {problem}"
        for record_id, path in files.items()
        if record_id in relied_on and (problem := _problem(record_id, Path(path)))
    ]


def _problem(record_id: str, path: Path) -> str | None:
    try:
        record = read_qualification(path)
    except KeptwordError as error:
        return f"cannot be confirmed ({error.problem})"
    return record.lapse(datetime.now(UTC)) if record.id == record_id else "has been replaced"
