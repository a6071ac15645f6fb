"""What a reply says was done, or will be: all that the checks get to see of its wording."""

from msgspec import Struct

from keptword.checks.prose.identifiers import Mention
from keptword.checks.prose.text import Sentence
from keptword.checks.speech.forms import Force, Mode


class Claim(Struct, kw_only=True):
    """One assertion, found by the rule `form`. `set_aside` names the rule that voids it, if any."""

    sentence: Sentence
    start: int
    end: int
    form: str
    set_aside: str | None = None
    mode: Mode = "state"
    force: Force = "weak"
    is_active: bool = False
    # "We" may include the customer, where "I" cannot.
    is_by_me: bool = False
    # The stem, the traits and the kind of the verb. `action` is None where the words say only that
    # something was done, or use a verb that the language file does not list.
    verb: str = ""
    traits: frozenset[str] = frozenset()
    kind: str | None = "settled"
    action: str | None = None
    # The kinds and the stems of what it was done to, and then those of the whole clause.
    things: frozenset[str] = frozenset()
    topic: frozenset[str] = frozenset()
    all_things: frozenset[str] = frozenset()
    stems: frozenset[str] = frozenset()
    # What picks a thing out: ids, and names or short numbers as in "room 614".
    ids: list[Mention] = []
    labels: list[Mention] = []
    # The number in "both orders", or 0 for "all your orders".
    count: int | None = None
    # "Submitted" and "is being" say no more than that a call was accepted.
    only_begun: bool = False
    # "Already" and "I can see" point at a record, "was booked" at the past, "last week" further.
    observed: bool = False
    is_past: bool = False
    earlier: bool = False
    is_personal: bool = False
    # The policy's entries that list these words as a report.
    tools: frozenset[str] = frozenset()

    @property
    def opens_a_report(self) -> bool:
        """Whether the reply starts with the verb, as in "Sent to Dana"."""
        return self.is_active and not self.sentence.position

    @property
    def may_be_the_customers(self) -> bool:
        """Whether it is about "your" thing, a kind of record or just "it", and not "the shop"."""
        return bool(self.is_personal or self.ids or self.things or not self.topic)

    @property
    def is_formula(self) -> bool:
        """Whether it says no more than "Done" or "You're all set"."""
        names_nothing = not (self.action or self.tools or self.topic or self.things - {"request"})
        return names_nothing and self.kind in ("settled", "finish")
