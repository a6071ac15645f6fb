"""n8n executions, each a turn: what every node of a workflow was given and gave."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from keptword.core.scanning import deferred
from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.format import Format, Fragment, Fragmenter, Joining
from keptword.formats.messages.entry import Entry, RequestedCall, unread
from keptword.formats.readers.langchain_steps import STEP_COPIES, read_steps
from keptword.formats.traces.step import seconds_of
from keptword.formats.values import Json, as_dict, as_list, as_name, as_text, dig, objects

# A model node logs its prompt as one text, with a label before each message.
_LABEL = deferred(r"(?m)^(System|Human|AI|Tool): ")
_NOT_IN_A_TOOL_NAME = deferred(r"[^\w-]+")


def _runs(execution: Json) -> list[Json]:
    """Each run of each node, in the order in which they started."""
    nodes = as_dict(dig(execution, "data", "resultData", "runData"))
    runs = [run | {"node": node} for node, listed in nodes.items() for run in objects(listed)]
    return sorted(runs, key=lambda run: seconds_of(run.get("startTime")))


def _items(run: Json, side: str, connection: str) -> list[Json]:
    branches = as_list(dig(run, side, connection))
    return [
        as_dict(item.get("json"))
        for branch in branches
        for item in objects(branch)
        if "json" in item
    ]


def _first_value(runs: list[Json], key: str) -> Any:
    return next((i[key] for run in runs for i in _items(run, "data", "main") if key in i), None)


def _fragmenter() -> Fragmenter:
    groups = map(str, count())

    def fragments(execution: Json) -> Iterator[Fragment]:
        runs = _runs(execution)
        kept = {"runs": runs, "start": execution.get("startedAt"), "id": execution.get("id")}
        session = as_name(_first_value(runs, "sessionId"))
        is_agents = bool(_agents(runs)) or any("inputOverride" in run for run in runs)
        yield Fragment(next(groups), kept, session, noise=bool(runs) and not is_agents)

    return fragments


def _agents(runs: list[Json]) -> list[Json]:
    """The runs of nodes that use a model or a tool, or that list their steps."""
    helpers = [run for run in runs if "inputOverride" in run]
    names = {as_name(s.get("previousNode")) for run in helpers for s in objects(run.get("source"))}
    return [run for run in runs if run["node"] in names or _first_value([run], "intermediateSteps")]


def _convert(joined: Json) -> Trajectory:
    executions = sorted(joined["fragments"], key=lambda each: seconds_of(each["start"]))
    entries = [entry for execution in executions for entry in _entries(execution["runs"])]
    first = executions[0]
    return assemble(
        entries, {"id": joined["conversation"] or first["id"], "timestamp": first["start"]}
    )


def _entries(runs: list[Json]) -> Iterator[Entry]:
    prompts = [item for run in runs for item in _items(run, "inputOverride", "ai_languageModel")]
    pieces = _LABEL.split(
        "\n".join(map(as_text, as_list(prompts[0].get("messages")))) if prompts else ""
    )
    prompt = dict(zip(pieces[1::2], map(str.strip, pieces[2::2]), strict=True))
    yield Entry("system", prompt.get("System", ""))
    if question := _first_value(runs, "chatInput") or prompt.get("Human"):
        yield Entry("user", as_text(question))
    outputs = [item for run in _agents(runs) for item in _items(run, "data", "main")]
    calls = [entry for run in runs for entry in _tool_run(run)]
    yield from calls or [entry for output in outputs for entry in read_steps(output)]
    replies = [reply for output in outputs if (reply := output.get("output", output.get("text")))]
    # Earlier agents of a workflow speak to the next one.
    yield from (Entry("assistant", as_text(reply), visible=False) for reply in replies[:-1])
    yield (
        Entry("assistant", as_text(replies[-1]))
        if replies
        else unread("no `output` from an agent node", "save the execution's data")
    )


def _tool_run(run: Json) -> Iterator[Entry]:
    given, returned = _items(run, "inputOverride", "ai_tool"), _items(run, "data", "ai_tool")
    if not (given or returned):
        return
    if not given:
        yield unread("a tool node's run without `inputOverride`", "save the execution's data")
    name = _NOT_IN_A_TOOL_NAME.sub("_", run["node"])
    yield Entry("assistant", calls=(RequestedCall(name, given[0] if given else None),))
    if run.get("error") or run.get("executionStatus") == "error":
        yield Entry("tool", result=dig(run, "error", "message"), name=name, failed=True)
    elif any(returned):
        results = [item["response"] if item.keys() == {"response"} else item for item in returned]
        yield Entry("tool", result=results if len(results) > 1 else results[0], name=name)


FORMAT = Format(
    "n8n",
    lambda record: "data" in record and "resultData" in as_dict(record["data"]),
    _convert,
    joining=Joining(_fragmenter),
    # A memory node holds earlier turns, which are other executions.
    accounted=(*STEP_COPIES, "*.ai_memory"),
    is_trace=True,
)
