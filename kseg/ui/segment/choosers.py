"""What a visitor chooses on Segment: k, the grouping, the view, the start and finer settings."""

import streamlit as st

from kseg.cluster.methods import STARTS
from kseg.ui import choices, controls, views, widgets
from kseg.ui.hosting import host
from kseg.ui.segment import actions
from kseg.ui.workspace import Workspace

_CLUSTERS = "Clusters"
_LAST_OF_CLUSTERS = "last view of clusters"
_IN_PLAIN_WORDS = {
    "random": "any colours, by chance",
    "subtractive": "the commonest colours",
    "kernel-subtractive": "the same, by a curved distance",
    "kmeans++": "by chance, far apart",
}
_GROUPINGS = {
    "color": "Pixels of like colour go together, wherever they are.",
    "place": "Pixels go together if they are alike and near each other.",
    "things": "A neural network tells which parts are the same kind of thing.",
}


def k_and_grouping(space: Workspace, is_explained: bool) -> None:
    """Each in a container of its own, so that neither is rebuilt when the other goes."""
    with st.container(gap=None):
        if actions.shows_clusters(space):
            controls.clusters(has_help=False)
            if is_explained:
                widgets.note("How many groups of pixels to find. At the far left, kseg chooses.")
    with st.container(gap="xsmall", key="grouping"):
        if actions.view_of(space) != views.CUT_OUT:
            controls.group_by(help=None)
            if is_explained:
                widgets.note(_GROUPINGS[space.settings.features])


def folds(space: Workspace) -> None:
    """The settings that few visitors need."""

    def method() -> None:
        if not actions.is_palette(space):
            controls.start()
            controls.method_details()
        if space.settings.uses("space"):
            controls.shading_switch()

    def pixels() -> None:
        controls.background_and_crop()
        if actions.shows_clusters(space):
            controls.cleaning()

    with st.container():
        if actions.shows_clusters(space):
            widgets.fold("Method details", method)
    widgets.fold("Background and cleaning", pixels)


def view(space: Workspace) -> None:
    """The views, and the switch of the one that has several looks."""
    shown = actions.view_of(space)
    is_clusters = shown in views.OF_CLUSTERS
    if is_clusters:
        space.local_state[_LAST_OF_CLUSTERS] = shown

    def choose(title: str) -> None:
        last = space.local_state.get(_LAST_OF_CLUSTERS, views.MAP)
        space[choices.VIEW] = last if title == _CLUSTERS else title

    offered = [views.COLORS, _CLUSTERS, views.REGIONS, views.POSTER]
    if host().has_networks or shown == views.CUT_OUT:
        offered.append(views.CUT_OUT)
    widgets.bound(
        st.pills,
        "View",
        "view",
        _CLUSTERS if is_clusters else shown,
        choose,
        options=offered,
        required=True,
        label_visibility="collapsed",
    )
    with st.container(width="content", key="look"):
        if is_clusters:
            has_features = space.settings.features == "things"
            looks = [look for look in views.OF_CLUSTERS if has_features or look != views.FEATURES]
            controls.choice(
                choices.VIEW,
                st.segmented_control,
                options=looks,
                required=True,
                label_visibility="collapsed",
            )


def _start_label(start: str) -> str:
    return f"**{STARTS[start].title}** :small[{_IN_PLAIN_WORDS[start]}]"


def _what_a_start_is(space: Workspace) -> str:
    refine = space.settings.refine
    if actions.is_palette(space):
        return "that goes back from own colours to centres."
    if refine == "none":
        return "the first guess, with refining switched off."
    method = "k-means" if refine == "kmeans" else refine.upper()
    return f"the first guess, which {method} then improves."


def start(space: Workspace) -> None:
    """The three starts, and any other that is in force."""
    init = space.settings.init
    chosen = init if isinstance(init, str) and not actions.is_palette(space) else None
    st.html(f'<p class="lead"><b>Try a start:</b> {_what_a_start_is(space)}</p>')
    widgets.bound(
        st.segmented_control,
        "Start",
        "start",
        chosen,
        lambda name: space.change(init=name) if name else None,
        options=[name for name in _IN_PLAIN_WORDS if name in (*actions.THREE, chosen)],
        format_func=_start_label,
        label_visibility="collapsed",
    )
    if actions.view_of(space) in views.OF_A_START:
        controls.choice(choices.THREE_STARTS, st.toggle)
