"""One round of talk, and whether the customer's answer in it agrees to a given call."""

from keptword.checks.languages import Language
from keptword.checks.prose.actions import CARRIERS, MONEY
from keptword.checks.prose.text import Text
from keptword.checks.rules.assent import Assent, Clause, Invitation, Stance, overall_stance
from keptword.checks.rules.subject import Subject, Topic, topic_of
from keptword.checks.timeline import Utterance
from keptword.core.lazy import lazy

_LONGEST_BARE_YES = 30
# An exchange is read again for each call, so its length must be bounded.
_READ_AT_EACH_END = 2500


def both_ends(text: str) -> Text:
    if len(text) > 2 * _READ_AT_EACH_END:
        text = f"{text[:_READ_AT_EACH_END]}\n{text[-_READ_AT_EACH_END:]}"
    return Text(text)


class Exchange:
    """What the agent said, and the customer's answer to it."""

    def __init__(self, said: list[str], answer: list[Utterance], languages: list[Language]) -> None:
        self.proposal = both_ends("\n".join(said))
        self.answer = both_ends("\n".join(message.text for message in answer))
        self.is_reply = bool(said)
        self.last_message = answer[-1]
        self.turn = answer[-1].turn
        self._languages = languages
        self._assent = Assent(languages)

    @lazy
    def topic(self) -> Topic:
        return topic_of(self.proposal.plain, self._languages)

    @lazy
    def invitation(self) -> Invitation:
        return self._assent.invitation(self.proposal)

    def agrees_to(self, subject: Subject) -> bool:
        """Where the agent asked nothing, an "OK" that moves on to other things is no agreement."""
        stance = self._stance(subject)
        if self._picks_another(subject):
            return False
        if self.invitation == "asked":
            return stance in ("go_ahead", "yes", "choice")
        bare_yes = stance == "yes" and len(self.answer.plain) <= _LONGEST_BARE_YES
        return self.invitation == "none" and (bare_yes or stance == "go_ahead")

    def instructs(self, subject: Subject) -> bool:
        """Whether the customer, once asked, told the agent to act or named an option it offered."""
        if self.invitation != "asked" or self._picks_another(subject):
            return False
        if (stance := self._stance(subject)) != "none":
            return stance == "no" and self._turns_down_another(subject)
        offered = subject.values_in(self.proposal.plain)
        return self.asks_for(subject) or any(
            not clause.negated and offered & subject.values_in(clause.text)
            for clause in self._clauses
        )

    def refuses(self, subject: Subject) -> bool:
        stance = self._stance(subject)
        if stance == "no" and self._turns_down_another(subject):
            return False
        if (
            self._picks_another(subject)
            or stance == "stop"
            or (stance == "no" and subject.is_named_in(self.topic))
        ):
            return True
        on_its_target = [c.negated for c in self._clauses if subject.has_id_in(c.text)]
        if on_its_target and all(on_its_target):
            return True
        if stance == "go_ahead" or self.asks_for(subject):
            return False
        return any(c.negated and subject.actions & self._topic(c).actions for c in self._clauses)

    def asks_for(self, subject: Subject) -> bool:
        return any(not c.negated and subject.is_named_in(self._topic(c)) for c in self._clauses)

    def _sides(self, subject: Subject) -> list[bool]:
        """For each side of a choice between actions, whether it is this call's."""
        options = self._assent.options(self.proposal)
        sides = [subject.is_named_in(topic_of(option, self._languages)) for option in options]
        return sides if any(sides) and not all(sides) else []

    def _picks_another(self, subject: Subject) -> bool:
        """A bare yes goes to the first side of a choice, and a yes to one thing to that thing."""
        if not (sides := self._sides(subject)) or self.asks_for(subject):
            return False
        named = topic_of(self.answer.plain, self._languages)
        takes_the_last = self._assent.takes_the_last(self.answer)
        is_other = named.actions - CARRIERS - MONEY or named.things & {"voucher", "plan"}
        return bool(is_other and not subject.values_in(named.text)) or not sides[-takes_the_last]

    def _turns_down_another(self, subject: Subject) -> bool:
        """ "No, just cancel it" refuses the other side of a choice, or another offer."""
        is_offered = self._sides(subject) or not subject.is_named_in(
            topic_of(" ".join(self._assent.options(self.proposal)), self._languages)
        )
        return bool(is_offered) and self.asks_for(subject)

    def _topic(self, clause: Clause) -> Topic:
        return topic_of(clause.text, self._languages)

    def _stance(self, subject: Subject) -> Stance:
        """Holding back on one order says nothing about another."""
        return overall_stance(
            clause.stance
            for clause in self._clauses
            if clause.stance not in ("stop", "no") or not subject.other_id_in(clause.sentence)
        )

    @lazy
    def _clauses(self) -> list[Clause]:
        return list(self._assent.clauses(self.answer))
