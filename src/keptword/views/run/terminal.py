"""What `verify` prints: the verdicts, their causes, the worst examples and what went unchecked."""

import shlex
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from keptword.core.catalog import DIMENSION_TITLES
from keptword.core.text import counted, one_line, percent, rate
from keptword.results.causes import MOST_HARMFUL_FIRST, Status
from keptword.results.summary import Cause, Summary, Tally, gaps, scored
from keptword.runs.layout import PAGE
from keptword.views.excerpts import line_label, marked_words
from keptword.views.output.lines import Line, Span, line, print_lines, terminal_width

_CAUSES_SHOWN = 12
_EXAMPLES_SHOWN = 3
_SUBJECTS_SHOWN = 3
_COLUMNS: dict[Status, str] = {
    "pass": "pass",
    "fail": "fail",
    "suspicious": "suspicious",
    "unchecked": "unchecked",
    "not_applicable": "n/a",
}
_STYLES = {
    **dict.fromkeys(("fail", "reject"), "fail"),
    **dict.fromkeys(("suspicious", "review"), "uncertain"),
    **dict.fromkeys(("pass", "accept"), "pass"),
    "unchecked": "unchecked",
    "not_applicable": "muted",
}


def print_summary(summary: Summary, run_folder: Path | None = None) -> None:
    """The headline comes last, where the eye lands once the output has scrolled by."""
    for section in _sections(summary):
        print_lines([*section, line()])
    print_lines([_headline(summary), *_next_steps(summary, run_folder)])


def _sections(summary: Summary) -> Iterator[Iterable[Line]]:
    if summary.compared_arms:
        for arm, tally in summary.compared_arms.items():
            yield [_headline(tally, f"{one_line(arm, 40)}: "), *_dimension_table(tally)]
    else:
        yield _dimension_table(summary)
    margin = max(3, len(f"{summary.conversations:,}"))
    failures = [cause for cause in summary.causes if cause.status == "fail"]
    suspicions = [cause for cause in summary.causes if cause.status == "suspicious"]
    if failures:
        yield _cause_list("Failures by cause", failures, margin)
    if suspicions:
        yield _cause_list("Suspicious, for a person to decide", suspicions, margin)
    for cause in _worst(failures or suspicions):
        yield _example(cause)
    yield _gap_list(summary, margin)


def _headline(tally: Tally, prefix: str = "") -> Line:
    parts: list[str | Span] = []
    for name, number in tally.recommendations.items():
        text = f"{number:,} {name} ({percent(number, tally.conversations)})"
        parts += [", " if parts else " ", (text, _style(name, number))]
    return line((f"{prefix}{counted(tally.conversations, 'conversation')}:", "heading"), *parts)


def _dimension_table(tally: Tally) -> Iterator[Line]:
    """The identifiers are left out where they would make a terminal wrap the rows."""
    rows = [[(name, "heading") for name in (*_COLUMNS.values(), "passed/scored")]]
    for counts in tally.dimensions.values():
        cells = [(f"{counts[status]:,}", _style(status, counts[status])) for status in _COLUMNS]
        rows.append([*cells, (rate(counts["pass"], scored(counts)) if scored(counts) else "-", "")])
    widths = [2 + max(len(text) for text, _ in column) for column in zip(*rows, strict=True)]
    names = [("Dimension", ""), *((DIMENSION_TITLES[d], f" [{d}]") for d in tally.dimensions)]
    first = max(len(words + identifier) for words, identifier in names)
    if (room := terminal_width()) and first + sum(widths) > room:
        names = [(words, "") for words, _ in names]
        first = max(len(words) for words, _ in names)
    for (words, identifier), cells in zip(names, rows, strict=True):
        numbers = [(t.rjust(width), s) for (t, s), width in zip(cells, widths, strict=True)]
        title = (words, "heading" if cells is rows[0] else "")
        yield line(title, (identifier.ljust(first - len(words)), "muted"), *numbers)


def _cause_list(heading: str, causes: list[Cause], margin: int) -> Iterator[Line]:
    yield line((heading, "heading"))
    for cause in causes[:_CAUSES_SHOWN]:
        notes = [f"[{one_line(cause.check)}]"] if cause.check != cause.title else []
        notes += [_subjects(cause)] if cause.subjects else []
        count = (f"{cause.conversations:>{margin},}", _STYLES[cause.status])
        aside = ("".join(f"  {note}" for note in notes), "muted")
        yield line(count, f"  {one_line(cause.title)}", aside, indent=margin + 2)
    if len(causes) > _CAUSES_SHOWN:
        rest = counted(len(causes) - _CAUSES_SHOWN, "more cause")
        yield line((f"{'':{margin}}  … and {rest}, which the report lists", "muted"))


def _subjects(cause: Cause) -> str:
    shown = list(cause.subjects.items())[:_SUBJECTS_SHOWN]
    names = [one_line(name, 40) + (f" ({n:,})" if n > 1 else "") for name, n in shown]
    return ", ".join(names + ["…"] * (len(cause.subjects) > len(shown)))


def _worst(causes: list[Cause]) -> list[Cause]:
    """The commonest cause of each dimension, before a second cause of any."""
    by_harm = sorted(causes, key=lambda cause: MOST_HARMFUL_FIRST.index(cause.dimension))
    leading = [next(group) for _, group in groupby(by_harm, key=lambda cause: cause.dimension)]
    return (leading + [cause for cause in by_harm if cause not in leading])[:_EXAMPLES_SHOWN]


def _example(cause: Cause) -> Iterator[Line]:
    example = cause.example
    file = example.source.file
    # An id that the reader derived already names the file and the position.
    derived = example.trajectory_id.endswith(f"#{example.source.index}")
    place = f"{file} #{example.source.index}" if file and not derived else ""
    if example.evidence.turn and not example.excerpt:
        place += f" turn {example.evidence.turn}"
    yield line(
        (f"{cause.status.upper()} ", _STYLES[cause.status]),
        (f"{one_line(example.trajectory_id)}: {one_line(cause.title)}", "heading"),
        (place and f"  {one_line(place, 300)}", "muted"),
        indent=4,
    )
    for said in example.excerpt:
        label = f"{line_label(said)} | "
        words = (marked_words(said), "mark")
        yield line((label, "muted"), said.before, words, said.after, indent=len(label))
    if example.evidence.detail != cause.title:
        yield line(f"    Why: {one_line(example.evidence.detail, 400)}", indent=9)


def _gap_list(summary: Summary, margin: int) -> Iterator[Line]:
    found = gaps(summary)
    yield line(("Not checked" if found else "Every dimension was checked.", "heading"))
    for gap in found:
        count = (f"{gap.conversations:>{margin},}", "unchecked")
        remedy = (gap.remedy and f" {gap.remedy}", "muted")
        yield line(count, f"  {one_line(gap.what, 400)}.", remedy, indent=margin + 2)


def _next_steps(summary: Summary, run_folder: Path | None) -> Iterator[Line]:
    if summary.guard_note:
        yield line(summary.guard_note)
    if summary.unreadable:
        unread = counted(summary.unreadable, "input")
        yield line((f"{unread} could not be read; the errors say where and why.", "fail"))
    if run_folder is None:
        if summary.causes:
            yield line("To read them all, add --out RUN and open RUN/report.html.")
        return
    yield line(f"Report: {run_folder / PAGE}")
    if summary.review_required:
        waiting = counted(summary.review_required, "conversation")
        yield line(f"Review {waiting}: keptword review {shlex.quote(str(run_folder))}")


def _style(name: str, count: int) -> str:
    return _STYLES[name] if count else "muted"
