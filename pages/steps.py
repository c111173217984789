from functools import partial

import streamlit as st

from kseg.lesson.animation import animation
from kseg.lesson.canvas import LARGEST_K
from kseg.ui import choices, components, controls, lesson_page, shell, weights, widgets
from kseg.ui.samples import web_file

space = shell.begin(__file__)
with st.sidebar:
    controls.picture()
    controls.clusters(LARGEST_K)
    controls.method(spaces=False)
    controls.leave_out()
    controls.reset()
    widgets.note(
        f"Lessons use RGB, up to {LARGEST_K} clusters and no cleaning. Drag the cube to turn it."
    )

with st.container(key="heading"):
    has_sums = space[choices.LESSON] != choices.WHY_NOT
    advice = "Press Next, and click any pixel to see its sums." if has_sums else "Press Next."
    widgets.heading("Step by step", f"How does it work? {advice}")
    if space[choices.PRESENT]:
        st.html(f"<style>{web_file('presenting.css')}</style>")
with st.container(), st.spinner("Preparing the lesson…"):
    lesson = lesson_page.prepare(space)

with st.container(horizontal=True, vertical_alignment="center"):
    view = controls.choice(
        choices.LESSON, st.pills, required=True, wrap=True, label_visibility="collapsed"
    )
    is_search_in_vain = False
    if view == choices.RACE:
        st.button("Another random start", on_click=lesson.next_seed)
        if st.button(
            "Find an unlucky start", help=f"The worst of {lesson_page.SEEDS_SEARCHED} seeds."
        ):
            if lesson.find_unlucky_seed():
                st.rerun()
            is_search_in_vain = True
    elif view == choices.PLACE:
        st.button("Undo", on_click=lesson.undo, disabled=not lesson.has_placed)
        st.button("Place them again", on_click=lesson.place_again, disabled=not lesson.has_placed)
    elif view == choices.WHY_NOT and not weights.are_here():
        with st.popover(lesson_page.GET_THE_REST, type="primary"):
            weights.ready()
    st.space("stretch")
    widgets.download(
        "GIF",
        "kseg-lesson.gif",
        partial(animation, lesson.lanes),
        help="This run as an animation for slides.",
        disabled=len(next(iter(lesson.lanes.values()))) == 1,
    )
    is_presenting = controls.choice(choices.PRESENT, st.toggle)

# Over the lesson, which would otherwise jump away from the pointer.
with st.container(key="notices"):
    controls.problems()
    if is_search_in_vain:
        case = lesson_page.UNLUCKY_CASE | ({"present": "1"} if is_presenting else {})
        widgets.notice(lesson_page.NO_UNLUCKY_START, "Open a race that has one", "steps", case)

leave = partial(space.__setitem__, choices.PRESENT, False)
components.player(lesson.canvas, lesson.lanes, lesson.probe, is_presenting, lesson.pick, leave)
