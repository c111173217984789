"""Each picture's treatment and date, from its folders, its name or a sheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from kseg.project.dates import IN_A_NAME, AmbiguousDateError, When, read_dates
from kseg.project.sheet import Rows, rows_of
from kseg.support.errors import ProjectError

SHEET, FOLDER, DATE_IN_NAME, PART = "Sheet: ", "Folder", "Date in the name", "Name, part "
_TREATMENT_HEADING = r"(?i)treat|group|condition|variety|genotype|site"
_TIME_HEADING = r"(?i)date|day|week|time"
_NUMBERED_TIME = r"(?i)(day|week|hour|d|t)[-_ ]?\d+"
_MOST_PARTS = 8


@dataclass(frozen=True)
class Grouping:
    """The treatment and the date each name a field: "" for none, or None to let kseg choose."""

    treatment: str | None = None
    date: str | None = None
    is_day_first: bool | None = None  # for dates that could be read both ways
    sheet: Rows = ()
    sheet_name: str = ""
    quantity: str = ""  # the column that the figure shows

    def __post_init__(self) -> None:
        if any(not row or len(row) != len(self.sheet[0]) for row in self.sheet):
            raise ValueError("the rows of its sheet differ in length")


def _columns(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    return list(map(list, zip_longest(*rows, fillvalue="")))[:_MOST_PARTS]


def fields_of(names: Sequence[str], sheet: Rows = ()) -> dict[str, list[str]]:
    """By field, each picture's text in it."""
    fields = {}
    if sheet:
        rows = rows_of(sheet, names)
        for column, heading in list(enumerate(sheet[0]))[1:]:
            fields[SHEET + heading] = [row[column] if row else "" for row in rows]
    paths = [re.split(r"[/\\]", name) for name in names]
    for level, folders in enumerate(_columns(path[-2::-1] for path in paths)):
        fields[f"{FOLDER}, {level} up" if level else FOLDER] = folders
    stems = [path[-1].rsplit(".", 1)[0] for path in paths]
    fields[DATE_IN_NAME] = [match[0] if (match := IN_A_NAME.search(s)) else "" for s in stems]
    parts = (re.findall(r"[^-_\s]+", IN_A_NAME.sub("_", stem)) for stem in stems)
    fields |= {f"{PART}{n}": texts for n, texts in enumerate(_columns(parts), start=1)}
    return {field: texts for field, texts in fields.items() if any(texts)}


def _is_time(field: str, texts: Sequence[str]) -> bool:
    if field.startswith(SHEET) and re.search(_TIME_HEADING, field):
        return True
    try:
        meanings = read_dates(texts)
    except ProjectError as problem:
        return isinstance(problem, AmbiguousDateError)
    return all(
        isinstance(when, date)
        and not re.fullmatch(r"\d{5}", text)  # That is a serial number.
        or re.fullmatch(_NUMBERED_TIME, text)
        and len(text) > 3
        for text, when in meanings.items()
    )


def _likely_treatment(fields: dict[str, list[str]]) -> str:
    named = (f for f in fields if f.startswith(SHEET) and re.search(_TREATMENT_HEADING, f))
    others = (
        field
        for field, texts in fields.items()
        if len(set(texts)) > 1
        and not _is_time(field, texts)
        and (not field.startswith(PART) or _divides(texts))
    )
    return next(named, "") or next(others, "")


def _divides(texts: Sequence[str]) -> bool:
    """Whether a part of the names makes groups, and is not just a counter."""
    return len(set(texts)) <= len(texts) / 2 and all(text[:1].isalpha() for text in texts)


class Groups(NamedTuple):
    """For each picture, in order. A list is empty if no field gives it."""

    fields: dict[str, list[str]]
    treatment_field: str
    date_field: str
    treatments: list[str]
    dates: list[When | None]
    problem: ProjectError | None = None  # why the sheet or the dates cannot be used

    def of(self, index: int) -> tuple[str, When | None] | None:
        """A picture's treatment and date. None if it lacks one that the others have."""
        treatment = self.treatments[index] if self.treatments else "all pictures"
        when = self.dates[index] if self.dates else None
        return (treatment, when) if treatment and (when is not None or not self.dates) else None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def groups_of(names: Sequence[str], grouping: Grouping) -> Groups:
    """Treatments that differ only in case, or by a full stop, are one."""
    problem = None
    try:
        fields = fields_of(names, grouping.sheet)
    except ProjectError as unusable:
        fields, problem = fields_of(names), unusable
    treatment, when = grouping.treatment, grouping.date
    if treatment is None or treatment not in ("", *fields):
        treatment = _likely_treatment(fields)
    if when is None or when not in ("", *fields):
        when = next((field for field, texts in fields.items() if _is_time(field, texts)), "")
    spelling: dict[str, str] = {}
    treatments = [spelling.setdefault(_plain(t), t) for t in fields.get(treatment, ())]
    dates = []
    try:
        meanings = read_dates(fields.get(when, ()), grouping.is_day_first)
        dates = list(map(meanings.get, fields.get(when, ())))
    except ProjectError as unreadable:
        problem = problem or unreadable
    return Groups(fields, treatment, when, treatments, dates, problem)


class Summary(NamedTuple):
    """One treatment at one date. Each value is a picture's."""

    treatment: str
    when: When | None
    values: tuple[float, ...]

    @property
    def mean(self) -> float:
        """Over its pictures."""
        return float(np.mean(self.values))

    @property
    def sd(self) -> float | None:
        """The sample standard deviation; None for one picture."""
        return float(np.std(self.values, ddof=1)) if len(self.values) > 1 else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The mean's 95% confidence interval, by Student's t."""
        from scipy.special import stdtrit

        if (sd := self.sd) is None:
            return None
        margin = float(stdtrit(len(self.values) - 1, 0.975)) * sd / len(self.values) ** 0.5
        return self.mean - margin, self.mean + margin


def summaries(groups: Groups, values: Sequence[float | None]) -> list[Summary]:
    """A picture without a value, or without a treatment or date that others have, is in none."""
    members = defaultdict(list)
    for index, value in enumerate(values):
        if value is not None and (group := groups.of(index)):
            members[group].append(value)
    order = {name: place for place, name in enumerate(dict.fromkeys(t for t, _ in members))}
    keys = sorted(members, key=lambda key: (order[key[0]], key[1]))
    return [Summary(*key, tuple(members[key])) for key in keys]
