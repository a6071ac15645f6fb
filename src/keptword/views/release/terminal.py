"""What `compare` prints. The verdict comes last, where the eye lands."""

from rich.console import Console
from rich.text import Text

from keptword.core.text import one_line
from keptword.release.decision import Decision
from keptword.views.output.console import plain_table, print_trimmed, safe_console
from keptword.views.release.sections import (
    HEADLINES,
    NUMERIC,
    Section,
    advice,
    basis,
    details,
    flipped_cases,
)

_ROWS_SHOWN = 10
_LONGEST_CELL = 100
_LONGEST_LINE = 1000
_STYLES = {"ship": "pass", "block": "fail", "inconclusive": "uncertain"}


def print_decision(decision: Decision) -> None:
    console = safe_console()
    flipped = [flipped_cases(decision, _ROWS_SHOWN)] if decision.flips else []
    for section in flipped + details(decision, _ROWS_SHOWN):
        _print_section(console, section)
    verdict = Text(decision.verdict.upper(), _STYLES[decision.verdict])
    console.print(Text.assemble(verdict, (f": {HEADLINES[decision.verdict]}.", "heading")))
    for line in [*decision.reasons, *advice(decision)]:
        _print_line(console, f"  {one_line(line, _LONGEST_LINE)}")
    _print_line(console, one_line(basis(decision)), "muted")
    _print_line(console, decision.statement, "muted")


def _print_section(console: Console, section: Section) -> None:
    console.print(section.title, style="heading")
    if section.rows:
        table = plain_table(*section.headers, numeric=NUMERIC)
        for row in section.worded_rows:
            *cells, last = (one_line(cell, _LONGEST_CELL) for cell in row.cells)
            table.add_row(*cells, Text(last, row.tone))
        print_trimmed(console, table)
    for line in section.lines:
        _print_line(console, one_line(line, _LONGEST_LINE))
    console.print()


def _print_line(console: Console, line: str, style: str | None = None) -> None:
    console.print(line, style=style, soft_wrap=True)
