"""Step 3: seeing what was measured, and how far to trust it."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

from kseg.measuring.likeness import likeness
from kseg.measuring.objects import NO_REFERENCE
from kseg.output import export
from kseg.segmentation.models.base import UNLIKE
from kseg.shapes.background import NO_PLAIN_BACKGROUND
from kseg.studies import charts
from kseg.ui import choices, controls, widgets
from kseg.ui.measure import accuracy, closeup, parts, plots
from kseg.ui.measure.bench import Bench
from kseg.ui.measure.intake import counted, listed, with_reason
from kseg.ui.measure.survey import Card, picture_rows
from kseg.ui.measure.tints import class_tints

T = TypeVar("T")

PER_SHEET = 60
MOST_COMPARED = 500
_FLAGS = {
    UNLIKE: "Unlike the model's own pictures",
    "Clipped values": "Values past the model's range",
    NO_REFERENCE: "Reference not found",
    NO_PLAIN_BACKGROUND: "No plain background",
}


def one_sheet(things: Sequence[T], most: int = PER_SHEET) -> Sequence[T]:
    """Those that fit, with a control to turn to the others."""
    starts = list(range(0, len(things), most))
    if len(starts) < 2:
        return things
    first = controls.jotted(
        st.selectbox,
        "Pictures shown",
        f"sheet of {len(things)}",
        0,
        options=starts,
        format_func=lambda start: f"Pictures {start + 1:,} to {min(start + most, len(things)):,}",
        label_visibility="collapsed",
        width=220,
    )
    return things[first : first + most]


def _flags(card: Card) -> list[str]:
    return [flag for note, flag in _FLAGS.items() if note in card.row.get("notes", "")]


def cautions(bench: Bench) -> None:
    cards = bench.cards
    if failed := {title: card.row["problem"] for title, card in cards.items() if not card.image}:
        st.warning(widgets.plain(f"Not measured: {with_reason(failed)}"))
    if bench.source == choices.PAINT and (lacking := bench.teacher.unpainted_classes):
        st.warning(f"Never painted, so never found: {widgets.plain(listed(lacking))}.")
    for flag in _FLAGS.values():
        if titles := [title for title, card in cards.items() if flag in _flags(card)]:
            how_many = f"{len(titles):,} of {len(cards):,}"
            st.warning(f"**{flag}** ({how_many}), so check: {widgets.plain(listed(titles))}.")


def contact_sheet(bench: Bench) -> None:
    cards = bench.cards
    cautions(bench)
    tiles = []
    for title in one_sheet(list(cards)):
        card = cards[title]
        lines = parts.share_lines(card.shares)
        lines += [("", "objects", f"{card.row['objects']:,}")] if "objects" in card.row else []
        flag = card.row["problem"] or ". ".join(_flags(card))
        tiles.append(parts.Tile(title, card.image, lines, flag))
    parts.sheet("contact", tiles, lambda act: bench.enlarge(act["title"]))


def _table(bench: Bench) -> None:
    rows = picture_rows(bench.cards)
    columns = export.columns_of(rows)
    cells = [[row.get(name) for name in columns] for row in rows]
    parts.table("pictures", columns, cells, lambda act: bench.enlarge(act["row"]))


def _chart(bench: Bench) -> None:
    good = {title: card.shares for title, card in bench.cards.items() if card.shares}
    if not (titles := one_sheet(list(good))):
        return
    widest = max(good.values(), key=len)
    names = list(widest) if bench.model else [f"Cluster {n + 1}" for n in range(len(widest))]
    padded = [[*good[title].values(), *[0.0] * len(names)] for title in titles]
    series = {
        name: ([own[index] for own in padded], tint)
        for index, (name, tint) in enumerate(zip(names, class_tints(len(names)), strict=True))
    }
    widgets.chart(charts.stacked_shares(titles, series), "shares", "Each picture's shares, stacked")


def _likeness(bench: Bench) -> None:
    good = {title: list(card.shares.values()) for title, card in bench.cards.items() if card.shares}
    if len(titles := one_sheet(list(good), MOST_COMPARED)) < 2:
        widgets.note("Likeness needs at least two pictures.")
        return
    widgets.note(
        "Two pictures are 100% alike if they have the same share of every class. The tree joins "
        "the most alike first, and the matrix's columns are in the order of its rows."
    )
    figure = plots.likeness_chart(titles, likeness([good[title] for title in titles]))
    widgets.chart(figure, "likeness", "How alike the pictures are, as a tree and a matrix")


def show(bench: Bench) -> None:
    views = [choices.SHEET, choices.ONE]
    is_shared = bench.has_classes and bench.source != choices.OWN
    views += [choices.ACCURACY] * is_shared + [choices.TABLE]
    views += [choices.CHART] * bench.has_classes + [choices.LIKENESS] * is_shared
    with st.container(
        horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
    ):
        view = controls.choice(
            choices.CHECK_VIEW,
            st.pills,
            options=views,
            required=True,
            label_visibility="collapsed",
            wrap=True,
        )
        bench.lead_on(choices.DOWNLOAD)
    if view == choices.SHEET:
        count = sum(bool(card.image) for card in bench.cards.values())
        widgets.note(
            f"Measured {count:,} of {counted(len(bench.cards), 'picture')}. Click one to enlarge "
            "it, set a scale or correct its objects."
            + " Shares are of all that is not background."
            * bench.has_classes
        )
        contact_sheet(bench)
    elif view == choices.ONE:
        closeup.show(bench)
    elif view == choices.ACCURACY and bench.model:
        accuracy.show(bench, bench.model)
    else:
        {choices.TABLE: _table, choices.CHART: _chart, choices.LIKENESS: _likeness}[view](bench)
