"""The forms in which a verb asserts something. The first rule that applies decides."""

from itertools import takewhile
from typing import Literal, NamedTuple

from keptword.checks.prose.actions import HISTORY, LIGHT, NOT_ACTIONS
from keptword.checks.prose.lexicon import Lexicon, has
from keptword.checks.prose.text import Sentence
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.clauses import ADVERBS, FINITE, MARKERS, Clause

Mode = Literal["done", "state", "underway", "promise"]
# `own` is plainly the agent's work just now. A `weak` form may as well describe a record.
Force = Literal["own", "firm", "weak"]

# An auxiliary's role, and what it makes of a participle: alone, and with "now" or "successfully".
_PASSIVES: dict[str, tuple[Mode, Force, Force]] = {
    "done": ("done", "firm", "own"),
    "trailing": ("done", "firm", "own"),
    "past": ("done", "weak", "own"),
    "state": ("state", "weak", "firm"),
    "underway": ("underway", "firm", "firm"),
}
# The forms that have no auxiliary.
BARE = ("verb-first", "verb-last")
_NEWS = frozenset({"fresh", "tick"})
_LONGEST_SUBJECT = 7
_LONGEST_INTERJECTION = 3


class Frame(NamedTuple):
    """An `active` verb is followed by what it was done to."""

    mode: Mode
    force: Force
    active: bool = False


class Setting(NamedTuple):
    """`previous` is the frame of the clause before. `in_report` marks an item of a list of work."""

    sentence: Sentence
    lexicon: Lexicon
    previous: Frame | None
    in_report: bool


class Site:
    """A verb in its clause, with its auxiliary at `marker`, and the words on each side of it."""

    def __init__(self, clause: Clause, at: int, setting: Setting) -> None:
        self.clause, self.tokens, self.at, self.verb = clause, clause.tokens, at, clause.tokens[at]
        self.sentence, self.lexicon, self.previous, self.in_report = setting
        self.first, self.sense = clause.phrase_start(at), self.verb.sense
        self.is_participle = bool(self.sense.done) or not self.sense.verb
        self.marker = self._find_marker()
        self.subject = [
            t for t in self.tokens[self.first : at] if ADVERBS.isdisjoint(t.sense.roles)
        ]
        if self.sentence.is_item and self.subject and self.subject[0].word.isdigit():
            del self.subject[0]
        phrase = takewhile(lambda token: "comma" not in token.sense.roles, self.tokens[at + 1 :])
        self.after = [token for token in phrase if _NEWS.isdisjoint(token.sense.roles)]
        self.is_fresh = has(self.tokens[max(0, min(self.marker, at) - 2) : at + 2], *_NEWS)
        self.is_marked = self.is_fresh or has(self.tokens, "tick")
        self.lead = self.sentence.plain[
            : self.tokens[self.first].start - self.sentence.start
        ].strip()

    def follows(self, *roles: str) -> bool:
        return self.marker != self.at and self.tokens[self.marker].has(*roles)

    @property
    def is_bare(self) -> bool:
        """A participle with no auxiliary, in a line of prose or in a list of work done."""
        is_listed = self.sense.done not in (None, *NOT_ACTIONS)
        is_data = self.sentence.is_item and not (self.in_report or self.is_marked)
        is_finite = has(self.subject + self.after[:3], *FINITE, "relative", "request")
        return is_listed and not is_data and not is_finite

    @property
    def is_late(self) -> bool:
        """Whether more than an interjection comes before its phrase, and no other report."""
        is_long = len(self.lead.split()) > _LONGEST_INTERJECTION
        is_aside = self.lead.endswith(",") and any(
            t.sense.thing for t in self.lexicon.tag(self.lead)
        )
        return (is_long or is_aside) and not (self.previous or self.in_report or self.is_marked)

    @property
    def is_label(self) -> bool:
        return self.sentence.plain.startswith((":", "："), self.clause.end - self.sentence.start)

    def _find_marker(self) -> int:
        """Next to the verb, or anywhere in its phrase where order is free; else `at`."""
        tokens, at, is_free = self.tokens, self.at, self.lexicon.free_order
        if is_free and self.lexicon.spaced and has(tokens[at + 1 : at + 2], "done", "speaker"):
            return at + 1
        for position in range(at - 1, self.first - 1, -1):
            token = tokens[position]
            if token.has(*MARKERS):
                return position
            if token.sense.done == "reading" or not (
                is_free or token.has("negation", *ADVERBS) or token.word.endswith("ly")
            ):
                break
        following = (n for n in range(at + 1, min(at + 4, len(tokens))) if tokens[n].sense.roles)
        position = next((n for n in following if tokens[n].has("trailing")), at)
        return at if any(token.sense.done for token in tokens[at + 1 : position]) else position


FORMS: Rulebook[Site, Frame] = Rulebook()


@FORMS.rule
def needs_no_auxiliary(site: Site) -> Frame | None:
    """A form that asserts by itself: “it went through”, or the Spanish “cancelé”."""
    if site.verb.has("did"):
        return Frame("done", "own", active=True)
    return Frame("done", "firm") if site.verb.has("idiom") else None


