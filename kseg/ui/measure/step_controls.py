"""Small groups of controls that several of Measure's steps show."""

from collections.abc import Callable

import streamlit as st

from kseg.color.spaces import from_hex
from kseg.project.classes import PaintedClass
from kseg.project.project import MOST_BYTES, MOST_FILES, Method
from kseg.support.checks import MAX_NAME
from kseg.support.words import counted
from kseg.ui import controls, widgets
from kseg.ui.measure import parts
from kseg.ui.measure.context import MeasureContext
from kseg.ui.widgets import bound
from kseg.ui.workspace import Workspace


def class_fields(
    key: str,
    label: str,
    said: PaintedClass,
    color: str,
    change: Callable[[Callable[[PaintedClass], PaintedClass]], object],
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
    """A list of the pictures, with buttons for the previous and the next."""
    titles = [item.name for item in context.images.readable]
    place = titles.index(context.item.name)
    with st.container(
        horizontal=True, vertical_alignment="bottom", gap="xxsmall", wrap=False, width=300
    ):
        bound(
            st.selectbox,
            "Picture",
            "shown picture",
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
    """Whether each picture's plain background is left out."""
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
            f"added. Measure takes up to {MOST_FILES:,} files and {MOST_BYTES // 10**9} GB. Add "
            "fewer and save the model for the rest, or use the command line."
        )

    parts.announcer(told, MOST_FILES, MOST_BYTES)


def picture_settings(context: MeasureContext) -> None:
    """The background, the crop and cleaning."""
    is_plain = context.project.method == Method.PLAIN
    controls.leave_out(
        context.item, needs_background=is_plain and not context.project.rules.examples
    )
    if not is_plain:
        with st.expander("Cleaning"):
            controls.cleaning()
    controls.reset()
