"""The values that a policy redacts, as people write them: in part, reordered or in a sentence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from keptword.core.scanning import deferred
from keptword.core.words import name_words
from keptword.privacy.secret_fields import SecretFields

_LINK = r"""[\w-]{0,40}+(?: number)?(?P<link>["'*]{0,2} ?[:=：][ *"']{0,4}| (?:is|ist|es) )"""
_KEY = deferred(r"(?:(?<![\w-])[^\W\d][\w-]* ?){1,3}$")
_END_OF_VALUE = deferred(
    r"""[\n;|{}<>"。，]|[,.]? [^\W\d][\w-]{0,30}: |, [^\W\d][\w -]{0,30}[:=]|[!?](?: |$)"""
    r"|(?<!\b[A-Z])(?<!\b(?:St|Rd|Dr|Mr|Ms|No|Nr))(?<!\b(?:Ave|Apt|Ste|Mrs|Str))\.(?: |$)"
)
_PROPER_WORDS = deferred(r"(?:(?:[+(#]*[\dA-ZÀ-Þ]|(?<=[\w,] )(?:de|del|la|van|von) )\S* ?)+")
_KEY_REACH = 60
_LONGEST_VALUE = 200

_PHONE = deferred(r"\+?[\d ().-]{9,24}")
_STREET = deferred(
    r"(\d\S* .+?) (?:st(?:reet)?|ave(?:nue)?|r(?:oa)?d|dr(?:ive)?|l(?:a?n|ane)|b(?:lvd|oulevard)"
    r"|c(?:our)?t|pl(?:ace)?)\b",
    re.IGNORECASE,
)
_DATE = deferred(r"(\w{1,9})[ ./-]{1,2}(\w{1,9})[ ,./-]{1,2}(\d{1,4})(?:[T ]\d\d:.*)?", re.ASCII)
_EARLIEST_YEAR = 1900
_MONTHS = """January Januar enero|February Februar febrero|March März marzo|April April abril
|May Mai mayo|June Juni junio|July Juli julio|August August agosto|September September septiembre
|October Oktober octubre|November November noviembre|December Dezember diciembre""".split("|")
_OF_A_PERSON = frozenset(
    """name full first last middle given family legal display customer user client contact guest
    patient passenger member employee recipient account card holder cardholder billing
    shipping""".split()
)
_MOST_WORDS_IN_NAME = 5
_NO_NAME = frozenset(
    """mr mrs ms dr jr sr de del la van von the of and a an your name full first last user customer
    string""".split()
)
# These are someone's name only when they are written as one.
_ALSO_A_WORD = frozenset(
    """will may mark bill do he so an can my me to in on or no go long young price day best
    page""".split()
)


def stated_values(text: str, fields: SecretFields) -> Iterator[tuple[str, str]]:
    """The name and value of "Address: 12 Elm St, Springfield" and of "her name is Al Li"."""
    for link in re.finditer(f"(?i:{fields.policy_hint}){_LINK}", text):
        key = _KEY.search(text, max(link.start("link") - _KEY_REACH, 0), link.start("link"))
        words = key[0].split() if key else []
        names = (" ".join(words[-length:]) for length in range(1, len(words) + 1))
        if name := next(filter(fields.is_named_by_policy, names), None):
            value = _END_OF_VALUE.split(text[link.end() : link.end() + _LONGEST_VALUE], 1)[0]
            if link["link"].strip().isalpha():
                value = proper[0] if (proper := _PROPER_WORDS.match(value)) else ""
            if value := value.strip(" ,'*"):
                yield name, value


def spellings(label: str, value: str) -> Iterator[str]:
    """The other ways to write the value, and its telling parts."""
    if len(value) > _LONGEST_VALUE:
        return
    if dates := list(_dates_meant_by(value)):
        yield from (spelling for day in dates for spelling in _date_spellings(day))
    elif _PHONE.fullmatch(value):
        yield from _phone_spellings(value)
    elif "name" in (named := name_words(label)) and _OF_A_PERSON.issuperset(named):
        words = re.findall(r"[^\W\d_][\w'’]+", value)
        if len(words) <= _MOST_WORDS_IN_NAME:
            yield from (word for word in words if word.lower() not in _NO_NAME)
    else:
        for part in re.split(r", |\n", value):
            yield part.strip()
            yield from re.findall(r"(?<!\S)\d{5}(?![^\s-])", part)
            if street := _STREET.match(part):
                yield street[1]


def is_written_as(value: str, found: str) -> bool:
    """Tells the state IN from "in", and Will from "will"."""
    if len(value) <= 3 and value.isupper():
        return found.isupper()
    return value.lower() not in _ALSO_A_WORD or not found.islower()


def _dates_meant_by(value: str) -> Iterator[date]:
    """03/07/1985 may be either of two."""
    if match := _DATE.fullmatch(value):
        first, second, third = map(_number_of, match.groups())
        orders = {(first, second, third), (third, first, second), (third, second, first)}
        for year, month, day in sorted(orders):
            if year >= _EARLIEST_YEAR:
                with suppress(ValueError):
                    yield date(year, month, day)


def _number_of(word: str) -> int:
    if word.isdigit():
        return int(word)
    start = word[:3].title()
    return next((number for number, names in enumerate(_MONTHS, 1) if names.startswith(start)), 0)


def _date_spellings(meant: date) -> Iterator[str]:
    year, month, day = meant.year, meant.month, meant.day
    english, german, spanish = _MONTHS[month - 1].split()
    ending = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    for name in (english, english[:3]):
        for number in (day, f"{day:02}", f"{day}{ending}"):
            yield from (f"{name} {number}, {year}", f"{number} {name} {year}")
    yield from (f"{day}{ending} of {english} {year}", f"{day}. {german} {year}")
    yield from (f"{day} de {spanish} de {year}", f"{year}年{month}月{day}日")
    yield from (f"{month}/{day}/{year}", f"{day}/{month}/{year}", f"{day}.{month}.{year}")
    yield from (meant.isoformat(), f"{month:02}/{day:02}/{year}", f"{day:02}/{month:02}/{year}")


def _phone_spellings(value: str) -> Iterator[str]:
    """Without the country's code, whose length cannot be told, and without the area's."""
    digits = re.sub(r"\D", "", value)
    if len(digits) >= 9:
        for national in (digits[cut:] for cut in range(1, 4) if len(digits) - cut >= 8):
            yield from (national, f"0{national}")
        yield f"{digits[-7:-4]}-{digits[-4:]}"
