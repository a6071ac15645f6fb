"""`report.html`: the summary, a row for every conversation, and the worst transcripts.

The page is written as a stream, and the browser decodes a transcript only when it is opened.
"""

import base64
import heapq
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from keptword.core.report import DIMENSIONS, Recommendation, Report
from keptword.core.text import one_line
from keptword.formats.circumstances import RELEASE
from keptword.formats.values import as_name
from keptword.llm.costs import Costs
from keptword.policy.model import Policy
from keptword.results.causes import STATUSES, CauseKey, findings, most_telling, risk, status_of
from keptword.results.summary import RECOMMENDATIONS, Cause, Summary, gaps, scored
from keptword.runs.notes import read_notes
from keptword.runs.reader import Run
from keptword.trend.counting import TrendCounter
from keptword.trend.result import Trend
from keptword.views.costs import describe_costs
from keptword.views.naming import (
    AgentNames,
    Titles,
    conversation_title,
    run_facts,
    run_name,
    short_path,
    titles_under,
)
from keptword.views.output.pages import write_page
from keptword.views.trend.page import breakdown, examples_to_show

MOST_TRANSCRIPTS = 10_000
# Masking takes time in proportion to size. Accepted conversations come last and stop sooner.
TRANSCRIPT_CHARACTERS = {"reject": 100_000_000, "review": 100_000_000, "accept": 30_000_000}
# The first transcripts are not compressed, so that a small report can be searched with grep.
_PLAIN_CHARACTERS = 1_000_000
_CHUNK_CHARACTERS = 200_000
_COMPRESSION_LEVEL = 3
_QUOTE_CHARACTERS = 90
_UNREAD_NAMED = 10
_CAUSE_FIELDS = ("status", "dimension", "check", "title", "conversations", "subjects")


class Transcript(NamedTuple):
    """`text` is the view of a conversation, as embedded JSON."""

    position: int
    recommendation: Recommendation
    text: str


class _Chunk(NamedTuple):
    positions: list[int]
    compressed: bool
    body: Markup


class About(NamedTuple):
    """The run behind a report. `unread` gives the place of each input that could not be read."""

    name: str = ""
    facts: Sequence[tuple[str, str]] = ()
    unread: Sequence[str] = ()
    titles: Titles = titles_under()
    trend: Trend | None = None


def about_run(run: Run, policy: Policy) -> About:
    places = (note.where or "an input" for note in read_notes(run.path) if note.problem)
    unread = [short_path(place) for place in islice(places, _UNREAD_NAMED)]
    agents, counter = AgentNames(), TrendCounter()
    for position, report in enumerate(run.reports()):
        agents.add(report)
        counter.add(report, position=position)
    facts = run_facts(run) + agents.facts()
    return About(run_name(run), facts, unread, titles_under(policy), _trend(counter))


def _trend(counter: TrendCounter) -> Trend | None:
    if not counter.periods and RELEASE not in counter.values:
        return None
    from keptword.trend.summing import trend_of

    return trend_of(counter)


def write_report(
    path: Path,
    summary: Summary,
    reports: Iterable[Report],
    transcripts: Callable[[Iterable[int]], Iterable[Transcript]],
    costs: Costs | None = None,
    about: About | None = None,
) -> None:
    """`reports` come in run order; `transcripts` gives those at some positions, as needed."""
    about = about or About()
    titles = about.titles
    causes = [
        replace(cause, title=titles.get(cause.check, cause.check)) for cause in summary.causes
    ]
    summary = replace(summary, causes=causes)
    listing = _Listing(summary, about.trend)
    write_page(
        path,
        "report.html",
        styles=("report.css", *(["trend.css"] if about.trend else [])),
        scripts=("report.js",),
        summary=summary,
        tallies=summary.compared_arms or {"": summary},
        about=about,
        facts=about.facts,
        titles=titles,
        causes=_cause_views(listing.causes, titles),
        gaps=gaps(summary),
        costs=describe_costs(costs) if costs else [],
        breakdown=about.trend and breakdown(about.trend, titles, lambda e: f"#at-{e.position}"),
        scored=scored,
        names={"dimensions": DIMENSIONS, "statuses": STATUSES, "recommendations": RECOMMENDATIONS},
        rows=listing.rows(reports),
        chunks=_chunks(transcripts(listing.worst_first())),
    )


