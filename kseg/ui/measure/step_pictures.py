"""Step 1: the question, and adding and removing pictures."""

import base64

import streamlit as st

from kseg.project import actions
from kseg.project.classes import QUESTION_TITLES, Question
from kseg.support.words import counted, listed
from kseg.ui import choices, controls, widgets
from kseg.ui.measure import parts, sample, step_controls
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.images import thumbnail
from kseg.ui.measure.intake import with_reason
from kseg.ui.measure.step_check import one_sheet
from kseg.ui.samples import ASSETS

_EXAMPLES = {
    Question.COVER: "Cloud in the sky, plants on soil, cracks in a road",
    Question.AFFECTED: "Lesions on each leaf, bruises on each fruit",
    Question.COUNT: "Seeds, colonies, nuclei, or the area of leaves",
}


def question(context: MeasureContext) -> None:
    """The three answers, each with a small picture. The sample's is not the user's answer."""
    project = context.project
    st.markdown("**What are you measuring?**")
    with st.container(horizontal=True, gap="xsmall", key="questions"):
        for answer, title in QUESTION_TITLES.items():
            drawing = base64.b64encode((ASSETS / "questions" / f"{answer}.svg").read_bytes())
            is_chosen = answer == project.question and not project.is_sample
            st.button(
                f"![](data:image/svg+xml;base64,{drawing.decode()}) "
                f"**{'✓ ' if is_chosen else ''}{title}** *{_EXAMPLES[answer]}*",
                key=f"question-{answer}",
                on_click=context.do,
                args=("Choose what to measure", actions.answered, answer),
                type="primary" if is_chosen else "secondary",
                width="stretch",
            )


def _intake(context: MeasureContext) -> None:
    space = context.space
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="intake"):
        is_folder = space.local_state.get("folder", False)
        widgets.many_uploader("Add pictures", "batch-files", space.upload_to_batch, is_folder)
        controls.local_control(st.toggle, "A whole folder", "folder", False)
        context.next_button(choices.CLASS_STEP)
    step_controls.watch_uploads(space, space.store.awaited.announce)
    told = [
        f"{why} ({counted(len(names), 'file')}): {widgets.plain(listed(names))}."
        for why, names in space.store.set_aside.items()
        if names
    ]
    with st.container(key="set-aside"):
        if told:
            st.info("  \n".join(told))


def _thumbnails(context: MeasureContext) -> None:
    tiles = []
    for item in widgets.each(one_sheet(context.images.items), "Reading the pictures…"):
        small = thumbnail(item)
        if isinstance(small, bytes):
            tiles.append(parts.Tile(item.name, small))
        else:
            tiles.append(parts.Tile(item.name, None, flag=small))

    def clicked(act: parts.Act) -> None:
        if not act["remove"]:
            context.turn_to(act["title"])
            context.go_to(choices.CLASS_STEP)
        elif file := context.project.titled.get(act["title"]):
            context.space.remove_from_batch(file)

    parts.sheet("added", tiles, clicked, can_remove=not context.project.is_sample)


def _sample(context: MeasureContext) -> None:
    text = "sample leaves.** A few brush strokes teach kseg what is healthy and what is diseased."
    label, other = "Try a sample to count", sample.counting_sample
    if sample.is_of_nuclei(context.project):
        text = "sample nuclei.** kseg finds and counts them unaided."
        label, other = "Try the sample leaves", sample.sample_project
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Add your pictures above, or try the steps on these {text}")
        context.button(label, lambda project: other())
    _thumbnails(context)
    widgets.note(sample.credit(context.project))


def show(context: MeasureContext) -> None:
    """It measures nothing, so that the page opens at once."""
    project, images = context.project, context.images
    question(context)
    _intake(context)
    if project.is_sample:
        _sample(context)
        return
    if not project.pictures:
        widgets.note("Now add your pictures. A folder for each treatment gives you a figure too.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(images.readable), 'picture')}**", width="content")
        st.button(
            "Remove all",
            on_click=context.space.remove_from_batch,
            icon=":material/delete:",
            type="tertiary",
        )
    if images.refusals:
        lead = "Cannot be read" if images.readable else "None of these files can be read"
        st.warning(widgets.plain(f"{lead}: {with_reason(images.refusals)}"))
    _thumbnails(context)
