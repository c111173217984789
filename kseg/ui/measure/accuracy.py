"""How far to trust the numbers: on held-out strokes, and against true masks."""

from collections.abc import Sequence
from html import escape

import numpy as np
import streamlit as st

from kseg.color.names import color_names
from kseg.color.spaces import to_hex
from kseg.project import actions
from kseg.project.project import Method
from kseg.reading.mask_classes import MAX_KEYS, Key, MaskClasses, keys_in
from kseg.reading.pairing import paired
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import HeldOut, held_out
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.support.words import counted, listed
from kseg.ui import cache, controls, widgets
from kseg.ui.measure import plots, step_controls, truth
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.images import network_input
from kseg.ui.measure.teacher import ReportProgress, examples_of

_BACKGROUND = "(background)"


@cache.STORE.cached
def _held_out(owner: str, model: TaughtModel, *, report: ReportProgress) -> list[HeldOut]:
    return held_out(model, examples_of(owner, model, model.needs_weights), report)


def held_out_rows(context: MeasureContext) -> list[HeldOut]:
    """A taught model's test on each of its pictures."""
    if not isinstance(model := context.model, TaughtModel):
        return []
    with widgets.progress("Testing on each painted picture…") as report:
        if context.project.method == Method.PAINT:
            return context.teacher.held_out(report=report)
        return _held_out(context.owner, model, report=report)


def verdict(context: MeasureContext, tests: Sequence[HeldOut]) -> str:
    """The tests in a sentence or two."""
    if not tests or not context.model:
        return (
            "**This is untested.** Paint each class on at least two pictures: kseg then tests "
            "itself on each, having learned only from the others."
        )
    text = (
        f"kseg agrees with **{np.mean([row.agreement for row in tests]):.0%}** of what you painted "
        "on a picture, when it has learned only from the others."
    )
    tested = np.sum([row.confusion.sum(axis=1) for row in tests], axis=0)
    pairs = zip(context.model.names, tested, strict=True)
    if untested := [name for name, pixels in pairs if not pixels]:
        return f"{text} **Untested: {widgets.plain(listed(untested))}.** Paint it on more pictures."
    return text


def _on_strokes(context: MeasureContext, model: Model) -> None:
    st.markdown("#### On your strokes")
    st.markdown(verdict(context, tests := held_out_rows(context)))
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


def _read_masks(context: MeasureContext, model: Model) -> dict[str, tuple[str, truth.TrueMask]]:
    """By the title of its picture, each mask's name and content. Warns of any that are not used."""
    given = {item.name: item for item in context.masks}
    titles = [title for title, measured in context.measurements.items() if not measured.problem]
    try:
        pairs = paired(titles, given)
    except PictureError as problem:
        st.warning(widgets.plain(str(problem)))
        return {}
    masks, refused = {}, []
    for title, name in widgets.each(list(pairs.items()), "Reading the masks…"):
        try:
            mask = truth.true_mask(
                given[name], context.measurements[title].size, model.settings.crop
            )
        except PictureError as problem:
            refused.append(f"{name}: {problem}")
            continue
        if (count := len(mask.sizes)) > MAX_KEYS:
            refused.append(f"{name}: It has {count:,} values, where each class should have one.")
        else:
            masks[title] = name, mask
    if refused:
        st.warning(widgets.plain(f"Not scored: {listed(refused, 2)}"))
    if strays := [name for name in given if name not in pairs.values()]:
        st.warning(widgets.plain(f"No picture has the name of {listed(strays)}."))
    return masks


def _meanings(keys: dict[Key, Array], likely: Sequence[int], names: list[str]) -> Array:
    """Asks which class each key is, and gives the answers; -1 for background."""
    options, meanings = [*names, _BACKGROUND], []
    with st.container(horizontal=True):
        for (key, color), guess in zip(keys.items(), likely, strict=True):
            title = f"Number {key}" if isinstance(key, int) else color_names(color[None])[0]
            with st.container(
                horizontal=True, vertical_alignment="bottom", gap=None, width=190, wrap=False
            ):
                st.html(widgets.swatch(color), width="content")
                label, name = f"{title.capitalize()} means", f"mask value {key}{to_hex(color)}"
                said = controls.local_control(
                    st.selectbox, label, name, options[guess], options=options
                )
            meanings.append(names.index(said) if said in names else -1)
    return np.array(meanings)


