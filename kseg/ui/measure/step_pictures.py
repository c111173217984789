"""Step 1: adding and removing pictures."""

import streamlit as st

from kseg.support.words import counted, listed
from kseg.ui import choices, controls, widgets
from kseg.ui.measure import parts, step_controls
from kseg.ui.measure.annotations import LEAVES_CREDIT
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.images import thumbnail
from kseg.ui.measure.intake import with_reason
from kseg.ui.measure.step_check import contact_sheet, one_sheet
from kseg.ui.workspace import Workspace


def missing(space: Workspace) -> None:
    """Shown on every step, until they are added or dismissed."""
    place = st.container(key="missing", horizontal=True, vertical_alignment="center")
    if names := space.store.awaited.missing:
        with place:
            st.warning(
                f"**{counted(len(names), 'file')} did not arrive**, so the results lack them. Add "
                f"them again: {widgets.plain(listed(names, 8))}."
            )
            with st.container(horizontal=True, width="content", wrap=False):
                with st.popover("List them"):
                    st.code("\n".join(names), None, height=300)
                st.button("Dismiss", on_click=space.store.awaited.dismiss)


def intake(context: MeasureContext) -> None:
    space = context.space
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="intake"):
        is_folder = space.local_state.get("folder", False)
        widgets.many_uploader("Add pictures", "batch-files", space.upload_to_batch, is_folder)
        controls.local_control(st.toggle, "A whole folder", "folder", False)
        context.lead_on(choices.CLASS_STEP)
    step_controls.watch_uploads(space, space.store.awaited.announce)


def show(context: MeasureContext) -> None:
    images, store = context.images, context.space.store
    intake(context)
    told = [
        f"{why} ({counted(len(names), 'file')}): {widgets.plain(listed(names))}."
        for why, names in store.set_aside.items()
        if names
    ]
    with st.container(key="set-aside"):
        if told:
            st.info("  \n".join(told))
    if context.is_sample:
        how = " A few brush strokes taught kseg what is healthy and what is diseased"
        how += "." if context.learns else ", here by colour alone."
        st.markdown(
            "**Add your pictures above, or try the steps on these sample leaves.**"
            + how * (context.source == choices.PAINT)
        )
        contact_sheet(context)
        widgets.note(LEAVES_CREDIT)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(images.readable), 'picture')}**", width="content")
        st.button(
            "Remove all", on_click=store.clear_batch, icon=":material/delete:", type="tertiary"
        )
    if images.refusals:
        lead = "Cannot be read" if images.readable else "None of these files can be read"
        st.warning(widgets.plain(f"{lead}: {with_reason(images.refusals)}"))
    tiles = []
    for item in widgets.each(one_sheet(images.items), "Reading the pictures…"):
        small = thumbnail(item)
        tiles.append(
            parts.Tile(item.name, small)
            if isinstance(small, bytes)
            else parts.Tile(item.name, None, flag=small)
        )

    def clicked(act: parts.Act) -> None:
        if not act["remove"]:
            context.turn_to(act["title"])
            context.go_to(choices.CLASS_STEP)
        elif item := images.given.get(act["title"]):
            store.remove_from_batch(item)

    parts.sheet("added", tiles, clicked, can_remove=True)
