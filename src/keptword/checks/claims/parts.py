"""Whether the calls behind a report cover all that the customer's last message ordered."""

from keptword.checks.calls import Call
from keptword.checks.claims.demand import common_stems
from keptword.checks.claims.work import Moment
from keptword.checks.languages import Language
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


def echoes_what_no_call_has(claim: Claim, moment: Moment) -> bool:
    """Whether the claim repeats words of the order, and no call gives any of them as so."""
    tokens = moment.tag(_words_of(claim, moment))
    names = content_stems(t for t in tokens if not (t.sense.verb or t.sense.done or t.sense.noun))
    echoed = names & _words_ordered(moment) - moment.language.compiled(_idle_stems)
    echoed |= {mention.value for mention in claim.ids if "@" in mention.value}
    if not echoed:
        return False
    fields = (field for call in moment.calls for field in leaves([call.arguments, call.data]))
    texts = [f"{key} {value}" for key, value in fields if value]
    given = " ".join([*texts, *(f"{c.name} {c.description}" for c in moment.attempts)]).lower()
    return not any(word in given for word in echoed)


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