def _true_shares(context: MeasureContext, model: Model) -> dict[str, Array]:
    """By title, the classes' percentages in the picture's mask."""
    masks, names = _read_masks(context, model), list(model.classes)
    keys = keys_in([mask.reduced for _, mask in masks.values()])
    if len(keys) > MAX_KEYS:
        st.warning(f"The masks have {len(keys)} colours between them. Give each class just one.")
        return {}
    classes, places, maps = MaskClasses(list(keys)), {}, []
    for title, (name, mask) in masks.items():
        try:
            places[title] = classes.of_values(mask.reduced, name)
        except PictureError as problem:
            st.warning(widgets.plain(f"Not scored: {name}: {problem}"))
            continue
        if (found := context.measurements[title].class_map) is not None:
            maps.append((np.append(places[title], -1)[mask.reduced.labels], found))
    if not places:
        return {}
    meanings = _meanings(keys, truth.likely_classes(maps, len(keys), len(names)), names)
    shares = {
        title: truth.true_shares(masks[title][1].sizes, meanings[value_places], len(names))
        for title, value_places in places.items()
    }
    true = {title: values for title, values in shares.items() if values is not None}
    if not true:
        st.warning("The masks hold nothing but background. Say what each colour means.")
    return true


def _taught_on(context: MeasureContext, model: Model, titles: Sequence[str]) -> set[str]:
    if not isinstance(model, TaughtModel):
        return set()
    images, crop = context.images, model.settings.crop
    return {
        item.name
        for item in images.items
        if item.name in titles
        and truth.was_taught_on(context.owner, model, network_input(item, model.levels, crop))
    }


def _against_masks(context: MeasureContext, model: Model) -> None:
    space, names = context.space, list(model.classes)
    st.markdown("#### Against true masks")
    if not context.masks:
        widgets.note(
            "If you have masks for some pictures, add them to see the real error. A mask has "
            "one colour or number for each class, and is named like leaf_mask.png for leaf.jpg."
        )
    with st.container(horizontal=True, vertical_alignment="center", key="intake"):
        widgets.many_uploader("Add true masks", "mask-files", space.upload_masks)
        if context.masks:
            context.button("Remove the masks", actions.without_masks, type="tertiary")
    step_controls.watch_uploads(space)
    results = st.container()
    if not (true := _true_shares(context, model)):
        return
    rarest = names[np.mean(list(true.values()), axis=0).argmin()]
    name = controls.local_control(
        st.selectbox, "Class to plot", "plotted", rarest, options=names, width=190
    )
    titles, actual = list(true), np.array([shares[names.index(name)] for shares in true.values()])
    measured = np.array([context.measurements[title].shares[name] for title in titles])
    painted = _taught_on(context, model, titles)
    is_new = np.array([title not in painted for title in titles])
    which = "with masks"
    if isinstance(model, TaughtModel):
        which = "not painted" if is_new.any() else "that kseg was taught on, which flatters it"
    scored = is_new if is_new.any() else ~is_new
    error, bias, concordance = truth.ShareError.of(measured[scored], actual[scored])
    with results:
        st.markdown(
            f"On the {counted(int(scored.sum()), 'picture')} {which}, {widgets.plain(name)} is "
            f"off by **{error:.2f} points** on average (bias {bias:+.2f})."
            + ("" if concordance is None else f" Concordance is **{concordance:.2f}**, of 1.")
        )
        figure = plots.against_truth(name, titles, actual, measured, painted)
        widgets.chart(figure, "truth", "Measured against true shares")


def show(context: MeasureContext, model: Model) -> None:
    """Both kinds of test for a taught model, and true masks for any other."""
    if not isinstance(model, TaughtModel):
        _against_masks(context, model)
        return
    left, right = st.columns(2, gap="large")
    with left:
        _on_strokes(context, model)
    with right:
        _against_masks(context, model)
