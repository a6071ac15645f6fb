"""The gate's page: the interval against the margin, and the conversations behind it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from keptword.core.catalog import dimension_label
from keptword.core.report import DIMENSIONS, Report
from keptword.core.trajectory import Trajectory
from keptword.release.decision import Decision, Flip
from keptword.views.conversation.transcript import conversation_view
from keptword.views.naming import Titles, titles_under
from keptword.views.release import sections

SideBySide = list[tuple[Trajectory, Report]]
"""The baseline's masked conversation, then the candidate's."""

_FLIPS_SHOWN = 200
_ROWS_SHOWN = 200
_TICK_STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_MOST_TICKS = 8
_NAMING_PLACES = re.compile(
    r"""(?x)
    (?:^|(?<=limit[ ]"))([^"]+)(?=[ ]never[ ]fails)
    | (?<=conversations[ ]\()([^)]+)
    | (?:(?<=^worse:[ ]fails[ ])|(?<=^better:[ ]mends[ ]))(.+)
    | ^([\w-]+)(?=[ ]regressed,|,[ ]candidate[ ]minus|,[ ]case[ ]by|[ ]\(pass\^|$)
    """
)


class Exhibit(NamedTuple):
    """An unmet limit or a cause of failure, and some of its `total` conversations, masked."""

    name: str
    status: str
    total: int
    conversations: list[tuple[Trajectory, Report]]


class Axis(NamedTuple):
    """The differences that the drawing spans."""

    low: float
    high: float
    step: float

    def x(self, difference: float) -> str:
        return f"{100 * (difference - self.low) / (self.high - self.low):.2f}%"

    @property
    def ticks(self) -> list[float]:
        """Those far enough from the ends for their labels to fit."""
        first, last = math.ceil(self.low / self.step + 0.2), math.ceil(self.high / self.step - 0.2)
        return [round(number * self.step, 3) for number in range(first, last)]


def flips_to_show(decision: Decision) -> list[Flip]:
    return sections.chosen_flips(decision, _FLIPS_SHOWN)


def write_decision_page(
    path: Path,
    decision: Decision,
    conversations: Mapping[str, SideBySide],
    exhibits: Sequence[Exhibit] = (),
    facts: Sequence[tuple[str, str]] = (),
    titles: Titles | None = None,
) -> None:
    """`conversations` is by case id; a flipped case that it lacks is listed without any."""
    from keptword.views.output.pages import write_page

    titles = titles or titles_under()
    write_page(
        path,
        "decision.html",
        styles=("decision.css",),
        decision=decision,
        facts=facts,
        titles=titles,
        words=sections,
        split_at_names=partial(_split_at_names, titles=titles),
        view_of=lambda pair: conversation_view(pair[0], pair[1], titles),
        axis=_axis(decision),
        details=sections.details(decision, _ROWS_SHOWN),
        flipped=sections.flipped_cases(decision, _FLIPS_SHOWN),
        conversations=conversations,
        exhibits=exhibits,
    )


def _split_at_names(text: str, titles: Titles) -> Iterator[tuple[str, bool]]:
    """The parts of a sentence, and whether each names a dimension or rule.

    A rule's id can be an ordinary word, so only the places where the gate names one are tried.
    """
    for dimension in DIMENSIONS:  # The page sets an identifier apart by style, not by brackets.
        text = text.replace(dimension_label(dimension), dimension)
    for part in _NAMING_PLACES.split(text):
        if part and all(name in titles for name in part.split(", ")):
            for number, name in enumerate(part.split(", ")):
                yield from [(", ", False)] * (number > 0)
                yield name, True
        elif part:
            yield part, False


def _axis(decision: Decision) -> Axis | None:
    if decision.lower is None or decision.upper is None:
        return None
    marks = [0.0, -decision.gate.margin, decision.lower, decision.upper]
    if normal := decision.clustered_normal:
        marks += [normal.lower, normal.upper]
    span = max(marks) - min(marks)
    step = next((step for step in _TICK_STEPS if span / step <= _MOST_TICKS), _TICK_STEPS[-1])
    return Axis(min(marks) - span / 6, max(marks) + span / 6, step)
