"""One conversation as the pages' script draws it (`static/conversation.js`)."""

from itertools import count
from typing import Any

import msgspec

from keptword.core.catalog import CHECKS
from keptword.core.report import Dimension, Evidence, Report
from keptword.core.trajectory import ToolCall, Trajectory
from keptword.policy.dismissals import can_be_dismissed
from keptword.policy.levels import is_set_aside
from keptword.results.causes import MOST_HARMFUL_FIRST, STATUSES, status_of
from keptword.results.excerpt import SPEAKERS
from keptword.views.conversation.fixes import Fixer, dismissal
from keptword.views.naming import Facts, Titles, conversation_title, short_path, titles_under

_MOST_CHARACTERS = 50_000
# Each takes a hash of the conversation up to its finding.
_MOST_DISMISSALS = 100


def conversation_view(
    masked: Trajectory,
    report: Report | None,
    titles: Titles | None = None,
    fixer: Fixer | None = None,
) -> dict[str, Any]:
    """Without a report the view is blind: nothing in it tells a verdict or an arm.

    That takes in the id and the file, which often name the arm, and how the calls were read.
    Without a `fixer`, the only fix for a finding is to dismiss it.
    """
    blind = report is None
    answered = {call.result_turn for call in masked.tool_calls}
    return {
        "id": "" if blind else masked.id,
        "title": "" if blind else conversation_title(masked.id),
        "facts": _blind_facts(masked) if blind else _facts(masked),
        "background": _background(masked, blind),
        "messages": [
            {
                "turn": message.turn,
                "speaker": SPEAKERS[message.role],
                "text": _shown(message.content),
                "visible": message.visible,
            }
            for message in masked.messages
            if message.content and not (message.role == "tool" and message.turn in answered)
        ],
        "calls": [_call(call, blind) for call in masked.tool_calls],
        "recommendation": report and report.release_recommendation,
        "dimensions": _dimensions(report) if report else [],
        "findings": _findings(masked, report, titles or titles_under(), fixer) if report else [],
    }


def _facts(masked: Trajectory) -> Facts:
    source = masked.source
    in_title = masked.id.endswith(f"#{source.index}")
    facts = {
        "source": None
        if in_title or not source.file
        else f"{short_path(source.file)} #{source.index}",
        "customer": masked.metadata.get("user_id"),
        "case": masked.case_id,
        "trial": masked.trial,
        "arm": masked.arm,
        "slices": ", ".join(masked.slices) or None,
        "ended by": masked.ended_by,
        "harness error": masked.error,
    }
    return [(name, _shown(value)) for name, value in facts.items() if value is not None]


def _blind_facts(masked: Trajectory) -> Facts:
    """An error's text can name the agent."""
    return [] if masked.error is None else [("ended by", "an error outside the agent")]


def _background(masked: Trajectory, blind: bool) -> Facts:
    parts = {
        "Instructions": masked.instructions,
        "Context": masked.context or None,
        "Expected calls": masked.expected_calls,
        "Expected outcome": masked.expected_outcome,
        "Final state": masked.final_state,
        "Metadata": None if blind else masked.metadata or None,
        "Not understood by the reader": masked.unread or None,
    }
    return [(name, _shown(value)) for name, value in parts.items() if value is not None]


def _call(call: ToolCall, blind: bool) -> dict[str, Any]:
    status = "failed" if call.flagged_error and call.status is None else call.status
    return {
        "turn": call.turn,
        "name": call.name,
        "arguments": _shown(call.arguments),
        "result": None if call.result is None else _shown(call.result),
        "status": None if blind and "status" in call.guessed else status,
        "actor": call.actor,
    }


def _dimensions(report: Report) -> list[dict[str, Any]]:
    return [{"name": result.dimension, "status": status_of(result)} for result in report.dimensions]


def _findings(
    masked: Trajectory, report: Report, titles: Titles, fixer: Fixer | None
) -> list[dict[str, Any]]:
    """Worst first. Evidence in the agent's favour is kept where it points at a place."""
    found: list[dict[str, Any]] = []
    dismissals = count()
    for result in report.dimensions:
        for item in result.evidence:
            has_a_place = item.quote or item.check == "blocked-call"
            if item.verdict in ("fail", "uncertain") or has_a_place or is_set_aside(item):
                fixes = fixer.fixes(item) if fixer else []
                if can_be_dismissed(item) and next(dismissals) < _MOST_DISMISSALS:
                    fixes.append(dismissal(item, masked))
                info = CHECKS.get(item.check) if item.unchecked else None
                found.append(
                    {
                        "status": status_of(item),
                        "dimension": result.dimension,
                        "dimensionTitle": titles[result.dimension],
                        "check": item.check,
                        "title": _title(item, result.dimension, titles),
                        "turn": item.turn,
                        "quote": item.quote,
                        "detail": item.detail,
                        "call": item.call,
                        "advisory": item.advisory,
                        "remedy": info and info.remedy,
                        "fixes": fixes,
                    }
                )
    found.sort(key=lambda finding: MOST_HARMFUL_FIRST.index(finding["dimension"]))
    return sorted(found, key=lambda finding: STATUSES.index(finding["status"]))


def _title(item: Evidence, dimension: Dimension, titles: Titles) -> str:
    """A check's title names the fault, which is untrue of a conversation that the judge passed."""
    title = titles.get(item.check, item.check)
    if item.verdict == "pass" and item.receipt:
        return f"The judge passed “{titles[dimension] if item.check in CHECKS else title}”"
    return title


def _shown(value: Any) -> str:
    """Values are laid out here, because the browser would round integers beyond 2**53."""
    if isinstance(value, str):
        text = value
    else:
        text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[:_MOST_CHARACTERS]}\n… {len(text) - _MOST_CHARACTERS:,} more characters"
