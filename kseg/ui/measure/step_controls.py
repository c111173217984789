"""Small groups of controls that several of Measure's steps show."""

from collections.abc import Callable

import streamlit as st

from kseg.color.spaces import from_hex
from kseg.support.checks import MAX_NAME
from kseg.support.words import counted
from kseg.ui import controls, widgets
from kseg.ui.measure import parts
from kseg.ui.measure.annotations import Class
from kseg.ui.measure.context import MeasureContext
from kseg.ui.upload_store import BATCH_BYTES, BATCH_FILES
from kseg.ui.widgets import bound
from kseg.ui.workspace import Workspace


def class_fields(
    key: str,
    label: str,
    said: Class,
    color: str,
    change: Callable[[Callable[[Class], Class]], object],
    placeholder: str,
    must_count: bool,
) -> None:
    """`change` is given a function, as two edits can arrive at once and both must hold."""
    with st.container(horizontal=True, vertical_alignment="center", gap=None, wrap=False):
        st.html(widgets.swatch(from_hex(color)), width="content")
        bound(
            st.text_input,
            label,
            f"name{key}",
            said.name,
            lambda name: change(lambda latest: latest._replace(name=name)),
            placeholder=placeholder,
            max_chars=MAX_NAME,
            label_visibility="collapsed",
        )
    bound(
        st.checkbox,
        "Background",
        f"ignore{key}",
        said.is_background,
        lambda is_on: change(lambda latest: latest._replace(is_background=is_on)),
        help="It is not counted.",
        disabled=must_count and not said.is_background,
    )


def picture_chooser(context: MeasureContext) -> None:
    titles = [item.name for item in context.images.readable]
    place = titles.index(context.item.name)
    with st.container(
        horizontal=True, vertical_alignment="bottom", gap="xxsmall", wrap=False, width=320
    ):
        bound(
            st.selectbox,
            "Picture",
            "measured",
            titles[place],
            context.turn_to,
            options=titles,
            label_visibility="collapsed",
        )
        for label, step in (("Previous", -1), ("Next", 1)) if len(titles) > 1 else ():
            other = titles[(place + step) % len(titles)]
            st.button(
                "‹" if step < 0 else "›",
                key=f"turn-{label}",
                help=f"{label} picture",
                on_click=context.turn_to,
                args=(other,),
            )


def background_switch(context: MeasureContext) -> None:
    space = context.space
    bound(
        st.toggle,
        "Leave out the plain background",
        "plain",
        space.settings.background == "auto",
        lambda is_on: space.change(background="auto" if is_on else None),
        help="Finds each picture's own paper or cloth, with its shading and shadows.",
    )


def watch_uploads(
    space: Workspace, on_chosen: Callable[[list[tuple[str, int]]], object] = lambda files: None
) -> None:
    """For the uploader in the container "intake". Too much is refused before it is sent."""

    def told(act: parts.Act) -> None:
        if "files" in act:
            on_chosen([(str(name), int(size)) for name, size in act["files"]])
            return
        space.problems.append(
            f"That is {counted(act['count'], 'file')} ({act['bytes'] / 1e6:,.0f} MB), so none was "
            f"added. Measure takes up to {BATCH_FILES:,} files and {BATCH_BYTES // 10**9} GB. Add "
            "fewer and save the model for the rest, or use the command line."
        )

    parts.announcer(told, BATCH_FILES, BATCH_BYTES)


def picture_settings(context: MeasureContext) -> None:
    controls.leave_out(context.item)
    if context.has_classes:
        controls.cleaning()
    controls.reset()
