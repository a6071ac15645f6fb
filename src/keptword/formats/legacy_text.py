"""Decodes a table that is not UTF-8. Excel on Windows saves plain "CSV" as Windows-1252.

Any bytes decode as that, so another encoding shows only in text that no language writes.
"""

from keptword.core.errors import InputError
from keptword.core.scanning import deferred

_OTHER_SCRIPT = deferred(r"[^\x00-\x7f\xa0‘’“”„«»…–—•€]{4}|[‚ƒ].[‚ƒ]")
# On a Mac, `’` and `é` have the bytes of `Õ` and `Ž`.
_OTHER_LATIN = deferred(
    r"\ufffd|[a-z][À-ÖØ-ÞŠŒŽŸ]|[A-Z][ÒÕŠŽŸ][a-z]|Ò[A-Z][a-z]|[a-z][‡ˆ‰ƒ‹›˜¹³¿¥][a-z]"
)


def decode_lines(data: bytes) -> str:
    try:
        # In UTF-16, Gnumeric repeats the byte order mark with each kilobyte that it writes.
        return data.decode().replace("\ufeff", "")
    except UnicodeDecodeError:
        # Files get pasted together, so each line is decoded by itself.
        return "".join(map(_decode_line, data.splitlines(keepends=True)))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        text = line.decode("cp1252", "replace")
    if _OTHER_SCRIPT.search(text):
        raise _wrong_encoding("GBK, Shift-JIS or Windows-1251")
    if _OTHER_LATIN.search(text):
        raise _wrong_encoding("Mac Roman")
    return text


def _wrong_encoding(likely: str) -> InputError:
    problem = f"the text is neither UTF-8 nor Windows-1252, but in an encoding such as {likely}"
    return InputError(problem, remedy='Save the sheet as "CSV UTF-8".')
