"""Finds the conversation that each label is about, and settles between its reviewers."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from keptword.calibration.label_files import LabelRow
from keptword.calibration.respelling import number_in, numbers_behind
from keptword.core.errors import InputError
from keptword.core.report import Verdict
from keptword.formats.values import quoted
from keptword.runs.labels import person

_POSITIONS_NAMED = 5


Verdicts = dict[int, dict[str, Verdict]]


class Identity(NamedTuple):
    trajectory_id: str
    arm: str | None
    trial: int | None


class MatchedLabels(NamedTuple):
    """`verdicts` is by position. `tied` names the labels on which no majority agrees."""

    verdicts: Verdicts
    unmatched: list[str]
    tied: list[str]
    errors: list[InputError]


class Finder:
    """Finds the conversations that the `rows` of one file are about."""

    def __init__(
        self, conversations: list[Identity], rows: Sequence[LabelRow | InputError]
    ) -> None:
        self.conversations = conversations
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, identity in enumerate(conversations):
            self._positions[identity.trajectory_id].append(position)
        self._accented = {
            normalize("NFC", name): name for name in self._positions if not name.isascii()
        }
        numbers = ((number_in(name), name) for name in self._positions)
        self._numbers = sorted((number, name) for number, name in numbers if number is not None)
        self._spelt_out = {row.trajectory_id for row in rows if isinstance(row, LabelRow)}

    def knows(self, trajectory_id: str) -> bool:
        return trajectory_id in self._positions

    def position(self, row: LabelRow) -> int | None:
        """None if no conversation fits. Raises InputError if the row leaves a doubt."""
        name = row.trajectory_id
        if not self.knows(name):
            name = self._accented.get(normalize("NFC", name), name)
        exact = self._fitting(row, [name])
        alike = self._fitting(row, self._lookalikes(row))
        # A position from another run of the same log may be off, so it only breaks ties.
        if row.position in exact + alike:
            return row.position
        # An id that the file has intact elsewhere was not rewritten.
        alike = [at for at in alike if self.conversations[at].trajectory_id not in self._spelt_out]
        if alike:
            other = self.conversations[alike[0]].trajectory_id
            problem = f"{quoted(row.trajectory_id)} may be a spreadsheet's form of {quoted(other)}"
            remedy = f"Format the ids as text and type it again, or {_give_position(exact + alike)}"
            raise InputError(problem, row.where, remedy)
        if len(exact) > 1:
            problem = f"{len(exact)} conversations have the id {quoted(row.trajectory_id)}"
            raise InputError(problem, row.where, f"Add arm or trial, or {_give_position(exact)}")
        return exact[0] if exact else None

    def _lookalikes(self, row: LabelRow) -> list[str]:
        behind = numbers_behind(row.trajectory_id) if row.from_table else None
        if behind is None:
            return []
        first = bisect_left(self._numbers, behind[0], key=itemgetter(0))
        last = bisect_right(self._numbers, behind[1], key=itemgetter(0))
        return [name for _, name in self._numbers[first:last] if name != row.trajectory_id]

    def _fitting(self, row: LabelRow, ids: list[str]) -> list[int]:
        return [
            position
            for name in ids
            for position in self._positions.get(name, [])
            if row.arm in (None, self.conversations[position].arm)
            and row.trial in (None, self.conversations[position].trial)
        ]


def match_labels(
    rows: Iterable[LabelRow | InputError], conversations: list[Identity]
) -> MatchedLabels:
    """A reviewer's later label replaces their earlier one; rows that name none are a vote each."""
    rows = list(rows)
    finder = Finder(conversations, rows)
    matched = MatchedLabels({}, [], [], [])
    votes: dict[tuple[int, str], dict[object, Verdict]] = defaultdict(dict)
    for number, row in enumerate(rows):
        if isinstance(row, InputError):
            matched.errors.append(row)
            continue
        try:
            position = finder.position(row)
        except InputError as error:
            matched.errors.append(error)
            continue
        if position is None:
            matched.unmatched.append(row.trajectory_id)
            continue
        for name, verdict in row.verdicts.items():
            votes[position, name][person(row.reviewer) if row.reviewer else number] = verdict
    for (position, name), cast in sorted(votes.items()):
        verdict, count = Counter(cast.values()).most_common(1)[0]
        if 2 * count > len(cast):
            matched.verdicts.setdefault(position, {})[name] = verdict
        else:
            matched.tied.append(f"{conversations[position].trajectory_id} {name}")
    return matched._replace(unmatched=list(dict.fromkeys(matched.unmatched)))


def blind_sample(rows: Sequence[LabelRow | InputError], conversations: list[Identity]) -> Verdicts:
    """Each conversation of the blind sample, with what its blind votes settle, if anything."""
    finder = Finder(conversations, rows)
    sample: Verdicts = {}
    votes = []
    for row in rows:
        if isinstance(row, LabelRow) and row.blind_verdicts is not None:
            with suppress(InputError):
                if (position := finder.position(row)) is not None:
                    sample[position] = {}
                    votes.append(replace(row, position=position, verdicts=row.blind_verdicts))
    return sample | match_labels(votes, conversations).verdicts


def _give_position(positions: list[int]) -> str:
    return f"give the position: {' or '.join(map(str, positions[:_POSITIONS_NAMED]))}."
