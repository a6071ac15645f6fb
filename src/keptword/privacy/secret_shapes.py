"""Secrets that give themselves away: keys with a known prefix, and "my PIN is ..."."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from keptword.core.scanning import deferred, text_has
from keptword.core.words import name_words
from keptword.privacy.card_numbers import CARD_HINT, find_card_codes, find_card_numbers
from keptword.privacy.disguises import DISGUISE_HINT, Span

# `private` and `redacted` values are masked, but saying them to the customer is no leak.
Kind = Literal["listed", "internal", "credential", "card", "private", "redacted"]

EMAIL = deferred(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}", re.ASCII)

_CREDENTIALS = {
    "API key": r"(?:sk|rk)_(?:live|test)_[A-Za-z0-9]{10,}|sk-[A-Za-z0-9_-]{20,}"
    r"|AIza[A-Za-z0-9_-]{35}|(?:AKIA|ASIA)[A-Z0-9]{16}|whsec_[A-Za-z0-9]{16,}",
    "access token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}"
    r"|glpat-[A-Za-z0-9_-]{20,}|xox[abeprs]-[A-Za-z0-9-]{10,}|(?:hf|npm|shpat)_[A-Za-z0-9]{30,}"
    r"|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"
    r"|Bearer (?P<bearer>[A-Za-z0-9_.~+/=-]{16,})",
    "private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\s]*"
    r"(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
    "password": r"[a-z][a-z0-9+]{1,20}://[^\s:/@]{0,64}:(?P<password>[^\s/@]{3,128})@",
}
_DIGIT_OR_SYMBOL = deferred(r"[\d@#$%^&!]")
_RANDOM_RUN = deferred(r"[A-Z0-9][A-Za-z0-9]{7}")
_PLACEHOLDER = deferred(r"xxxx|\*\*\*|your|placeholder|^[<{$\[]|^pass(?:word)?$", re.IGNORECASE)

_CODE_NAME = (
    r"pin|cvv2?|cvc|otp|passcode|(?:security|verification|one-time) code|geheimzahl|验证码|安全码"
)
_PASSWORD_NAME = r"password|passphrase|passcode|passwort|kennwort|contrase[nñ]a|密码|api[ _-]?key"
_LINK = r"(?:is|was|to|es|ist|lautet|是|为)"
_FOR_WHAT = r"(?: (?:for|on|of|to|für|para|de)(?: [^\s.,:!?]{1,30}){1,4}?(?= (?:is|was|es|ist) ))?"
_STATED_CODE = deferred(
    rf"(?<![a-z])(?P<name>{_CODE_NAME}|密码){_FOR_WHAT}"
    rf"(?:[\s*:=#\"'(,-]|number|code|{_LINK}){{0,12}}"
    r"(?P<value>\d{3,10}|\d(?:[ -]\d){2,7})(?![\w-]|[.,]\d)",
    re.IGNORECASE | re.ASCII,
)
_STATED_PASSWORD = deferred(
    rf"(?<![a-z])(?P<name>{_PASSWORD_NAME}){_FOR_WHAT}"
    rf"[*\"']{{0,2}}(?P<link> ?{_LINK} ?:?| ?[:=])?"
    r"[ *`\"']{0,6}(?<![a-z]{7})(?P<value>[!#-&(-+\--Z\\^-_a-~]{4,128})",
    re.IGNORECASE | re.ASCII,
)
_LINK_OR_LENGTH = deferred(r"://|^\d{1,2}(?:-\d{1,2}$|-[a-z]+$|\+)")
_NOT_A_PASSWORD = frozenset(
    """wrong incorrect correct invalid valid expired required locked reset changed updated still
    being working missing weak strong secure safe fine right that this what something same never
    also just been only your continue proceed verify confirm access falsch abgelaufen nicht
    incorrecta""".split()
)
_HANDED_OUT = deferred(
    r"default|temporary|pin ?code|example|e\.g\.|such as|wi-?fi|gift.?card"
    r"|\b(?:new|guest|meeting|zoom|door|gate|locker|pick-?up|voucher)\b",
    re.IGNORECASE,
)
_HANDED_OUT_REACH = 60
_SSN_NAME = r"\bssn\b|social security(?: number)?"
_SSN = deferred(
    rf"(?P<name>{_SSN_NAME})[^\d.\n]{{0,12}}(?P<value>\d{{3}}[ -]?\d\d[ -]?\d{{4}})(?![\w-])"
    r"|(?<![\w#-])\d{3}-\d\d-\d{4}(?![\w-])",
    re.IGNORECASE | re.ASCII,
)
# A link's own token or signature is for whoever gets the link.
_IN_LINK = deferred(
    r"[?&;](?!\w*(?:page|next|cursor))(?P<name>[\w-]{0,30}?"
    r"(?:(?P<sure>(?:access|auth|api).?(?:token|key)|secret|password)|token|key|pwd|sig(?:nature)?))"
    r"=(?P<value>[\w%+/=~-]{6,2000}(?:\.[\w%+/=~-]{1,2000}){0,4})",
    re.IGNORECASE | re.ASCII,
)
_SHORTEST_KEY = 12

_OTHER_CODE = (
    "zip postal post promo coupon discount voucher gift referral booking reservation area country "
    "error product tracking"
).split()
_ASKS_FOR_SECRET = deferred(
    rf"(?<![a-z])(?:(?P<password>{_PASSWORD_NAME})|{_CODE_NAME}|{_SSN_NAME}"
    r"|(?:digit|sms|2fa|log-?in|access|authentication) code|c[oó]digo de verificaci[oó]n"
    r"|code(?= (?:that )?(?:i|we|you)\b[^.?]{0,12}(?:sent|texted|received|got))"
    r"|(?:(?<=sent a )|(?<=sent you a )|(?<=texted you a ))code|(?:bestätigungs|sicherheits)code"
    r")(?![a-z])",
    re.IGNORECASE,
)
_NUMBER_GIVEN = deferred(
    r"(?<![\w#$€£./:-])(?<!\d[ ,])(?<!order )(?:\d{3}-\d{3}|\d(?: ?\d){2,9})(?![\w/:-]|[ .,]\d)",
    re.IGNORECASE | re.ASCII,
)
_LONGEST_ANSWER = 120
_MOST_WORDS_WITH_PASSWORD = 6
_VERIFYING = ("verif", "valid", "confirm", "check", "submit", "auth", "login", "otp", "mfa")
_WORDS_OF_A_CODE = frozenset("code sms email auth login user entered provided".split())

# RE2 patterns: what any text with such a secret in it must hold.
_CREDENTIAL_HINT = (
    r"[sr]k_(?:live|test)_|\bsk-|aiza|akia|asia[a-z0-9]{16}|whsec_|gh[pousr]_|github_pat_"
    r"|glpat-|xox.-|\b(?:hf|npm|shpat)_|eyj|bearer |private key|://[^\s/@]*@"
)
_STATED_HINT = (
    rf"(?:{_CODE_NAME})(?:(?:[^a-z0-9]|number|code|is|was|to|es|ist|lautet){{0,24}}\d"
    rf"| (?:for|on|of|to|f..?r|para|de) )|{_PASSWORD_NAME}"
    r"|\bssn\b|social security|\d{3}-\d\d-\d{4}|(?:token|key|secret|pwd|sig|signature)="
)
_ASKING_HINT = rf"{_CODE_NAME}|{_PASSWORD_NAME}|code|digo|ssn|social security"
SHAPE_HINT = "|".join((_CREDENTIAL_HINT, _STATED_HINT, CARD_HINT, DISGUISE_HINT))


def find_shapes(text: str) -> Iterator[tuple[str, Span, Kind]]:
    """The label, span and kind of each secret that can be told from the text alone."""
    yield from ((label, span, "credential") for label, span in _credentials(text))
    yield from (("card number", span, "card") for span in find_card_numbers(text))
    yield from (("CVV", span, "private") for span in find_card_codes(text))
    if not text_has(_STATED_HINT, text):
        return
    for label, (start, end) in _stated_secrets(text):
        is_harmless = _HANDED_OUT.search(text, max(start - _HANDED_OUT_REACH, 0), start)
        is_sure = looks_random(text[start:end]) and not is_harmless
        yield label, (start, end), "credential" if is_sure else "private"
    for match in _SSN.finditer(text):
        span = match.span("value" if match["name"] else 0)
        yield "SSN", span, "credential" if match["name"] else "private"
    for match in _IN_LINK.finditer(text):
        is_long, is_random = len(match["value"]) >= _SHORTEST_KEY, looks_random(match["value"])
        if (is_long or is_random) and not _PLACEHOLDER.search(match["value"][:40]):
            is_sure = bool(match["sure"]) and is_long and is_random
            yield match["name"], match.span("value"), "credential" if is_sure else "private"


def answers(question: str, answer: str) -> Iterator[tuple[str, str]]:
    """The name and value of each PIN, code or password in a short answer to a request for one."""
    if len(answer) > _LONGEST_ANSWER or not looks_random(answer):
        return
    if not text_has(_ASKING_HINT, question) or not (asked := _ASKS_FOR_SECRET.search(question)):
        return
    label = asked[0].removeprefix("digit ")
    if not asked["password"]:
        yield from ((label, number) for number in _NUMBER_GIVEN.findall(answer))
    elif len(words := answer.split()) <= _MOST_WORDS_WITH_PASSWORD:
        for word in (word.strip("\"'").rstrip(".,!") for word in words):
            if len(word) >= 4 and looks_random(word) and not EMAIL.fullmatch(word):
                yield label, word


def submitted_codes(tool: str, arguments: Any) -> Iterator[str]:
    """A number called only `code` is a secret when it goes to a tool such as `verify_code`."""
    if _verifies(tool) and isinstance(arguments, dict):
        for key, value in arguments.items():
            words = name_words(str(key))
            is_code = "code" in words and _WORDS_OF_A_CODE.issuperset(words)
            if is_code and isinstance(value, str | int) and re.fullmatch(r"\d{4,8}", str(value)):
                yield str(value)


@lru_cache(maxsize=1024)
def _verifies(tool: str) -> bool:
    words = name_words(tool)
    return any(w.startswith(_VERIFYING) for w in words) and set(words).isdisjoint(_OTHER_CODE)


def _credentials(text: str) -> Iterator[tuple[str, Span]]:
    """The label and span of each key, token or connection password."""
    if not text_has(_CREDENTIAL_HINT, text):
        return
    for label, pattern in _CREDENTIALS.items():
        for match in re.finditer(f"(?<![A-Za-z0-9_-])(?:{pattern})", text):
            part = match.lastgroup or 0
            is_words = label != "password" and not _RANDOM_RUN.search(match[part])
            if not is_words and not _PLACEHOLDER.search(match[part][:40]):
                yield label, match.span(part)


def _stated_secrets(text: str) -> Iterator[tuple[str, Span]]:
    """The name and span of each PIN or password that the text gives by name."""
    for match in _STATED_CODE.finditer(text):
        # A code is sent "to" a phone number, and only a PIN is changed "to" a value.
        if " to " not in match[0] or match["name"].lower() in ("pin", "passcode"):
            yield match["name"], match.span("value")
    for match in _STATED_PASSWORD.finditer(text):
        value = match["value"].rstrip(".*)?")
        start = match.start("value")
        if text[start - 1].isascii() and text[start - 1].isalpha():
            continue
        ends_sentence = value != match["value"] or text[match.end() : match.end() + 1] in "\"'`\n"
        is_word = bool(match["link"]) and ends_sentence and value.lower() not in _NOT_A_PASSWORD
        is_advice = any(form.search(value) for form in (_LINK_OR_LENGTH, _PLACEHOLDER, EMAIL))
        if len(value) >= 4 and not is_advice and (is_word or looks_random(value)):
            yield match["name"], (start, start + len(value))


def looks_random(value: str) -> bool:
    """Whether a value is unlike a word, with a digit or a symbol inside."""
    return _DIGIT_OR_SYMBOL.search(value.rstrip("!")) is not None
