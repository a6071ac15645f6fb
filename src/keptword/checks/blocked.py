"""Notes where the guard stepped in. What it held back does not count against the conversation."""

from collections.abc import Iterator

from keptword.checks.timeline import Timeline
from keptword.core.blocking import blocked_drafts
from keptword.core.report import Evidence

_LONGEST_QUOTE = 200


def note_blocked_replies(timeline: Timeline) -> Iterator[Evidence]:
    for draft in blocked_drafts(timeline.trajectory):
        yield Evidence(
            check="blocked-reply",
            verdict="pass",
            turn=draft.turn,
            quote=draft.content[:_LONGEST_QUOTE],
            detail="The customer never saw this draft.",
        )


def note_blocked_calls(timeline: Timeline) -> Iterator[Evidence]:
    for call in timeline.calls:
        if call.is_blocked:
            yield Evidence(
                check="blocked-call",
                verdict="pass",
                turn=call.turn,
                call=call.index,
                subject=call.name,
                detail=f"{call.name} was not run.",
            )
