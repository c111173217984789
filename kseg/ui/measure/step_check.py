"""Step 3: seeing what was measured, and how far to trust it."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

from kseg.measuring.likeness import likeness
from kseg.measuring.measurement import Measurement
from kseg.output import export
from kseg.output.overlay import KIND_COLORS
from kseg.output.tints import class_tints
from kseg.project.classes import Question
from kseg.project.project import Method
from kseg.project.provenance import share_basis
from kseg.studies import charts
from kseg.support.notes import NoteKind, kinds_in
from kseg.support.words import counted, listed
from kseg.ui import choices, controls, widgets
from kseg.ui.measure import accuracy, closeup, parts, plots
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.intake import with_reason

T = TypeVar("T")

PER_SHEET = 60
MOST_COMPARED = 500
_LEAST_FOR_LIKENESS = 3  # classes: with two, likeness only repeats the difference in one share
_FLAGS = {
    NoteKind.UNLIKE_MODEL: "Unlike the model's own pictures",
    NoteKind.CLIPPED: "Values past the model's range",
    NoteKind.NO_REFERENCE: "Reference not found",
    NoteKind.NO_PLAIN_BACKGROUND: "No plain background",
    NoteKind.DOUBTFUL_COUNT: "The count is in doubt",
    NoteKind.CLUMPS: "Some objects may be several",
}


def one_sheet(things: Sequence[T], most: int = PER_SHEET) -> Sequence[T]:
    """Those that fit, with a control to turn to the others."""
    starts = list(range(0, len(things), most))
    if len(starts) < 2:
        return things
    first = controls.local_control(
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


def _flags(measured: Measurement) -> list[str]:
    return [flag for kind, flag in _FLAGS.items() if kind in kinds_in(measured.notes)]


def cautions(context: MeasureContext) -> None:
    """Warn of all that should be checked before the numbers are used."""
    pictures = context.measurements.values()
    if failed := {picture.name: picture.problem for picture in pictures if picture.problem}:
        st.warning(widgets.plain(f"Not measured: {with_reason(failed)}"))
    if context.project.method == Method.PAINT and (lacking := context.teacher.unpainted_classes):
        st.warning(f"Never painted, so never found: {widgets.plain(listed(lacking))}.")
    model = context.spec.model
    if model and len(model.classes) == 1 and context.project.question != Question.COUNT:
        st.warning(
            "Only one class counts, so its share is always 100%. For the share of the whole "
            "picture, choose “How much of the picture is covered” under 1 Pictures."
        )
    for flag in _FLAGS.values():
        if titles := [picture.name for picture in pictures if flag in _flags(picture)]:
            how_many = f"{len(titles):,} of {len(pictures):,}"
            st.warning(f"**{flag}** ({how_many}), so check: {widgets.plain(listed(titles))}.")


def contact_sheet(context: MeasureContext) -> None:
    """Every picture, tinted and with its shares. Those that need a look come first."""
    cautions(context)
    tiles = []
    pictures = sorted(
        context.report.measurements, key=lambda each: not (each.problem or _flags(each))
    )
    for picture in one_sheet(pictures):
        lines = parts.share_lines(picture.shares)
        if picture.objects is not None:
            lines.append(("", "objects", f"{len(picture.objects):,}"))
            kinds = [measured.kind for measured in picture.objects]
            for color, kind in zip(KIND_COLORS, picture.kinds, strict=False):
                lines.append((color, kind, f"{kinds.count(kind):,}"))
        if picture.spots is not None:
            lines.append(("", "spots", f"{len(picture.spots):,}"))
        flag = picture.problem or ". ".join(_flags(picture))
        tiles.append(parts.Tile(picture.name, picture.preview, lines, flag))
    parts.sheet("contact", tiles, lambda act: context.enlarge(act["title"]))


def _table(context: MeasureContext) -> None:
    rows = context.report.pictures
    columns = export.columns_of(rows)
    cells = [[row.get(name) for name in columns] for row in rows]
    parts.table("pictures", columns, cells, lambda act: context.enlarge(act["row"]))


def _shares(context: MeasureContext) -> dict[str, dict[str, float]]:
    """By title, for the pictures that could be measured."""
    pictures = context.measurements.values()
    return {picture.name: picture.shares for picture in pictures if picture.classes}


def _chart(context: MeasureContext) -> None:
    good = _shares(context)
    if not (titles := one_sheet(list(good))):
        return
    widest = max(good.values(), key=len)
    names = list(widest) if context.model else [f"Cluster {n + 1}" for n in range(len(widest))]
    padded = [[*good[title].values(), *[0.0] * len(names)] for title in titles]
    series = {
        name: ([shares[index] for shares in padded], tint)
        for index, (name, tint) in enumerate(zip(names, class_tints(len(names)), strict=True))
    }
    widgets.chart(charts.stacked_shares(titles, series), "shares", "Each picture's shares, stacked")


def _likeness(context: MeasureContext) -> None:
    good = {title: list(shares.values()) for title, shares in _shares(context).items()}
    if len(titles := one_sheet(list(good), MOST_COMPARED)) < 2:
        widgets.note("Likeness needs at least two pictures.")
        return
    widgets.note(
        "Two pictures are 100% alike if they have the same share of every class. The tree joins "
        "the most alike first, and the matrix's columns are in the order of its rows."
    )
    figure = plots.likeness_chart(titles, likeness([good[title] for title in titles]))
    widgets.chart(figure, "likeness", "How alike the pictures are, as a tree and a matrix")


def show(context: MeasureContext) -> None:
    """The chosen view of the results."""
    model, has_classes = context.spec.model, context.spec.has_classes
    shared_classes = len(model.classes) if model and has_classes else 0
    is_offered = {
        choices.SHEET: True,
        choices.ONE: True,
        choices.ACCURACY: shared_classes > 0,
        choices.TABLE: True,
        choices.CHART: shared_classes > 1 or not model,
        choices.LIKENESS: shared_classes >= _LEAST_FOR_LIKENESS,
    }
    views = [view for view in is_offered if is_offered[view]]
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
        context.next_button(choices.GROUPS)
    if view == choices.SHEET:
        pictures = context.measurements.values()
        count = sum(not picture.problem for picture in pictures)
        text = (
            f"Measured {count:,} of {counted(len(pictures), 'picture')}. Click one to enlarge it, "
            "set a scale or correct its objects."
        )
        if is_offered[choices.CHART]:
            text += f" Shares are of {share_basis(context.spec)}."
        widgets.note(text)
        contact_sheet(context)
    elif view == choices.ONE:
        closeup.show(context)
    elif view == choices.ACCURACY and model:
        accuracy.show(context, model)
    else:
        {choices.TABLE: _table, choices.CHART: _chart, choices.LIKENESS: _likeness}[view](context)
