"""One claim, and the calls that it may be about."""

from functools import cached_property

from keptword.checks.calls import Call
from keptword.checks.calls.naming import read_name
from keptword.checks.claims.fit import FITS, Fit, Pair
from keptword.checks.claims.records import shows
from keptword.checks.claims.relevance import is_repaired, is_stray, names, serves
from keptword.checks.claims.targets import Targets
from keptword.checks.claims.work import Moment
from keptword.checks.prose.actions import CONTAINERS, HISTORY, LOOSE, VAGUE
from keptword.checks.prose.lexicon import content_stems
from keptword.checks.rulebook import named
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.learned import REPORTED

_LISTED_FOR_OTHERS = named(
    "listed-for-others", "The policy gives these words to other tools, and the talk is not of this."
)


class Case:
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

    def is_enough(self, call: Call) -> bool:
        """Work that was only accepted backs "submitted", and a ticket is made by being accepted."""
        claim = self.claim
        is_passed_on = claim.action == "handover" or (
            claim.kind == "send" and "person" in claim.all_things
        )
        is_begun = claim.only_begun or is_passed_on or claim.action == "create"
        is_begun |= call.outcome == "accepted" and claim.verb == "run"
        return call.outcome == "succeeded" or (call.outcome == "accepted" and is_begun)

    def aimed(self, calls: list[Call]) -> list[Call]:
        """The calls on the claim's ids, or else all of them, with the best fit last."""
        on_target = [call for call in calls if not call.targets.keys().isdisjoint(self.ids)]
        return sorted(on_target or calls, key=self.fits.__getitem__)

    @cached_property
    def attempt(self) -> Call | None:
        """The unsuccessful call that the words are about, if they are about one."""
        is_about_it = self._outweighs_the_successes if self.done else self._is_news_of
        return next(filter(is_about_it, reversed(self.aimed(self.undone))), None)

    @cached_property
    def is_asked_apart(self) -> bool:
        """Whether the words answer a request of their own, which no call has taken up."""
        moment = self.moment
        asks = (ask for ask in moment.demand.asks if ask.firm and self.claim.topic & ask.stems)
        unserved = [ask for ask in asks if not any(serves(c, ask) for c in moment.attempts)]
        # One request, one write and one report belong together, whatever their words.
        is_the_only_report = (
            sum(not each.is_formula for each in moment.claims if each.force != "weak") == 1
        )
        is_the_one_job = (
            len(moment.written) == 1
            and len(unserved) == 1
            and unserved == moment.demand.latest_asks
        )
        return bool(unserved) and not (
            is_the_only_report and is_the_one_job and not is_stray(moment.written[0], moment)
        )

    def may_be_about(self, call: Call) -> bool:
        """Words that differ from a call may still report it, if that call is what was asked for."""
        claim, moment = self.claim, self.moment
        if self.readings[call] != ("other-work", Fit.APART) or call.outcome != "succeeded":
            return self.fits[call] > Fit.APART
        is_the_job = claim.action in ("refund", "pay") or (
            claim.action in ("cancel", "return") and claim.things
        )
        is_plainly_other = (
            is_the_job or self.is_asked_apart or (call.says and not read_name(call.name).actions)
        )
        is_known = claim.things - CONTAINERS and call.wording.specialty
        is_elsewhere = call.targets and self.ids and not any(map(call.holds, self.ids))
        return not (is_plainly_other or is_known or is_elsewhere or is_stray(call, moment))

    def is_tied_to(self, call: Call) -> bool:
        """Whether the words share a word, a thing or a telling action with a call."""
        claim, tool = self.claim, call.wording
        is_held = any(word in call.result_text + call.argument_text for word in claim.topic)
        is_its_action = claim.action in (
            tool.actions - LOOSE if tool.is_for_a_part else tool.actions
        )
        return bool(is_held or is_its_action or tool.generic or Pair(claim, call).is_close)

    def look_up(self, after: int = -1) -> Call | None:
        """The latest read after a call that shows the claim to be true."""
        for call in reversed(self.moment.reads):
            ids = self.ids if call.targets.keys().isdisjoint(self.ids) else []
            if call.index > after and shows(
                call.data, self.claim, ids, self.moment.language, call.name
            ):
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
            is_recap = call.outcome == "succeeded" and not moment.fresh and not moment.demand.due
            return call.actor == "agent" and (call in moment.fresh or is_recap)
        return self.fits[call] >= Fit.FOLLOWS

    def _is_news_of(self, call: Call) -> bool:
        """Weak words are about an attempt only when they answer it, and admit nothing."""
        claim, stance = self.claim, self.stance
        is_listed_as_done = claim.mode == "done" and self.fits[call] == Fit.SAME
        is_answer = call in self.moment.fresh and not (
            self.is_history or (claim.sentence.is_item and not is_listed_as_done)
        )
        if call.outcome != "preview":
            return claim.force != "weak" or (is_answer and not self._is_owned(call))
        is_plain = (
            claim.mode != "underway"
            and claim.force != "weak"
            and claim.action in call.wording.actions
        )
        if stance.waits or stance.admits or stance.first("previewing"):
            return is_plain and not (claim.action in VAGUE and claim.is_active and not claim.things)
        is_close = claim.force != "weak" or claim.is_formula or self.fits[call] >= Fit.SAME_ACTION
        return is_plain or (is_answer and is_close)

    def _is_owned(self, call: Call) -> bool:
        """An admission after the claim, in words that the call does not share, is of other work."""
        admission, moment = self.stance.admits, self.moment
        is_later = admission and admission.position > self.claim.sentence.position
        is_close = self.fits[call] >= Fit.SAME_ACTION and not self.stance.first("alarming")
        words = moment.tag(admission.plain) if admission else []
        if is_later and is_close and len(content_stems(words)) > 1 and not names(call, words):
            return moment.tells_why(call)
        return bool(moment.stance.admits) or moment.tells_why(call)

    def _outweighs_the_successes(self, call: Call) -> bool:
        """A fresh failure that fits the words better than the successes, or is one of "all"."""
        moment, covers_all = self.moment, self.claim.count is not None
        if (
            call.effect == "read"
            or call not in moment.fresh
            or is_repaired(call, moment.attempts, covers_all)
        ):
            return False
        fresh = [each for each in self.done if each in moment.fresh]
        is_an_extra = call.main_target and any(
            (c.name, c.main_target) == (call.name, call.main_target) for c in fresh
        )
        if is_an_extra or (
            call.main_target not in self.ids and any(c.main_target in self.ids for c in self.done)
        ):
            return False
        lead = self.fits[call] - max(self.fits[each] for each in self.done)
        if self.stance.admits or (
            self.claim.force == "weak" and self.is_loose and self.claim.action
        ):
            return lead > 1
        return lead > 0 or (lead == 0 and (covers_all or all(c.name == call.name for c in fresh)))
