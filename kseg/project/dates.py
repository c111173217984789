"""Dates and numbered days, as people write them in names and sheets."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from kseg.support.errors import ProjectError

When = date | float  # a number counts days, weeks or hours from the start of a trial

_YEAR_FIRST = r"((?:19|20)\d\d)([-_./ ]?)(\d\d?)\2(\d\d?)"
_YEAR_LAST = r"(\d\d?)([-_./]) ?(\d\d?)\2 ?((?:19|20)?\d\d)"
_TIME_OF_DAY = r"(?:,?[T _]\d.*)?"
IN_A_NAME = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d([-_.]?)[01]\d\1[0-3]\d|\d\d?([-_.])\d\d?\2(?:19|20)\d\d)(?!\d)"
)
# Such as 14, day 3, d07, T2, week_4 and 48h.
_NUMBERED = r"(?i)(?:[a-z]+[-_ ]?)?(\d{1,5}(?:[.,]\d+)?)(?: ?[a-z]+)?"
_MONTH = r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_SPREADSHEET_DAYS, _SPREADSHEET_EPOCH = range(36_526, 73_051), date(1899, 12, 30)  # 2000 to 2099


class AmbiguousDateError(ProjectError):
    """No date among them shows whether the day or the month comes first."""


def _is_day_first(texts: Iterable[str], said: bool | None) -> bool:
    dates = [match for text in texts if (match := re.fullmatch(_YEAR_LAST + _TIME_OF_DAY, text))]
    if any(int(match[1]) > 12 for match in dates):
        return True
    if any(int(match[3]) > 12 for match in dates):
        return False
    if said is not None:
        return said
    # Nobody who writes dates with dots puts the month first.
    for match in dates:
        if match[2] != "." and int(match[1]) != int(match[3]):
            raise AmbiguousDateError(
                f"{match[0]} may have the day or the month first. Say which, or write dates like "
                "2027-01-31."
            )
    return True


def _when(text: str, is_day_first: bool) -> When:
    if match := re.fullmatch(_YEAR_LAST + _TIME_OF_DAY, text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        day, month = (first, second) if is_day_first else (second, first)
        return date(year + 2000 if year < 100 else year, month, day)
    match = re.fullmatch(_YEAR_FIRST + _TIME_OF_DAY, text)
    if match and (match[2] or len(match[3] + match[4]) == 4):
        return date(int(match[1]), int(match[3]), int(match[4]))
    if re.search(_MONTH, text):
        from dateutil.parser import parse

        # Whatever the text leaves out would come from the default, and so differ.
        [whole] = {
            parse(text, default=datetime(year, 1, day), ignoretz=True).date()
            for year, day in ((2001, 1), (2002, 2))
        }
        return whole
    if not (match := re.fullmatch(_NUMBERED, text)):
        raise ValueError(text)
    number = float(match[1].replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(int(number))
    return number


def read_dates(texts: Iterable[str], is_day_first: bool | None = None) -> dict[str, When]:
    """The meaning of each text that is not empty. Raises ProjectError for one that has none."""
    distinct = list(dict.fromkeys(filter(None, texts)))
    order, meanings = _is_day_first(distinct, is_day_first), {}
    for text in distinct:
        try:
            meanings[text] = _when(text, order)
        except (ValueError, OverflowError):
            raise ProjectError(
                f"{text:.60} is not a date. Write it like 2027-01-31, or number the days."
            ) from None
    examples = {type(when): text for text, when in meanings.items()}
    if len(examples) > 1:
        raise ProjectError(f"{examples[date]} is a date, but {examples[float]} is a number.")
    return meanings
