import streamlit as st

from kseg.ui import choices, controls, shell, widgets
from kseg.ui.measure import step_check, step_classes, step_download, step_pictures
from kseg.ui.measure.context import MeasureContext, NotYetError
from kseg.ui.samples import web_file

space = shell.begin(__file__)
context = MeasureContext(space)
st.html(f"<style>{web_file('measure/page.css')}</style>")
widgets.heading("Measure", "What are the numbers for my pictures, and can I trust them?")
controls.problems()
step_pictures.missing(space)

steps = step_pictures, step_classes, step_check, step_download
for step, tab in zip(steps, controls.tabs(choices.STEP), strict=True):
    if tab.open:
        with tab, context.images.keeping_features():
            try:
                step.show(context)
            except NotYetError as earlier:
                st.info(str(earlier))
