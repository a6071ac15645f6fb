"""Outcome tables: a CSV row for each trial, from any harness."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from keptword.core.errors import InputError
from keptword.formats.circumstances import fields_of, time_of
from keptword.formats.fields import read_slices
from keptword.formats.tables import Row, check_id, read_table, truth_of
from keptword.formats.values import as_number, quoted
from keptword.release.outcomes import Outcome

_REQUIRED = ("case_id", "passed")
_AMOUNTS = ("cost_usd", "latency_ms")
_NO_FIELDS = (*_REQUIRED, *_AMOUNTS, "trial", "cluster_id", "customer_id", "slice", "slices")
_Point = Literal["decimals", "thousands", "unclear"]
_WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:[.,]0+)?")
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2},\d{3}")
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")
_UNCLEAR_POINT = re.compile(r"[1-9]\d?\.\d{3}")
_DECIMAL_COMMA = re.compile(r"[\d.]+,\d+")
_DECIMAL_POINT = re.compile(r"[\d,]+\.\d+")
_THOUSANDS_MARK = re.compile(r"[.,](?=\d{3}[.,]\d)")
_FOOTERS = ("total", "totals", "grand total", "sum", "average", "summe", "gesamt", "合计", "```")


def is_outcome_table(path: Path) -> bool:
    """A CSV file can also be a log, with a row for each message; that has no `passed`."""
    try:
        read_table(path, _REQUIRED)
    except InputError:
        return False
    return True


def read_outcome_table(path: Path) -> Iterator[Outcome | InputError]:
    """A row that cannot be read gives an error in its place."""
    table, points = read_table(path, _REQUIRED), _meaning_of_points(path)
    for row in table.rows_and_errors():
        if isinstance(row, InputError):
            yield row
        elif not _is_footer(row):
            try:
                yield _outcome(row, points)
            except InputError as error:
                yield InputError(error.problem, table.where(row), error.remedy)


def _meaning_of_points(path: Path) -> dict[str, _Point]:
    """What the point in `9.800` is in each column, by how the table writes its other amounts."""
    table = read_table(path, _REQUIRED)
    unclear = _UNCLEAR_POINT if table.delimiter == "," else _GROUPED_BY_POINTS
    with_commas, with_points = set(), set()
    for row in (row for row in table.rows_and_errors() if isinstance(row, Row)):
        for column in _AMOUNTS:
            digits = _digits(row.cells.get(column, ""))
            if _DECIMAL_COMMA.fullmatch(digits) and not _GROUPED_DIGITS.fullmatch(digits):
                with_commas.add(column)
            elif _DECIMAL_POINT.fullmatch(digits) and not unclear.fullmatch(digits):
                with_points.add(column)
    if with_commas:
        return {column: "unclear" if column in with_points else "thousands" for column in _AMOUNTS}
    # No trial costs thousands of dollars, but many take thousands of milliseconds.
    is_decimal = "latency_ms" in with_points or (bool(with_points) and table.delimiter == ",")
    return {"cost_usd": "decimals", "latency_ms": "decimals" if is_decimal else "unclear"}


def _outcome(row: Row, points: dict[str, _Point]) -> Outcome:
    cells = row.cells
    if not cells["case_id"]:
        raise InputError("case_id is empty", remedy="Fill it in, or remove the row.")
    try:
        passed = truth_of(cells["passed"])
    except ValueError as error:
        remedy = "Write true or false, or nothing if it is unknown."
        raise InputError(f"passed: {error}", remedy=remedy) from None
    others = {name: cell for name, cell in cells.items() if name not in _NO_FIELDS}
    return Outcome(
        case_id=_name(cells["case_id"]),
        passed=passed,
        trial=_trial(cells.get("trial", "")),
        arm=cells.get("arm") or None,
        cluster_id=_name(cells.get("cluster_id") or cells.get("customer_id", "")) or None,
        slices=tuple(read_slices(cells.get("slice") or cells.get("slices", ""))),
        cost_usd=_amount(row, "cost_usd", points),
        latency_ms=_amount(row, "latency_ms", points),
        time=time_of(cells),
        fields=tuple(fields_of(others)),
    )


def _name(cell: str) -> str:
    """A column of numeric ids is saved as 7.0 by tools that made room in it for a blank."""
    check_id(cell)
    return cell.removesuffix(".0") if cell.removesuffix(".0").isdecimal() else cell


def _trial(cell: str) -> int | None:
    if match := _WHOLE_NUMBER.fullmatch(cell):
        return int(match[1])
    if cell:
        raise InputError(f"trial: {quoted(cell)} is not a whole number")
    return None


def _amount(row: Row, column: str, points: dict[str, _Point]) -> float | None:
    cell = row.cells.get(column, "")
    if _says(cell) == "nothing":
        return None
    digits = _digits(cell)
    if _GROUPED_BY_POINTS.fullmatch(digits) and points[column] != "decimals":
        if points[column] == "unclear":
            problem = f"{column}: the point in {quoted(cell)} may mark thousands or decimals"
            raise InputError(problem, remedy="Write it without a point, or with fewer decimals.")
        digits = digits.replace(".", "")
    if _GROUPED_DIGITS.fullmatch(digits):
        problem = f"{column}: the comma in {quoted(cell)} may mark thousands or decimals"
        raise InputError(problem, remedy="Write it without a comma.")
    amount = as_number(_THOUSANDS_MARK.sub("", digits).replace(",", "."))
    if amount is None or amount < 0:
        remedy = "Write a plain number, or nothing if it is unknown."
        raise InputError(f"{column}: {quoted(cell)} is not an amount", remedy=remedy)
    return amount


def _digits(cell: str) -> str:
    return "".join(cell.strip("$").split())


def _is_footer(row: Row) -> bool:
    """A case may be named "total" too, but then it passed or failed."""
    return row.cells["case_id"].lower() in _FOOTERS and _says(row.cells["passed"]) != "yes or no"


def _says(cell: str) -> Literal["yes or no", "nothing", "something else"]:
    try:
        return "nothing" if truth_of(cell) is None else "yes or no"
    except ValueError:
        return "something else"
