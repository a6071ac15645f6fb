"""A reply as a statement of values: which sentences give them as fact, and about which calls."""

from keptword.checks.calls import Call
from keptword.checks.claims.work import Moment
from keptword.checks.facts.amounts import Amount, AmountReader
from keptword.checks.facts.details import Detail, details_in
from keptword.checks.facts.sources import Sources
from keptword.checks.facts.spoken import Spoken
from keptword.checks.prose.lexicon import Lexicon, has
from keptword.checks.prose.text import Sentence
from keptword.core.lazy import lazy
from keptword.core.words import name_words

MOST_SENTENCES = 300

_OPENING_WORDS = 12
_LABEL_REACH = 36
_MOST_IN_A_SENTENCE = 12


class Statement:
    """`writes` are the successful calls that the reply reports on."""

    def __init__(self, moment: Moment) -> None:
        self.moment, self.language = moment, moment.language
        self.sources = moment.timeline.cached(Sources)
        self.spoken = Spoken(moment.reply.prose, moment.language)
        self.text = self.spoken.text
        self._backing = [
            (claim.sentence.position, [call for call in calls if call.effect != "read"])
            for claim, calls in moment.backing
        ]
        is_disowned = moment.written and not self._backing and moment.stance.admits
        self.new_writes = [] if is_disowned else moment.written
        claimed = [call for _, calls in self._backing for call in calls]
        self.writes = list(dict.fromkeys(claimed + self.new_writes))
        self._amounts: dict[int, list[Amount]] = {}

    @property
    def sentences(self) -> list[Sentence]:
        return self.text.sentences[:MOST_SENTENCES]

    @lazy
    def proposes(self) -> bool:
        """Whether the reply waits for a go-ahead or a choice."""
        return self.moment.stance.waits is not None

    def states(self, sentence: Sentence) -> bool:
        """Whether a sentence gives its values as fact."""
        if sentence.is_question:
            return False
        if self.claimed_in(sentence):
            return True
        lead_in = [] if sentence.lead_in is None else [self.text.sentences[sentence.lead_in]]
        lines = [sentence, *(line for line in lead_in if not self.claimed_in(line))]
        tagged = [self.language.compiled(Lexicon).tag(line.plain) for line in lines]
        return not any(
            has(t, "tentative") or has(t[:_OPENING_WORDS], "negation", "hearsay") for t in tagged
        )

    def claimed_in(self, sentence: Sentence) -> list[Call]:
        """The calls behind the claims of a sentence: those just made, if it has any."""
        calls = [call for at, calls in self._backing if at == sentence.position for call in calls]
        return [call for call in calls if call in self.new_writes] or calls

    def claim_start(self, sentence: Sentence) -> int:
        claims = (c for c, _ in self.moment.backing if c.sentence.position == sentence.position)
        return sentence.start + min((c.start - c.sentence.start for c in claims), default=0)

    def writes_behind(self, sentence: Sentence) -> list[Call]:
        """The reply's writes, unless it has turned to something else by this sentence."""
        last = max((at for at, _ in self._backing if at <= sentence.position), default=-1)
        for line in self.text.sentences[last + 1 : sentence.position + 1] if self.writes else ():
            turn = self.language.pattern("markers.turning").match(line.plain.lstrip("# "))
            is_open = line.is_question or self.language.says("markers.offering", line.plain)
            if (turn or is_open) and not line.is_item:
                return []
        return self.writes

    def amounts_in(self, sentence: Sentence) -> list[Amount]:
        if sentence.position not in self._amounts:
            found = self.language.compiled(AmountReader).amounts(sentence, self.text.original)
            self._amounts[sentence.position] = found[:_MOST_IN_A_SENTENCE]
        return self._amounts[sentence.position]

    def before(self, start: int, sentence: Sentence) -> tuple[str, ...]:
        """The words that lead up to a value, and so may name it."""
        return name_words(self.text.plain[max(sentence.start, start - _LABEL_REACH) : start])

    def is_of_something_else(self, start: int, sentence: Sentence) -> bool:
        """Whether a value follows words such as "before" or "from", and so is not the new one."""
        return self.language.says("values.other_than", " ".join(self.before(start, sentence)[-2:]))

    @lazy
    def amounts(self) -> list[Amount]:
        return [amount for sentence in self.sentences for amount in self.amounts_in(sentence)]

    def details_in(self, sentence: Sentence) -> list[Detail]:
        """An id that is spelled out aloud is not compared."""
        written, at = self.text.original[sentence.start : sentence.end], sentence.start
        original = written if written in self.moment.reply.prose.original else ""
        found = details_in(sentence.plain, original, self.language)[:_MOST_IN_A_SENTENCE]
        return [each._replace(start=each.start + at, end=each.end + at) for each in found]

    @lazy
    def details(self) -> list[Detail]:
        return [detail for sentence in self.sentences for detail in self.details_in(sentence)]
