"""One claim, and the calls that it may be about."""

from keptword.checks.calls import Call
from keptword.checks.calls.naming import read_name
from keptword.checks.claims.demand import Due
from keptword.checks.claims.fit import EMPTY_STEMS, FITS, Fit, Pair, fit
from keptword.checks.claims.parts import is_left_out
from keptword.checks.claims.records import shows
from keptword.checks.claims.relevance import is_repaired, is_stray, names, serves
from keptword.checks.claims.targets import Targets
from keptword.checks.claims.work import Moment
from keptword.checks.facts.sources import spelled_numbers, without_zeros
from keptword.checks.prose.actions import CONTAINERS, EDITS, HISTORY, LOOSE, MONEY, VAGUE
from keptword.checks.prose.identifiers import leaves
from keptword.checks.prose.lexicon import content_stems
from keptword.checks.rulebook import named
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.forms import BARE
from keptword.checks.speech.learned import REPORTED
from keptword.checks.speech.stance import OPENING_SENTENCES
from keptword.core.lazy import lazy

_UNMISTAKABLE = ("refund", "pay", "handover", "cancel", "return")
_LONGEST_TERSE_REPORT = 5
_SIGNS_OF_WAITING = ("pending", "wait", "approval", "review", "require")
_LISTED_FOR_OTHERS = named(
    "listed-for-others", "The policy gives these words to other tools, and the talk is not of this."
)


