"""Tells which language a message is written in."""

from collections.abc import Callable, Sequence

from keptword.checks.languages import BUILT_IN, Language, built_in
from keptword.checks.prose.lexicon import UNKNOWN, Lexicon
from keptword.checks.prose.text import Text, words_in

_SURE_SHARE = 0.6
_LEAST_SHARE = 0.3
_MANY_WORDS = 6
_LONGEST_READ = 600
_ENGLISH_ENDINGS = ("ed", "ing", "ly", "tion", "tions", "ful", "ness")


def language_of(
    text: Text,
    expected: Language | None,
    own: Sequence[Language] = (),
    is_from_the_log: Callable[[str], bool] = lambda word: False,
    is_settled: bool = False,
) -> Language | None:
    """`None` for a language that no file covers. `expected` is that of the message before.

    A language `is_settled` once the agent has used it.
    Names, codes and words copied from a result belong to no language.
    """
    first = expected or next((each for each in own if each.code == "en"), built_in("en"))
    hits = len(text.words & first.compiled(_telling_words))
    is_clearly_first = hits >= 3 and hits * 5 >= min(len(text.words), 30)
    if is_clearly_first and not own and text.words.isdisjoint(_common_words_of_others()):
        return first
    words = _prose_words(text)
    known = _known(words, first)
    if known >= _SURE_SHARE * len(words) and not own and first.spaced and words:
        return first
    replaced = {language.code for language in own}
    others = [built_in(code) for code in ("other", *BUILT_IN) if code not in replaced]
    scores = {language: _known(words, language) for language in (first, *own, *others)}
    for language in (each for each in own if each.code in BUILT_IN):
        scores[language] = max(scores[language], _known(words, built_in(language.code)))
    best = max(scores, key=scores.__getitem__)
    best = first if is_settled and scores[first] >= max(scores[best] - 1, 0.9) else best
    if best.code == "other":
        return None
    # The longer a text, the smaller is the share of common words among its different ones.
    rival = max(score for language, score in scores.items() if language is not best)
    is_far_ahead = scores[best] >= max(_MANY_WORDS, 2 * rival)
    if is_far_ahead or (scores[best] and scores[best] >= _LEAST_SHARE * len(words)):
        return best
    unexplained = sum(not is_from_the_log(word) for word in words) - scores[best]
    if not scores[best]:
        is_arithmetic = unexplained <= 1 and sum(word[0].isdigit() for word in text.words) > 2
        is_a_scrap = is_settled and unexplained <= 1 and len(text.words) > 1
        return expected if unexplained <= 0 or is_arithmetic or is_a_scrap else None
    is_plausible = best is expected and (is_settled or scores[best] >= 0.9) and scores[best] > 0.5
    return best if is_plausible or unexplained <= 2 * scores[best] else None


def _prose_words(text: Text) -> list[str]:
    """A capital in mid-sentence marks a name, and one in a list's item a name or a label."""
    found: list[str] = []
    for sentence in text.sentences:
        spelled = text.original[sentence.start : sentence.end].split()
        if sentence.start < _LONGEST_READ:
            kept = [word for word in spelled[1:] if not word.lstrip("*\"'([")[:1].isupper()]
            found += spelled[:1] + (kept if kept or sentence.is_item else spelled[1:3])
    prose = (word.strip(".:") for word in found if not word.isascii() or "." not in word[1:-1])
    words = words_in(Text(" ".join(word for word in prose if "_" not in word)).plain)
    return sorted(w for w in words if w[0].isalpha() and not (w.isascii() and not w[-1].isalpha()))


def _known(words: list[str], language: Language) -> float:
    """Words of one or two letters count half, since many languages share them."""
    common, lexicon = language.compiled(_common_words), language.compiled(Lexicon)
    joined = " ".join(words)
    if any(letter in joined for letter in language.data.get("foreign_letters", "")):
        return 0
    if not language.spaced:
        return 0 if joined.isascii() else len(words) * sum(word in joined for word in common)
    return sum(
        (1 if word in common else 0.9) * (1 if len(word) > 2 else 0.5)
        for word in words
        if word in common
        or lexicon.sense(word) is not UNKNOWN
        or (language.code == "en" and len(word) > 5 and word.endswith(_ENGLISH_ENDINGS))
    )


def _common_words(language: Language) -> frozenset[str]:
    return frozenset(language.listing("common")).union(language.data.get("numbers", ()))


def _telling_words(language: Language) -> frozenset[str]:
    return frozenset(word for word in language.listing("common") if len(word) > 2)


def _common_words_of_others() -> frozenset[str]:
    return built_in("other").compiled(_telling_words)
