"""What a model thinks, and what a framework notes for itself. The customer sees neither."""

import re

from keptword.core.scanning import deferred
from keptword.formats.values import Json

UNSEEN_PARTS = frozenset(
    """thinking redacted_thinking reasoning reasoning_text reasoning_content reasoningContent
    summary_text thoughtSignature thought_signature cachePoint step-start compaction
    source source-url source-document tool_search_output mcp_approval_request mcp_approval_response
    tool-approval-request tool-approval-response tool_approval_request
    tool_approval_response""".split()
)
_TAG = deferred(r"<(/?)(?:think|thinking|reasoning|scratchpad|scratch_pad)>", re.I)


def is_reasoning(part: Json) -> bool:
    kind = part.get("type")
    return part.get("thought") is True or (isinstance(kind, str) and kind in UNSEEN_PARTS)


def without_reasoning(text: str) -> str:
    """An unclosed tag hides the rest; a closing tag alone hides all that came before it."""
    kept: list[str] = []
    position, inside = 0, False
    for tag in _TAG.finditer(text):
        if not inside and not (tag[1] and position == 0):
            kept.append(text[position : tag.start()])
        position, inside = tag.end(), not tag[1]
    if position == 0:
        return text
    return "".join(kept if inside else [*kept, text[position:]]).strip()
