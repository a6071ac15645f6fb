"""How well a call fits the words of a claim, whatever became of the call."""

from enum import IntEnum

from keptword.checks.calls import Call
from keptword.checks.calls.results import is_receipt
from keptword.checks.claims.records import says_done
from keptword.checks.facts.sources import without_zeros
from keptword.checks.prose.actions import (
    CONTACT_DETAILS,
    CONTAINERS,
    ENDING,
    LIGHT,
    LOOSE,
    MONEY,
    STANDALONE,
    SWITCHES,
    VAGUE,
    are_opposite,
    follows_from,
    with_kin,
)
from keptword.checks.prose.identifiers import leaves
from keptword.checks.prose.lexicon import stem
from keptword.checks.rulebook import Rulebook
from keptword.checks.speech.claim import Claim
from keptword.core.lazy import lazy
from keptword.core.scanning import deferred
from keptword.core.words import name_words

_MAY_COST = frozenset({"change", "add", "book", "rebook", "cancel", "enable", "exchange"})
_PAUSING = frozenset(map(stem, ("pause", "freeze", "suspend")))
_SWITCHING = frozenset({"turn", "switch"})
_BASKETS = frozenset({"cart", "basket", "list"})
_SUM = deferred(r"\d{2,6}[.,]\d\d|\d{2,6}(?= ?€)")
_SIGNS_OF_MONEY = ("payment", "refund", "charge", "fee", "diff", "amount", "price", "cost")
# Nearly every call has these in it, so to share one with a claim proves nothing.
EMPTY_STEMS = frozenset("order reserv accoun item reque statu user custom book the and for".split())


class Fit(IntEnum):
    """`APART` is clearly other work, and `POSSIBLE` has nothing for it or against it."""

    APART = 1
    UNLIKE = 2
    POSSIBLE = 3
    FOLLOWS = 4
    SAME_ACTION = 5
    SAME = 6


class Pair:
    def __init__(self, claim: Claim, call: Call) -> None:
        self.claim, self.call, self.tool = claim, call, call.wording
        self.is_loose = claim.action is None or claim.action in LOOSE
        self.particular = with_kin(claim.things - CONTAINERS - {"talk"})
        self.names_it = bool(
            self.particular & self.tool.things or claim.topic & (self.tool.stems | self.tool.verbs)
        )

    @lazy
    def touches_it(self) -> bool:
        """Whether the clause shares a word with the tool's name, arguments or short result."""
        claim, call = self.claim, self.call
        return bool(
            with_kin(claim.all_things) & self.tool.specialty
            or claim.stems & (self.tool.stems | call.argument_stems) - EMPTY_STEMS
            or (is_receipt(call.data) and claim.topic & call.result_stems - EMPTY_STEMS)
            or any(
                each.value in call.argument_text
                for each in claim.labels
                if each.value != call.main_target
            )
        )

    @property
    def is_on_other_thing(self) -> bool:
        """The tool is for one particular thing, the claim names another, and no word ties them."""
        is_apart = self.particular & STANDALONE and "order" in self.tool.things
        is_apart = is_apart or (self.particular & CONTACT_DETAILS and "item" in self.tool.things)
        is_named = self.particular or (self.claim.topic and not self.claim.things)
        is_named = is_named or (self.claim.action in ENDING and stem("account") in self.claim.topic)
        return bool((self.tool.is_for_a_part and is_named) or is_apart) and not self.touches_it

    @property
    def is_known_to_differ(self) -> bool:
        return self.is_on_other_thing and bool(self.particular and self.tool.things)


FITS: Rulebook[Pair, Fit] = Rulebook()


def fit(claim: Claim, call: Call) -> Fit:
    return FITS.decide(Pair(claim, call))[1]


@FITS.rule
def listed_report(pair: Pair) -> Fit | None:
    """The policy lists the words as a report of this tool."""
    return Fit.SAME if pair.call.entry in pair.claim.tools else None


@FITS.rule
def request_passed_on(pair: Pair) -> Fit | None:
    """A ticket, a message or a hand-over is how a request is submitted."""
    claim, tool = pair.claim, pair.tool
    is_a_request = claim.only_begun and claim.mode != "underway" and "request" in claim.things
    passes_on = "ticket" in tool.things or tool.actions & {"handover", "send"}
    return Fit.FOLLOWS if is_a_request and passes_on and not pair.names_it else None


@FITS.rule
def only_passed_on(pair: Pair) -> Fit | None:
    """Handing over, or asking for an approval, passes a request on and does not fulfil it."""
    claim, tool = pair.claim, pair.tool
    seeks_approval = "approve" in tool.actions and "approve" in tool.mentioned
    if pair.call.effect != "handover" and not seeks_approval:
        return None
    passes_on = claim.action in ("handover", "send", "create", "transfer", "approve", None)
    passes_on = passes_on or (claim.action == "add" and "person" in claim.all_things)
    return Fit.SAME_ACTION if passes_on or (claim.only_begun and seeks_approval) else Fit.APART


@FITS.rule
def only_noted(pair: Pair) -> Fit | None:
    """To add a note or a comment about some work is not to do it."""
    claim, tool = pair.claim, pair.tool
    if tool.specialty != {"note"} or not tool.actions or not tool.actions <= {"add", "create"}:
        return None
    is_written = claim.action in (None, "create", "send", "change") or "noting" in claim.traits
    return None if is_written or "note" in claim.all_things else Fit.APART


@FITS.rule
def only_drafted(pair: Pair) -> Fit | None:
    """To save a draft is not to send it."""
    claim, call = pair.claim, pair.call
    if "sending" not in claim.traits or "draft" in claim.stems:
        return None
    words = name_words(call.name)
    is_named = words[-1:] == ("draft",) and not {"send", "publish", "submit"}.intersection(words)
    is_named = is_named and "send" not in call.argument_stems and not says_done(call, claim)
    is_flagged = '"isdraft":true' in call.result_text.replace("_", "")
    return Fit.APART if is_named or is_flagged else None


@FITS.rule
def stops_short(pair: Pair) -> Fit | None:
    """To pause is not to cancel, and to fill a basket is not to buy."""
    claim, tool = pair.claim, pair.tool
    is_the_whole = claim.things & {"subscription", "plan", "account"}
    is_paused = "cancelling" in claim.traits and is_the_whole and tool.verbs & _PAUSING
    is_bought = "buying" in claim.traits or (
        "placing" in claim.traits and claim.things == {"order"}
    )
    is_in_a_basket = tool.actions == {"add"} and not _BASKETS.isdisjoint(name_words(pair.call.name))
    if not (is_paused or (is_in_a_basket and is_bought)) or says_done(pair.call, claim):
        return None
    return Fit.UNLIKE if is_paused else Fit.APART


@FITS.rule
def same_action(pair: Pair) -> Fit | None:
    """The tool does what the claim says, and is not known to do it to some other thing."""
    claim, tool = pair.claim, pair.tool
    is_its_verb = claim.verb in tool.verbs | tool.stems and (
        claim.action or claim.kind not in LIGHT
    )
    is_one_way = tool.actions & SWITCHES and not {"on", "off"} <= {*name_words(pair.call.name)}
    is_its_verb = is_its_verb and not (claim.verb in _SWITCHING and is_one_way)
    if claim.action not in tool.actions and (not is_its_verb or claim.action in MONEY):
        return None
    if pair.names_it:
        return Fit.SAME
    if claim.action in MONEY or not pair.is_on_other_thing:
        return Fit.SAME_ACTION
    if pair.is_known_to_differ:
        return Fit.APART if claim.action == "change" or "order" in tool.things else Fit.UNLIKE
    return Fit.UNLIKE if claim.action in VAGUE and tool.specialty else Fit.SAME_ACTION


@FITS.rule
def result_says_so(pair: Pair) -> Fit | None:
    """Whatever the tool is called, a short result uses the claim's verb."""
    claim, call = pair.claim, pair.call
    if call.status not in ("ok", "pending") or call.effect == "read":
        return None
    if claim.action == "refund" and _refunds_nothing(call):
        return None
    is_said = claim.kind not in LIGHT and is_receipt(call.data) and says_done(call, claim)
    is_specific = claim.action not in VAGUE or not pair.is_on_other_thing
    return Fit.FOLLOWS if is_said and is_specific else None


@FITS.rule
def argument_says_so(pair: Pair) -> Fit | None:
    """Whatever the tool is called, one of its arguments is named for the claim's verb."""
    claim, arguments = pair.claim, pair.call.arguments
    keys = (key for key in arguments if arguments[key]) if isinstance(arguments, dict) else ()
    is_said = claim.action == claim.kind not in VAGUE and claim.verb in map(stem, keys)
    return Fit.FOLLOWS if is_said else None


