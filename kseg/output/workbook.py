"""Rows as an Excel workbook, in which numbers are numbers and text is never a formula."""

import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from numbers import Real
from typing import NamedTuple

import numpy as np

from kseg.color.spaces import from_hex, luma
from kseg.output.export import columns_of
from kseg.output.records import Row

_MOST_ROWS = 1_048_575  # under Excel's heading row


class Sheet(NamedTuple):
    """A table whose columns are known before its rows are read."""

    columns: Sequence[str]
    rows: Iterable[Row]  # read once, so they need not all be in memory


def workbook(sheets: Mapping[str, Sheet | Sequence[Row]]) -> bytes:
    """An .xlsx file of the sheets that have rows. Rows past Excel's limit go on in another."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same rows, the same file.
        bold = book.add_format({"bold": True})
        for title, given in sheets.items():
            columns, rows = given if isinstance(given, Sheet) else (columns_of(given), given)
            for count, row in enumerate(rows):
                page, line = divmod(count, _MOST_ROWS)
                if not line:
                    sheet = book.add_worksheet(f"{title} {page + 1}" if page else title)
                    sheet.freeze_panes(1, 1)
                    for place, name in enumerate(columns):
                        sheet.set_column(
                            place, place, 28 if name == "file" else max(9, len(name) + 2)
                        )
                        sheet.write_string(0, place, _text(name), bold)
                for place, name in enumerate(columns):
                    value, style = row.get(name), None
                    if isinstance(value, bool):
                        sheet.write_boolean(line + 1, place, value)
                    elif isinstance(value, str) and value:
                        if title == "classes" and name == "hex":
                            ink = "black" if luma(np.array(from_hex(value))) > 128 else "white"
                            style = book.add_format({"bg_color": value, "font_color": ink})
                        sheet.write_string(line + 1, place, _text(value), style)
                    elif isinstance(value, Real) and math.isfinite(value):
                        sheet.write_number(line + 1, place, value)
    return buffer.getvalue()


def _text(text: str) -> str:
    """XlsxWriter takes text within <r> tags for markup, unless a space follows the last."""
    text = text.encode(errors="replace").decode()
    return f"{text} " if re.fullmatch("(?s)<r>.*</r>", text) else text
