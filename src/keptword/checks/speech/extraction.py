"""Takes a reply apart into claims."""

from collections.abc import Iterator

from keptword.checks.languages import Language
from keptword.checks.prose.identifiers import mentions
from keptword.checks.prose.lexicon import (
    EDGE,
    UNKNOWN,
    Lexicon,
    Token,
    content_stems,
    has,
    things_in,
)
from keptword.checks.prose.text import Sentence, Sieve, Text, words_in
from keptword.checks.rulebook import named
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.clauses import ADVERBS, split_clauses
from keptword.checks.speech.content import claim_of, topic_of
from keptword.checks.speech.cues import CUES, Scope
from keptword.checks.speech.forms import FORMS, Frame, Setting, Site

IMPLIED = named("implied", "With no verb of action, the words speak as if the work were done.")

# A reply that makes more claims than this is a loop, which the expression check reports.
_MOST_CLAIMS = 100
_BEFORE_A_PARTICIPLE = frozenset({"speaker", "done", "fresh", "filler", "state"})
_BEFORE_A_PLAIN_VERB = ADVERBS | {"promise", "managed", "negation"}


def find_claims(text: Text, language: Language, follows_a_write: bool = False) -> list[Claim]:
    """Every claim in the reply, those that are set aside too."""
    lexicon, sieve = language.compiled(Lexicon), language.compiled(_sieve)
    claims: list[Claim] = []
    for sentence in text.sentences:
        if len(claims) < _MOST_CLAIMS and (not sieve or _may_assert(sentence, sieve, lexicon)):
            tokens = lexicon.tag(sentence.plain, sentence.start)
            if verbs := _verbs(tokens, lexicon):
                in_report = _is_in_a_report(sentence, text, claims, language) or (
                    follows_a_write and sentence.is_item and not sentence.lead_in
                )
                claims += _claims_in(
                    Setting(sentence, lexicon, None, in_report), text, tokens, verbs
                )
    return claims


def implied_claim(sentence: Sentence, text: Text, language: Language) -> Claim:
    tokens = language.compiled(Lexicon).tag(sentence.plain)
    return Claim(
        sentence=sentence,
        start=sentence.start,
        end=sentence.end,
        form=IMPLIED,
        force="firm" if has(tokens, "fresh") else "weak",
        all_things=things_in(tokens),
        stems=content_stems(tokens),
        ids=mentions(text.original, sentence.start, sentence.end),
        only_begun=True,
    )


def _sieve(language: Language) -> Sieve | None:
    """The listed forms that can assert something; none if the language has stems."""
    senses = language.compiled(Lexicon).senses
    if not language.spaced or language.data.get("basic") or any("*" in word for word in senses):
        return None
    return Sieve(
        phrase
        for phrase, sense in senses.items()
        if (sense.done and "preposition" not in sense.roles)
        or sense.roles & {"promise", "managed", "done", "fresh"}
    )


def _may_assert(sentence: Sentence, sieve: Sieve, lexicon: Lexicon) -> bool:
    plain = sentence.plain
    is_announced = not sentence.is_item and plain.partition(" ")[0].endswith(
        lexicon.ongoing_endings
    )
    return is_announced or sieve.passes(words_in(plain)) or lexicon.may_have_a_participle(plain)


def _is_in_a_report(line: Sentence, text: Text, claims: list[Claim], language: Language) -> bool:
    """Whether the line's list follows a claim, or words such as "Here is what I did:"."""
    if line.lead_in is None:
        return False
    reports = (c for c in claims if c.mode == "done" and c.kind != "reading" and not c.set_aside)
    is_led = any(0 <= line.lead_in - claim.sentence.position <= 1 for claim in reports)
    return is_led or language.says("markers.reporting", text.sentences[line.lead_in].plain)


def _claims_in(
    setting: Setting, text: Text, tokens: list[Token], verbs: set[int]
) -> Iterator[Claim]:
    """A verb that shares an auxiliary shares its subject, and whatever set the first one aside."""
    frame: Frame | None = None
    topic: list[Token] = []
    aside = None
    is_unreal = False
    for clause in split_clauses(tokens, setting.lexicon):
        setting, frame = setting._replace(previous=frame), None
        for at in [at for at, token in enumerate(clause.tokens) if token.start in verbs]:
            site = Site(clause, at, setting)
            if found := FORMS.first(site):
                form, frame = found
                is_shared = form == "shares-an-auxiliary"
                if not is_shared or frame.active or site.subject:
                    topic = topic_of(site, frame, tokens)
                cue = CUES.first(Scope(site, frame, tokens, text))
                aside = cue[0] if cue else aside if is_shared else None
                is_dependent = site.marker == at or (clause.after_and and frame.force != "own")
                if is_unreal and clause.joined and is_dependent and frame.mode != "promise":
                    aside = aside or "conditional"
                yield claim_of(Scope(site, frame, tokens, text), form, topic, aside)
                setting = setting._replace(previous=None)
        is_wished = (not frame or frame.mode == "promise") and not has(clause.tokens, "done")
        is_unreal = has(clause.tokens[:2], "condition") or (is_unreal and clause.after_and)
        is_unreal |= is_wished and has(clause.tokens, "modal", "negation", "request", "promise")


def _verbs(tokens: list[Token], lexicon: Lexicon) -> set[int]:
    """Where the words start that may assert something. Most verbs only offer, ask or describe."""
    found: set[int] = set()
    is_undertaken = False
    for before, token, after in zip([EDGE, *tokens], tokens, [*tokens[1:], EDGE], strict=False):
        sense, lead = token.sense, before.sense.roles
        if sense is UNKNOWN:
            is_verb = bool(lead and lead & _BEFORE_A_PARTICIPLE and lexicon.looks_done(token.word))
        elif not (sense.done or sense.verb):
            is_verb, is_undertaken = False, is_undertaken or token.has("promise", "managed")
        elif "preposition" in sense.roles:  # "The heating is now on", and not "now on Friday".
            is_verb = bool(lead & {"fresh", "state"}) and (
                after is EDGE or after.has("comma", "joiner", "contrast")
            )
        elif sense.done:
            is_adjective = "determiner" in lead and not after.sense.roles and after is not EDGE
            is_verb = lexicon.free_order or is_undertaken or not (is_adjective or "modal" in lead)
        else:
            is_verb = (
                (
                    is_undertaken
                    and bool(found or lead & _BEFORE_A_PLAIN_VERB or before.word.endswith("ly"))
                )
                or lexicon.free_order
                or (token.has("ongoing") and not before.word.isalpha())
            )
        if is_verb:
            found.add(token.start)
    return found
