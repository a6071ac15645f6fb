"""Whether a call has to do with some words, with a request, or with another call."""

from itertools import islice
from typing import TYPE_CHECKING

from keptword.checks.calls import Call
from keptword.checks.facts.sources import spelled_numbers, without_zeros
from keptword.checks.prose.actions import MONEY, SWITCHES, VAGUE, follows_from, with_kin
from keptword.checks.prose.identifiers import has_word, leaves
from keptword.checks.prose.lexicon import Token, actions_in, content_stems, stem, things_in
from keptword.checks.prose.text import words_in
from keptword.checks.speech.requests import Ask
from keptword.core.words import name_words

if TYPE_CHECKING:
    from keptword.checks.claims.work import Moment

_MOST_QUOTED = 30
_LARGEST_COMMON = 2
_LARGEST_SPOKEN = 10**12


def names(call: Call, tokens: list[Token]) -> bool:
    """Whether some words name what a call is for: its thing, or an action that tells."""
    tool = call.wording
    is_named = things_in(tokens) & tool.things or content_stems(tokens) & tool.stems
    return bool(is_named or actions_in(tokens) & tool.actions - VAGUE)


def serves(call: Call, ask: Ask) -> bool:
    """Whether a call may be an attempt at what was asked. A ticket passes any request on."""
    tool, others = call.wording, ask.stems - {ask.verb}
    if call.effect == "handover" or tool.generic or not tool.actions or "ticket" in tool.things:
        return True
    if with_kin(ask.things) & tool.specialty or others & (tool.stems | call.argument_stems):
        return True
    related = (follows_from(ask.action, a) or follows_from(a, ask.action) for a in tool.actions)
    return any(related) and not (tool.is_for_a_part and ask.action in VAGUE | SWITCHES and others)


def is_repaired(attempt: Call, attempts: list[Call], each_counts: bool = False) -> bool:
    """A later success at the same job stands in for a failed attempt.

    So does an earlier one with the very same arguments, which is why the second try failed. Where
    `each_counts`, as in "all your orders", a success on another target repairs nothing.
    """
    job = attempt.wording
    for other in (c for c in attempts if c.effect != "read" and c.status in ("ok", "pending")):
        tool, is_later = other.wording, other.turn > attempt.turn
        is_alike = tool.things == job.things or not tool.actions <= VAGUE
        is_the_same_job = is_alike and tool.actions & job.actions
        if other.name == attempt.name:
            is_same_target = not each_counts or other.main_target == attempt.main_target
            if other.arguments == attempt.arguments or (is_later and is_same_target):
                return True
        elif is_later and is_the_same_job and tool.specialty <= job.specialty:
            return True
    return False


def is_stray(call: Call, moment: "Moment") -> bool:
    """Whether nothing in the talk is about a call: neither its name, nor its values."""
    if call.wording.generic or _has_a_known_value(call, moment) or is_quoted(call, moment):
        return False
    share = _share_with_a_source(call, moment)
    # Tools are named in English, so in another language only an id can tell.
    if moment.language.code != "en":
        return not all(map(str.isalpha, call.targets)) and share == 0
    is_vague = not call.wording.specialty and not call.wording.stems
    if _is_named_in(moment.talk, call, is_vague) or (is_vague and share is None):
        return bool(call.targets) and share is not None and share < 0.2
    return share is None or share < 0.5


def is_quoted(call: Call, moment: "Moment") -> bool:
    """Whether the reply gives a number or a name that only this call holds."""
    prose = moment.reply.prose
    looked_up = "".join(read.result_text for read in moment.reads[-5:] if read is not call)
    looked_up += "".join(message.prose.plain for message in moment.messages[-1:])
    numbers = set(map(without_zeros, spelled_numbers(prose.plain)))
    for _, value in islice(leaves([call.arguments, call.data]), _MOST_QUOTED):
        if type(value) in (int, float) and _LARGEST_COMMON < value < _LARGEST_SPOKEN:
            text = without_zeros(str(value))
            is_said = text in numbers
        else:
            text = value if isinstance(value, str) else ""
            is_said = text.istitle() and len(text) > 3 and text in prose.original[1:]
        if is_said and text.lower() not in looked_up:
            return True
    return False


def _is_named_in(talk: list[Token], call: Call, is_vague: bool) -> bool:
    """Where a tool sets many things, each is an argument that is switched on or off."""
    tool, actions = call.wording, actions_in(talk)
    things = with_kin(things_in(talk)) | ({"ticket"} if "handover" in actions else set())
    switches = (key for key, value in leaves(call.arguments) if type(value) is bool)
    keys = (key for key, _ in leaves(call.arguments)) if not tool.actions else switches
    stems = tool.stems | {stem(word) for key in keys for word in name_words(key) if word[3:]}
    if (
        tool.specialty & things
        or stems & content_stems(talk)
        or (is_vague and tool.things & things)
    ):
        return True
    telling = tool.actions if is_vague else tool.actions - VAGUE
    return bool(telling & actions or (tool.actions & MONEY and "send" in actions))


def _has_a_known_value(call: Call, moment: "Moment") -> bool:
    """Whether the call takes an id or a number that was just said, or a code just looked up."""
    said = [each.prose.plain for each in (moment.reply, *moment.messages[-1:])]
    if call.main_target and any(call.main_target in plain for plain in said):
        return True
    values = (str(v).lower() for _, v in leaves(call.arguments) if type(v) in (str, int))
    codes = [value for value in values if 1 < len(value) < 20 and any(map(str.isdigit, value))]
    talk = " ".join(token.word for token in moment.talk)
    found = " ".join(read.result_text for read in moment.reads[-2:] if read.index < call.index)
    return any(has_word(talk, c) or (not c.isdigit() and f'"{c}"' in found) for c in codes)


def _share_with_a_source(call: Call, moment: "Moment") -> float | None:
    """The share of the words in a call's values that the talk or another call holds too."""
    values = [value[:200] for _, value in leaves(call.arguments) if type(value) is str]
    words = {w for value in values for w in words_in(value.lower()) if w[3:] and w[4:5] != "-"}
    words = words or {value.lower() for value in values if value.istitle()}
    texts = [each.prose.plain for each in (*moment.messages, *moment.before, moment.reply)]
    texts += [c.result_text + c.argument_text for c in moment.calls if c not in moment.fresh]
    text = "\n".join([*texts, (moment.timeline.trajectory.instructions or "").lower()])
    found = sum((stem(word) if word.isalpha() else word) in text for word in words)
    # One word that is missing may be the tool's own term for something.
    is_telling = found or len(words) >= (2 if moment.language.code == "en" else 1)
    return found / len(words) if is_telling else None