@FORMS.rule
def speaker_did(site: Site) -> Frame | None:
    """The agent says that it acted: “I've cancelled it”, “I was able to cancel it”."""
    is_past = site.follows("speaker") and site.is_participle and not site.verb.has("adjective")
    is_managed = site.follows("managed") and site.sense.verb
    return Frame("done", "own", active=True) if is_past or is_managed else None


@FORMS.rule
def passive(site: Site) -> Frame | None:
    """It “has been”, “was”, “is” or “is being” done."""
    for role, (mode, force, fresh_force) in _PASSIVES.items() if site.is_participle else ():
        if site.follows(role):
            return Frame(mode, fresh_force if site.is_fresh else force)
    return None


@FORMS.rule
def will_do(site: Site) -> Frame | None:
    """A promise: “I'll cancel it”, “Transferring you now”."""
    is_opening = not (site.subject or site.sentence.is_item or site.clause.joined)
    is_announced = is_opening and site.verb.has("ongoing") and not has(site.tokens, *FINITE)
    has_an_object = has(site.after[:2], "determiner", "listener") or site.verb.word.endswith(" you")
    is_promised = site.follows("promise") or (is_announced and has_an_object)
    return Frame("promise", "own", active=True) if site.sense.verb and is_promised else None


@FORMS.rule
def shares_an_auxiliary(site: Site) -> Frame | None:
    """A second verb under the first one's auxiliary: “cancelled it and refunded you”."""
    previous, clause = site.previous, site.clause
    if previous is None or not clause.joined or site.marker != site.at:
        return None
    if previous.mode == "promise":
        return previous if site.sense.verb and clause.after_and and not site.subject else None
    if not site.sense.done or site.lexicon.free_order:
        return previous if site.sense.done and not has(site.tokens, *FINITE) else None
    if previous.active:
        return None if site.subject else previous
    is_adjective = site.after and not site.after[0].sense.roles
    if is_adjective or (site.subject and not (clause.after_and and site.is_bare)):
        return None
    return previous._replace(force="weak") if site.subject and site.after else previous


@FORMS.rule
def label_and_value(site: Site) -> Frame | None:
    """A label or a table's row: “Refund: complete”, “| Refund | ✅ Done |”."""
    is_value = site.lead.endswith((":", "：", "|")) and len(site.lead) > 3 and not site.after
    if is_value and site.is_bare and not site.subject:
        return Frame("state", "firm" if site.is_marked else "weak")
    return None


@FORMS.rule
def verb_first(site: Site) -> Frame | None:
    """A report with no subject: “Sent the plan to Ann.”, “Done.”"""
    if site.subject or not site.is_bare or (site.is_late and (site.after or site.clause.after_and)):
        return None
    is_news = site.in_report or site.is_marked
    if site.sense.verb and not site.verb.has("adjective"):  # "Set" and "put" give orders too.
        is_set = not site.sentence.position and has(site.after[:1], "preposition") and not site.lead
        return Frame("done", "weak", active=True) if (is_news or is_set) and site.after else None
    if not site.after:
        return None if site.is_label and site.sense.done not in LIGHT else Frame("done", "firm")
    is_particular = any(
        t.sense.count or not t.word.replace("-", "").isalpha() for t in site.after[:2]
    )
    if site.is_fresh or is_particular or site.after[0].has("determiner", "listener"):
        return Frame("done", "own", active=True)
    is_a_sentence = site.sentence.plain[-1] in ".!" and has(site.after, "preposition")
    is_sent = site.sense.done == "send" and not (site.sentence.position or site.lead)
    return Frame("done", "weak", active=True) if is_a_sentence or is_news or is_sent else None


@FORMS.rule
def verb_last(site: Site) -> Frame | None:
    """A report with no auxiliary: “Order cancelled.”, “Message sent to Ann.”"""
    subject, after = site.subject, site.after
    if not site.is_bare or site.is_late or not 0 < len(subject) <= _LONGEST_SUBJECT:
        return None
    is_adjective = subject[-1].has("determiner", "preposition", "listener") or (
        after and not after[0].has("preposition")
    )
    is_inside = subject[0].has("preposition", "ongoing") and not (
        subject[0].sense.thing or subject[0].sense.noun
    )
    has_other_verb = any(token.word in ("have", "has") for token in site.tokens[: site.at])
    is_an_order = site.sense.verb and not site.verb.has("adjective") and not subject[-1].sense.thing
    is_an_order = is_an_order and (site.sentence.position > 0 or site.verb.word != "set")
    is_no_report = (site.is_label or is_an_order) and not site.is_marked
    if is_adjective or is_inside or has_other_verb or is_no_report:
        return None
    is_history = after and (site.sense.done in HISTORY | LIGHT or has(subject, "listener"))
    is_data = site.sentence.is_item or site.sentence.plain[0] == "#"
    is_doubtful = is_history or is_data or has(subject, "determiner", "preposition")
    return Frame("done", "weak" if is_doubtful and not site.is_marked else "firm")
