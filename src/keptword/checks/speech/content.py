"""What an asserting verb says: its action, and what that was done to."""

from itertools import pairwise

from keptword.checks.prose.actions import CARRIERS, LIGHT, NOT_ACTIONS, SWITCHES, VAGUE
from keptword.checks.prose.identifiers import Mention, email_addresses, mentions
from keptword.checks.prose.lexicon import UNKNOWN, Token, content_stems, has, stem, things_in
from keptword.checks.rulebook import named
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.clauses import ADVERBS
from keptword.checks.speech.cues import Scope
from keptword.checks.speech.forms import Frame, Site

_ONLY_TALK = named("only-talk", "It is about the answer itself: “I've updated my estimate”.")
_GENERAL = named("general-rule", "It states a rule: “refunds are sent by post”.")
_RECORDS = frozenset({"account", "order", "reservation", "ticket", "appointment"})
_NEVER_ONLY_TALK = ("send", "handover", "cancel", "book", "rebook")
_LONGEST_LIST = 40


def topic_of(site: Site, frame: Frame, sentence: list[Token]) -> list[Token]:
    """What the verb was done to: its object, its subject, or the label before it."""
    first, last = sorted((site.marker, site.at))
    before, after = site.tokens[:first], site.tokens[last + 1 :]
    inner = [token for token in site.tokens[first + 1 : last] if not token.has(*ADVERBS)]
    # What follows "Good news," or "I can confirm that" is the subject proper.
    openings = (
        n + 1
        for n, (a, b) in enumerate(pairwise(before))
        if a.has("relative", "comma") and (b.has("determiner") or before[n - 1].word == "news")
    )
    before = before[max(openings, default=0) :]
    if frame.active:
        return inner + after or before
    if not site.subject and not after and site.lead.endswith((":", "：", "|")):
        return [token for token in sentence if token.end <= site.tokens[0].start]
    if site.sense.done == "settled" and not site.lexicon.free_order:
        return site.tokens[site.first : first]
    is_inverted = site.lexicon.free_order or all(
        t.has(*ADVERBS) for t in site.tokens[site.first : first]
    )
    return before + inner + (after if is_inverted else [])


def claim_of(scope: Scope, form: str, topic: list[Token], aside: str | None) -> Claim:
    site, frame, sentence, _ = scope
    sense, (first, last), opening = site.sense, scope.span, site.tokens[0].start
    kind = sense.verb if frame.mode == "promise" or site.follows("managed") else sense.done
    head, whole = _head(topic), [t for t in sentence if opening <= t.start < site.clause.end]
    kind = _beyond_the_talk(site, frame) or _by_its_particle(site) or kind
    action, noun = _action(kind, head, topic, whole, site.verb.has("complaining"))
    before = [token for token in sentence if token.start < opening]
    observed = has(before * site.clause.after_and + site.tokens[:last], "observed")
    observed = observed or (not frame.active and has(site.after[:1], "observed"))
    is_vague_start = frame.mode == "underway" and action in {None, *VAGUE}
    is_request = "request" in things_in(head) and kind in CARRIERS - {
        "finish",
        "settled",
        "approve",
    }
    has_a_day = has(site.after[:1], "dating") and any(t.word[0].isdigit() for t in site.after[1:3])
    is_dated = has_a_day and frame[:2] == ("done", "weak") and action != "book"
    counts = [t.sense.count for t in head[:3] + [t for t in site.tokens[:last] if t.has("filler")]]
    counts = [] if has(head[1:], "joiner") and not any(t.sense.count for t in head[:2]) else counts
    verb = stem((noun or site.verb).word.partition(" ")[0])
    return Claim(
        sentence=site.sentence,
        start=site.tokens[first if frame.active else min(site.first, first)].start,
        end=site.tokens[-1 if frame.active else last].end,
        form=form,
        set_aside=aside or _says_nothing(scope, head, topic, action),
        mode=frame.mode,
        force="weak" if is_vague_start or (observed and not frame.active) else frame.force,
        is_active=frame.active,
        is_by_me=frame.active
        and frame.force == "own"
        and not site.in_report
        and not has(sentence, "we"),
        verb=verb,
        traits=site.lexicon.traits_of(verb),
        kind=kind,
        action=action,
        things=things_in(head),
        topic=content_stems(t for t in head if t is not noun and t.sense.thing != "request"),
        all_things=things_in(whole + topic),
        stems=content_stems(token for token in whole + topic if token is not site.verb),
        ids=_ids(scope),
        labels=[
            Mention(b.word, b.start, b.end, a.word) for a, b in pairwise(whole) if _is_a_label(a, b)
        ],
        count=next(filter(None, counts), 0 if has(head, "every") else None),
        only_begun=frame.mode == "underway" or kind == "submit" or is_request,
        observed=observed,
        is_past=site.follows("past"),
        earlier=is_dated or has([*before, site.tokens[0], *_own_words_after(site)], "earlier"),
        is_personal=has(topic, "listener") or _is_numbered(head),
    )


