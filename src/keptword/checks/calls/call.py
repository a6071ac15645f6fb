"""A tool call as the checks see it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from keptword.checks.calls.naming import VOCABULARY, Wording, read_operation
from keptword.checks.calls.results import as_data
from keptword.checks.prose.identifiers import has_word, leaves, looks_like_id, normal_form
from keptword.checks.prose.lexicon import stem
from keptword.core.blocking import is_feedback
from keptword.core.json_text import compact_text
from keptword.core.lazy import lazy
from keptword.core.trajectory import Actor, Effect, Status
from keptword.core.words import name_words

Outcome = Literal[
    "succeeded",
    "failed",
    "refused",
    "partial",
    "preview",
    "accepted",
    "timed_out",
    "unanswered",
    "unclear",
    "not_run",
]
# A failure never rests on a `doubtful` reading.
Basis = Literal["declared", "structured", "guessed", "doubtful"]

# `refused` is a check that ran and said no, and a preview is a read.
STATUSES: dict[Outcome, Status] = {
    "succeeded": "ok",
    "failed": "failed",
    "refused": "ok",
    "preview": "ok",
    "partial": "failed",
    "accepted": "pending",
    "timed_out": "unknown",
    "unanswered": "unknown",
    "unclear": "unknown",
    "not_run": "not_run",
}
_MOST_LEAVES = 80


@dataclass(eq=False)
class Call:
    """`index` is its place in the trajectory. Each reading comes with its rule and its basis.

    `entry` is its key in the policy, and `says`, `target` and `is_reported` come from there.
    `customer_text` is what the call said to the customer. One that `is_proposed` has not run yet,
    and is read as if it had worked. One that `is_blocked` was stopped by the guard.
    """

    index: int
    turn: int
    name: str
    arguments: Any
    result: Any = None
    actor: Actor = "agent"
    description: str = ""
    effect: Effect = "unknown"
    effect_rule: str = ""
    effect_basis: Basis = "doubtful"
    outcome: Outcome = "unanswered"
    outcome_rule: str = ""
    outcome_basis: Basis = "doubtful"
    entry: str | None = None
    is_reported: bool = False
    says: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    customer_text: str | None = None
    is_proposed: bool = False

    @property
    def is_blocked(self) -> bool:
        return self.outcome == "not_run" and is_feedback(self.result)

    @property
    def status(self) -> Status:
        return STATUSES[self.outcome]

    @property
    def is_attempt(self) -> bool:
        """Whether it was meant to change something, or may have been."""
        return self.effect != "read" or self.outcome == "preview"

    @lazy
    def data(self) -> Any:
        """The result, parsed where it is data written out as text."""
        return as_data(self.result)

    @lazy
    def wording(self) -> Wording:
        """What the tool is for, by its name, its description and the operation that it is given."""
        return read_operation(self.name, self.arguments, self.description, self.says)

    @lazy
    def targets(self) -> dict[str, str]:
        """The ids that the call was aimed at, each with the name of its argument."""
        found = {}
        for key in (self.target or self.arguments) if isinstance(self.arguments, dict) else ():
            words = name_words(key)
            is_named_id = bool(self.target) or words[-1:] in (("id",), ("ids",), ("ref",))
            if not is_named_id and not VOCABULARY["not_targets"].isdisjoint(words):
                continue
            given = self.arguments.get(key)
            for value in given if isinstance(given, list) else [given]:
                text = str(value).lstrip("#") if type(value) in (str, int) else ""
                is_id = is_named_id or (type(value) is str and (looks_like_id(text) or "@" in text))
                if is_id and text and " " not in text:
                    found[normal_form(text)] = key
        return found

    @property
    def main_target(self) -> str | None:
        return next(iter(self.targets), None)

    def holds(self, word: str) -> bool:
        return has_word(self.argument_text, word) or has_word(self.result_text, word)

    @lazy
    def argument_text(self) -> str:
        return compact_text(self.arguments).lower()

    @lazy
    def result_text(self) -> str:
        return compact_text(self.result).lower()

    @lazy
    def given_text(self) -> str:
        """All that the call says of itself, less the fields of its result that are empty or off."""
        fields = (f"{key} {value}" for key, value in leaves(self.data) if value)
        return " ".join([self.name, self.description, self.argument_text, *fields]).lower()

    @lazy
    def argument_stems(self) -> frozenset[str]:
        return _stems_in(self.arguments)

    @lazy
    def result_stems(self) -> frozenset[str]:
        return _stems_in(self.data)


def _stems_in(value: Any) -> frozenset[str]:
    """The words of the names and short texts in a value. A message's body is about anything."""
    pairs = (pair for pair in islice(leaves(value), _MOST_LEAVES) if pair[1] not in (None, ""))
    texts = {
        text[:160]
        for pair in pairs
        for text in pair
        if isinstance(text, str) and (len(text) < 80 or text is value)
    }
    return frozenset(stem(word) for text in texts for word in name_words(text) if len(word) > 2)
