from functools import partial

import streamlit as st

from kseg.studies import compression, tuning, tuning_charts
from kseg.ui import cache, choices, code_button, controls, shell, sweeps, views, weights, widgets
from kseg.ui.error_map import Axis, error_curve, error_map
from kseg.ui.segment import actions
from kseg.ui.segment.making import CENTERS

space = shell.begin(__file__)
is_palette = actions.is_palette(space)
with st.sidebar:
    controls.picture()
    controls.clusters()
    controls.group_by()
    with st.container():
        controls.method_unless(is_palette)
    controls.leave_out()
    with st.container(horizontal=True):
        code_button.show(partial(sweeps.code_of, space), [space.item])
        controls.reset()
item, settings = space.item, space.settings.uncleaned

widgets.heading(
    "Tune", "Which k, radii and kernel should I use? Click one to use it on every page."
)
controls.problems()
with st.container():
    weights.require(settings)
    if settings.features != "color":
        widgets.note("RMSE scores colours alone, so here it is only a rough guide: trust your eye.")
count, radii, kernels, sizes = controls.tabs(choices.TUNE_TAB)

if count.open:
    with count:
        results, advice = sweeps.by_k(space), cache.suggestion(item, settings)
        current = advice.k if isinstance(settings.k, str) else settings.k
        st.markdown(f"**Suggested: k = {advice.k}.** {tuning.reasons(advice)}")
        if is_palette:
            widgets.note("The errors are those of the picture's own colours, as on Segment.")
        errors = {k: result.rmse for k, result in results.items()}
        error_curve(errors, advice.k, current, lambda k: space.change(k=k))
        with st.container(key="thumbnails"):
            for (k, result), slot in zip(
                results.items(), widgets.slots(len(results), 6), strict=True
            ):
                with slot.container(gap="xxsmall", key=f"choice-{k}"):
                    st.image(
                        views.drawn(result),
                        width="stretch",
                        output_format="PNG",
                        alt=f"The picture in {k} clusters",
                    )
                    st.button(
                        f"k = {k} ★" if k == advice.k else f"k = {k}",
                        key=f"use-{k}",
                        on_click=partial(space.change, k=k),
                        type="primary" if k == current else "secondary",
                        width="stretch",
                    )
        if advice.widths:
            st.markdown(
                "**Do the clusters stand apart?** A pixel's silhouette is near 1 deep inside its "
                "cluster, and 0 halfway to the next. kseg looks for the most clusters that are all "
                "above the line, or above half of it at a sharp knee, with none tiny or close to "
                "another."
            )
            figure = tuning_charts.silhouettes(advice)
            widgets.chart(figure, "silhouettes", "Each cluster's silhouette at each k")

elif sizes.open:
    with sizes:
        colors, jpegs = sweeps.by_file_size(item, settings)
        st.markdown(compression.verdict(colors, jpegs, cache.wanted_k(item, settings)))
        left, right = st.columns([3, 2], gap="large")
        with left:
            widgets.chart(
                tuning_charts.file_sizes(colors, jpegs), "file-size", "PSNR against bits a pixel"
            )
        with right:
            widgets.table(
                ["File", "kB", "Bits a pixel", "PSNR (dB)"],
                [
                    [
                        file.title,
                        f"{file.size / 1000:.1f}",
                        f"{file.bits:.2f}",
                        f"{file.psnr:.1f}".replace("inf", "no loss"),
                    ]
                    for file in (*colors, *jpegs)
                ],
            )
        height, width = cache.picture(item).pixels.shape[:2]
        widgets.note(
            f"These are real files of the whole picture at {width} by {height} pixels, clustered "
            f"by colour. Unpacked, it takes {3 * width * height / 1000:,.0f} kB."
        )

elif is_palette:
    with radii if radii.open else kernels:
        st.info("The picture's own colours, chosen on Segment, have no start to tune.")
        st.button("Use the centres instead", on_click=actions.choose_paint, args=(space, CENTERS))

elif radii.open:
    with radii:
        radius_map = sweeps.by_radii(item, settings)
        with st.container(horizontal=True):
            for name, (ra, rb, error) in radius_map.marks.items():
                # Automatic radii that are only current stay automatic.
                changes = (
                    {"init": radius_map.settings.init}
                    if name == "Current"
                    else radius_map.changes(ra, rb)
                )
                st.button(
                    f"**{name}**: ra {ra:g}, rb {rb:g}, RMSE {error:.2f}",
                    key=name,
                    on_click=partial(space.change, **changes),
                    type="primary" if name == "Best" else "secondary",
                )
        error_map(
            "by-radii",
            Axis("Neighbourhood radius, ra", radius_map.ra),
            Axis("Flattening radius, rb", radius_map.rb),
            radius_map.rmse,
            radius_map.marked_cells,
            lambda x, y: space.change(**radius_map.changes(radius_map.ra[x], radius_map.rb[y])),
        )
        widgets.note(
            f"{tuning.radii_verdict(radius_map)} Paler is better. The map is estimated on coarse "
            "cells; the buttons give the whole picture's error. Where the potential runs out, "
            "the remaining starts are simply far-off colours."
        )

else:
    with kernels:
        grid = sweeps.by_kernel(item, settings)
        st.markdown(grid.verdict)
        if (shown := grid.shown) is not None:
            error_map(
                "by-kernel",
                Axis("Kernel width, sigma", grid.sigmas),
                Axis("Kernel", [kernel.capitalize() for kernel in grid.kernels]),
                shown,
                {"Current": grid.cells_of(settings)},
                lambda x, y: space.change(**grid.changes(x, y)),
            )
        if "auto" in (settings.ra, settings.rb):
            widgets.note(
                "Automatic radii adapt to each kernel, which hides most differences. Type ra and "
                "rb under Method details to see them."
            )