def _beyond_the_talk(site: Site, frame: Frame) -> str | None:
    """To tell the kitchen, or to note something on an account, is work."""
    after = site.after
    if site.verb.has("telling") and frame.active and after:
        is_named = after[0].sense is UNKNOWN and after[0].word not in ("me", "us")
        is_another = after[0].has("determiner") and after[0].word not in ("it", "a", "an", "this")
        return "send" if is_another or (is_named and site.verb.word != "asked") else None
    places = (a.has("preposition") and b.has("determiner") for a, b in pairwise(after))
    is_filed = things_in(after) & _RECORDS and any(places)
    return "add" if site.verb.has("noting") and is_filed else None


def _by_its_particle(site: Site) -> str | None:
    """In "I turned the lamp off", the last word says what was done."""
    last = site.after[-1] if site.after and site.verb.has("switching") else None
    return last.sense.done if last and last.sense.done in SWITCHES else None


def _head(phrase: list[Token]) -> list[Token]:
    """A noun phrase up to its first preposition: "the refund", of "the refund for your order"."""
    head: list[Token] = []
    for token in phrase:
        if not token.has("preposition", "relative", "contrast"):
            head.append(token)
        elif any(not t.sense.roles or t.word in ("it", "you", "them") for t in head):
            break
    return head


def _action(
    kind: str | None,
    head: list[Token],
    topic: list[Token],
    clause: list[Token],
    is_a_complaint: bool,
) -> tuple[str | None, Token | None]:
    """A light verb takes its action from a noun: "your refund has been processed"."""
    is_you = any(t.has("listener") and not t.has("determiner") for t in head[:1])
    if kind == "transfer" and (is_you or "person" in things_in(clause)):
        return "handover", None
    is_a_carrier = kind in CARRIERS and not is_a_complaint
    nouns = [token for token in head if token.sense.noun] if is_a_carrier else []
    nouns = [token for token in nouns if token.sense.noun != "verify" or kind in LIGHT]
    if not nouns and kind in LIGHT and "request" in things_in(head):
        nouns = [
            t
            for t in topic[::-1]
            if (t.sense.noun or t.sense.verb) not in {None, *LIGHT, *NOT_ACTIONS}
        ]
    # "Your changes" sums up whatever was done, where "your upgrade" is one kind of change.
    if nouns and not (nouns[-1].sense.noun == "change" and nouns[-1].word.endswith("s")):
        return nouns[-1].sense.noun or nouns[-1].sense.verb, nouns[-1]
    if kind == "support" and things_in(head) & {"reservation", "appointment"}:
        return "book", None
    return None if nouns or kind in LIGHT or kind == "event" else kind, None


def _says_nothing(
    scope: Scope, head: list[Token], topic: list[Token], action: str | None
) -> str | None:
    if not head or _is_numbered(head):
        return None
    is_alone = len(content_stems(head)) < (2 if action in ("add", "create") else 3)
    if (
        [t.sense.thing for t in head if t.sense.thing][-1:] == ["talk"]
        and is_alone
        and action not in _NEVER_ONLY_TALK
        and not scope.site.verb.has("noting")
    ):
        return _ONLY_TALK
    is_plural = head[-1].word.endswith("s") and head[-1].sense is not UNKNOWN
    is_counted = any(token.sense.count for token in head[:2])
    is_generic = topic[0].has("indefinite") or (
        is_plural and not has(topic, "determiner", "listener") and not is_counted
    )
    is_plain_state = scope.frame[:2] == ("state", "weak") and scope.site.follows("state")
    return _GENERAL if is_plain_state and is_generic and scope.site.marker else None


def _own_words_after(site: Site) -> list[Token]:
    """In "I refunded the order you placed yesterday", the day belongs to the other verb."""
    words = []
    for before, token in pairwise(site.tokens[site.at :]):
        if token.sense.done and before.has("listener", "past", "relative"):
            break
        words += [] if before.has("preposition") else [token]
    return words


def _ids(scope: Scope) -> list[Mention]:
    """The ids in the clause, in the label before it, or at the head of its list's items."""
    site, text, sentence = scope.site, scope.text, scope.site.sentence
    span = text.original, site.tokens[0].start, site.clause.end
    found = mentions(*span)
    label = [token for token in scope.sentence if token.end <= span[1]]
    if (
        not found
        and has(label[-1:], "contrast")
        and not any(t.sense.done or t.has("negation") for t in label)
    ):
        found = mentions(text.original, sentence.start, span[1])
    for item in text.sentences[sentence.position + 1 :][:_LONGEST_LIST] if not found else ():
        if item.lead_in == sentence.position:
            is_plain = not has(site.lexicon.tag(item.plain), "negation", "condition", "observed")
            found += mentions(text.original, item.start, item.end)[:1] if is_plain else []
    return found + email_addresses(*span)


def _is_a_label(before: Token, token: Token) -> bool:
    is_named = token.word.isdigit() or before.sense.thing or before.word == "dr"
    return token.sense is UNKNOWN and len(token.word) > 2 and bool(is_named)


def _is_numbered(head: list[Token]) -> bool:
    return any(
        token.sense is UNKNOWN and not token.word.replace("-", "").isalpha() for token in head
    )
