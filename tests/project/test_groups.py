import io
from datetime import date, datetime
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from PIL import Image
from scipy import stats

from kseg.project.dates import AmbiguousDateError, read_dates
from kseg.project.figure import figure_bytes
from kseg.project.groups import Grouping, Summary, groups_of, summaries
from kseg.project.sheet import read_sheet
from kseg.support.errors import ProjectError

NAMES = ["trial/007.jpg", "trial/Öl 2.JPG", "trial/c.png"]
SHEET = (
    "file,treatment,date\n007.jpg,dry,2027-01-31\nÖl 2.JPG,wet,2027-01-31\nc.png,dry,2027-02-01\n"
)
JANUARY, FEBRUARY = date(2027, 1, 31), date(2027, 2, 1)


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the trial"])
    sheet = book.create_sheet()
    sheet.append(["Date", "Plot", "Photo", "Treatment"])
    for row in (31, 1, 7, "dry"), (31, 1, "öl 2", "wet"), (1, 2, "c", "dry"):
        sheet.append([datetime(2027, row[1], row[0]), 7, *row[2:]])
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "clean": SHEET.encode(),
    "german excel": SHEET.replace(",", ";")
    .replace("2027-01-31", "31.01.2027")
    .replace("2027-02-01", "1.2.27")
    .replace("\n", "\r\n")
    .encode("cp1252"),
    "unicode text": SHEET.replace(",", "\t").encode("utf-16"),
    "title and gaps": (
        "Trial 3,\nExported,today\n\n" + SHEET.replace("\nc.png", "\n,,\nc.png")
    ).encode("utf-8-sig"),
    "other pictures first": SHEET.replace("date\n", "date\nx.jpg,wet,2027-01-01\n").encode(),
    "no headings": SHEET.split("\n", 1)[1].encode(),
    "typed": SHEET.replace(",", " , ")
    .replace("dry , 2027-02-01", "Dry. , 1 Feb 2027")
    .replace(".jpg", "")
    .encode(),
    "american": SHEET.replace("2027-01-31", "1/31/2027").replace("2027-02-01", "2/1/2027").encode(),
    "serial days": SHEET.replace("2027-01-31", "46418").replace("2027-02-01", "46419").encode(),
    "decomposed": SHEET.replace("Ö", "O\u0308").replace("c.png", "trial\\c.png").encode(),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_sheet_is_read_as_people_save_it(how):
    groups = groups_of(NAMES, Grouping(sheet=read_sheet(SAVED[how], NAMES)))
    assert (groups.treatments, groups.dates) == (
        ["dry", "wet", "dry"],
        [JANUARY, JANUARY, FEBRUARY],
    )


@pytest.mark.parametrize(
    ("data", "names", "cause"),
    [
        (b"", NAMES, "a column with the pictures' names"),
        (b"PK\x03\x04 cut short", NAMES, "cannot be read"),
        (SHEET.encode() + b"c.png,wet,2027-02-01", NAMES, "several rows for trial/c.png"),
        (SHEET.encode(), ["a/c.png", "b/c.png"], "Write its folder too"),
        (b"x" * 5_000_001, NAMES, "5 MB"),
    ],
    ids=range(5),
)
def test_a_sheet_in_doubt_is_refused_with_the_cause(data, names, cause):
    with pytest.raises(ProjectError, match=cause):
        read_sheet(data, names)


def test_a_date_that_reads_both_ways_is_never_guessed():
    with pytest.raises(AmbiguousDateError, match="01/02/2027"):
        read_dates(["01/02/2027", "03/03/2027"])
    assert read_dates(["01/02/2027"], is_day_first=True) == {"01/02/2027": FEBRUARY}
    assert read_dates(["01/02/2027"], is_day_first=False) == {"01/02/2027": date(2027, 1, 2)}
    for texts in ["March 3"], ["2027-02-30"], ["2027-01-31", "day 4"], ["13/01/27", "01/13/27"]:
        with pytest.raises(ProjectError):
            read_dates(texts)


@pytest.mark.parametrize(
    ("pattern", "times"),
    [
        ("trial/{0}/2027-0{1}-01/{2}.jpg", [date(2027, 1, 1), FEBRUARY]),
        ("day {1}/{0}/IMG_{2}.jpg", [1, 2]),
        ("{0}_20270{1}01_{2}.jpg", [date(2027, 1, 1), FEBRUARY]),
        ("{2}-{0}-day{1}.jpg", [1, 2]),
    ],
)
def test_folders_and_names_give_treatment_and_date(pattern, times):
    cases = [(group, time, n) for group in ("dry", "wet") for time in (1, 2) for n in range(3)]
    groups = groups_of([pattern.format(*case) for case in cases], Grouping())
    assert groups.treatments == [group for group, _, _ in cases]
    assert groups.dates == [times[time - 1] for _, time, _ in cases]


def test_a_cameras_names_make_no_groups():
    groups = groups_of([f"DCIM/IMG_4{n:04}.jpg" for n in range(6)], Grouping())
    assert (groups.treatments, groups.dates) == ([], [])


def test_the_interval_is_students_with_the_picture_as_the_replicate():
    values = np.random.default_rng(0).normal(40, 9, 5).tolist()
    groups = groups_of([*(f"a/{n}.jpg" for n in range(6)), "b/1.jpg"], Grouping())
    many, single = summaries(groups, [*values, None, 3])
    assert many.interval == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert (len(many.values), single.mean, single.interval) == (5, 3, None)


@pytest.mark.parametrize("times", [[None], [JANUARY, FEBRUARY], [0.0, 1.0, 30.0]])
def test_the_figure_states_n_and_keeps_names_as_text(times):
    name = "<b>$x^$ & 葉\1"
    groups = [Summary(n, when, v) for n, v in ((name, (1, 2, 4)), ("_b", (5,))) for when in times]
    words = " ".join(ElementTree.fromstring(figure_bytes(groups, "$a$ (%)", "svg")).itertext())
    assert all(text in words for text in (name[:-1], "_b", "n = 3", "n = 1", "$a$ (%)"))
    assert Image.open(io.BytesIO(figure_bytes(groups, "a", "png"))).size == (2100, 1200)
