"""Paired statistics over a study's pictures. The picture is the unit, never the seed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kseg.output.records import Row
from kseg.studies.experiments import REGIONS, SIX, TIE
from kseg.support.arrays import Array
from kseg.support.words import counted, in_words, inflected

if TYPE_CHECKING:
    import pandas as pd

LEVEL = 0.05
_MATTERS = 2  # ties: a smaller mean difference is too small to matter


class Score(NamedTuple):
    """Its name in a sentence, which way is better, and what counts as a tie."""

    title: str
    sign: int
    tie: float = TIE
    is_relative: bool = True  # The tie is a share of the other method's score.

    def margin(self, against: Array) -> Array:
        """The largest difference from those scores that is still a tie."""
        return self.tie * np.abs(against) if self.is_relative else np.full_like(against, self.tie)


SCORES = {
    "rmse": Score("RMSE", -1),
    "psnr": Score("PSNR", 1, 20 * math.log10(1 + TIE), False),
    "pri": Score("PRI", 1, TIE, False),
    "vi": Score("VI", -1),
    "covering": Score("covering", 1, TIE, False),
    "iterations": Score("iterations", -1),
    "seconds": Score("seconds", -1),
}
BETTER, WORSE, TRIFLING = "better", "worse", "too small to matter"
UNSIZED = "real, of uncertain size"
UNCLEAR, TOO_FEW = "no clear difference", "too few pictures"


def by_picture(scores: pd.DataFrame, score: str) -> pd.DataFrame:
    """Pictures x methods, from the rows of one k: the mean over the seeds. Infinity is NaN."""
    means = scores.groupby(["picture", "method"], sort=False)[score].mean().astype(float).unstack()
    return means.reindex(
        index=scores["picture"].unique(), columns=scores["method"].unique()
    ).replace(np.inf, np.nan)


def holm(p: Array) -> Array:
    """Holm's (1979) corrected p-values."""
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected


def fewest_pictures(comparisons: int) -> int:
    """With fewer, not even a win on every picture passes the corrected test."""
    return math.floor(math.log2(2 * max(1, comparisons) / LEVEL)) + 1


def interval(values: Array) -> tuple[float, float]:
    """Student's, for their mean."""
    from scipy import stats

    if len(values) < 2:
        return np.nan, np.nan
    half = stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
    return values.mean() - half, values.mean() + half


def _paired(ours: Array, theirs: Array, score: Score) -> Row:
    from scipy import stats

    is_pair = np.isfinite(ours - theirs)
    differences, margins = (ours - theirs)[is_pair], score.margin(theirs[is_pair])
    count = len(differences)
    mean = differences.mean() if count else np.nan
    low, high = interval(differences)
    wins, losses = (int((sign * score.sign * differences > margins).sum()) for sign in (1, -1))
    return {
        "difference": mean,
        "low": low,
        "high": high,
        "wins": wins,
        "ties": count - wins - losses,
        "losses": losses,
        "p": float(stats.wilcoxon(differences).pvalue) if count > 1 and differences.any() else 1.0,
    }


def _finding(row: Row, score: Score, margin: float, comparisons: int) -> str:
    if row["wins"] + row["ties"] + row["losses"] < fewest_pictures(comparisons):
        return TOO_FEW
    if row["p_holm"] >= LEVEL:
        return UNCLEAR
    if abs(row["difference"]) <= _MATTERS * margin:
        return TRIFLING
    # The test sees how often a method leads, and the interval by how much.
    if row["low"] <= 0 <= row["high"]:
        return UNSIZED
    return BETTER if score.sign * row["difference"] > 0 else WORSE


def _rows(scores: pd.DataFrame, name: str, against: str) -> list[Row]:
    table, score = by_picture(scores, name), SCORES[name]
    theirs = table[against].to_numpy()
    pairs = {m: _paired(table[m].to_numpy(), theirs, score) for m in table if m != against}
    margin = float(score.margin(np.array(table[against].mean())))
    for row, p in zip(
        pairs.values(), holm(np.array([row["p"] for row in pairs.values()])), strict=True
    ):
        row["p_holm"] = p
        row["finding"] = _finding(row, score, margin, len(pairs))
    return [
        {
            "method": method,
            "score": name,
            "n": values.count(),
            "mean": values.mean(),
            "sd": values.std(),
        }
        | {"against": against, **pairs.get(method, {})}
        for method, values in table.items()
    ]


def summarize(scores: pd.DataFrame, against: str | None = None) -> pd.DataFrame:
    """A row for each k, method and score in a table from `compare`, over its `n` pictures.

    Each picture's seeds are averaged first, and `sd` is the sample's. Against one method, by
    default k-means, it gives the mean `difference` with its 95% interval from `low` to `high`, the
    `wins`, `ties` and `losses`, Wilcoxon's `p`, Holm's `p_holm`, and a `finding`.

    >>> scores = kseg.compare("leaves", methods=["K-means", "FCM"], seeds=2)
    >>> kseg.summarize(scores).set_index(["score", "method"]).loc[("rmse", "FCM"), "finding"]
    'too few pictures'
    """
    import pandas as pd

    scores = scores.assign(**{name: "" for name in ("picture", "k") if name not in scores})
    methods = list(scores["method"].unique())
    against = against or (SIX[0] if SIX[0] in methods else methods[0])
    if against not in methods:
        raise ValueError(f"against must be one of {', '.join(methods)}, not {against!r}")
    rows = [
        {"k": k, **row}
        for k, of_k in scores.groupby("k", sort=False)
        for name in SCORES
        if name in of_k and of_k[name].notna().any()
        for row in _rows(of_k, name, against)
    ]
    columns = max((list(row) for row in rows), key=len)
    counts = {name: "Int64" for name in ("wins", "ties", "losses") if name in columns}
    return pd.DataFrame(rows, columns=columns).astype(counts)


def _on_score(rows: pd.DataFrame, score: Score) -> Iterator[str]:
    against, count = rows["against"].iloc[0], int(rows["n"].max())
    digits = 2 if score.is_relative else 3
    mean = rows.set_index("method")["mean"][against]
    over = f"Over {counted(count, 'picture')}"
    lead = f"{over}, {against} has a mean {score.title} of {mean:.{digits}f}."
    if len(rows) == 1:
        yield lead
        return
    if (rows["finding"].dropna() == TOO_FEW).all():
        needed = fewest_pictures(len(rows) - 1)
        yield f"{lead} That is too few pictures to tell the methods apart: it takes {needed}."
        return
    parts = [lead]
    for finding, one, several in (
        (BETTER, "is better", "are better"),
        (WORSE, "is worse", "are worse"),
        (
            TRIFLING,
            "differs for real, but too little to matter",
            "differ for real, but too little to matter",
        ),
        (
            UNSIZED,
            "differs for real, by an uncertain amount",
            "differ for real, by uncertain amounts",
        ),
        (UNCLEAR, "shows no clear difference", "show no clear difference"),
    ):
        if len(found := rows[rows["finding"] == finding]):
            names = [f"{row.method} ({row.difference:+z.{digits}f})" for row in found.itertuples()]
            parts.append(f"{in_words(names)} {inflected(len(found), one, several)}.")
    yield " ".join(parts)


def verdict(summary: pd.DataFrame) -> list[str]:
    """From the rows of one k: on RMSE, and on covering if there is ground truth."""
    told: list[str] = []
    for name in "rmse", "covering":
        if len(rows := summary[summary["score"] == name]):
            told += _on_score(rows, SCORES[name])
    if REGIONS in set(summary["method"]):
        told.append("Regions takes a colour for each region that it finds, whatever k is.")
    return told
