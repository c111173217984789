from dataclasses import replace
from functools import partial
from html import escape

import streamlit as st

from kseg.cluster.methods import STARTS
from kseg.output import export, records, render
from kseg.segmentation.model_file import model_json
from kseg.ui import cache, choices, classes, components, controls, shell, views, widgets
from kseg.ui.samples import SAMPLES

space = shell.begin(__file__)
with st.sidebar:
    controls.picture()
    controls.clusters()
    controls.method()
    controls.leave_out()
    controls.cleaning()
    controls.reset()
item, settings = space.item, space.settings

widgets.heading("Segment", "What regions does my picture have?")
controls.problems()
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    view = controls.choice(
        choices.VIEW, st.pills, required=True, label_visibility="collapsed", wrap=True
    )
    three_starts = view not in (views.EACH, views.REGIONS) and controls.choice(
        choices.THREE_STARTS, st.toggle
    )

with st.container(), st.spinner("Segmenting…"):
    model = space.describe(cache.model(item, settings))
    result = cache.result(item, model)

if three_starts:
    for start, slot in zip(
        ("random", "subtractive", "kernel-subtractive"), st.columns(3), strict=True
    ):
        with slot:
            other = cache.result(
                item, space.describe(cache.model(item, replace(settings, init=start)))
            )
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
        if settings.background is None:
            widgets.tile(
                cache.original(item), "Original", "{} × {} pixels".format(*result.picture.size)
            )
        else:
            components.picker(
                cache.original(item),
                "Pick the background",
                lambda at: space.change(background=result.picture.color_at(*at)),
            )
            widgets.note("Click the background in the picture to leave out its colour.")
    with right:
        if view == views.REGIONS:
            with st.spinner("Finding regions…"):
                image, count = views.regions(item, settings)
            widgets.tile(
                image,
                f"{count} connected regions",
                "as a person might draw them; k and the start do not apply",
            )
        else:
            radii = f"ra = {result.ra:g}, rb = {result.rb:g}" if result.ra else ""
            radii += " (as set under Method details)" * (
                bool(radii) and (settings.ra, settings.rb) != ("auto", "auto")
            )
            title = (
                f"{model.k} "
                f"cluster{'s' * (model.k > 1)}{', chosen for you' * (settings.k == 'auto')}"
            )
            widgets.tile(views.drawn(result, view), title, radii)

left, right = st.columns(2)
with left:
    with st.container(horizontal=True, gap="medium"):
        st.metric(
            "RMSE",
            f"{result.rmse:.2f}",
            help="How far a pixel typically is from its centre, in levels of 255.",
            width="content",
        )
        st.metric(
            "PSNR",
            f"{result.psnr:.1f} dB".replace("inf dB", "∞"),
            help="The same error in decibels. Higher is better.",
            width="content",
        )
        st.metric("Iterations", result.iterations, help="Rounds of refinement.", width="content")
        st.metric(
            "Time",
            f"{1000 * model.seconds:.0f} ms",
            help="To choose the starts and refine them.",
            width="content",
        )
    widgets.palette(result, render.distinct_colors(model.k) if view == views.MAP else None)
    credit = [f"Photo: {SAMPLES[item.key].credit}."] if item.key in SAMPLES else []
    widgets.note(" ".join([widgets.denominator(result), *result.notes, *credit]))
    with st.container(horizontal=True, gap="xsmall"):

        def offer(kind: str) -> None:
            title, ending = export.EXPORTS[kind][:2]
            widgets.download(
                title,
                f"{export.stem(item.name)}-{ending}",
                partial(cache.exported, item, model, kind),
                help=f"Downloads {ending}, from the full-size picture.",
            )

        for kind in list(export.EXPORTS)[:3]:
            offer(kind)
        with st.popover("More"):
            for kind in list(export.EXPORTS)[3:]:
                offer(kind)
            widgets.download("Model, to use again", "kseg-model.json", partial(model_json, model))
with right:
    components.run_cube(cache.table(item, settings), model)

if (measuring := controls.fold(choices.MEASURING)).open:
    with measuring:
        classes.editor(model)
        classes.scale()
        with_pieces = controls.choice(choices.PIECES, st.toggle,
            help="A piece is a connected patch. Clean the regions first, or every speck counts.",
        )
        with st.spinner("Counting…"):
            rows = cache.class_pieces(item, model) if with_pieces else records.class_rows(result)
        header = ["Class", *(title.capitalize() for title in next(iter(rows.values())))]
        widgets.table(
            header,
            [[escape(name), *map(widgets.number, row.values())] for name, row in rows.items()],
        )
