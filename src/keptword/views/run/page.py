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

from keptword.core.report import DIMENSIONS, Report
from keptword.core.text import one_line
from keptword.core.trajectory import Trajectory
from keptword.formats.circumstances import RELEASE
from keptword.formats.values import as_name
from keptword.llm.costs import Costs
from keptword.policy.dismissals import can_be_dismissed
from keptword.policy.model import Policy
from keptword.results.causes import STATUSES, CauseKey, findings, most_telling, risk, status_of
from keptword.results.summary import RECOMMENDATIONS, Cause, Summary, gaps, scored
from keptword.runs.notes import read_notes
from keptword.runs.reader import Run
from keptword.trend.counting import TrendCounter
from keptword.trend.result import Trend
from keptword.views.conversation.fixes import Fixer
from keptword.views.conversation.transcript import conversation_view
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
from keptword.views.output.pages import embedded_json, write_page
from keptword.views.trend.page import breakdown, examples_to_show

MOST_TRANSCRIPTS = 10_000
# Masking takes time in proportion to size. Accepted conversations come last and stop sooner.
TRANSCRIPT_CHARACTERS = {"reject": 100_000_000, "review": 100_000_000, "accept": 30_000_000}
# Trying lines of policy means grading again, so it is done for the first conversations alone.
MOST_WITH_FIXES = 200
_FIXED_CHARACTERS = 3_000_000
# The first transcripts are not compressed, so that a small report can be searched with grep.
_PLAIN_CHARACTERS = 1_000_000
_CHUNK_CHARACTERS = 200_000
_COMPRESSION_LEVEL = 3
_QUOTE_CHARACTERS = 90
_UNREAD_NAMED = 10
_CAUSE_FIELDS = ("status", "dimension", "check", "title", "conversations", "subjects")

LoadMasked = Callable[[int], tuple[Trajectory, Report]]
FixerAt = Callable[[int], Fixer | None]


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
    load: LoadMasked,
    costs: Costs | None = None,
    about: About | None = None,
    fixer_at: FixerAt = lambda position: None,
) -> None:
    """`reports` come in run order; `load` gives the masked conversation at a position."""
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
        chunks=_chunks(_views(listing.worst_first(), load, titles, fixer_at)),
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


def _chunks(views: Iterable[tuple[int, str]]) -> Iterator[_Chunk]:
    written = 0
    for batch in _batches(views):
        text = f"[{','.join(batch.values())}]"
        compressed = written + len(text) > _PLAIN_CHARACTERS
        if compressed:
            text = base64.b64encode(zlib.compress(text.encode(), _COMPRESSION_LEVEL)).decode()
        yield _Chunk(list(batch), compressed, Markup(text))
        written += len(text)


def _views(
    positions: Iterable[int], load: LoadMasked, titles: Titles, fixer_at: FixerAt
) -> Iterator[tuple[int, str]]:
    total = 0
    for rank, position in enumerate(positions):
        masked, report = load(position)
        if total >= TRANSCRIPT_CHARACTERS[report.release_recommendation]:
            break
        is_early = rank < MOST_WITH_FIXES and total < _FIXED_CHARACTERS
        is_faulted = any(can_be_dismissed(item) for _, item in findings(report))
        fixer = fixer_at(position) if is_early and is_faulted else None
        view = conversation_view(masked, report, titles, fixer)
        text = embedded_json(view | {"untried": True} if is_faulted and not is_early else view)
        total += len(text)
        yield position, text


def _batches(views: Iterable[tuple[int, str]]) -> Iterator[dict[int, str]]:
    batch: dict[int, str] = {}
    size = 0
    for position, text in views:
        batch[position] = text
        size += len(text)
        if size >= _CHUNK_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch
