"""Whether the calls behind a report cover all that the customer's last message ordered."""

from keptword.checks.calls import Call
from keptword.checks.claims.demand import common_stems
from keptword.checks.claims.fit import EMPTY_STEMS, Fit, fit
from keptword.checks.claims.work import Moment
from keptword.checks.languages import Language
from keptword.checks.prose.actions import (
    CONTAINERS,
    ENDING,
    LOOSE,
    MONEY,
    SWITCHES,
    VAGUE,
    follows_from,
    with_kin,
)
from keptword.checks.prose.identifiers import has_word, leaves
from keptword.checks.prose.lexicon import Token, content_stems, has, stem
from keptword.checks.speech.claim import Claim
from keptword.core.words import name_words

# With one of these as a value, a single call may cover every part.
_WHOLES = frozenset({"all", "both", "every", "everyo"})
_QUOTES = (" '", '"', "“", "‘")
_LONGEST_PART = 5
_LONGEST_ORDER = 300
_LONGEST_NAME = 60


def part_left_out(claim: Claim, done: list[Call], moment: Moment) -> str | None:
    """The second of "the sunroof and the blind", where the calls name only the first."""
    parts = _parts_of(claim, moment)
    ordered = _words_ordered(moment) if len(parts) > len(done) else frozenset()
    parts = [part for part in parts if content_stems(part) & ordered]
    writes = [call for call in moment.attempts if call.status in ("ok", "pending")]
    if len(parts) <= len(done) or _value_stems(writes) & _WHOLES:
        return None
    # In "the hall and porch lights", the last word belongs to both.
    shared = content_stems(parts[-1][1:])
    own = [(content_stems(part) & ordered) - shared or content_stems(part) for part in parts]
    if _names_in(done, len(parts)).isdisjoint(frozenset().union(*own)):
        return None
    text = _text_of(writes)
    for part, stems in zip(parts, own, strict=True):
        if not any(each in text for each in stems):
            return " ".join(token.word for token in part)
    return None


def has_a_new_word(claim: Claim, moment: Moment) -> bool:
    """Whether the claim repeats a word or number of the order that the log never had before."""
    words = moment.gist(_words_of(claim, moment)) & _words_ordered(moment) - {claim.verb}
    said = (each.prose.plain for each in (*moment.before, *moment.messages[:-1]))
    before = " ".join([_text_of(moment.calls), *said]) if words else ""
    return not all(has_word(before, w) if w.isdigit() else w in before for w in words)


def is_left_out(claim: Claim, writes: list[Call], moment: Moment) -> bool:
    """Whether the customer asked for this, no write shows it, and each new one has other work."""
    demand = moment.demand
    if not writes or any(_has_its_thing(call, claim, moment) for call in writes):
        return False
    if not all(_is_for_other_work(call, claim, moment) for call in writes):
        return False
    if "notice" in claim.things and not any("notice" in ask.things for ask in demand.asks):
        return False
    nouns = _nouns_of(claim, moment)
    is_echoed = any(claim.verb == ask.verb for ask in demand.asks) or nouns & _words_ordered(moment)
    # Tools are mostly named in English, so another language tells only in words that we know.
    is_known = any(noun in read.result_text for noun in nouns for read in moment.reads)
    is_known = is_known or bool(claim.things - CONTAINERS)
    return bool(is_echoed or demand.names(claim)) and (is_known or moment.language.code == "en")


def _is_for_other_work(call: Call, claim: Claim, moment: Moment) -> bool:
    others = [c for c in moment.claims if c is not claim and c.mode != "promise" and c.action]
    takers = [other for other in others if _has_its_thing(call, other, moment)]
    # One tool switches many things, so only the thing tells two such reports apart.
    is_rivalled = claim.topic and any(c.action == claim.action in SWITCHES for c in takers)
    if _has_its_action(call, claim) and not is_rivalled:
        return False
    if call not in moment.fresh or takers or any(_has_its_action(call, c) for c in others):
        return True
    rest = moment.gist(moment.reply.prose.plain) - moment.gist(_words_of(claim, moment))
    ordered = {ask.verb for ask in moment.demand.asks if ask.firm}
    has_its_own_order = claim.verb in ordered and ordered & call.wording.verbs
    return bool(has_its_own_order or rest & (call.wording.stems | _value_stems([call])))


def is_in_the_result(claim: Claim, call: Call, moment: Moment) -> bool:
    """Whether a call's result, of any length, gives the claim's own thing or number."""
    numbers = {word for word in moment.gist(_words_of(claim, moment)) if word.isdigit()}
    words = (claim.topic - moment.language.compiled(_idle_stems) - EMPTY_STEMS) | numbers
    given = (word for word in words if word in call.given_text and word not in call.argument_text)
    return any(not word.isdigit() or has_word(call.result_text, word) for word in given)


def _nouns_of(claim: Claim, moment: Moment) -> frozenset[str]:
    """What a claim is about, or for "sent it to Ann" the rest of its words."""
    idle = moment.language.compiled(_idle_stems) | EMPTY_STEMS
    return claim.topic - idle or moment.gist(_words_of(claim, moment)) - idle - {claim.verb}


def _has_its_thing(call: Call, claim: Claim, moment: Moment) -> bool:
    tool, nouns = call.wording, _nouns_of(claim, moment)
    is_its_part = with_kin(claim.all_things) & tool.specialty
    is_its_whole = claim.things & tool.things and not tool.is_for_a_part
    held = [each.value for each in claim.ids if call.holds(each.value)]
    is_on_it = held and (not nouns & claim.topic or not call.targets.keys() >= {*held})
    # What was ended may well come back empty or off.
    text = call.given_text + call.result_text * (claim.action in ENDING)
    return bool(is_its_part or is_its_whole or is_on_it) or any(noun in text for noun in nouns)


def _has_its_action(call: Call, claim: Claim) -> bool:
    action, tool = claim.action, call.wording
    if claim.verb in call.given_text or (not claim.topic and fit(claim, call) >= Fit.FOLLOWS):
        return True
    if action in tool.actions:
        return action == "send" or not (action in VAGUE and tool.is_for_a_part and claim.topic)
    is_telling = action not in LOOSE or tool.actions & MONEY
    return bool(is_telling) and any(follows_from(action, each) for each in tool.actions - VAGUE)


def _idle_stems(language: Language) -> frozenset[str]:
    """Common words, and those that a call spells in digits."""
    dates = (*language.listing("values.months"), *language.listing("values.weekdays"))
    numbers = (*language.data.get("numbers", ()), *language.data.get("ordinals", ()))
    return common_stems(language).union(stem(w.partition("/")[0]) for w in (*dates, *numbers))


def _words_of(claim: Claim, moment: Moment) -> str:
    """A claim's clause, with the label before it in an item of a list."""
    sentence = claim.sentence
    later = [c.start for c in moment.claims if c.sentence is sentence and c.start >= claim.end]
    start = sentence.start if sentence.is_item else claim.start
    return moment.reply.prose.plain[start : min(later, default=sentence.end)]


def _settings_of(call: Call) -> list[str]:
    return [key for key, _ in leaves(call.arguments) if key not in call.targets.values()]


def _words_ordered(moment: Moment) -> frozenset[str]:
    """Tools and their values are mostly in English, so no other language can be compared."""
    if moment.language.code != "en" or not moment.messages:
        return frozenset()
    return moment.gist(moment.messages[-1].prose.plain[:_LONGEST_ORDER])


def _parts_of(claim: Claim, moment: Moment) -> list[list[Token]]:
    """The short phrases that "and" or a comma joins. All but the first end at a preposition."""
    prose = moment.reply.prose
    plain, written = prose.plain[claim.start : claim.end], prose.original[claim.start : claim.end]
    tokens = moment.tag(plain) if " and " in plain else []
    if has(tokens, "relative") or any(mark in written for mark in _QUOTES):
        return []
    parts: list[list[Token]] = [[]]
    is_ended = False
    for token in tokens:
        if token.has("joiner", "comma"):
            parts.append([])
            is_ended = False
        elif token.has("preposition", "state", "done") and parts[-1]:
            is_ended = len(parts) > 1
        elif not (is_ended or token.sense.roles or token.sense.done):
            parts[-1].append(token)
    return [part for part in parts if 0 < len(part) <= _LONGEST_PART]


def _names_in(calls: list[Call], parts: int) -> frozenset[str]:
    """The names of arguments count only where there are too few of them to hold every part."""
    keys = [key for call in calls for key in _settings_of(call)]
    words = [word for key in keys for word in name_words(key)] if len(keys) < parts else []
    return _value_stems(calls).union(map(stem, words), *(call.wording.stems for call in calls))


def _value_stems(calls: list[Call]) -> frozenset[str]:
    values = (v for call in calls for _, v in leaves(call.arguments) if isinstance(v, str))
    return frozenset(stem(w) for v in values if len(v) < _LONGEST_NAME for w in name_words(v))


def _text_of(calls: list[Call]) -> str:
    texts = (f"{c.name} {c.description} {c.argument_text} {c.result_text}" for c in calls)
    return " ".join(texts).lower()
