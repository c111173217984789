import streamlit as st

from kseg.ui import choices, controls, shell, weights, widgets
from kseg.ui.measure import (
    project_bar,
    step_check,
    step_classes,
    step_download,
    step_groups,
    step_pictures,
)
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.evaluation import NotYetError, NoWeightsError
from kseg.ui.samples import web_file

space = shell.begin(__file__)
context = MeasureContext(space)
st.html(f"<style>{web_file('measure/page.css')}</style>")
with st.container(horizontal=True, vertical_alignment="center", key="masthead"):
    widgets.heading("Measure", "What are the numbers for my pictures, and can I trust them?")
    project_bar.bar(context)
controls.problems()
project_bar.notices(context)

steps = step_pictures, step_classes, step_check, step_groups, step_download
for step, tab in zip(steps, controls.tabs(choices.STEP), strict=True):
    if tab.open:
        with tab, context.images.keeping_features():
            project_bar.in_force(context)
            if context.is_stopped:
                st.info("Stopped. What was done is kept. Undo your last step, or go on.")
                st.button("Go on", on_click=context.go_on, type="primary")
                continue
            try:
                step.show(context)
            except NotYetError as earlier:
                if isinstance(earlier, NoWeightsError):
                    weights.ready(earlier.needed_by, earlier.network)
                st.info(str(earlier))