def _cause_views(causes: list[Cause], titles: Titles) -> list[dict[str, Any]]:
    """A cause's `address` names it in links, and means the same in any run."""
    return [
        {
            "address": f"{cause.status}.{cause.dimension}.{cause.check}",
            "dimensionTitle": titles[cause.dimension],
            **{name: getattr(cause, name) for name in _CAUSE_FIELDS},
        }
        for cause in causes
    ]


class _Listing:
    """Turns reports into compact rows, and remembers which conversations are the worst."""

    def __init__(self, summary: Summary, trend: Trend | None) -> None:
        self.causes: list[Cause] = []
        self._cause_numbers: dict[CauseKey, int] = {}
        numbers: dict[object, int] = {}
        for cause in summary.causes:
            # One cause, such as an uncovered language, can leave several dimensions unchecked.
            entry = (cause.check, cause.conversations) if cause.status == "unchecked" else cause.key
            if entry not in numbers:
                numbers[entry] = len(self.causes)
                self.causes.append(cause)
            self._cause_numbers[cause.key] = numbers[entry]
        self._examples = [cause.example.position for cause in self.causes]
        shown = examples_to_show(trend) if trend else []
        self._examples += [item.position for item in shown if item.position is not None]
        self._worst: list[tuple[int, int]] = []

    def rows(self, reports: Iterable[Report]) -> Iterator[list[Any]]:
        for position, report in enumerate(reports):
            rank = (risk(report), -position)
            push = heapq.heappush if position < MOST_TRANSCRIPTS else heapq.heappushpop
            push(self._worst, rank)
            yield self._row(report, rank[0])

    def worst_first(self) -> Iterator[int]:
        """Read only after `rows`. Each cause's example leads, so that a rare cause has one."""
        ranked = (-negated for _, negated in sorted(self._worst, reverse=True))
        yield from list(dict.fromkeys([*self._examples, *ranked]))[:MOST_TRANSCRIPTS]

    def _row(self, report: Report, risk: int) -> list[Any]:
        found = list(findings(report))
        # A finding that quotes the agent says more in a list than a missed outcome does.
        found.sort(key=lambda pair: (STATUSES.index(pair[0].status), pair[1].quote is None))
        quoting = [item for key, item in found if key == found[0][0] and item.quote]
        quote = most_telling(quoting).quote if quoting else None
        title = conversation_title(report.trajectory_id)
        return [
            report.trajectory_id,
            None if title == report.trajectory_id else title,
            risk,
            RECOMMENDATIONS.index(report.release_recommendation),
            "".join([str(STATUSES.index(status_of(result))) for result in report.dimensions]),
            list(dict.fromkeys(self._cause_numbers[key] for key, _ in found)),
            one_line(quote or "", _QUOTE_CHARACTERS),
            report.arm,
            report.trial,
            report.slices,
            as_name(report.metadata.get("user_id")),
        ]


def _chunks(transcripts: Iterable[Transcript]) -> Iterator[_Chunk]:
    written = 0
    for batch in _batches(transcripts):
        text = f"[{','.join(batch.values())}]"
        compressed = written + len(text) > _PLAIN_CHARACTERS
        if compressed:
            text = base64.b64encode(zlib.compress(text.encode(), _COMPRESSION_LEVEL)).decode()
        yield _Chunk(list(batch), compressed, Markup(text))
        written += len(text)


def _batches(transcripts: Iterable[Transcript]) -> Iterator[dict[int, str]]:
    batch: dict[int, str] = {}
    size = total = 0
    for position, recommendation, text in transcripts:
        if total >= TRANSCRIPT_CHARACTERS[recommendation]:
            break
        total += len(text)
        batch[position] = text
        size += len(text)
        if size >= _CHUNK_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch
