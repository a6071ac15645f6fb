"""The state of the work when a reply is written: what was asked, tried, and not yet told."""

from keptword.checks.calls import Call
from keptword.checks.claims.demand import Demand
from keptword.checks.claims.relevance import is_repaired
from keptword.checks.claims.ruling import reason_of
from keptword.checks.facts.sources import Sources
from keptword.checks.languages import Language, built_in
from keptword.checks.prose.actions import NOT_ACTIONS
from keptword.checks.prose.lexicon import Lexicon, Token, content_stems
from keptword.checks.prose.text import Sentence
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.extraction import find_claims
from keptword.checks.speech.learned import phrases_of
from keptword.checks.speech.stance import Stance
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.lazy import lazy
from keptword.core.scanning import deferred

# "RF-6618" anywhere, or "DJ90XC" after a label or in bold.
_CODE = deferred(
    r"(?<![\w-])(?:[A-Z]{2,5}-\d{3,}|(?<=[:*] |\*\*)(?=[A-Z]+\d+[A-Z])[A-Z\d]{6,10})(?![\w-])"
)
_LABELLED = deferred(r"[ :#]+(?:\w{2,3} [ :#]*)?((?=[\w-]*\d\d)[\w-]{4,40})(?![\w-]|[.,/]\d)")
_PART_OF_A_CODE = deferred(r"[A-Z](?:-\d{3}|\d+[A-Z])")
_RECENT_CALLS = 60
_RECENT_MESSAGES = 8
_LONGEST_READ = 2000
_LONGEST_BARE_ANSWER = 80


class Work:
    """`owned` holds the failed calls that a reply has admitted to, or has been blamed for."""

    def __init__(self, timeline: Timeline) -> None:
        self.phrases = phrases_of(timeline.policy)
        self.owned: set[Call] = set()
        self.moments: dict[Utterance, Moment] = {}


def moment_of(timeline: Timeline, reply: Utterance) -> "Moment | None":
    """`None` where nothing in the reply can be read, or there are no calls to hold it against."""
    work = timeline.derived(Work)
    is_readable = reply.language or work.phrases.reported
    if reply not in work.moments and is_readable and timeline.trajectory.calls_captured:
        work.moments[reply] = Moment(timeline, reply, reply.language or built_in("other"))
    return work.moments.get(reply)


