import streamlit as st

from kseg.ui import controls, shell, views, weights
from kseg.ui.segment import actions, choosers, cutting, downloads, header, panels, parts

space = shell.begin(__file__)
view, is_narrow = actions.view_of(space), parts.is_narrow()
with st.sidebar:
    with st.container(key="uploads"):
        controls.picture(has_uploader=False)
    with st.container(key="basics"):
        if not is_narrow:
            choosers.k_and_grouping(space, is_explained=True)
    choosers.folds(space)
    controls.reset()

header.masthead(space)
asking = st.container(key="asking")
with st.container(key="choosers"):
    # The views come first, so that they never move under a finger.
    with (view_row := st.container(horizontal=True, vertical_alignment="center", key="views")):
        choosers.view(space)
    with st.container(key="pocket"):
        if is_narrow:
            choosers.k_and_grouping(space, is_explained=False)
    start_row = st.container(horizontal=True, vertical_alignment="center", key="starts")
with asking:
    header.camera(space)
    if view != views.CUT_OUT:
        weights.require(space.settings)
with view_row:
    if view != views.CUT_OUT:
        downloads.menu(space)
with start_row:
    if actions.shows_clusters(space):
        choosers.start(space)

if view == views.CUT_OUT:
    cutting.show(space)
elif view == views.REGIONS:
    panels.regions(space)
else:
    panels.clusters(space)
