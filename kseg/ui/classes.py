"""The controls that name clusters, group them into classes and set a scale."""

from functools import partial

import streamlit as st

from kseg.color.spaces import to_hex
from kseg.segmentation.legend import MAX_NAME
from kseg.segmentation.model import Model
from kseg.ui import session, widgets
from kseg.ui.widgets import bound


def editor(model: Model, across: int = 3) -> None:
    space = session.workspace()
    widgets.note(
        "Type a name for each cluster. Clusters with the same name count as one class, and "
        "background is not counted."
    )

    def latest() -> Model:
        """Two edits can arrive in one rerun, and the second must not undo the first."""
        return space.describe(model)

    def rename(index: int, name: str) -> None:
        names = list(latest().legend.names)
        names[index] = name
        space.remember(latest().described(names=names))

    def mark(index: int, is_background: bool) -> None:
        ignored = set(latest().ignored) - {index} | ({index} if is_background else set())
        space.remember(latest().described(ignored=ignored))

    for index, slot in enumerate(widgets.slots(model.k, across)):
        key, is_ignored = f"{index}{to_hex(model.centers[index])}", index in model.ignored
        with slot.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center", gap=None, wrap=False):
                st.html(widgets.swatch(model.centers[index]), width="content")
                label, hint = f"Name of cluster {index + 1}", model.names[index]
                bound(
                    st.text_input,
                    label,
                    f"name{key}",
                    model.legend.names[index],
                    partial(rename, index),
                    placeholder=hint,
                    max_chars=MAX_NAME,
                    label_visibility="collapsed",
                )
            is_last = not is_ignored and len(model.ignored) == model.k - 1
            bound(
                st.checkbox,
                "Background",
                f"ignore{key}",
                is_ignored,
                partial(mark, index),
                disabled=is_last,
            )


def scale() -> None:
    space = session.workspace()

    with st.container(horizontal=True):
        help = (
            "Photograph a ruler and count the pixels along one unit. Areas then appear beside "
            "the shares."
        )
        bound(
            st.number_input,
            "Scale: pixels per unit",
            "scale",
            space.own.scale,
            lambda scale: space.keep(scale=scale),
            help=help,
            min_value=1e-9,
            max_value=1e9,
            value=None,
            step=1.0,
            format="%g",
            placeholder="No scale",
            width=220,
        )
        if space.own.scale:
            bound(
                st.text_input,
                "Unit",
                "unit",
                space.own.unit,
                lambda unit: space.keep(unit=unit),
                max_chars=20,
                width=120,
            )
