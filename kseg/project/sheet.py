"""Reading a user's sheet of treatments and dates, and finding each picture's row in it."""

import re
from collections import defaultdict
from collections.abc import Sequence

from kseg.output.export import unique
from kseg.reading.sheets import cell_text, readings
from kseg.support.errors import ProjectError

Rows = tuple[tuple[str, ...], ...]  # the headings, then a row for each picture; names come first

_MOST_ROWS = 10_000
_NAME_HEADING = r"(?i)(file|picture|photo|image|sample)?[-_ ]?(name|id)?s?"
_ENDING = r"\.(jpe?g|png|tiff?|heic|heif|avif|webp|bmp|gif)$"


def _parts(name: str) -> tuple[str, ...]:
    """Its folders and stem. A spreadsheet turns the stem 007 into 7."""
    plain = re.sub(_ENDING, "", cell_text(name).casefold())
    *folders, stem = [part for part in re.split(r"[/\\]", plain) if part not in ("", ".")] or [""]
    return *folders, re.sub(r"^0+(?=\d+$)", "", stem)


def _agree(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether they end alike, as far as the shorter goes."""
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def read_sheet(data: bytes, pictures: Sequence[str]) -> Rows:
    """The table in a CSV or Excel file. Its column of names is the one that has most pictures'."""
    stems = {_parts(name)[-1] for name in pictures}
    candidates = [
        (
            len(stems.intersection(_parts(row[column])[-1] for row in table)),
            any(re.search(_ENDING, row[column], re.IGNORECASE) for row in table),
            table,
            column,
        )
        for table in readings(data, _MOST_ROWS)
        if table and len(table[0]) > 1
        for column in range(len(table[0]))
    ]
    count, _, table, column = max(candidates, key=lambda c: c[:2], default=(0, False, [], 0))
    if not count:
        raise ProjectError(
            "The sheet needs a column with the pictures' names, such as "
            f"{next(iter(pictures), 'a.jpg')}, and another with their treatment or date."
        )
    first = next(index for index, row in enumerate(table) if _parts(row[column])[-1] in stems)
    start = _heading_row(table, first, column)
    rows = [row for row in table[start + 1 :] if row[column]]
    kept = [column, *(n for n in range(len(table[0])) if n != column and any(r[n] for r in rows))]
    headings = unique((start >= 0 and table[start][n]) or f"column {n + 1}" for n in kept)
    sheet = tuple(headings), *(tuple(row[n] for n in kept) for row in rows)
    rows_of(sheet, pictures)
    return sheet


def _heading_row(table: list[list[str]], first_picture: int, column: int) -> int:
    """Titles may stand above it, and rows for other pictures below. -1 if there is none."""
    filled = sum(map(bool, table[first_picture]))
    above = [
        (index, row) for index, row in enumerate(table[:first_picture]) if sum(map(bool, row)) > 1
    ]
    for index, row in reversed(above):
        if row[column] and re.fullmatch(_NAME_HEADING, row[column]):
            return index
    for index, row in above:
        if sum(map(bool, row)) >= filled - 1 and not re.search(_ENDING, row[column].lower()):
            return index
    return -1


def rows_of(sheet: Rows, pictures: Sequence[str]) -> list[tuple[str, ...] | None]:
    """Each picture's row, if it has one. Raises ProjectError where that is in doubt."""
    by_stem = defaultdict(list)
    for row in sheet[1:]:
        by_stem[_parts(row[0])[-1]].append(row)
    found: list[tuple[str, ...] | None] = []
    taken: dict[tuple[str, ...], str] = {}
    for name in pictures:
        rows = [row for row in by_stem[_parts(name)[-1]] if _agree(_parts(row[0]), _parts(name))]
        rows = [row for row in rows if row[0].casefold() == cell_text(name).casefold()] or rows
        if len({row[1:] for row in rows}) > 1:
            raise ProjectError(f"The sheet has several rows for {name}, and they differ.")
        if rows and _parts(other := taken.setdefault(rows[0], name)) != _parts(name):
            raise ProjectError(
                f"The sheet's {rows[0][0]} may be {other} or {name}. Write its folder too."
            )
        found.append(rows[0] if rows else None)
    return found
