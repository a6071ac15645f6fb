"""The gate's decision for a pull request. It holds ids and counts, and nothing that was said."""

from collections.abc import Iterable, Iterator

from keptword.core.text import markdown_text
from keptword.release.decision import Decision
from keptword.views.release.sections import (
    HEADLINES,
    NUMERIC,
    Section,
    advice,
    basis,
    details,
    flipped_cases,
)

# GitHub refuses a comment of more than 65,536 characters.
_ROWS_SHOWN = 20
_MARKS = {"ship": "✅", "block": "⛔", "inconclusive": "⚠️"}


def decision_markdown(decision: Decision) -> str:
    title = f"{_MARKS[decision.verdict]} {decision.verdict.capitalize()}"
    reasons = decision.reasons[:_ROWS_SHOWN]
    if len(decision.reasons) > len(reasons):
        reasons.append(f"The JSON has {len(decision.reasons) - len(reasons):,} more reasons.")
    arms, *others = details(decision, _ROWS_SHOWN)
    if decision.flips:
        others.insert(0, flipped_cases(decision, _ROWS_SHOWN))
    blocks = [
        f"## {title}: {HEADLINES[decision.verdict]}",
        _bullets([*reasons, *advice(decision)]),
        markdown_text(basis(decision)),
        *_section(arms),
        "<details>\n<summary>Details</summary>",
        *(block for section in others for block in _section(section)),
        "</details>",
        f"_{decision.statement}_",
    ]
    return "\n\n".join(blocks) + "\n"


def _section(section: Section) -> Iterator[str]:
    yield f"### {section.title}"
    if section.rows:
        rule = ["--:" if header in NUMERIC else "---" for header in section.headers]
        rows = [map(markdown_text, row.cells) for row in section.worded_rows]
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in [section.headers, rule, *rows])
    if section.lines:
        yield _bullets(section.lines)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)
