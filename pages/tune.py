from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from kseg.cluster.choosing_k import LARGEST_K, suggest
from kseg.segmentation.settings import DEFAULTS, SPECS
from kseg.studies import charts, experiments, tuning
from kseg.ui import cache, choices, controls, shell, views, widgets

space = shell.begin(__file__)
with st.sidebar:
    controls.picture()
    controls.clusters()
    controls.method()
    controls.leave_out()
    controls.reset()
item, settings = space.item, space.settings.uncleaned
table = cache.table(item, settings)

widgets.heading(
    "Tune", "Which k, radii and kernel should I use? Click one to use it on every page."
)
controls.problems()
count, radii, kernels = controls.tabs(choices.TUNE_TAB)

if count.open:
    with count:
        advice = suggest(table.cloud(settings.space, settings.lightness))
        base = settings if isinstance(settings.init, str) else replace(settings, init=DEFAULTS.init)
        ks = range(1, min(LARGEST_K, len(table)) + 1)
        results = {
            k: cache.segmented(item, replace(base, k=k), 240)
            for k in widgets.each(ks, "Trying each k…")
        }
        current = cache.model(item, settings).k
        st.markdown(f"**Suggested: k = {advice.k}.** {tuning.reasons(advice)}")
        curve = charts.error_by_k(
            {k: result.rmse for k, result in results.items()}, advice.k, current
        )
        widgets.chart(
            curve,
            "by-k",
            "Error against the number of clusters",
            lambda k, _: space.change(k=round(k)),
        )
        with st.container(key="thumbnails"):
            for (k, result), slot in zip(
                results.items(), widgets.slots(len(results), 6), strict=True
            ):
                with slot.container(gap="xxsmall", key=f"choice-{k}"):
                    st.image(
                        views.drawn(result),
                        width="stretch",
                        output_format="PNG",
                        alt=f"The picture in {k} colours",
                    )
                    label = f"k = {k}{' ★' * (k == advice.k)}"
                    st.button(
                        label,
                        key=f"use-{k}",
                        on_click=partial(space.change, k=k),
                        type="primary" if k == current else "secondary",
                        width="stretch",
                    )

if radii.open:
    with radii:
        base = tuning.with_radii(settings)
        with widgets.progress("Trying pairs of radii…") as report:
            found = cache.remembered(
                item, ("radii", base), lambda: tuning.radius_map(table, base, report)
            )
        adopt = partial(space.change, init=base.init)
        with st.container(horizontal=True):
            for name, (ra, rb, error) in found.marks.items():
                label = f"**{name}**: ra {ra:g}, rb {rb:g}, RMSE {error:.2f}"
                st.button(
                    label,
                    key=name,
                    on_click=partial(adopt, ra=ra, rb=rb),
                    type="primary" if name == "Best" else "secondary",
                )
        widgets.chart(
            charts.radius_heat(found),
            "by-radii",
            "Error over ra and rb",
            lambda x, y: adopt(ra=found.ra[round(x)], rb=found.rb[round(y)]),
        )
        widgets.note(
            f"{tuning.radii_verdict(found)} Paler is better. The map is estimated on coarse "
            "cells; the buttons give the whole picture's error. Where the potential runs out, "
            "the remaining starts are simply far-off colours."
        )

if kernels.open:
    with kernels:
        names, sigmas = list(SPECS["kernel"].choices), sorted({*tuning.SIGMAS, settings.sigma})
        base = replace(settings, init="kernel-subtractive")
        pairs = [(kernel, sigma) for kernel in names for sigma in sigmas]
        errors = [
            cache.rmse(item, replace(base, kernel=kernel, sigma=sigma))
            for kernel, sigma in widgets.each(pairs, "Trying kernels…")
        ]
        grid = np.reshape(errors, (len(names), len(sigmas)))
        verdict = experiments.verdict(
            {name.capitalize(): row.min() for name, row in zip(names, grid, strict=True)}
        )
        st.markdown(f"Each at its best sigma: {verdict}")
        heat = charts.kernel_heat(
            names,
            sigmas,
            grid,
            (settings.kernel, settings.sigma) if settings.uses("kernel") else None,
        )
        widgets.chart(
            heat,
            "by-kernel",
            "Error for each kernel and sigma",
            lambda x, y: space.change(
                init=base.init, kernel=names[round(y)], sigma=sigmas[round(x)]
            ),
        )
        if "auto" in (settings.ra, settings.rb):
            widgets.note(
                "Automatic radii adapt to each kernel, which hides most differences. Type ra and "
                "rb under Method details to see them."
            )
