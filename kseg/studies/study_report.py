"""A study of many pictures in words, and as files that hold all that is needed to repeat it."""

from collections.abc import Sequence
from html import escape
from typing import Any

import pandas as pd

from kseg.output import export, render
from kseg.studies import published, study_charts, summary
from kseg.studies.comparing import Design, Study, in_words_of_links
from kseg.studies.report import HEADINGS, Grid, html_page, picture_row
from kseg.studies.slides import chart_file
from kseg.support.version import __version__

SCORES_NAME, SUMMARY_NAME, REPORT_NAME = NAMES = "scores.csv", "summary.csv", "report.html"
METHOD = (
    "Each picture counts once, with the mean of its seeds. The interval is Student's, at 95%. "
    "The test is Wilcoxon's paired one, with Holm's correction over the methods. It sees how "
    "often a method leads, so a difference can be real while the interval of its size holds zero."
)


def sentences(scores: pd.DataFrame, table: pd.DataFrame, designs: Sequence[Design]) -> list[str]:
    """The verdict from the rows of one k, and on any published claims that they test."""
    told, k = summary.verdict(table), scores["k"].iloc[0]
    if all(published.is_repeated_by(each.settings.but(k=k), each.methods) for each in designs):
        told += [*published.tested(scores), published.WHAT_IT_IS]
    return told


def _interval(row: Any, digits: int) -> str:
    if pd.isna(getattr(row, "difference", None)):
        return ""
    span = "" if pd.isna(row.low) else f" ({row.low:+z.{digits}f} to {row.high:+z.{digits}f})"
    return f"{row.difference:+z.{digits}f}{span}"


def for_reading(table: pd.DataFrame, score: str) -> pd.DataFrame:
    """One k's summary of one score, as text."""
    digits, rows = (2 if score in ("rmse", "psnr", "iterations") else 3), []
    for row in table[table["score"] == score].itertuples():
        spread = "" if pd.isna(row.sd) else f" ({row.sd:.{digits}f})"
        rows.append({"Method": row.method, "Mean (SD)": f"{row.mean:.{digits}f}{spread}"})
        if row.method != row.against:
            rows[-1] |= {
                f"Against {row.against} (95% interval)": _interval(row, digits),
                "Wins, ties, losses": f"{row.wins}, {row.ties}, {row.losses}",
                "Corrected p": "< 0.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}",
                "Finding": row.finding,
            }
    return pd.DataFrame(rows).fillna("")


def _csv(table: pd.DataFrame) -> bytes:
    return export.csv_bytes(table.astype(object).where(table.notna(), "").to_dict("records"))


def scores_csv(study: Study) -> bytes:
    """A row for each run."""
    return _csv(study.scores)


def _seeds(design: Design) -> str:
    first = design.settings.seed
    return f"{first} to {first + design.seeds - 1}"


def summary_csv(table: pd.DataFrame, design: Design) -> bytes:
    """A row for each k, method and score."""
    return _csv(
        table.assign(
            seeds=_seeds(design), settings=in_words_of_links(design.settings), version=__version__
        )
    )


def _html(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0)


def report_html(study: Study, table: pd.DataFrame, designs: Sequence[Design], grid: Grid) -> bytes:
    """One page that needs nothing else. Each picture has a design, as its crop is its own."""
    parts = [f"<p>{escape(text)}</p>" for text in (study.trouble, METHOD) if text]
    for k, scores in study.scores.groupby("k", sort=False):
        of_k = table[table["k"] == k]
        parts += [
            f"<h2>k = {k}</h2>",
            *(f"<p>{escape(line)}</p>" for line in sentences(scores, of_k, designs)),
        ]
        charts = [study_charts.differences(scores, of_k, "rmse")]
        if "covering" in set(of_k["score"]):
            charts += [
                study_charts.differences(scores, of_k, "covering"),
                study_charts.error_against_agreement(scores),
            ]
        parts += [
            f'<img alt="A chart of the pictures" src="{render.data_url(chart_file(chart, "png"))}">'
            for chart in charts
        ]
        for score in of_k["score"].unique():
            parts += [f"<h3>{HEADINGS[score]}</h3>", _html(for_reading(of_k, score))]
    parts += [f"<h2>{escape(name)}</h2>{picture_row(tiles)}" for name, tiles in grid.items()]
    design = designs[0]
    about = {
        "kseg": __version__,
        "methods": ", ".join(design.methods),
        **{name: str(value) for name, value in vars(design.settings).items() if name[0] != "_"},
        "k": ", ".join(map(str, design.ks)),
        "seed": _seeds(design),
    }
    pictures = study.scores.drop_duplicates("picture")[["picture", "truth"]]
    problems = pd.DataFrame(study.problems.items(), columns=["picture", "problem"])
    parts += [
        "<h2>To repeat it</h2><p>A method's own start and refinement replace those below. "
        "scores.csv has each run's settings.</p>"
    ]
    parts += [_html(pd.DataFrame(about.items(), columns=["setting", "value"]))]
    parts += [_html(pictures.merge(problems, how="outer").fillna(""))]
    return html_page("Comparison of methods", parts)
