"""LangSmith runs, one a record or nested under `child_runs`. A thread is a conversation."""

from collections.abc import Iterator

from keptword.core.trajectory import Trajectory
from keptword.formats.format import Format, Fragment, Joining
from keptword.formats.messages.entry import RequestedCall
from keptword.formats.messages.payloads import read_exchange
from keptword.formats.traces.conventions import tool_result
from keptword.formats.traces.replay import replay_traces
from keptword.formats.traces.step import Step, StepKind, seconds_of
from keptword.formats.values import (
    Json,
    as_dict,
    as_list,
    as_name,
    as_number,
    as_text,
    dig,
    first_of,
    objects,
)

_KINDS: dict[str, StepKind] = {"llm": "model", "tool": "tool"}
# A run's own `session_id` is its project.
_THREAD_KEYS = ("thread_id", "session_id", "conversation_id")


def _fragments(run: Json, trace: str | None = None) -> Iterator[Fragment]:
    trace = as_name(run.get("trace_id")) or trace or as_name(first_of(run, "parent_run_id", "id"))
    thread = as_name(first_of(as_dict(dig(run, "extra", "metadata")), *_THREAD_KEYS))
    own = run | {"trace_id": trace or "", "child_runs": None}
    yield Fragment(trace or "", own, thread, time=seconds_of(run.get("start_time")))
    for child in objects(run.get("child_runs")):
        yield from _fragments({"parent_run_id": run.get("id")} | child, trace)


def _convert(joined: Json) -> Trajectory:
    runs = {as_name(run.get("id")) or n: run for n, run in enumerate(joined["fragments"])}
    return replay_traces([_step(run) for run in runs.values()], joined["conversation"])


def _step(run: Json) -> Step:
    extra, outputs = as_dict(run.get("extra")), as_dict(run.get("outputs"))
    metadata = as_dict(extra.get("metadata"))
    step = Step(
        kind=_KINDS.get(as_text(run.get("run_type")), "other"),
        trace=run["trace_id"],
        id=as_name(run.get("id")) or "",
        parent=as_name(run.get("parent_run_id")),
        start=seconds_of(run.get("start_time")),
        end=seconds_of(run.get("end_time")),
        usage=run | {"input_token_details": run.get("prompt_token_details")},
        cost=as_number(run.get("total_cost")) or None,
        metadata={"model": metadata.get("ls_model_name"), "release": metadata.get("revision_id")},
        labels=metadata,
    )
    if step.kind == "tool" and (name := as_name(run.get("name"))):
        step.call = RequestedCall(name, run.get("inputs"), as_name(extra.get("tool_call_id")))
        output = outputs["output"] if outputs.keys() == {"output"} else outputs or None
        error = as_text(run.get("error")).partition("Traceback (most recent call last)")
        step.result = tool_result(output, error[0] or error[2] or None)
    elif step.kind == "model" or not step.parent:
        step.prompt, step.reply = read_exchange(run.get("inputs"), outputs)
        step.prompt.tools += as_list(dig(extra, "invocation_params", "tools"))
    return step


FORMAT = Format(
    "langsmith",
    lambda record: "run_type" in record and ("inputs" in record or "start_time" in record),
    _convert,
    joining=Joining(lambda: _fragments),
    accounted=("serialized", "events", "extra"),
    is_trace=True,
)
