"""The guard's record, in which each line adds a few messages to a conversation."""

from collections.abc import Iterator

from keptword.core.errors import InputError, schema_remedy
from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble, entries_under
from keptword.formats.format import Format, Fragment, Joining
from keptword.formats.messages.entry import Entry
from keptword.formats.values import Json, as_list, as_name, as_text, quoted

RECORD_SCHEMA = "keptword.guard/1"


def _fragments(line: Json) -> Iterator[Fragment]:
    if line["schema"] != RECORD_SCHEMA:
        problem = f"the record's version is {quoted(line['schema'])}, and this keptword reads"
        remedy = schema_remedy(line["schema"], RECORD_SCHEMA)
        raise InputError(f"{problem} {RECORD_SCHEMA}", remedy=remedy)
    if not (conversation := as_name(line.get("conversation_id"))):
        raise InputError("a line of the guard's record has no `conversation_id`")
    yield Fragment(conversation, line, conversation)


def _convert(joined: Json) -> Trajectory:
    lines = sorted(joined["fragments"], key=lambda line: as_text(line.get("timestamp")))
    entries: list[Entry] = []
    for line in lines:
        entries += [Entry("system", as_text(line.get("instructions")))]
        entries += entries_under(line, "messages")
    tools = {as_text(tool): tool for line in lines for tool in as_list(line.get("tools"))}
    fields = {name: value for line in lines for name, value in line.items()} | lines[0]
    trajectory = assemble(entries, fields | {"tools": list(tools.values())})
    trajectory.partial |= lines[0].get("continues") is True
    return trajectory


FORMAT = Format(
    "keptword-guard",
    lambda line: as_text(line.get("schema")).startswith("keptword.guard/"),
    _convert,
    joining=Joining(lambda: _fragments),
    accounted=("*",),
)
