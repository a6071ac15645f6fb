"""What LangChain's AgentExecutor returns with its intermediate steps, and n8n's agent node too."""

from collections.abc import Iterator
from typing import Any

from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.fields import CONVERSATION_KEYS, OPTIONAL_KEYS
from keptword.formats.format import Format, Fragment, Fragmenter, Joining
from keptword.formats.messages.dialects import read_messages
from keptword.formats.messages.entry import Entry, unread
from keptword.formats.readers.exchanges import Linker
from keptword.formats.values import Json, as_dict, as_list, first_of

STEP_KEYS = ("intermediate_steps", "intermediateSteps")
# A step repeats its call in these, as the model wrote it.
STEP_COPIES = ("*.log", "*.message_log", "*.messageLog")


def _fragmenter() -> Fragmenter:
    link = Linker()

    def fragments(run: Json) -> Iterator[Fragment]:
        """Runs are joined as requests are: by an id, or by the history that they repeat."""
        ids = {key: run.get(key) for key in (*CONVERSATION_KEYS, "case_id", "trial", "arm")}
        request = {"messages": [*as_list(run.get("chat_history")), *_question(run)]}
        for fragment in link(ids | {"request": request, "response": _answer(run)}):
            yield Fragment(fragment.group, run, fragment.conversation)

    return fragments


def _convert(joined: Json) -> Trajectory:
    runs: list[Json] = joined["fragments"]
    entries = read_messages(as_list(runs[0].get("chat_history")))
    if any(entry.role == "assistant" for entry in entries) and not any(e.calls for e in entries):
        entries.append(unread("the calls of the turns in `chat_history`", "log every turn's run"))
    for run in runs:
        entries += [*read_messages(_question(run)), *read_steps(run), *read_messages(_answer(run))]
    fields = {key: run[key] for run in runs for key in OPTIONAL_KEYS if key in run}
    return assemble(entries, fields | {"id": joined["conversation"] or runs[0].get("id")})


def read_steps(run: Json) -> list[Entry]:
    calls = [_call(step) for step in as_list(first_of(run, *STEP_KEYS))]
    return read_messages([{"role": "assistant", "tool_calls": calls}]) if calls else []


def _call(step: Any) -> Json:
    """Python lists the action and the observation, and JavaScript names them."""
    if isinstance(step, list) and len(step) == 2:
        step = {"action": step[0], "observation": step[1]}
    action = as_dict(as_dict(step).get("action"))
    action = as_dict(action.get("kwargs")) or action
    return action | {"observation": as_dict(step).get("observation")}


def _question(run: Json) -> list[Json]:
    question = first_of(run, "input", "chatInput", "question")
    return [] if question is None else [{"role": "user", "content": question}]


def _answer(run: Json) -> list[Json]:
    return [{"role": "assistant", "content": run["output"]}] if run.get("output") else []


FORMAT = Format(
    "langchain-steps",
    lambda record: "messages" not in record and any(key in record for key in STEP_KEYS),
    _convert,
    dialects=("n8n",),
    joining=Joining(_fragmenter),
    accounted=STEP_COPIES,
)
