"""How far to trust the numbers: on held-out strokes, and against true masks."""

from collections.abc import Sequence
from html import escape

import numpy as np
import streamlit as st

from kseg.color.names import color_names
from kseg.color.spaces import to_hex
from kseg.reading.masks import paired
from kseg.reading.truth import FlatPng
from kseg.segmentation.model import Model
from kseg.segmentation.taught.model import TaughtModel
from kseg.segmentation.taught.teaching import HeldOut, held_out
from kseg.support.errors import PictureError
from kseg.ui import cache, choices, controls, widgets
from kseg.ui.measure import plots, rows, truth
from kseg.ui.measure.bench import Bench
from kseg.ui.measure.intake import counted, listed
from kseg.ui.measure.teacher import examples_of

_BACKGROUND = "(background)"


def held_out_rows(bench: Bench) -> list[HeldOut]:
    model, owner = bench.model, bench.space.shelf.owner
    if not isinstance(model, TaughtModel):
        return []
    with widgets.progress("Testing on each painted picture…") as report:
        if bench.source == choices.PAINT:
            return bench.teacher.held_out(report)
        return cache.STORE.get(
            (owner, "held out", model.digest),
            lambda: held_out(model, examples_of(model, owner, model.needs_weights), report),
        )


def verdict(tests: Sequence[HeldOut]) -> str:
    if not tests:
        return (
            "**This is untested.** Paint at least two pictures: kseg then tests itself on each, "
            "having learned only from the others."
        )
    return (
        f"kseg agrees with **{np.mean([row.agreement for row in tests]):.0%}** of what you painted "
        "on a picture, when it has learned only from the others."
    )


def _on_strokes(bench: Bench, model: Model) -> None:
    st.markdown("#### On your strokes")
    st.markdown(verdict(tests := held_out_rows(bench)))
    if not tests:
        return

    def cells(row: HeldOut) -> list[str]:
        pairs = zip(row.confusion.diagonal(), row.confusion.sum(axis=1), strict=True)
        return [f"{right / painted:.0%}" if painted else "" for right, painted in pairs]

    widgets.table(
        ["Held out", *model.names],
        [
            [f'<span class="short">{escape(row.name or f"picture {number}")}</span>', *cells(row)]
            for number, row in enumerate(tests, start=1)
        ],
    )
    widgets.note(
        "Strokes miss the edges, so this is not the error of a share. A low figure means that a "
        "picture is unlike the others: paint one more like it."
    )


def _masks(bench: Bench) -> dict[str, FlatPng]:
    """By the title of their picture."""
    given = {item.name: item for item in bench.space.shelf.masks}
    pairs = paired([title for title, card in bench.cards.items() if card.image], given)
    masks, refused = {}, []
    for title in widgets.each(list(pairs), "Reading the masks…"):
        try:
            masks[title] = truth.sketch(given[pairs[title]])
        except PictureError as problem:
            refused.append(f"{pairs[title]}: {problem}")
    if refused:
        st.warning(widgets.plain(listed(refused, 2)))
    if strays := [name for name in given if name not in pairs.values()]:
        st.warning(widgets.plain(f"No picture has the name of {listed(strays)}."))
    return masks


def _meanings(bench: Bench, masks: dict[str, FlatPng], names: list[str]) -> dict[truth.Value, int]:
    colors = truth.values_in(list(masks.values()))
    maps = [
        (mask, own)
        for title, mask in masks.items()
        if (own := bench.cards[title].classes) is not None
    ]
    likely = truth.likely_classes(maps, list(colors), len(names))
    options, meanings = [*names, _BACKGROUND], {}
    with st.container(horizontal=True):
        for (value, color), guess in zip(colors.items(), likely, strict=True):
            title = f"Number {value}" if isinstance(value, int) else color_names(color[None])[0]
            with st.container(
                horizontal=True, vertical_alignment="bottom", gap=None, width=190, wrap=False
            ):
                st.html(widgets.swatch(color), width="content")
                key = f"mask value {value}{to_hex(color)}"
                label = f"{title.capitalize()} means"
                said = controls.jotted(st.selectbox, label, key, options[guess], options=options)
            meanings[value] = names.index(said) if said in names else -1
    return meanings


def _against_masks(bench: Bench, model: Model) -> None:
    space, names = bench.space, list(model.classes)
    st.markdown("#### Against true masks")
    if not space.shelf.masks:
        widgets.note(
            "If you have masks for some pictures, add them to see the real error. A mask is a PNG "
            "with one flat colour for each class, named like leaf_mask.png for leaf.jpg."
        )
    with st.container(horizontal=True, vertical_alignment="center", key="intake"):
        widgets.many_uploader("Add true masks", "mask-files", space.upload_masks)
        if space.shelf.masks:
            st.button("Remove the masks", on_click=space.shelf.clear_masks, type="tertiary")
    rows.watch_uploads(space)
    if not (masks := _masks(bench)):
        return
    results = st.container()
    meanings = _meanings(bench, masks, names)
    shares = {title: truth.true_shares(mask, meanings, len(names)) for title, mask in masks.items()}
    true = {title: own for title, own in shares.items() if own is not None}
    if not true:
        st.warning("The masks hold nothing but background. Say what each colour means.")
        return
    rarest = names[np.mean(list(true.values()), axis=0).argmin()]
    name = controls.jotted(
        st.selectbox, "Class to plot", "plotted", rarest, options=names, width=190
    )
    titles, actual = list(true), np.array([own[names.index(name)] for own in true.values()])
    measured = np.array([bench.cards[title].shares[name] for title in titles])
    painted = {one.name for one in model.packed} if isinstance(model, TaughtModel) else set()
    is_new = np.array([title not in painted for title in titles])
    which = "not painted" if painted and is_new.any() else "with masks"
    scored = is_new if is_new.any() else ~is_new
    error, bias, concordance = truth.Agreement.of(measured[scored], actual[scored])
    with results:
        st.markdown(
            f"On the {counted(int(scored.sum()), 'picture')} {which}, {widgets.plain(name)} is "
            f"off by **{error:.2f} points** on average (bias {bias:+.2f})."
            + ("" if concordance is None else f" Concordance is **{concordance:.2f}**, of 1.")
        )
        figure = plots.against_truth(name, titles, actual, measured, painted)
        widgets.chart(figure, "truth", "Measured against true shares")


def show(bench: Bench, model: Model) -> None:
    if not isinstance(model, TaughtModel):
        _against_masks(bench, model)
        return
    left, right = st.columns(2, gap="large")
    with left:
        _on_strokes(bench, model)
    with right:
        _against_masks(bench, model)