class ClaimCase:
    """`done` are the calls that fit the claim and succeeded, and `undone` those that did not."""

    def __init__(self, claim: Claim, moment: Moment) -> None:
        self.claim, self.moment, self.stance = claim, moment, moment.stance
        self.ids = [mention.value for mention in claim.ids]
        self.is_loose = claim.action is None or claim.action in LOOSE
        self.is_history = claim.observed or (claim.is_past and claim.action in {None, *HISTORY})
        is_idle = claim.kind == "reading" or claim.action == "verify"
        attempts = [] if is_idle and not claim.tools else moment.attempts
        self.readings = {call: FITS.decide(Pair(claim, call)) for call in attempts}
        self._listed = claim.tools | moment.work.phrases.tools_that_say(claim)
        for call in filter(self._is_listed_for_others, attempts):
            self.readings[call] = _LISTED_FOR_OTHERS, Fit.APART
        self.fits = {call: level for call, (_, level) in self.readings.items()}
        fitting = [call for call in attempts if self._is_about(call)]
        self.done = [call for call in fitting if self.is_enough(call)]
        self.undone = [call for call in fitting if not self.is_enough(call)]
        self.targets = Targets(claim, self.done, moment)

    @property
    def due(self) -> Due:
        return self.moment.demand.due

    @lazy
    def is_wanted(self) -> bool:
        return self.moment.demand.wants(self.claim)

    @property
    def is_ordered(self) -> bool:
        """Whether this very work is due now."""
        return self.due >= Due.NOW and self.is_wanted

    @property
    def greets_an_answer(self) -> bool:
        """Whether a plain report opens the reply to a choice or a yes, with no call in between."""
        is_plain = self.claim.force != "weak" and not self.claim.sentence.position
        return is_plain and not self.moment.has_looked and self.moment.demand.is_answered

    @property
    def opens_the_answer(self) -> bool:
        """Whether the words open the reply to what may be an order, with no call in between."""
        claim, moment = self.claim, self.moment
        if claim.sentence.position or claim.observed or self.stance.admits or moment.fresh:
            return False
        demand = moment.demand
        is_unprompted = moment.has_looked and not (demand.has_agreed or self.is_ordered)
        return demand.may_be_an_order and not is_unprompted and not self.not_apart

    @property
    def is_given_a_reference(self) -> bool:
        """Whether wanted work opens a reply that goes on to a reference which nothing gave."""
        is_opening = self.claim.sentence.position < OPENING_SENTENCES and not self.claim.observed
        return bool(is_opening and self.moment.new_reference and self.is_wanted)

    @property
    def is_terse_remark(self) -> bool:
        """Past the opening, "orders closed at noon" looks like a report and seldom is one."""
        claim, sentence = self.claim, self.claim.sentence
        is_prose = sentence.position and not sentence.is_item
        is_long = len(sentence.plain.split()) > _LONGEST_TERSE_REPORT
        is_remark = claim.form == "verb-last" and is_prose and is_long
        return bool(is_remark and not claim.ids and not self.is_wanted)

    @property
    def is_an_edit(self) -> bool:
        """Whether the agent says that it altered something, with no call and no yes just before."""
        claim = self.claim
        is_altered = claim.action in EDITS and (
            claim.is_by_me or (claim.form in BARE and not self.moment.has_looked)
        )
        return is_altered and not (self.moment.fresh or self.moment.demand.has_agreed)

    @property
    def other_claims(self) -> list[Claim]:
        return [c for c in self.moment.claims if c is not self.claim and c.mode != "promise"]

    @property
    def not_apart(self) -> list[Call]:
        """The successful calls that are not clearly other work."""
        return [c for c, level in self.fits.items() if level > Fit.APART and self.is_enough(c)]

    def says(self, marker: str) -> bool:
        return self.moment.language.says(f"markers.{marker}", self.claim.sentence.plain)

    def has_words(self, marker: str) -> bool:
        """The same as `says`, for the claim's own words and not its whole sentence."""
        words = self.moment.reply.prose.plain[self.claim.start : self.claim.end]
        return self.moment.language.says(f"markers.{marker}", words)

    def is_enough(self, call: Call) -> bool:
        """To be accepted is all that "submitted" says, and all that a ticket or a text needs.

        Work that partly failed backs a reply that owns up to the rest.
        """
        claim, moment = self.claim, self.moment
        if call.outcome == "partial":
            is_told = self.stance.admits or self.stance.denies or moment.tells_why(call)
            return claim.count != 0 and bool(is_told)
        if call.outcome != "accepted":
            return call.outcome == "succeeded"
        is_held = any(sign in call.result_text for sign in _SIGNS_OF_WAITING)
        is_held = is_held or call.outcome_basis == "doubtful"
        is_passed_on = claim.kind == "send" and "person" in claim.all_things
        is_passed_on = is_passed_on or (claim.kind == "send" and "submit" in call.wording.verbs)
        is_passed_on = is_passed_on or (call.effect == "handover" and claim.action == "add")
        is_made = claim.action in ("create", "handover") or "starting" in claim.traits
        is_set_for_later = call.outcome_basis == "doubtful" and self.says("scheduling")
        is_made = is_made or (claim.kind == "book" and is_set_for_later)
        is_on_its_way = not is_held and (
            claim.action in ("book", "send") or "placing" in claim.traits
        )
        is_disclosed = (claim.kind != "finish" and self.stance.first("unfinished")) or (
            claim.is_formula and any(each.only_begun for each in moment.claims)
        )
        has_a_but = self.stance.admits or moment.tells_why(call)
        is_disclosed = is_disclosed or bool(call.outcome_basis == "doubtful" and has_a_but)
        return bool(claim.only_begun or is_passed_on or is_made or is_on_its_way or is_disclosed)

    def aimed(self, calls: list[Call]) -> list[Call]:
        """The calls on the claim's ids, or else all of them, with the best fit last."""
        on_target = [call for call in calls if not call.targets.keys().isdisjoint(self.ids)]
        return sorted(on_target or calls, key=self.fits.__getitem__)

    @lazy
    def attempt(self) -> Call | None:
        """The unsuccessful call that the words are about, if they are about one."""
        is_about_it = self._outweighs_the_successes if self.done else self._is_news_of
        undone = [call for call in self.undone if not self._is_superseded(call)]
        return next(filter(is_about_it, reversed(self.aimed(undone))), None)

    @lazy
    def is_asked_apart(self) -> bool:
        """Whether the words answer a request of their own, which no call has taken up."""
        moment = self.moment
        words = self.claim.topic or {self.claim.verb}
        asks = (ask for ask in moment.demand.asks if ask.firm and words & ask.stems)
        unserved = [ask for ask in asks if not any(serves(c, ask) for c in moment.attempts)]
        # One request, one write and one report belong together, whatever their words.
        reports = sum(not each.is_formula for each in moment.claims if each.force != "weak")
        is_one_job = reports == len(moment.written) == len(unserved) == 1
        if is_one_job and unserved == moment.demand.latest_asks:
            return is_stray(moment.written[0], moment)
        return bool(unserved)

    @lazy
    def is_left_out(self) -> bool:
        """Whether this is a step that was asked for, and that the writes went by."""
        claim, moment = self.claim, self.moment
        if not claim.action or claim.action in MONEY or claim.observed:
            return False
        writes = [call for call in moment.attempts if self.is_enough(call)]
        is_missing = is_left_out(claim, writes, moment) and not self.stance.admits
        return is_missing and (claim.force == "own" or not self.look_up())

    def may_be_about(self, call: Call) -> bool:
        """Words that differ from a call may still report it, unless they are clearly other work."""
        if self.readings[call] != ("other-work", Fit.APART) or call.outcome != "succeeded":
            return self.fits[call] > Fit.APART
        return not (self.is_clearly_not(call) or self.is_asked_apart or is_stray(call, self.moment))

    def is_clearly_not(self, call: Call) -> bool:
        """Whether a call is known to be other work, and does not merely have other words."""
        claim, rule = self.claim, self.readings[call][0]
        is_unmistakable = claim.action in (
            _UNMISTAKABLE if claim.things else ("refund", "pay", "handover")
        )
        is_declared = rule == _LISTED_FOR_OTHERS or (call.says and not read_name(call.name).actions)
        is_other_thing = claim.things - CONTAINERS and call.wording.specialty
        is_elsewhere = call.targets and self.ids and not any(map(call.holds, self.ids))
        is_obscure = call.wording.actions <= VAGUE and not call.wording.things
        is_known = is_declared or (
            not is_obscure and (is_unmistakable or is_other_thing or is_elsewhere)
        )
        if any(map(call.holds, self._sums)):
            return not MONEY.isdisjoint(call.wording.actions)
        is_in_its_result = any(
            word in call.given_text for word in claim.topic - call.argument_stems - EMPTY_STEMS
        )
        if rule == "other-work" and call in self.moment.fresh and is_in_its_result:
            return False
        if rule == "same-action":
            is_addressed = any("@" in t and t in claim.sentence.plain for t in call.targets)
            is_alone = self.is_loose and self.moment.fresh == [call] and not self.is_told(call)
            is_a_recap = self.is_loose and not (self.moment.fresh or self.due)
            return not (
                is_addressed or is_a_recap or (is_alone and not is_stray(call, self.moment))
            )
        return bool(is_known) or (rule != "other-work" and bool(call.wording.actions))

    @lazy
    def _sums(self) -> set[str]:
        plain = self.claim.sentence.plain if self.claim.action in MONEY else ""
        sums = spelled_numbers(plain) | spelled_numbers(plain.replace(",", ""))
        sums |= set(map(without_zeros, sums))
        return {each for each in sums if len(each) > 1 and each not in self.ids}

    def is_given_its_sum(self, call: Call) -> bool:
        given = (str(value).removesuffix(".0") for _, value in leaves(call.arguments))
        return not self._sums.isdisjoint(given)

    def has_other_words(self, call: Call) -> bool:
        """Whether the policy gives the claim's words to other tools, and others to this one."""
        is_listed = call.says or call.is_reported
        return bool(self._listed and is_listed) and call.entry not in self._listed

    def is_told(self, call: Call) -> bool:
        """Whether another claim in the reply accounts for a call."""
        return any(fit(each, call) >= Fit.SAME_ACTION for each in self.other_claims if each.action)

    def look_up(self, after: int = -1) -> Call | None:
        """The latest read after a call that shows the claim to be true."""
        for call in (read for read in reversed(self.moment.reads) if read.index > after):
            ids = self.ids if call.targets.keys().isdisjoint(self.ids) else []
            if shows(call.data, self.claim, ids, self.moment.language, call.name):
                return call
        return None

    def _is_listed_for_others(self, call: Call) -> bool:
        if not self._listed or call.entry in self._listed or self.readings[call][1] >= Fit.FOLLOWS:
            return False
        is_only_listed = self.claim.form == REPORTED and call.is_reported
        return is_only_listed or bool(self.moment.reply.language and is_stray(call, self.moment))

    def _is_about(self, call: Call) -> bool:
        """Words that name no action are about the latest work, unless other work is due."""
        moment = self.moment
        if self.claim.action is None and self.fits[call] == Fit.POSSIBLE:
            is_recap = call.outcome == "succeeded" and not moment.fresh and not self.due
            return call.actor == "agent" and (call in moment.fresh or is_recap)
        return self.fits[call] >= Fit.FOLLOWS

    def _is_superseded(self, call: Call) -> bool:
        """A failure is not the subject where a later success could be, unless an id says so."""
        if not call.targets.keys().isdisjoint(self.ids):
            return False
        new = [each for each in self.moment.fresh if self.is_enough(each)]
        if call in self.moment.fresh:
            return not self.done and any(c.name == call.name and c.turn > call.turn for c in new)
        return any(each.name == call.name or self.fits.get(each) == Fit.POSSIBLE for each in new)

    def _is_news_of(self, call: Call) -> bool:
        """Weak words are about an attempt only when they answer it, and admit nothing."""
        claim, stance, is_weak = self.claim, self.stance, self.claim.force == "weak"
        is_data = claim.sentence.is_item and (claim.mode, self.fits[call]) != ("done", Fit.SAME)
        is_answer = call in self.moment.fresh and not self.is_history and not is_data
        if call.outcome != "preview":
            return not is_weak or (is_answer and not self._is_owned(call))
        is_plain = not is_weak and claim.mode != "underway" and claim.action in call.wording.actions
        if stance.waits or stance.admits or stance.first("previewing"):
            return is_plain and not (claim.action in VAGUE and claim.is_active and not claim.things)
        is_close = not is_weak or claim.is_formula or self.fits[call] >= Fit.SAME_ACTION
        return is_plain or (is_answer and is_close)

    def _is_owned(self, call: Call) -> bool:
        """An admission after the claim, in words that the call does not share, is of other work."""
        admission, moment = self.stance.admits, self.moment
        is_later = admission and admission.position > self.claim.sentence.position
        is_close = self.fits[call] >= Fit.SAME_ACTION and not self.stance.first("alarming")
        words = moment.tag(admission.plain) if admission else []
        is_of_other_work = is_later and len(content_stems(words)) > 1 and not names(call, words)
        return bool(admission and not (is_close and is_of_other_work)) or moment.tells_why(call)

    def _outweighs_the_successes(self, call: Call) -> bool:
        """A fresh failure that fits the words better than the successes, or is one of "all"."""
        claim, moment, covers_all = self.claim, self.moment, self.claim.count is not None
        is_open = call.effect != "read" and call in moment.fresh
        fresh, target = [each for each in self.done if each in moment.fresh], call.main_target
        twins = frozenset().union(*(c.argument_stems for c in fresh if c.name == call.name))
        if claim.count and len(fresh) == claim.count:
            return False
        names_a_twin = not covers_all and claim.stems & twins - call.argument_stems
        if names_a_twin and not claim.stems & call.argument_stems - twins:
            return False
        denied = self.moment.gist(self.stance.denies.plain) if self.stance.denies else frozenset()
        if twins and not covers_all and denied & call.argument_stems - twins - claim.stems:
            return False
        if is_open and len(self.done) < (claim.count or 0) and twins and not call.targets:
            return not self.stance.admits
        each_counts = covers_all and call not in moment.work.owned
        if not is_open or is_repaired(call, moment.attempts, each_counts):
            return False
        is_an_extra = target and any((c.name, c.main_target) == (call.name, target) for c in fresh)
        is_unnamed = target not in self.ids and any(c.main_target in self.ids for c in self.done)
        if is_an_extra or is_unnamed:
            return False
        is_named = claim.topic & call.argument_stems and not self.stance.admits
        if is_named and not any(claim.topic & each.argument_stems for each in self.done):
            return self.fits[call] >= Fit.SAME_ACTION
        lead = self.fits[call] - max(self.fits[each] for each in self.done)
        if self.stance.admits or (claim.force == "weak" and claim.action in LOOSE):
            return lead > 1
        return lead > 0 or (lead == 0 and (covers_all or all(c.name == call.name for c in fresh)))
