"""What stands above every step: undo, saving and opening, and what the results rest on."""

from contextlib import suppress
from functools import partial

import streamlit as st

from kseg.project import actions
from kseg.project.classes import Question
from kseg.project.project_file import project_bytes
from kseg.project.provenance import selection_in_words
from kseg.project.scaling import Way
from kseg.support.errors import KsegError
from kseg.support.words import counted, in_words, listed
from kseg.ui import choices, widgets
from kseg.ui.measure import parts
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.evaluation import Evaluation
from kseg.ui.measure.sample import new_project, sample_project
from kseg.ui.measure.scale_controls import WAY_TITLES

_ROOM_FOR_WORK = 5_000_000  # bytes, in a project that must fit the uploader with its pictures


def _file(evaluation: Evaluation, with_pictures: bool) -> bytes:
    model = evaluation.project.given_model
    with suppress(KsegError):  # Unfinished work is saved too.
        model = evaluation.model
    return project_bytes(evaluation.project, model, with_pictures)


def save_buttons(context: MeasureContext, place: str) -> None:
    """With the pictures and without. `place` tells apart two pairs on one page."""
    project, store = context.project, context.space.store
    size = sum(len(data) for data in project.contents.values() if isinstance(data, bytes))
    most = st.get_option("server.maxUploadSize") * 10**6
    fits = size + _ROOM_FOR_WORK <= most
    for label, with_pictures in ("Save with the pictures", True), ("Save without them", False):
        widgets.download(
            label,
            context.file_name("project.kseg"),
            partial(lambda has_them: _file(context.latest(), has_them), with_pictures),
            on_click=store.mark_saved,
            key=f"{place} {label}",
            disabled=with_pictures and not fits,
        )
    text = "Without them the file is small. Add the same pictures again, and their work returns."
    if not fits:
        text = (
            f"With the pictures it would be past the {most // 10**6} MB that can be opened. {text}"
        )
    if any(getattr(model, "packed", ()) for model in (project.opened, project.earlier)):
        text += " Both hold the small copies of photos that came with the saved model."
    widgets.note(text)


def _open_or_begin(context: MeasureContext) -> None:
    widgets.uploader("A saved project (.kseg)", "project-file", context.space.open_project)
    widgets.note("It takes the place of this one, which Undo brings back.")
    with st.container(horizontal=True):
        context.button("Start a new project", lambda project: new_project())
        context.button("Open the sample", lambda project: sample_project())


def _travel(context: MeasureContext, act: parts.Act) -> None:
    is_undo = act["kind"] == "undo"
    if title := context.space.store.travel(is_undo):
        context.space.local_state["travelled"] = f"{'Undone' if is_undo else 'Redone'}: {title}"


def bar(context: MeasureContext) -> None:
    """Undo, Redo, Save and Open."""
    store = context.space.store
    undo, redo = (
        steps[-1].title if steps else "" for steps in (store.history.past, store.history.future)
    )
    with st.container(horizontal=True, gap="xsmall", width="content", wrap=False, key="project"):
        parts.history(undo, redo, store.is_unsaved, partial(_travel, context))
        widgets.popover("Save", partial(save_buttons, context, "bar"), icon=":material/save:")
        with st.popover("Open", icon=":material/folder_open:"):
            _open_or_begin(context)


def notices(context: MeasureContext) -> None:
    """Files that the results lack, until they are added or dismissed."""
    space = context.space
    with st.container(key="missing", horizontal=True, vertical_alignment="center"):
        if travelled := space.local_state.pop("travelled", None):
            st.toast(widgets.plain(travelled), duration=2)  # It may have been out of sight.
        if names := context.lost:
            lead = f"**{counted(len(names), 'file')} did not arrive**, so the results lack them."
        elif names := tuple(context.project.absent):
            lead = f"**The project was saved without {counted(len(names), 'file')}.**"
        else:
            return
        st.warning(f"{lead} Add them again: {widgets.plain(listed(names, 8))}.")
        with st.container(horizontal=True, width="content", wrap=False):
            with st.popover("List them"):
                st.code("\n".join(names), None, height=300)
            if context.lost:
                st.button("Dismiss", on_click=space.store.awaited.dismiss)
            else:
                context.button("Do without them", actions.without_absent)


def in_force(context: MeasureContext) -> None:
    """Whose pictures these are, and whatever else changes their numbers."""
    project, sentences = context.project, []
    if project.is_sample and context.space[choices.STEP] != choices.PICTURES:
        sentences.append("These are kseg's sample pictures, not your own.")
    parts_in_force = selection_in_words(project.settings_in_force)
    if project.scaling.way != Way.FILE:
        parts_in_force.append(f"a scale from {WAY_TITLES[project.scaling.way]}")
    if count := sum(len(item.edits) for item in context.images.items):
        parts_in_force.append(counted(count, "correction"))
    if project.question in (Question.AFFECTED, Question.COUNT):
        if project.rules.examples:
            parts_in_force.append(counted(len(project.rules.examples), "example"))
        if project.rules.within:
            parts_in_force.append("an area to count in")
    if parts_in_force:
        sentences.append(f"In force: {in_words(parts_in_force)}.")
    with st.container(key="in-force"):
        if sentences:
            widgets.note(" ".join(sentences))