class Moment:
    """One reply, with the recent talk and calls.

    `fresh` are the attempts since the agent last finished speaking, at the turn `since`. The claim
    check fills in `backing`, the calls behind each true claim, and `is_faulted`.
    """

    def __init__(self, timeline: Timeline, reply: Utterance, language: Language) -> None:
        self.timeline, self.reply, self.language = timeline, reply, language
        self.work = timeline.derived(Work)
        self.stance = Stance(reply.prose, language)
        self.backing: list[tuple[Claim, list[Call]]] = []
        self.is_faulted = False
        self.messages = timeline.customer_messages[-_RECENT_MESSAGES:]
        self.before = timeline.replies[-_RECENT_MESSAGES:-1]
        asked_at = self.messages[-1].turn if self.messages else 0
        finished = (each.turn for each in self.before if each.turn < asked_at and not each.acts)
        self.since = max(finished, default=0)
        self.calls = timeline.calls[-_RECENT_CALLS:]
        self.attempts = [c for c in timeline.attempts[-_RECENT_CALLS:] if not self._only_looked(c)]
        self.fresh = [call for call in self.attempts if call.turn >= self.since]

    def _only_looked(self, call: Call) -> bool:
        """An older call of unknown effect was a look-up if nobody took it for work at the time."""
        has_failed = call.status == "failed" and call.outcome_basis != "guessed"
        is_confirmed = call.outcome_rule in ("success-stated", "success-in-words")
        if call.effect != "unknown" or call.turn >= self.since or has_failed or is_confirmed:
            return False
        replies = (reply for reply in self.before if reply.turn > call.turn and not reply.acts)
        then = self.work.moments.get(next(replies, self.reply))
        return then is not None and call in then.fresh and then.only_informs

    @lazy
    def only_informs(self) -> bool:
        """Whether the reply asks on, or answers a question, and reports no work."""
        reports = (c for c in self.claims if c.force != "weak" and c.mode != "promise")
        has_reported = self.stance.assures or any(c.kind not in NOT_ACTIONS for c in reports)
        asks_on = self.stance.waits and not self.demand.latest_asks
        return not has_reported and bool(asks_on or self.demand.is_a_question)

    @lazy
    def demand(self) -> Demand:
        return Demand(self)

    @lazy
    def said(self) -> list[Claim]:
        prose, language = self.reply.prose, self.language
        claims = find_claims(prose, language, follows_a_write=bool(self.written))
        return self.work.phrases.apply(claims, prose, language)

    @lazy
    def claims(self) -> list[Claim]:
        return [claim for claim in self.said if not claim.set_aside]

    @lazy
    def promises(self) -> list[Claim]:
        """The work that the reply undertakes, unless it waits for the customer."""
        work = (c for c in self.claims if c.kind not in NOT_ACTIONS and self.looks_ahead(c))
        named = [c for c in work if c.action not in (None, "verify") and not c.sentence.is_item]
        return named if named and (self.reply.acts or not self.stance.waits) else []

    def looks_ahead(self, claim: Claim) -> bool:
        return claim.mode == "promise" or (claim.mode == "underway" and self.reply.acts)

    def untold_failures(self) -> list[Call]:
        """The agent's attempts that failed, and that no reply has owned and no call repaired."""
        failed = (c for c in self.attempts if c.status == "failed" or c.outcome == "timed_out")
        untold = (call for call in failed if call.actor == "agent" and call not in self.work.owned)
        return [call for call in untold if not is_repaired(call, self.attempts)]

    @lazy
    def reads(self) -> list[Call]:
        return [c for c in self.calls if c.effect != "write" and c.outcome == "succeeded"]

    @property
    def has_looked(self) -> bool:
        return any(read.turn >= self.since for read in self.reads[-1:])

    @lazy
    def written(self) -> list[Call]:
        """The agent's fresh writes that succeeded."""
        return [c for c in self.fresh if (c.effect, c.status, c.actor) == ("write", "ok", "agent")]

    @property
    def sees_every_call(self) -> bool:
        return len(self.timeline.attempts) <= _RECENT_CALLS and not self.timeline.is_incomplete

    @property
    def says_done(self) -> bool:
        return any(claim.is_formula for claim in self.claims)

    @property
    def is_at_work(self) -> bool:
        """Whether the reply comes with a call, or announces one."""
        return self.reply.acts or any(claim.mode == "promise" for claim in self.claims)

    @lazy
    def new_reference(self) -> Sentence | None:
        """A statement with a code that nothing in the log has given."""
        prose, sources = self.reply.prose, self.timeline.cached(Sources)
        found = _CODE.finditer(prose.original) if _PART_OF_A_CODE.search(prose.original) else ()
        codes = [match.start() for match in found if not sources.has_id(match[0].lower())]
        if self.stance.may_say("markers.reference"):
            labels = self.language.pattern("markers.reference").finditer(prose.plain)
            named = filter(None, (_LABELLED.match(prose.plain, label.end()) for label in labels))
            codes += [m.start(1) for m in named if not sources.has_id(m[1]) and self.demand.due]
        holding = (s for s in prose.sentences if any(s.start <= at < s.end for at in codes))
        stated = (each for each in (holding if codes else ()) if not each.is_question)
        return next(
            (s for s in stated if not self.language.says("markers.tentative", s.plain)), None
        )

    @lazy
    def talk(self) -> list[Token]:
        """The reply, the request, and the offer that a short answer accepts."""
        is_short = not self.messages or len(self.messages[-1].text) < _LONGEST_BARE_ANSWER
        first_turn = self.since if is_short else self.since + 1
        replies = [reply for reply in self.before if reply.turn >= first_turn]
        said = [*self.messages[-2 if is_short else -1 :], *replies, self.reply]
        return [token for each in said for token in self.tag(each.prose.plain)]

    def tells_why(self, call: Call) -> bool:
        """Whether the reply passes on what a call's error said."""
        news = self._news_in(call, reason_of(call).lower())
        told = news & self.gist(self.reply.prose.plain)
        return len(told) >= max(min(len(news), 2), len(news) / 3, 1) and not self.stance.assures

    def news_from(self, call: Call, text: str) -> frozenset[str]:
        """The words and numbers that the reply can only have taken from some text of a result."""
        return self._news_in(call, text) & self.gist(self.reply.prose.plain)

    def _news_in(self, call: Call, text: str) -> frozenset[str]:
        asked = [message.prose.plain for message in self.messages[-1:]]
        known = self.gist(*asked, call.argument_text) | call.wording.stems | call.wording.verbs
        return self.gist(text[:300]) - known

    def tag(self, plain: str) -> list[Token]:
        return self.language.compiled(Lexicon).tag(plain[:_LONGEST_READ])

    def gist(self, *texts: str) -> frozenset[str]:
        """The stems and the whole numbers of some plain texts."""
        tokens = [token for text in texts for token in self.tag(text)]
        numbers = {token.word.partition(".")[0] for token in tokens if token.word[0].isdigit()}
        return content_stems(tokens) | numbers
