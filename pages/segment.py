import streamlit as st

from kseg.cluster.methods import STARTS
from kseg.output import render
from kseg.ui import cache, choices, components, controls, panels, shell, views, weights, widgets

space = shell.begin(__file__)
item, settings, view = space.item, space.settings, space[choices.VIEW]
with st.sidebar:
    controls.picture()
    with st.container():
        if view != views.REGIONS:
            controls.clusters()
    controls.group_by()
    with st.container():
        if view != views.REGIONS:
            controls.method()
    controls.leave_out()
    if view != views.REGIONS:
        controls.cleaning()
    controls.reset()

widgets.heading("Segment", "What regions does my picture have?")
controls.problems()
with st.container():
    weights.require(settings)
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    controls.choice(choices.VIEW, st.pills, required=True, label_visibility="collapsed", wrap=True)
    three_starts = view not in (views.EACH, views.REGIONS) and controls.choice(
        choices.THREE_STARTS, st.toggle
    )

with st.container(), st.spinner("Segmenting…"):
    if view == views.REGIONS:
        found = cache.regions(item, settings)
    else:
        model = cache.model(item, settings)
        result = cache.result(item, model)

if three_starts:
    for start, slot in zip(
        ("random", "subtractive", "kernel-subtractive"), st.columns(3), strict=True
    ):
        with slot:
            other = cache.result(item, cache.model(item, settings.but(init=start)))
            detail = f"RMSE {other.rmse:.2f}, {other.iterations} iterations"
            widgets.tile(views.drawn(other, view, like=result), STARTS[start].title, detail)
elif view == views.EACH:
    small = cache.result(item, model, cache.THUMBNAIL)
    kept = [index for index in range(model.k) if index not in model.ignored]
    with st.container(key="thumbnails"):
        for index, slot in zip(
            kept, widgets.slots(len(kept), 3 if len(kept) in (1, 2, 3, 5, 6) else 4), strict=True
        ):
            with slot:
                widgets.tile(
                    views.one_cluster(small, index),
                    f"{index + 1}. {model.names[index]}",
                    f"{result.shares[index]:.1%}",
                )
else:
    left, right = st.columns(2)
    with left:
        panels.original(space)
    with right:
        if view == views.REGIONS:
            widgets.tile(
                render.for_screen(render.outlined(cache.picture(item), found.labels)),
                f"{found.k} connected regions",
                "as a person might draw them; k and the start do not apply",
            )
        else:
            widgets.tile(views.drawn(result, view), *panels.caption(result))

left, right = st.columns(2)
if view == views.REGIONS:
    with left:
        panels.region_numbers(item, settings, found)
    with right:
        components.regions_cube(cache.table(item, settings), found.centers)
else:
    with left:
        panels.cluster_numbers(item, result, view == views.MAP)
    with right:
        components.run_cube(cache.scene(item, settings).table, model)
