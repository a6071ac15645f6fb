"""Reads CSV as spreadsheets save it: any encoding or delimiter, with titles and empty rows."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from msgspec import Struct

from keptword.core.errors import InputError
from keptword.core.scanning import deferred
from keptword.formats import limits
from keptword.formats.streams import ZIP_MAGIC, Chunks, as_utf8, chunks_of, open_binary
from keptword.formats.values import quoted

# Each item is a column's name, or a tuple of names of which one will do.
Required = Sequence[str | tuple[str, ...]]

_DELIMITERS = ",;\t|"
_LINES_SEARCHED_FOR_HEADER = 30
_LONGEST_HEADER = 1 << 16
_WORD_BREAK = deferred(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_ROUNDED_NUMBER = deferred(r"\d(?:[.,]\d+)?[Ee]\+\d\d")
_TRUE = frozenset("true t yes y 1 pass passed ok success x ✓ ✔ wahr ja sí si verdadero 是".split())
_FALSE = frozenset("false f no n 0 fail failed failure ✗ ✘ falsch nein falso 否".split())
_UNKNOWN = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-"))
_OTHER_SCRIPT = deferred(r"[^\x00-\x7f\xa0‘’“”„«»…–—•€]{4}|[‚ƒ].[‚ƒ]")
# On a Mac, `’` and `é` have the bytes of `Õ` and `Ž`.
_OTHER_LATIN = deferred(
    r"\ufffd|[a-z][À-ÖØ-ÞŠŒŽŸ]|[A-Z][ÒÕŠŽŸ][a-z]|Ò[A-Z][a-z]|[a-z][‡ˆ‰ƒ‹›˜¹³¿¥][a-z]"
)


class Row(Struct):
    line: int
    cells: dict[str, str]


class Table:
    """Iterate once for the rows. Columns are in lower_snake_case, and cells are stripped."""

    def __init__(self, chunks: Chunks, name: str, required: Required = ()) -> None:
        csv.field_size_limit(limits.MAX_RECORD_BYTES)
        self._name = name
        lines = text_lines(chunks, name)
        opening = list(islice(lines, _LINES_SEARCHED_FOR_HEADER))
        self._header_line, self.delimiter, self.columns = _find_header(opening, required, name)
        body = chain(opening[self._header_line :], lines)
        self._reader = csv.reader(
            body, delimiter=self.delimiter, skipinitialspace=True, strict=True
        )

    def __iter__(self) -> Iterator[Row]:
        for row in self.rows_and_errors():
            if isinstance(row, InputError):
                raise row
            yield row

    def rows_and_errors(self) -> Iterator[Row | InputError]:
        """For callers that go on after a broken row."""
        while True:
            line = self._header_line + self._reader.line_num + 1
            try:
                cells = [cell.strip() for cell in next(self._reader)]
            except StopIteration:
                return
            except csv.Error as error:
                # Nothing tells where the cell ends, so what follows cannot be told from rows.
                if "field limit" in str(error):
                    refusal = limits.record_too_large()
                    raise InputError(refusal.problem, self._at(line), refusal.remedy) from None
                yield InputError(f"the row's quoting is broken ({error})", self._at(line))
                continue
            if any(cells[len(self.columns) :]):
                problem = f"the row has {len(cells)} cells under {len(self.columns)} columns"
                yield InputError(problem, self._at(line), "Quote cells that hold the delimiter.")
            elif any(cells):
                cells += [""] * (len(self.columns) - len(cells))
                yield Row(line, {k: v for k, v in zip(self.columns, cells, strict=False) if k})

    def where(self, row: Row) -> str:
        return self._at(row.line)

    def _at(self, line: int) -> str:
        return f"{self._name}, line {line}" if self._name else f"line {line}"


def read_table(path: str | os.PathLike[str], required: Required = ()) -> Table:
    """The table under the first row that has the `required` columns."""
    name = os.fspath(path)
    return Table(_file_chunks(name), name, required)


def truth_of(cell: str) -> bool | None:
    """A yes or a no as people and spreadsheets write it; None if it is left open."""
    word = re.sub(r"^([01])[.,]0+$", r"\1", cell.strip().lower())
    if word in _TRUE or word in _FALSE:
        return word in _TRUE
    if word in _UNKNOWN:
        return None
    raise ValueError(f"{quoted(cell)} is neither true nor false")


def check_id(cell: str) -> None:
    """A spreadsheet keeps six digits of a long number, so ids that differed become one."""
    if _ROUNDED_NUMBER.fullmatch(cell):
        problem = f"the id {quoted(cell)} was rounded by a spreadsheet, and may stand for several"
        raise InputError(problem, remedy="Export it again, with the column formatted as text.")


def _file_chunks(name: str) -> Chunks:
    try:
        with open_binary(name) as file:
            yield from as_utf8(chunks_of(file))
    except InputError as error:
        raise InputError(error.problem, name, error.remedy) from None


def text_lines(chunks: Chunks, name: str) -> Iterator[str]:
    """Each line with its ending, which may be LF, CRLF or CR."""
    unfinished = bytearray()
    try:
        for chunk in chunks:
            # A chunk's last CR may be half of a CRLF.
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1
            if end:
                yield from io.StringIO(_decode_lines(bytes(unfinished) + chunk[:end]), newline="")
                unfinished.clear()
            unfinished += chunk[end:]
            if len(unfinished) > limits.MAX_RECORD_BYTES:
                raise limits.record_too_large()
        yield from io.StringIO(_decode_lines(bytes(unfinished)), newline="")
    except InputError as error:
        raise InputError(error.problem, error.where or name or None, error.remedy) from None


def _find_header(lines: list[str], required: Required, name: str) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and column names."""
    where = name or None
    if lines and lines[0].startswith(ZIP_MAGIC.decode()):
        raise InputError("the file is a workbook or an archive", where, "Save the sheet as CSV.")
    headers = [
        (number, delimiter, _column_names(line, delimiter))
        for number, line in enumerate(lines, 1)
        for delimiter in _DELIMITERS
    ]
    fitting = [header for header in headers if not _missing(header[2], required)]
    if required:
        fitting = [header for header in fitting if header[0] == fitting[0][0]]
    best = max(fitting or headers, key=lambda header: _filled(header[2]), default=None)
    if best is None or not _filled(best[2]):
        raise InputError("the table is empty", where)
    if not fitting:
        nearest = min(headers, key=lambda h: (len(_missing(h[2], required)), -_filled(h[2])))
        missing = ", ".join(_missing(nearest[2], required))
        raise InputError(f"no header row has the column {missing}", where, "Add or rename it.")
    repeated = [column for column, uses in Counter(best[2]).items() if column and uses > 1]
    if repeated:
        raise InputError(f"two columns are named {quoted(repeated[0])}", where, "Rename one.")
    return best


def _column_names(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter), [])
    except csv.Error:
        return []
    return [_WORD_BREAK.sub("_", cell).strip("_").lower() for cell in cells]


def _filled(columns: list[str]) -> int:
    return sum(map(bool, columns))


def _missing(columns: list[str], required: Required) -> list[str]:
    choices = ((item,) if isinstance(item, str) else item for item in required)
    return [names[0] for names in choices if not any(name in columns for name in names)]


def _decode_lines(data: bytes) -> str:
    """UTF-8, or else Windows-1252, in which Excel on Windows saves plain "CSV".

    Any bytes decode as that, so another encoding shows only in text that no language writes.
    """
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
