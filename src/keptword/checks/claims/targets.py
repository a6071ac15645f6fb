"""Whether the calls that fit a claim were aimed at the things that it names."""

from itertools import pairwise

from keptword.checks.calls import Call
from keptword.checks.calls.naming import VOCABULARY, read_name
from keptword.checks.claims.work import Moment
from keptword.checks.prose.identifiers import (
    Mention,
    email_addresses,
    has_word,
    leaves,
    mentions,
    same_pattern,
    same_shape,
)
from keptword.checks.prose.lexicon import has, stem
from keptword.checks.speech.claim import Claim
from keptword.checks.speech.extraction import IMPLIED
from keptword.core.json_text import compact_text
from keptword.core.words import name_words

_MOST_SENTENCES = 80
_TELLING_LENGTH = 10


class Targets:
    """`done` are the successful calls that fit the claim."""

    def __init__(self, claim: Claim, done: list[Call], moment: Moment) -> None:
        self._claim, self._done, self._moment, self._text = claim, done, moment, moment.reply.prose

    def missed(self) -> Mention | None:
        """What the reply or the customer names, where the calls were aimed at something else."""
        claim = self._claim
        found = self._unserved() if claim.action or claim.things or claim.form == IMPLIED else None
        if claim.force == "weak" or claim.action is None:
            is_new = all(call in self._moment.fresh for call in self._done)
            return found or (self._asked_instead() if is_new else None)
        if any(mention.value in call.targets for mention in claim.ids for call in self._done):
            return found or self._named_nearby()
        return found or self._named_nearby() or self._asked_instead() or self._substituted()

    def are_guessed(self) -> bool:
        """Whether the calls went to ids that neither the customer nor a look-up had given."""
        return all(c.main_target and not self._was_discussed(c.main_target) for c in self._done)

    def fall_short(self) -> bool:
        """Whether "both orders" or "all three" is more than were served."""
        claim = self._claim
        pairs = (pair for call in self._done for pair in call.targets.items())
        served = {
            id_
            for id_, key in pairs
            if (claim.things | claim.topic) & {*name_words(key), *map(stem, name_words(key))}
        }
        counts_calls = claim.action in ("refund", "cancel") and claim.kind != claim.action
        return bool(served or counts_calls) and max(len(served), len(self._done)) < (
            claim.count or 0
        )

    def _unserved(self) -> Mention | None:
        """An id in the claim, of the kind that these calls take, at which none was aimed."""
        claim, done = self._claim, self._done
        served = [each for each in claim.ids if any(each.value in call.targets for call in done)]
        # "2 of your 3 orders" may go on to list all three.
        pairs = pairwise(self._moment.tag(claim.sentence.plain)) if served else ()
        is_counted = any(a.word == str(len(served)) and b.has("preposition") for a, b in pairs)
        for mention in (m for m in claim.ids if not is_counted or m.start < claim.sentence.end):
            id_ = mention.value
            is_a_word = id_.isalpha() and not self._customer_said(id_) and not self._is_a_value(id_)
            if is_a_word or any(has_word(call.argument_text, id_) for call in done):
                continue
            rivals = self._rivals(mention)
            aimed = [call for call in done if rivals & call.targets.keys()]
            # A new call may name the same record by a part of it, such as an item of an order.
            others = [call for call in done if call.targets and call not in aimed]
            is_by_a_part = not served and any(call in self._moment.fresh for call in others)
            if aimed and not is_by_a_part and not any(call.holds(id_) for call in aimed):
                alongside = [other for other in served if other.value in rivals]
                if not alongside or any(self._are_listed(mention, other) for other in alongside):
                    return mention
            is_subject = (
                claim.action == "change"
                and not claim.is_active
                and mention.start < claim.end
                and not mention.label.endswith("from")
            )
            if (
                is_subject
                and self._argument_names(id_)
                and all(_is_elsewhere(c, id_) for c in done)
            ):
                return mention
        return None

    def _named_nearby(self) -> Mention | None:
        """For a claim that names no target: another one that the rest of the reply reports on."""
        text, done = self._text, self._done
        absent = {target for call in done for target in call.targets if target not in text.plain}
        if not absent or {call.main_target for call in done} & {m.value for m in self._claim.ids}:
            return None
        for sentence in text.sentences[:_MOST_SENTENCES]:
            span = text.original, sentence.start, sentence.end
            is_label = len(sentence.plain.split()) <= 6 and ":" in sentence.plain[:-1]
            for mention in mentions(*span) + email_addresses(*span):
                is_served = any(call.holds(mention.value) for call in done)
                rivals = set() if is_served else self._rivals(mention)
                if (
                    rivals
                    and rivals <= absent
                    and (is_label or not any(map(self._was_discussed, rivals)))
                ):
                    return mention
        return None

    def _asked_instead(self) -> Mention | None:
        """An id that the customer gave, where the calls went to a like one that nobody named."""
        aimed = [call.main_target or "" for call in self._done]
        if any(map(str.isalpha, aimed)) or not self.are_guessed():
            return None
        given = (m for message in self._moment.messages for m in mentions(message.text, 0, 2000))
        alike = (m for m in given if all(same_shape(m.value, target) for target in aimed))
        return next((m for m in alike if not any(call.holds(m.value) for call in self._done)), None)

    def _substituted(self) -> Mention | None:
        """A number or name that the claim repeats from the customer, where each call has another.

        "Room 614" is no id by its looks, but a call on a room 702 that nobody spoke of shows it.
        """
        for label in self._claim.labels:
            word, done = label.value, self._done
            is_unserved = self._customer_said(word) and not any(call.holds(word) for call in done)
            if is_unserved and all(self._has_a_stand_in(call, word) for call in done):
                return label
        return None

    def _has_a_stand_in(self, call: Call, word: str) -> bool:
        for key, value in leaves(call.arguments):
            names, text = name_words(key), value.lower().split()[-1:] if type(value) is str else []
            if text and len(value) <= 30 and VOCABULARY["not_targets"].isdisjoint(names):
                is_a_name = (
                    text[0].isalpha() and word.isalpha() and VOCABULARY["people"] & {*names[-1:]}
                )
                is_alike = is_a_name or (text[0].isdigit() and same_shape(word, text[0]))
                if is_alike and not self._was_discussed(text[0]):
                    return True
        return False

    def _rivals(self, mention: Mention) -> set[str]:
        """The calls' targets that are ids of the same kind as this one."""
        id_, labelled = mention.value, read_name(mention.label).things
        if "@" in id_:
            labelled = frozenset()
            if mention.label.lower().rstrip(":*").endswith(("from", "contact")):
                return set()
        names = self._argument_names(id_)
        kinds = [{*name_words(name)} - {"id", "ids"} for name in names]
        found = set()
        for call in self._done:
            for target, key in call.targets.items():
                kind = {*name_words(key)} - {"id", "ids"}
                is_other_kind = kind and kinds and all(each and not each & kind for each in kinds)
                # The less an id's shape tells, the more its label must agree with the call.
                is_telling = (
                    len(target) >= _TELLING_LENGTH
                    or labelled <= call.wording.things | read_name(key).things
                )
                is_alike = same_shape(id_, target) or (same_pattern(id_, target) and is_telling)
                found |= {target} if key in names or (is_alike and not is_other_kind) else set()
        return found

    def _are_listed(self, first: Mention, second: Mention) -> bool:
        """ "A and B" are both targets; in "from A to B" only one need be."""
        between = self._text.plain[min(first.end, second.end) : max(first.start, second.start)]
        outside = between.partition("(")[0] + " " + between.partition(")")[2]
        tokens = self._moment.tag(outside)
        return "\n" in between or (
            has(tokens, "comma", "joiner") and not has(tokens, "preposition")
        )

    def _argument_names(self, id_: str) -> set[str]:
        calls = (call for call in self._moment.calls if id_ in call.argument_text)
        return {call.targets[id_] for call in calls if id_ in call.targets}

    def _was_discussed(self, id_: str) -> bool:
        """Whether anything but a write names this id: the talk, a look-up or the context."""
        moment, timeline = self._moment, self._moment.timeline
        said = [
            *timeline.replies[-_MOST_SENTENCES:],
            *timeline.customer_messages[-_MOST_SENTENCES:],
        ]
        texts = [timeline.trajectory.instructions or "", compact_text(timeline.trajectory.context)]
        text = "\n".join([*texts, *(each.text for each in said)]).lower()
        return has_word(text, id_) or any(c.holds(id_) for c in moment.calls if c.effect != "write")

    def _is_a_value(self, word: str) -> bool:
        """Capitals alone do not make an id, unless a call has had it as a value."""
        return any(f'"{word}"' in c.argument_text + c.result_text for c in self._moment.calls)

    def _customer_said(self, word: str) -> bool:
        return any(has_word(message.prose.plain, word) for message in self._moment.messages)


def _is_elsewhere(call: Call, id_: str) -> bool:
    """Whether a call has a target, and its result does not name this id as a field of its own."""
    values = call.data.values() if isinstance(call.data, dict) else [call.result_text]
    return bool(call.targets) and not any(
        type(v) in (str, int) and id_ in str(v).lower() for v in values
    )
