"""The columns of numbers in a table, as people save them."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np

from kseg.reading.sheets import Cells, readings
from kseg.support.arrays import Array
from kseg.support.errors import SheetError

MOST_ROWS = 200_000
_LOOKED_AT = 200  # rows, by which the separator and the headings are found
_UNIT = r"[$€£¥%]"
_NUMBER = re.compile(
    rf"{_UNIT}? ?[-+]?{_UNIT}?(\d([\d.,' ’]*\d)?\.?|[.,]\d+)([eE][-+]?\d+)? ?{_UNIT}?"
)
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|mean|average)\b.*")
_THOUSANDS = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


class Columns(NamedTuple):
    """Two or more, with NaN where a cell is empty or is no number."""

    names: tuple[str, ...]
    values: Array  # rows x columns


def _plain(cell: str) -> str:
    """With ordinary digits, and with a hyphen in front of a negative number."""
    if cell.isascii() and not cell.endswith((")", "-")):
        return cell
    text = re.sub("[−–‐‑]", "-", unicodedata.normalize("NFKC", cell))
    text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)
    return text if _is_number(text) else cell


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _merit(cells: Cells) -> tuple[bool, float, int]:
    """The right separator gives rows of one length, in which the most is numbers."""
    rows = [[cell for cell in row if cell] for row in cells[-_LOOKED_AT:]]
    numbers = [sum(map(_is_number, row)) for row in rows]
    characters = sum(len(cell) for row in rows for cell in row)
    in_numbers = sum(len(cell) for row in rows for cell in row if _is_number(cell))
    return (
        sum(count > 1 for count in numbers) > len(rows) / 3,
        in_numbers / max(1, characters),
        len(cells),
    )


def _decimal_mark(numbers: list[str]) -> str:
    """The one that the table uses. Raises SheetError if 1,234 could be read both ways."""
    votes, doubtful = Counter[str](), ""
    for cell in numbers:
        digits = re.sub(r"[eE].*|[^\d.,]", "", cell)
        if not (marks := re.findall("[.,]", digits)):
            continue
        if not _THOUSANDS[marks[-1]].fullmatch(digits):
            votes[marks[-1]] += 1
        elif len(marks) > 1:
            votes["." if marks[-1] == "," else ","] += 1
        elif marks[-1] == ",":
            doubtful = cell
    if len(votes) > 1:
        raise SheetError("The table has both decimal points and decimal commas. Use one of them.")
    if doubtful and not votes:
        raise SheetError(
            f"The table's {doubtful} may be a whole number or have a decimal comma. Save it "
            "without separators for thousands, and with decimal points."
        )
    return next(iter(votes), ".")


def _value(cell: str, decimal_mark: str) -> float:
    if not _is_number(cell):
        return np.nan
    plain = re.sub(rf"[^-+\deE{decimal_mark}]", "", cell)
    try:
        value = float(plain.replace(",", "."))
    except ValueError:  # such as a date with dots
        return np.nan
    return value if abs(value) < 1e150 else np.nan


def read_columns(data: bytes) -> Columns:
    """From a CSV or Excel file. Titles above the headings are passed over, as are totals."""
    cells = max(readings(data, MOST_ROWS, "\t;|, "), key=_merit, default=[])
    cells = [list(map(_plain, row)) for row in cells]
    cells = [
        row for row in cells if not _TOTAL.fullmatch(next(filter(None, row))) or row is cells[0]
    ]
    is_number = np.array([list(map(_is_number, row)) for row in cells], bool, ndmin=2)
    is_filled = np.array([list(map(bool, row)) for row in cells], bool, ndmin=2)
    kept = np.flatnonzero(2 * is_number.sum(axis=0) > is_filled.sum(axis=0) - 1)
    kept = kept[is_number[:, kept].sum(axis=0) > 1]
    if len(kept) < 2:
        raise SheetError("The table needs two columns of plain numbers, with a row for each point.")
    first = int((2 * is_number[:, kept].sum(axis=1) >= len(kept)).argmax())
    above = [row for row in cells[:first] if 2 * sum(bool(row[n]) for n in kept) > len(kept)]
    names = [(above[0][n] if above else "")[:60] or f"column {n + 1}" for n in kept]
    names = [name if name not in names[:n] else f"{name} ({n + 1})" for n, name in enumerate(names)]
    body = [[row[n] for n in kept] for row in cells[first:]]
    is_date = re.compile(r"\d+\.\d+\.\d{4}").fullmatch
    mark = _decimal_mark([c for row in body for c in row if _is_number(c) and not is_date(c)])
    values = np.array([[_value(cell, mark) for cell in row] for row in body])
    has_numbers = np.isfinite(values).sum(axis=0) > 1
    if has_numbers.sum() < 2:
        raise SheetError("The table needs two columns of plain numbers, with a row for each point.")
    rows = values[np.isfinite(values).any(axis=1)]
    return Columns(tuple(np.array(names)[has_numbers].tolist()), rows[:, has_numbers])
