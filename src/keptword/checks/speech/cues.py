"""What keeps a verb from asserting anything. The first rule that applies sets the claim aside.

Most cues are a role from the language file, which reaches the verb from within its own phrase: a
comma stops it. A phrase listed as `harmless`, such as "no problem", hides the cue inside it.
"""

from typing import NamedTuple

from keptword.checks.languages import Language
from keptword.checks.prose.lexicon import UNKNOWN, Token, has
from keptword.checks.prose.text import Text
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.clauses import ADVERBS
from keptword.checks.speech.forms import Frame, Site

_LONGEST_DRAFT = 30
_LONGEST_GREETING = 40


class Scope(NamedTuple):
    """A frame, the tokens of its whole sentence, and the reply."""

    site: Site
    frame: Frame
    sentence: list[Token]
    text: Text

    @property
    def language(self) -> Language:
        return self.site.lexicon.language

    @property
    def is_the_agents(self) -> bool:
        return self.frame.active and self.frame.mode == "done"

    @property
    def span(self) -> list[int]:
        return sorted((self.site.marker, self.site.at))

    def reaches(self, *roles: str) -> bool:
        """ "I have…" is beyond the reach of all but the word right before it."""
        site, (first, last) = self.site, self.span
        is_spared = self.is_the_agents and not site.lexicon.free_order
        return has(
            site.tokens[max(site.first, first - 1) if is_spared else site.first : last], *roles
        )

    def following(self, count: int) -> list[Token]:
        return self.site.tokens[self.span[1] + 1 :][:count]


CUES: Rulebook[Scope, bool] = Rulebook()


@CUES.rule
def negated(scope: Scope) -> bool:
    """It is denied: “has not been sent”, “no refund was made”."""
    site, (first, last) = scope.site, scope.span
    # In "the guest who didn't reply has been removed", the denial belongs to the other verb.
    words = [
        token
        for at, token in enumerate(site.tokens[:last])
        if at >= site.first and (at > first - 3 or not has(site.tokens[at - 1 : at], "relative"))
    ]
    words += scope.following(2 if site.lexicon.free_order else 1)
    is_left = site.sense.done == "add" and has(site.after, "unchanged")
    return is_left or has(words, "negation")


@CUES.rule
def only_possible(scope: Scope) -> bool:
    """It only can, would or will be so."""
    return scope.reaches("modal") or has(scope.following(1), "modal", "postposition")


@CUES.rule
def conditional(scope: Scope) -> bool:
    """It is a condition, or a state or a promise that depends on one."""
    frame = scope.frame
    depends = frame.mode == "promise" or (frame.mode == "state" and not scope.site.is_fresh)
    return scope.reaches("condition") or (
        depends and any(t.has("condition") and not t.has("timing") for t in scope.sentence)
    )


@CUES.rule
def hearsay(scope: Scope) -> bool:
    """It repeats or regrets what somebody said."""
    return scope.reaches("hearsay")


@CUES.rule
def relative(scope: Scope) -> bool:
    """It picks a thing out: “orders that were sent”, “the order I sent”."""
    lead = [
        token for token in scope.site.tokens[: scope.span[0]] if not token.has("comma", *ADVERBS)
    ]
    if len(lead) < 2 or (scope.site.lexicon.free_order and scope.is_the_agents):
        return False
    if scope.is_the_agents:
        has_no_object = not scope.site.after and has(lead[-2:-1], "determiner")
        is_its_object = lead[-1].sense.thing == "talk" or has_no_object
        return is_its_object and scope.site.first < scope.span[0]
    return lead[-1].has("relative")


@CUES.rule
def by_another(scope: Scope) -> bool:
    """Somebody else did it: “cancelled by the airline”."""
    return not scope.frame.active and has(scope.following(1), "third_party")


@CUES.rule
def question(scope: Scope) -> bool:
    """It is asked, and not stated."""
    is_last = scope.site.clause.end >= scope.sentence[-1].end
    is_inverted = scope.sentence[0].has("state", "past", "filler", "enquiry", "request", "modal")
    return scope.site.sentence.is_question and (
        is_last or is_inverted or scope.frame.force == "weak"
    )


@CUES.rule
def quoted(scope: Scope) -> bool:
    """It stands in quotation marks, or has capitals as a name does: “We have Frozen Peas”."""
    site, original = scope.site, scope.text.original
    before = original[max(site.sentence.start - 1, 1) : site.verb.start]
    words = original[site.verb.start : site.verb.end + 2]
    is_a_name = site.follows("speaker") and words.istitle() and words[-1].isupper()
    is_open = before.count('"') % 2 or before.count("“") > before.count("”")
    return bool(is_open) or (is_a_name and site.verb.sense is not UNKNOWN)


@CUES.rule
def drafted(scope: Scope) -> bool:
    """It stands in a draft, or in a message that is read out: “Tom says: I've paid”."""
    site, says = scope.site, scope.language.says
    label = site.sentence.plain[: site.verb.start - site.sentence.start].rpartition(":")[0]
    if label and says("markers.quoting", label[-12:]):
        return True
    for line in reversed(scope.text.sentences[1 : site.sentence.position][-_LONGEST_DRAFT:]):
        is_short = len(line.plain) < _LONGEST_GREETING and line.plain.endswith(",")
        if is_short and says("markers.signing", line.plain):
            return False
        if is_short and says("markers.greeting", line.plain[:6]):
            return True
    return False


@CUES.rule
def planned(scope: Scope) -> bool:
    """It is an item in a list of conditions or of plans."""
    site = scope.site
    if site.sentence.lead_in is None or site.in_report:
        return False
    lead_in = site.lexicon.tag(scope.text.sentences[site.sentence.lead_in].plain)
    return has(lead_in, "condition", "modal", "promise", "negation", "hearsay")
