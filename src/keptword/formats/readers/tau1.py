"""τ-bench results: `{task_id, trial, reward, info, traj}`."""

from typing import Any

from keptword.core.trajectory import ExpectedCall, Trajectory
from keptword.formats.assembly import assemble, entries_under
from keptword.formats.builder import parse_arguments
from keptword.formats.format import Format
from keptword.formats.values import Json, as_dict, as_text, dig, first_of, objects, overlaid


def _convert(record: Json) -> Trajectory:
    info = as_dict(record.get("info"))
    fields = {
        "case_id": first_of(record, "case_id", "task_id"),
        "error": info.get("error"),
    }
    trajectory = assemble(entries_under(record, "traj"), overlaid(record, fields))
    if (actions := dig(info, "task", "actions")) is not None:
        trajectory.expected_calls = _expected_calls(actions)
    if notes := _reward_notes(as_dict(dig(info, "reward_info", "info"))):
        trajectory.metadata["reward_notes"] = notes
    return trajectory


def _expected_calls(actions: Any) -> list[ExpectedCall]:
    return [
        ExpectedCall(name, parse_arguments(first_of(action, "kwargs", "arguments")))
        for action in objects(actions)
        if (name := as_text(action.get("name"))) != "respond"
    ]


def _reward_notes(details: Json) -> list[str]:
    outputs = as_dict(details.get("outputs"))
    notes = [f"required output not said: {output}" for output, said in outputs.items() if not said]
    if details.get("r_actions") == 0:
        notes.append("final database differs from the expected one")
    return notes


FORMAT = Format(
    "tau1",
    lambda record: "traj" in record,
    _convert,
    dialects=("react-text",),
    accounted=("traj", "info"),
)
