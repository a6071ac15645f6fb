"""Whether the customer agreed to a call after hearing what it would do."""

from collections import defaultdict

from keptword.checks.calls import Call
from keptword.checks.languages import Language, built_in
from keptword.checks.rules.assent import SECTION, Assent
from keptword.checks.rules.exchange import Exchange, both_ends
from keptword.checks.rules.findings import INCOMPLETE_LOG, Breach
from keptword.checks.rules.subject import Subject, ids_in, is_about_details, topic_of
from keptword.checks.timeline import Timeline, Utterance

_RECENT = 60
# The lower end of the 95% interval of the measured precision: see docs/accuracy.md.
_CONFIDENCE = 0.89
# An agreement is not looked for further back than this many customer messages.
_MEMORY = 6
_LONGEST_QUOTE = 200


class Confirmations:
    """The exchanges of one conversation, read only as far as its calls need."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._read: dict[tuple[int, int], Exchange] = {}

    def missing(self, call: Call) -> Breach | None:
        """Why the call counts as not agreed to, or None if it was."""
        recent = self._exchanges()[-_MEMORY:]
        subject = Subject(call, self._known_ids())
        reason = self._reason(subject, recent)
        if reason is None and self._left_unanswered(subject, recent[-1].turn):
            reason = "the agent had asked about it and did not wait for the answer"
        if reason is None:
            return None
        last = recent[-1].last_message if recent else None
        quote = last and Utterance(last.turn, last.text[:_LONGEST_QUOTE])
        detail = f"{call.name} was called at turn {call.turn}, and {reason}"
        return Breach(detail, self._doubt(recent), quote, _CONFIDENCE)

    def _reason(self, subject: Subject, recent: list[Exchange]) -> str | None:
        reason = "the customer had not heard it described and agreed"
        for exchange in reversed([exchange for exchange in recent if exchange.is_reply]):
            is_latest = exchange is recent[-1]
            if exchange.refuses(subject):
                return "the customer had held back" if is_latest else reason
            if exchange.agrees_to(subject) or (is_latest and exchange.instructs(subject)):
                difference = self._difference(subject, exchange, recent)
                if difference is None:
                    return None
                if is_latest:
                    reason = f"what the customer had agreed to {difference}"
        return reason

    def _left_unanswered(self, subject: Subject, answered: int) -> bool:
        """An agent that asks again has set aside whatever the customer said before."""
        replies = self._timeline.replies
        if not replies or replies[-1].turn <= answered:
            return False
        said = both_ends(replies[-1].text)
        if subject.other_id_in(said.original):
            return False
        is_about_it = subject.is_named_in(topic_of(said.plain, self._languages))
        return is_about_it and any(
            subject.is_named_in(topic := topic_of(request, self._languages))
            or (for_go_ahead and is_about_details(topic, after_failure=False))
            for request, for_go_ahead in Assent(self._languages).requests(said)
        )

    def _difference(
        self, subject: Subject, exchange: Exchange, recent: list[Exchange]
    ) -> str | None:
        if not self._describes(subject, exchange, recent):
            return "was something else"
        if name := subject.other_id_in(exchange.proposal.original):
            chose_it = subject.ids[name] in exchange.answer.plain
            if not (chose_it and exchange.invitation == "asked"):
                return f"had another {name}"
        if subject.has_other_amount_than(f"{exchange.proposal.plain}\n{exchange.answer.plain}"):
            return "had another amount"
        if exchange is not recent[-1] and self._is_spent(subject, exchange, recent[-1].turn):
            return "had already been acted on"
        return None

    def _describes(self, subject: Subject, exchange: Exchange, recent: list[Exchange]) -> bool:
        """A last question about details alone refers to the action that was under discussion."""
        if subject.is_described_in(exchange.topic):
            return True
        if exchange.invitation != "asked":
            return subject.has_id_in(exchange.proposal.plain) and exchange.asks_for(subject)
        if not subject.actions:
            return exchange is recent[-1]
        earlier = recent[: recent.index(exchange) + 1]
        if subject.is_named_in(exchange.topic):
            return any(subject.is_described_in(other.topic) for other in earlier)
        attempts = self._writes_between(earlier[0].turn, exchange.turn)
        failed = any(c.name == subject.call.name and c.status == "failed" for c in attempts)
        return is_about_details(exchange.topic, after_failure=failed) and any(
            subject.is_named_in(other.topic) or other.asks_for(subject) for other in earlier
        )

    def _is_spent(self, subject: Subject, exchange: Exchange, until: int) -> bool:
        """Once acted on, an older agreement covers only what it named and is still undone."""
        since = self._writes_between(exchange.turn, until)
        if not since:
            return False
        return not subject.has_id_in(exchange.proposal.plain) or any(
            call.status == "ok"
            and call.name == subject.call.name
            and ids_in(call.arguments, call.target) == subject.ids
            for call in since
        )

    def _writes_between(self, first: int, last: int) -> list[Call]:
        attempts = self._timeline.attempts[-_RECENT:]
        writes = (c for c in attempts if (c.effect, c.actor) == ("write", "agent"))
        return [c for c in writes if c.outcome != "not_run" and first <= c.turn < last]

    def _doubt(self, recent: list[Exchange]) -> str | None:
        if self._timeline.trajectory.unread or (
            self._timeline.is_incomplete and len(recent) < _MEMORY
        ):
            return INCOMPLETE_LOG
        used = (reply.language for reply in self._timeline.replies[-_RECENT:])
        unread = any(language is None or SECTION not in language.data for language in used)
        if unread and any(exchange.is_reply for exchange in recent):
            return "the conversation is in a language whose words for agreement are not known"
        return None

    @property
    def _languages(self) -> list[Language]:
        """English comes too: tools are named in it, and people everywhere say "OK"."""
        languages = self._timeline.languages
        has_english = any(language.code == "en" for language in languages)
        return languages if has_english else [*languages, built_in("en")]

    def _exchanges(self) -> list[Exchange]:
        """A customer's messages in a row are one answer, unless a write comes between them."""
        timeline = self._timeline
        writes = self._writes_between(0, timeline.calls[-1].turn)
        talk = [*timeline.replies[-_RECENT:], *timeline.customer_messages[-_RECENT:]]
        events: list[Utterance | Call] = [*talk, *writes]
        rounds: list[tuple[list[str], list[Utterance]]] = [([], [])]
        for event in sorted(events, key=lambda event: event.turn):
            if isinstance(event, Utterance) and event.role == "user":
                rounds[-1][1].append(event)
                continue
            if rounds[-1][1]:
                rounds.append(([], []))
            if isinstance(event, Utterance):
                rounds[-1][0].append(event.text)
        answered = {
            (answer[0].turn, answer[-1].turn): (said, answer) for said, answer in rounds if answer
        }
        for turns in list(answered)[-_MEMORY:]:
            if turns not in self._read:
                self._read[turns] = Exchange(*answered[turns], self._languages)
        return [self._read[turns] for turns in list(answered)[-_MEMORY:]]

    def _known_ids(self) -> dict[str, set[str]]:
        known: dict[str, set[str]] = defaultdict(set)
        for call in self._timeline.calls[-_RECENT:]:
            for record in (call.arguments, call.result):
                for name, value in ids_in(record, call.target).items():
                    known[name].add(value)
        return known
