"""The cells of a CSV or Excel file, as text."""

import csv
import io
import unicodedata
import zipfile
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import Any

from kseg.support.errors import SheetError

Cells = list[list[str]]

MOST_BYTES = 5_000_000
_MOST_UNPACKED_BYTES = 50_000_000
_MOST_COLUMNS = 100
_UNREADABLE = "This cannot be read. Save the sheet as .xlsx, or as CSV in UTF-8."


def cell_text(cell: Any) -> str:
    """On one line, with dates as year, month and day."""
    if isinstance(cell, datetime):
        return cell.date().isoformat()
    text = "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def _cells(rows: Iterable[Iterable[Any]], most_rows: int) -> Cells:
    table = [
        list(map(cell_text, islice(row, _MOST_COLUMNS))) for row in islice(rows, most_rows + 1)
    ]
    if len(table) > most_rows and any(table[-1]):
        raise SheetError(f"The sheet has over {most_rows:,} rows.")
    width = max(map(len, table), default=0)
    return [row + [""] * (width - len(row)) for row in table if any(row)]


def readings(data: bytes, most_rows: int, separators: str = ",;\t|") -> list[Cells]:
    """Each sheet of a workbook, or the text as each separator would split it."""
    if len(data) > MOST_BYTES:
        raise SheetError(f"A sheet may have up to {MOST_BYTES // 10**6} MB.")
    if data.startswith(b"PK"):
        import openpyxl

        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise SheetError("The workbook is too large. Save just this sheet, as CSV.")
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [_cells(sheet.values, most_rows) for sheet in book.worksheets]
        except SheetError:
            raise
        except Exception:  # The library raises whatever its XML parser happens to meet.
            raise SheetError(_UNREADABLE) from None
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    matches = from_bytes(data, cp_isolation=encodings, threshold=1)
    # Other text is hardly ever valid UTF-8 by chance.
    if (match := min(matches, key=lambda each: each.encoding != "utf_8", default=None)) is None:
        raise SheetError(_UNREADABLE)
    text = str(match)
    try:
        return [
            _cells(
                csv.reader(io.StringIO(text, None), delimiter=mark, skipinitialspace=True),
                most_rows,
            )
            for mark in separators
            if mark in text
        ]
    except csv.Error:
        raise SheetError(_UNREADABLE) from None
