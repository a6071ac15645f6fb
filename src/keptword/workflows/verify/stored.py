"""Verifies logs into a run folder, resuming it if it was interrupted."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace

from keptword.core.errors import InputError, RunError
from keptword.grading.finishing import finish_run
from keptword.grading.judging.settings import judge_settings
from keptword.grading.pinned_logs import PinnedLogs, pinned_logs
from keptword.llm.ledger_store import has_ledger
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.runs.manifest import working_folder
from keptword.runs.notes import Note, read_notes
from keptword.runs.reader import Run
from keptword.runs.writer import RunWriter
from keptword.workflows.verify.outputs import Outputs, Results, open_results
from keptword.workflows.verify.request import VerifyRequest, open_outcomes


def verify_into_run(request: VerifyRequest, outputs: Outputs, folder: Path) -> Results:
    """The outputs are read back from the finished run, so they are the same however it went."""
    judge = judge_settings(request.judge, request.policy)
    with (
        pinned_logs(request.files) as logs,
        RunWriter(
            folder,
            kind="verify",
            settings={"inputs": logs.hashes, "format": request.format} | judge,
            policy=store_policy(request.policy),
            pins={"cwd": working_folder()},
        ) as writer,
    ):
        if list(writer.manifest.settings["inputs"]) != list(logs.hashes):
            problem = "holds a different run: the inputs were given in another order"
            raise RunError(problem, str(folder), "Keep the order, or choose another --out.")
        was_finished = writer.sealed
        if not was_finished:
            _record(replace(request, files=logs.files), writer)
            _require_same_logs(logs, writer)
            if len(writer) == 0:
                return _give_up(writer, outputs, request.policy)
            unreadable = len(_unreadable(folder))
            finish_run(writer, request.policy, unreadable=unreadable, workers=request.workers)
    return _replay(Run(folder, as_it_stands=not was_finished), outputs, request.policy)


def _record(request: VerifyRequest, writer: RunWriter) -> None:
    done = len(writer) + len(_unreadable(writer.path))
    tools = _tools(writer.path)
    with open_outcomes(
        request, with_trajectories=True, run_folder=writer.path, skip=done
    ) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                writer.note(Note(outcome.problem, outcome.where, outcome.remedy))
                continue
            if new_tools := outcome.tools - tools:
                writer.note(Note(tools=sorted(new_tools)))
                tools |= new_tools
            writer.append_lines(outcome.trajectory_line, outcome.report_line)


def _require_same_logs(logs: PinnedLogs, writer: RunWriter) -> None:
    """What was graded from a log that changed is not what the manifest names, so none is kept."""
    changed = logs.first_changed()
    if changed is None:
        return
    remedy = "Verify a copy of it."
    if has_ledger(writer.path):
        writer.drop_conversations()
        remedy = f"Verify a copy into another --out; --reuse {writer.path} saves paying again."
    else:
        writer.discard()
    raise InputError("changed while it was being read, so the run was not sealed", changed, remedy)


def _give_up(writer: RunWriter, outputs: Outputs, policy: Policy) -> Results:
    """A run of nothing would only make the corrected command be refused as a different run."""
    errors = _unreadable(writer.path)
    writer.discard()
    with open_results(outputs, policy) as results:
        for error in errors:
            results.add_unreadable(error)
    return results


def _replay(run: Run, outputs: Outputs, policy: Policy) -> Results:
    with open_results(outputs, policy) as results:
        for position, (report, line) in enumerate(
            zip(run.reports(), run.report_lines(), strict=True)
        ):
            results.add_report(report, line, partial(run.trajectory, position))
        for error in _unreadable(run.path):
            results.add_unreadable(error)
        results.add_tools(_tools(run.path))
    return results


def _unreadable(folder: Path) -> list[InputError]:
    notes = read_notes(folder)
    return [InputError(note.problem, note.where, note.remedy) for note in notes if note.problem]


def _tools(folder: Path) -> set[str]:
    return {name for note in read_notes(folder) for name in note.tools}