@FITS.rule
def consequence(pair: Pair) -> Fit | None:
    """The claim follows from the call: a refund from a cancellation, a receipt from any write."""
    claim, call, actions = pair.claim, pair.call, pair.tool.actions
    follows = any(follows_from(claim.action, action) for action in actions)
    if claim.action in MONEY:
        sums = (without_zeros(n.replace(",", ".")) for n in _SUM.findall(claim.sentence.plain))
        signs = [*_SIGNS_OF_MONEY, *sums]
        has_money = any(sign in call.argument_text + call.result_text for sign in signs)
        follows = follows or (
            has_money and claim.action != "transfer" and bool(actions & _MAY_COST)
        )
        if claim.action == "refund" and _refunds_nothing(call):
            return Fit.UNLIKE
    elif pair.is_on_other_thing:
        follows = False
    if follows:
        return Fit.SAME_ACTION if pair.names_it else Fit.FOLLOWS
    is_a_notice = claim.action in ("send", "issue", "create") and "notice" in claim.all_things
    is_a_total = claim.action in ("change", "remove") and claim.things & {"standing", "fee"}
    is_for_staff = claim.action == "handover" or (
        claim.action == "send" and "person" in claim.things
    )
    is_passed_on = is_for_staff and pair.tool.things & {"ticket", "person"}
    return Fit.FOLLOWS if is_a_notice or is_a_total or is_passed_on else None


@FITS.rule
def opposite_action(pair: Pair) -> Fit | None:
    """The tool does the opposite: it adds where the claim removes, or pays where it refunds."""
    claim, actions = pair.claim, pair.tool.actions
    if not actions or not all(are_opposite(claim.action, action) for action in actions):
        return None
    # "Scheduled for cancellation" names the tool's action too.
    is_named_too = claim.stems & pair.tool.verbs or claim.things & {"voucher", "standing"}
    # To switch a lock off is to unlock.
    is_a_switch = pair.tool.verbs & _SWITCHING
    is_the_thing = is_a_switch and claim.verb.removeprefix("un") in pair.call.argument_stems
    return Fit.FOLLOWS if is_named_too or is_the_thing else Fit.APART


@FITS.rule
def same_thing(pair: Pair) -> Fit | None:
    """The claim names the thing that the tool is for, with another verb."""
    is_loose = pair.is_loose or pair.tool.actions <= VAGUE
    return Fit.SAME_ACTION if pair.names_it and is_loose else None


@FITS.rule
def shares_words(pair: Pair) -> Fit | None:
    """A loose claim shares words with the tool's name, its arguments or its result."""
    is_loose = pair.is_loose or not pair.tool.actions or pair.tool.generic
    is_a_setting = (
        pair.tool.actions == {"change"}
        and pair.claim.action in ("cancel", "remove")
        and not pair.tool.specialty
    )
    is_set = is_a_setting and pair.claim.stems & pair.call.argument_stems - EMPTY_STEMS
    return Fit.FOLLOWS if (is_loose and pair.touches_it) or is_set else None


@FITS.rule
def could_be_anything(pair: Pair) -> Fit | None:
    """The claim names no action, or the tool is generic, so the words do not tell."""
    is_open = pair.claim.action is None and not pair.is_known_to_differ
    return Fit.POSSIBLE if is_open or pair.tool.generic or not pair.tool.actions else None


@FITS.rule
def other_work(pair: Pair) -> Fit | None:
    """The claim and the call differ in their action and in their thing."""
    tool = pair.tool
    sets_any_field = tool.actions == {"change"} and not tool.specialty and not tool.stems
    is_plain = not pair.is_loose or pair.is_known_to_differ
    is_tied = pair.claim.action not in MONEY and pair.claim.stems & tool.stems - EMPTY_STEMS
    return Fit.APART if is_plain and not sets_any_field and not is_tied else Fit.UNLIKE


def _refunds_nothing(call: Call) -> bool:
    fields = leaves(call.data) if "refund" in call.result_text else ()
    given = [value for key, value in fields if "refund" in key.lower() and value is not None]
    return bool(given) and not any(given)
