from functools import partial

import streamlit as st

from kseg.lesson.animation import animation
from kseg.lesson.stage import LARGEST_K
from kseg.ui import components, controls, shell, teaching, widgets, workspace

shell.begin(__file__)
space = workspace.current()
with st.sidebar:
    controls.picture()
    controls.clusters(LARGEST_K)
    controls.method(spaces=False)
    controls.leave_out()
    controls.reset()
    widgets.note(
        f"Lessons use RGB, up to {LARGEST_K} clusters and no cleaning. Drag the cube to turn it, "
        "and click a pixel to see its distances."
    )

with st.container(key="heading"):
    widgets.heading(
        "Step by step", "How does it work? Press Next, and click any pixel to see its sums."
    )
    if space.presenting:
        st.html(f"<style>{components.web_file('presenting.css')}</style>")
controls.problems()
lesson = teaching.prepare(space)

with st.container(horizontal=True, vertical_alignment="center"):
    titles = {"run": "One run", "race": "Race", "place": "Place the starts"}
    widgets.bound(
        st.segmented_control,
        "Lesson",
        "lesson-view",
        space.lesson_view,
        partial(setattr, space, "lesson_view"),
        options=list(titles),
        format_func=titles.get,
        required=True,
        label_visibility="collapsed",
    )
    if space.lesson_view == "race":
        st.button("Another random start", on_click=lesson.next_seed)
        if st.button("Find an unlucky start", help="The worst of 50 seeds."):
            lesson.find_unlucky_seed()
            st.rerun()
    elif space.lesson_view == "place":
        st.button("Place them again", on_click=lesson.place_again)
    st.space("stretch")
    widgets.download(
        "GIF",
        "kseg-lesson.gif",
        partial(animation, lesson.lanes),
        help="This run as an animation for slides.",
        disabled=not lesson.models,
    )
    widgets.bound(
        st.toggle, "Present", "presenting", space.presenting, partial(setattr, space, "presenting")
    )

components.player(lesson.stage, lesson.lanes, lesson.probe, space.presenting, lesson.pick)
