"""Splits a tagged sentence into clauses. It knows no language, only the roles of words."""

from typing import NamedTuple

from keptword.checks.prose.lexicon import Lexicon, Token, has, places

MARKERS = frozenset({"speaker", "done", "past", "state", "underway", "promise", "managed"})
FINITE = MARKERS | {"modal"}
ADVERBS = frozenset({"filler", "fresh", "observed", "tick"})

# A comma or an "and" has the strength 1, and the two together 2. "But" and "if" always part.
_ALWAYS = 3
_MARKS = frozenset({"comma", "joiner", "contrast"})
_MARKS_AND_CONDITIONS = _MARKS | {"condition"}
_BRACKETS = frozenset({"open", "close"})


class Clause(NamedTuple):
    """`tokens` leaves out what is in brackets. A `joined` clause follows "and" or a comma."""

    tokens: list[Token]
    end: int
    joined: bool
    after_and: bool

    def phrase_start(self, at: int) -> int:
        """Where the words after the last comma before a position begin."""
        while at and "comma" not in self.tokens[at - 1].sense.roles:
            at -= 1
        return at


def split_clauses(sentence: list[Token], lexicon: Lexicon) -> list[Clause]:
    """Between two verbs the strongest mark parts them, so "A and B" stays with its own verb."""
    tokens = _outside_brackets(sentence)
    pieces = _pieces(tokens, lexicon)
    if len(pieces) == 1 and pieces[0][:2] == (0, len(tokens)):
        return [Clause(tokens, sentence[-1].end, joined=False, after_and=False)]
    cuts, last_verb = [], None
    for number, (first, end, strength) in enumerate(pieces):
        if not number or strength == _ALWAYS:
            cuts.append(number)
            last_verb = None
        if _has_verb(tokens[first:end], lexicon):
            if last_verb is not None:
                cuts.append(max(range(number, last_verb, -1), key=lambda n: pieces[n][2]))
            last_verb = number
    clauses = []
    for cut, following in zip(cuts, [*cuts[1:], len(pieces)], strict=False):
        (first, _, strength), end = pieces[cut], pieces[following - 1][1]
        stop = tokens[end].start if end < len(tokens) else sentence[-1].end
        is_joined = bool(cut) and strength < _ALWAYS
        after_and = is_joined and tokens[first - 1].has("joiner")
        clauses.append(Clause(tokens[first:end], stop, is_joined, after_and))
    return clauses


def _pieces(tokens: list[Token], lexicon: Lexicon) -> list[tuple[int, int, int]]:
    """The bounds of each run of words between marks, with the strength of the mark before it."""
    pieces, first, strength = [], 0, 0
    for at in places(tokens, _MARKS if lexicon.free_order else _MARKS_AND_CONDITIONS):
        if at > first:
            pieces.append((first, at, strength))
            strength = 0
        is_mark = tokens[at].has(*_MARKS)
        is_weak = is_mark and not tokens[at].has("contrast") and strength < _ALWAYS
        first, strength = at + is_mark, min(strength + 1, 2) if is_weak else _ALWAYS
    return pieces + [(first, len(tokens), strength)] * (first < len(tokens))


def _has_verb(tokens: list[Token], lexicon: Lexicon) -> bool:
    if not lexicon.free_order and has(tokens, *FINITE):
        return True
    at = next((n for n, t in enumerate(tokens) if not t.has("condition", *ADVERBS)), 0)
    opening, has_an_object = tokens[at].sense, has(tokens[at + 1 : at + 2], "determiner")
    if opening.verb and (has_an_object or not (opening.noun or opening.thing)):
        return True
    participles = (n for n, t in enumerate(tokens) if t.sense.done and not t.has("preposition"))
    return any(lexicon.free_order or not has(tokens[n - 1 : n], "determiner") for n in participles)


def _outside_brackets(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    first = depth = 0
    for at in places(tokens, _BRACKETS):
        kept += [] if depth else tokens[first:at]
        first, depth = at + 1, max(depth + 1 if tokens[at].has("open") else depth - 1, 0)
    return kept if depth else kept + tokens[first:]
