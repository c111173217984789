from functools import partial

import streamlit as st

from kseg.ui import choices, code_button, controls, shell, views, weights
from kseg.ui.segment import actions, cutting, header, panels, parts

space = shell.begin(__file__)
view, has_clusters = actions.view_of(space), actions.shows_clusters(space)
is_narrow = parts.is_narrow()
with st.sidebar:
    controls.picture(has_uploader=False)
    with st.container():
        if has_clusters and not is_narrow:
            controls.clusters()
    with st.container():
        if view != views.CUT_OUT:
            controls.group_by()
    with st.container():
        if has_clusters and space.settings.uses("space"):
            controls.shading_switch()
    with st.container():
        if has_clusters:
            controls.method_unless(actions.is_palette(space))
    controls.leave_out()
    if has_clusters:
        controls.cleaning()
    with st.container(horizontal=True):
        code_button.show(partial(actions.code_of, space), [space.item])
        controls.reset()

header.masthead(space)
with st.container(key="pocket"):
    if has_clusters and is_narrow:
        controls.clusters()
with st.container(key="asking"):
    header.camera(space)
    if view != views.CUT_OUT:
        weights.require(space.settings)
with st.container(horizontal=True, vertical_alignment="center", key="views"):
    controls.choice(
        choices.VIEW,
        st.pills,
        options=actions.views_of(space),
        required=True,
        label_visibility="collapsed",
    )
    if view in views.OF_A_START:
        controls.choice(choices.THREE_STARTS, st.toggle)

if view == views.CUT_OUT:
    cutting.show(space)
elif view == views.REGIONS:
    panels.regions(space)
else:
    panels.clusters(space)
