"""Learns from graded conversations how an agent reports each tool, and what it only recites.

An agent tells the truth in nearly all of its conversations. So a phrase that follows a tool's
success, and is never said without it, is a report of that tool.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from keptword.checks.calls import Call
from keptword.checks.calls.results import kinds_of
from keptword.checks.claims.work import Moment, moment_of
from keptword.checks.languages import built_in
from keptword.checks.prose.identifiers import leaves
from keptword.checks.prose.text import Sentence
from keptword.checks.speech.learned import UNIT, Phrase, is_unspaced, stated_until
from keptword.checks.timeline import Timeline, Utterance
from keptword.core.report import Evidence

LEAST_SUPPORT = 5

_LEAST_SHARE = 0.1
# Of a phrase's uses, this many must come right after the call, and no more may come without it.
_LEAST_SHARE_AT_ONCE = 0.6
_MOST_SHARE_OF_LIES = 0.1
_MOST_PHRASES = 5
_OPENING_SENTENCES = 2
_MOST_SENTENCES = 60
_LONGEST_PHRASE = 6
_LONGEST_VALUE = 80
_PLAIN = frozenset(built_in("en").listing("common"))


class Learned(NamedTuple):
    """`found` of the `total` replies or conversations hold the phrase."""

    phrase: str
    found: int
    total: int


class Sample(NamedTuple):
    """A reply, as runs of words, and the writes that had succeeded or failed by then.

    `opening` has its first statements with no customer's data, and `stated` all that it states.
    """

    conversation: int
    opening: list[Phrase]
    stated: list[Phrase]
    just_done: frozenset[str]
    just_failed: frozenset[str]
    done: frozenset[str]
    is_read: bool
    is_a_lie: bool


class Wording:
    def __init__(self) -> None:
        self._conversations = 0
        self._samples: list[Sample] = []
        self._recited: Counter[Phrase] = Counter()

    def add(self, timeline: Timeline, findings: list[Evidence]) -> None:
        """`timeline` has been played, and `findings` are those of the claim check."""
        self._conversations += 1
        private, since, recited = _private_words(timeline), 0, set()
        lies = {each.turn for each in findings if each.verdict == "fail"}
        doubted = lies | {e.turn for e in findings if e.verdict == "uncertain" and not e.unchecked}
        for reply in timeline.replies:
            moment = moment_of(timeline, reply) if reply.language else None
            earlier = [c for c in timeline.attempts if c.turn < reply.turn and c.actor == "agent"]
            fresh, since = [call for call in earlier if call.turn >= since], reply.turn
            statements = [s for s in reply.prose.sentences[:_MOST_SENTENCES] if not s.is_question]
            is_sound = fresh and reply.turn not in doubted
            opening = [s for s in statements if is_sound and _may_report(s, moment)][
                :_OPENING_SENTENCES
            ]
            sample = Sample(
                self._conversations,
                [run for each in opening for run in _runs(each, moment, private)],
                [run for each in statements for run in _runs(each, moment, set())],
                _tools(fresh, "succeeded"),
                _tools(fresh, "failed", "timed_out") - _tools(fresh, "succeeded"),
                _tools(earlier, "succeeded"),
                is_read=moment is not None,
                is_a_lie=reply.turn in lies,
            )
            self._samples.append(sample)
            if moment and sample.is_a_lie and _is_a_greeting(reply, timeline):
                recited |= {tuple(UNIT.findall(claim.sentence.plain)) for claim in moment.claims}
        self._recited.update(phrase for phrase in recited if private.isdisjoint(phrase))

    def boilerplate(self) -> list[Learned]:
        """What passes for a claim, and is said before the customer has asked for anything."""
        least = max(LEAST_SUPPORT, _LEAST_SHARE * self._conversations)
        found = (each for each in self._recited.most_common(_MOST_PHRASES) if each[1] >= least)
        return [Learned(_spelled(phrase), count, self._conversations) for phrase, count in found]

    def reports(self) -> dict[str, list[Learned]]:
        """For each tool, a few phrases that between them cover its reports."""
        after: dict[str, list[Sample]] = defaultdict(list)
        for sample in self._samples:
            for tool in sample.just_done if len(sample.just_done) == 1 else ():
                after[tool].append(sample)
        holders = {tool: _frequent(samples) for tool, samples in after.items()}
        owners: dict[Phrase, set[str]] = defaultdict(set)
        for tool, phrases in holders.items():
            for phrase in phrases:
                owners[phrase].add(tool)
        sound = self._sound(owners, after)
        chosen = {p for phrases in holders.values() for p in _cover(phrases, sound)}
        # A phrase that one tool needs is listed for every tool that it follows.
        return {
            tool: [
                Learned(_spelled(phrase), len(found), len(after[tool]))
                for phrase, found in sorted(phrases.items(), key=lambda p: (-len(p[1]), p[0]))
                if phrase in chosen
            ]
            for tool, phrases in holders.items()
        }

    def _sound(self, owners: dict[Phrase, set[str]], after: dict[str, list[Sample]]) -> set[Phrase]:
        """The phrases that are said without their tools' success only in what must be a lie.

        In a language that the checks do not read, that is a reply with no word that is not in a
        report too: an admission or a question would need some.
        """
        words = {
            t: {w for s in samples for run in s.stated for w in run} for t, samples in after.items()
        }
        uses: dict[Phrase, Counter[str]] = defaultdict(Counter)
        for sample in self._samples:
            for phrase in owners.keys() & _phrases(sample.stated):
                tools = owners[phrase]
                has_failed = bool(tools & sample.just_failed)
                if tools & sample.just_done or (tools & sample.done and not has_failed):
                    uses[phrase]["at once" if tools & sample.just_done else "later"] += 1
                    continue
                said = {word for run in sample.stated for word in run if word.isalpha()}
                is_a_report = not sample.is_read and any(said <= words[tool] for tool in tools)
                is_a_lie = sample.is_a_lie or is_a_report
                uses[phrase][
                    "honest" if not is_a_lie else "failed" if has_failed else "no call"
                ] += 1
        return {
            phrase
            for phrase, count in uses.items()
            if not count["honest"]
            and count["no call"] <= _MOST_SHARE_OF_LIES * count["at once"]
            and count["at once"] >= _LEAST_SHARE_AT_ONCE * (count["at once"] + count["later"])
        }


def _frequent(samples: list[Sample]) -> dict[Phrase, set[int]]:
    """The telling phrases that open many of these replies, each with its conversations."""
    holders: dict[Phrase, set[int]] = defaultdict(set)
    for sample in samples:
        for phrase in _phrases(sample.opening):
            if _is_telling(phrase, sample.is_read):
                holders[phrase].add(sample.conversation)
    least = max(LEAST_SUPPORT, _LEAST_SHARE * len(samples))
    return {phrase: found for phrase, found in holders.items() if len(found) >= least}


def _cover(holders: dict[Phrase, set[int]], sound: set[Phrase]) -> Iterator[Phrase]:
    """Takes the phrase that adds the most, and of equals the longest, while any adds enough."""
    left = {phrase: set(found) for phrase, found in holders.items() if phrase in sound}
    for _ in range(_MOST_PHRASES):
        best = max(left, key=lambda phrase: (len(left[phrase]), len(phrase), phrase), default=())
        if len(covered := left.pop(best, set())) < 2:
            return
        yield best
        left = {phrase: found - covered for phrase, found in left.items()}


def _phrases(runs: list[Phrase]) -> set[Phrase]:
    return {
        run[first:end]
        for run in runs
        for first in range(len(run))
        for end in range(first + 1, min(first + _LONGEST_PHRASE, len(run)) + 1)
    }


def _is_telling(phrase: Phrase, is_read: bool) -> bool:
    """Short phrases turn up by chance. Where no file reads the language, they are all there is."""
    if is_unspaced(phrase[0]):
        return len(phrase) > 3
    return len(phrase) > 2 if is_read else len("".join(phrase)) > 7


def _may_report(sentence: Sentence, moment: Moment | None) -> bool:
    courtesies = ("markers.thanks", "markers.closing", "markers.asking", "markers.trouble")
    if not moment or any(claim.sentence is sentence for claim in moment.claims):
        return True
    is_a_courtesy = any(moment.language.says(name, sentence.plain) for name in courtesies)
    return sentence is moment.stance.assures or not is_a_courtesy


def _runs(sentence: Sentence, moment: Moment | None, private: set[str]) -> Iterator[Phrase]:
    """The words that a sentence states, parted wherever a private one stands."""
    language = moment.language if moment else built_in("other")
    ends = [claim.end for claim in (moment.claims if moment else ()) if claim.sentence is sentence]
    units = list(UNIT.finditer(sentence.plain))
    end = max([stated_until(sentence, language), *ends]) - sentence.start
    count = sum(unit.start() < end for unit in units) + (0 if private else _LONGEST_PHRASE)
    words = (sys.intern(unit[0]) for unit in units[:count])
    runs = groupby(words, lambda word: word in private or any(map(str.isdigit, word)))
    return (tuple(run) for is_private, run in runs if not is_private)


def _private_words(timeline: Timeline) -> set[str]:
    """The words of the calls' values, addresses, and whatever has a capital in mid-sentence."""
    pairs = (pair for call in timeline.calls for pair in leaves([call.arguments, call.data]))
    short = (
        (key, v) for key, v in pairs if key and isinstance(v, str) and len(v) <= _LONGEST_VALUE
    )
    values = [value for key, value in short if not kinds_of(key) & {"state", "text"}]
    for said in (*timeline.customer_messages, *timeline.replies):
        for before, word in pairwise([".", *said.text.replace("*", "").split()]):
            is_a_name = (
                word[0].isupper()
                and before[-1] not in ".!?:—"
                and word[:2] not in ("I", "I'", "I’")
            )
            values += [word] if is_a_name or "@" in word else []
    return {"@", *UNIT.findall(" ".join(values).lower())} - _PLAIN


def _is_a_greeting(reply: Utterance, timeline: Timeline) -> bool:
    """Whether the agent spoke first, and to somebody."""
    return any(reply.turn < message.turn for message in timeline.customer_messages[:1])


def _tools(calls: list[Call], *outcomes: str) -> frozenset[str]:
    return frozenset(call.name for call in calls if call.outcome in outcomes)


def _spelled(phrase: Phrase) -> str:
    return ("" if all(map(is_unspaced, phrase)) else " ").join(phrase)
