"""A comparison as files: a table, and one HTML page that needs nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from html import escape

import pandas as pd

from kseg.output import export, render
from kseg.output.records import Row
from kseg.segmentation.settings import Settings
from kseg.studies import charts
from kseg.studies.experiments import GROUPINGS
from kseg.support.version import __version__

Grid = Mapping[str, Mapping[str, bytes]]  # for each picture, each column's title and image

HEADINGS = {
    "picture": "Picture",
    "method": "Method",
    "rmse": "RMSE",
    "psnr": "PSNR (dB)",
    "pri": "PRI",
    "vi": "VI (bits)",
    "covering": "Covering",
    "iterations": "Iterations",
    "seconds": "Seconds",
}
_STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:75rem;margin:2rem auto;padding:0 1rem}
table{border-collapse:collapse}
td,th{padding:.2rem .8rem;border-bottom:1px solid #ccc;text-align:left}
.row{display:flex;gap:.5rem}figure{flex:1;margin:0}img{width:100%}section{break-inside:avoid}
.answer{min-height:6rem;padding:.5rem;border:1px solid #999;white-space:pre-wrap}"""


def html_page(title: str, parts: Sequence[str]) -> bytes:
    """A styled page in UTF-8. The title and parts are HTML, so the caller escapes them."""
    head = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>kseg: {title}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>'
    )
    return "\n".join([head, f"<h1>{title}</h1>", *parts, "</html>"]).encode(errors="replace")


def picture_row(tiles: Mapping[str, bytes], least: int = 1) -> str:
    """Pictures by their captions, in at least that many columns."""
    cells = [
        f'<figure><img alt="" src="{render.data_url(data)}">'
        f"<figcaption>{escape(title)}</figcaption></figure>"
        for title, data in tiles.items()
    ]
    return f'<div class="row">{"".join(cells)}{"<figure></figure>" * (least - len(cells))}</div>'


def score_table(rows: Sequence[Row]) -> pd.DataFrame:
    """The rows under their headings on screen, with only the scores that some row has."""
    table = pd.DataFrame(rows)
    return table[[name for name in HEADINGS if name in table]].rename(columns=HEADINGS)


def table_csv(rows: Sequence[Row]) -> bytes:
    """`score_table` as a CSV file, to four decimals, with what is needed to repeat each row."""
    about = (
        pd.DataFrame(rows).filter(["k", "seed", "settings", "truth"]).rename(columns=str.capitalize)
    )
    table = score_table(rows).round(4).join(about).assign(Version=__version__)
    return export.csv_bytes(table.fillna("").to_dict("records"))


def report_html(
    grid: Grid,
    rows: Sequence[Row],
    settings: Mapping[str, Settings],  # each picture has its own crop and background
    sentences: Sequence[str],
    printed: Sequence[Row] = (),
) -> bytes:
    """A comparison as one page: its sentences, pictures, scores, charts and settings.

    `printed` are the rows of `published.side_by_side`, if the study was repeated.
    """
    parts = [f"<p>{escape(sentence)}</p>" for sentence in sentences]
    parts += [f"<h2>{escape(name)}</h2>{picture_row(tiles)}" for name, tiles in grid.items()]
    parts += [
        "<h2>Scores</h2>",
        score_table(rows).to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format),
    ]
    scores = [name for name in charts.SCORES if any(name in row for row in rows)]
    for index, score in enumerate(scores):
        chart = charts.score_bars(rows, score)
        parts.append(
            chart.to_html(
                full_html=False, include_plotlyjs=index == 0, config={"displayModeBar": False}
            )
        )
    if printed:
        parts += [
            "<h2>Beside the published “RMSE” / PSNR</h2>",
            pd.DataFrame(printed).to_html(index=False, border=0),
        ]
    by_grouping = any(row["method"] in GROUPINGS for row in rows)
    set_by_each_method = ["features"] if by_grouping else ["init", "refine"]
    used = pd.DataFrame(
        {
            picture: {name: str(value) for name, value in asdict(picture_settings).items()}
            for picture, picture_settings in settings.items()
        }
    ).drop(set_by_each_method)
    used.loc["truth"] = pd.Series({row["picture"]: row.get("truth", "") for row in rows})
    parts += [
        f"<h2>Settings, in kseg {__version__}</h2>",
        used.to_html(border=0),
    ]
    return html_page("Comparison of methods", parts)
