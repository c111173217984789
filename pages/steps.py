from functools import partial

import streamlit as st

from kseg.lesson.animation import animation
from kseg.lesson.canvas import LARGEST_K
from kseg.ui import (
    choices,
    code_button,
    components,
    controls,
    lesson_page,
    points,
    shell,
    weights,
    widgets,
)
from kseg.ui.samples import web_file

space = shell.begin(__file__)
data = space[choices.DATA]
has_points = data != choices.PICTURE
has_knobs = has_points and space[choices.PRESENT]  # The sidebar is hidden then.
with st.sidebar:
    with st.container():
        if not has_knobs:
            points.chooser(space)
    with st.container():
        if data in (choices.PICTURE, choices.CHANNELS):
            controls.picture()
    with st.container():
        if not has_points:
            controls.clusters(LARGEST_K)
            controls.method(spaces=False)
            controls.leave_out()
        elif not has_knobs:
            controls.knobs(LARGEST_K)
    controls.reset()
    if not has_points:
        widgets.note(
            f"Lessons use RGB, up to {LARGEST_K} clusters and no cleaning. Drag the cube to turn "
            "it."
        )

with st.container(key="heading"):
    has_sums = space[choices.LESSON] != choices.WHY_NOT and not points.is_drawing(space)
    where = "anywhere" if has_points else "any pixel"
    advice = f"Press Next, and click {where} to see its sums." if has_sums else ""
    widgets.heading("Step by step", f"How does it work? {advice}")
    if space[choices.PRESENT]:
        st.html(f"<style>{web_file('presenting.css')}</style>")
with st.container(), st.spinner("Preparing the lesson…"):
    lesson = lesson_page.prepare(space)

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    view, is_search_in_vain = None, False
    if lesson and not points.is_drawing(space):
        titles = {choices.WHY_NOT: "Can it find the shapes?"} if has_points else {}
        view = controls.choice(
            choices.LESSON,
            st.pills,
            format_func=lambda title: titles.get(title, title),
            required=True,
            wrap=True,
            label_visibility="collapsed",
        )
    if data == choices.DRAWN:
        points.drawing_buttons(space)
    if lesson and view == choices.RACE:
        st.button("Another random start", on_click=lesson.next_seed)
        if st.button(
            "Find an unlucky start", help=f"The worst of {lesson_page.SEEDS_SEARCHED} seeds."
        ):
            if lesson.find_unlucky_seed():
                st.rerun()
            is_search_in_vain = True
    elif lesson and view == choices.PLACE:
        st.button("Undo", on_click=lesson.undo, disabled=not lesson.has_placed)
        st.button("Place them again", on_click=lesson.place_again, disabled=not lesson.has_placed)
    elif view == choices.WHY_NOT and not has_points and weights.can_be_fetched():
        with st.popover(lesson_page.GET_THE_REST, type="primary"):
            weights.ready()
    st.space("stretch")
    if lesson and lesson.has_steps:
        code_button.show(
            lesson.code, [space.item] if data in (choices.PICTURE, choices.CHANNELS) else []
        )
    if lesson and not has_points:
        widgets.download(
            "GIF",
            "kseg-lesson.gif",
            partial(animation, lesson.lanes),
            help="This run as an animation for slides.",
            disabled=not lesson.has_steps,
            type="tertiary",
        )
    is_presenting = controls.choice(choices.PRESENT, st.toggle)

# Over the lesson, which would otherwise jump away from the pointer.
with st.container(key="notices"):
    controls.problems()
    if is_search_in_vain:
        case = lesson_page.UNLUCKY_CASE | ({"present": "1"} if is_presenting else {})
        widgets.notice(lesson_page.NO_UNLUCKY_START, "Open a race that has one", "steps", case)

with st.container(horizontal=True, key="lesson"):
    with st.container():
        if lesson:
            components.player(lesson.canvas, lesson.lanes, lesson.for_player, lesson.act)
        else:
            st.info("Under Data, in the settings, add a table with two columns of numbers.")
    if has_knobs:
        with st.container(width=240, gap="xxsmall", key="knobs"):
            points.chooser(space)
            controls.knobs(LARGEST_K)
