from functools import partial

import streamlit as st

from kseg.segmentation.settings.groups import FEATURES
from kseg.studies import charts, report
from kseg.studies.experiments import GROUPINGS
from kseg.ui import choices, comparison, components, controls, shell, weights, widgets
from kseg.ui.workspace import MOST_COMPARED

space = shell.begin(__file__)
store, by_grouping = space.store, space[choices.COMPARED] == choices.BY_GROUPING
keys = {item.name: key for key, item in store.pictures.items()}


def one_of(names: list[str], label: str, key: str, **options: object) -> str:
    if len(names) == 1:
        return names[0]
    return controls.local_control(
        st.selectbox, label, key, names[0], options=names, filter_mode=None, **options
    )


with st.sidebar:
    names = [store.pictures[key].name for key in space.in_comparison]
    widgets.bound(
        st.multiselect,
        "Pictures",
        "compared",
        names,
        lambda chosen: space.compare([keys[name] for name in chosen]),
        options=list(keys),
        max_selections=MOST_COMPARED,
    )
    widgets.uploader(
        "Or add your own", "upload-more", space.upload_to_compare, accept_multiple_files=True
    )
    controls.clusters()
    with st.container():
        if not by_grouping:
            controls.group_by()
    controls.method(choose=by_grouping)
    controls.leave_out()
    with st.expander("Ground truth"):
        help = (
            "People's segmentation of a picture: a Berkeley .mat file, or a PNG with one flat "
            "colour or number for each segment. Each goes to the picture of its name."
        )
        widgets.many_uploader(
            "Ground-truth files",
            "truth",
            space.upload_truths,
            help=help,
            label_visibility="visible",
        )
        for key, name in zip(space.in_comparison, names, strict=True):
            if truth := store.truths.get(key):
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    widgets.note(f"{name}: {truth.name}")
                    st.button(
                        "Remove",
                        key=f"remove-truth-{key}",
                        on_click=store.set_truth,
                        args=(key, None),
                        type="tertiary",
                    )
    controls.reset()

widgets.heading("Compare", "Which method does best here, and where do they differ?")
controls.problems()
with st.container(horizontal=True, horizontal_alignment="distribute"):
    controls.choice(
        choices.COMPARED, st.segmented_control, required=True, label_visibility="collapsed"
    )
    view = controls.choice(
        choices.COMPARE_VIEW,
        st.segmented_control,
        required=True,
        label_visibility="collapsed",
        help="The cluster map gives clusters that overlap most the same colour in every method.",
    )
    help = (
        "The six methods at k = 3, ra = 0.5 and rb = 1.2, on your chosen pictures and as many "
        "samples as make three."
    )
    st.button(
        "The published comparison", on_click=space.repeat_the_study, type="primary", help=help
    )
with st.container():
    if by_grouping:
        methods = list(GROUPINGS)[: 2 + weights.ready()]
    else:
        methods = controls.choice(
            choices.COMPARED_METHODS,
            st.pills,
            selection_mode="multi",
            label_visibility="collapsed",
            wrap=True,
        )
        weights.require(space.settings)
if not methods:
    st.info("Pick at least one method.")
    st.stop()

with st.container(key="progress"):
    found = comparison.gather(space, methods, view)
    for name, problem in found.problems.items():
        st.warning(widgets.plain(f"{name}: {problem}"))
if not found.rows:
    st.stop()
errors = found.captions
with st.container(key="thumbnails"):
    for name, tiles in found.grid.items():
        across = len(tiles) if len(found.grid) > 1 or len(tiles) < 4 else 4 + (len(tiles) > 8)
        for (title, image), slot in zip(
            tiles.items(), widgets.slots(len(tiles), max(across, 2)), strict=True
        ):
            with slot:
                widgets.tile(
                    image, name if title == "Original" else title, errors.get((name, title), "")
                )

sentences, printed = found.sentences, found.beside_the_published
with st.container():
    if printed:
        st.subheader("What holds of the published comparison")
    st.markdown("\n".join("- " * bool(printed) + widgets.plain(line) for line in sentences))
    if printed:
        widgets.table(list(printed[0]), [list(row.values()) for row in printed])
        widgets.note(
            "Each pair is “RMSE” / PSNR on the study's scale; ours is from the mean over the "
            "pictures. The standard scores are below."
        )
with st.container(horizontal=True):
    widgets.download("Table as CSV", "kseg-comparison.csv", partial(report.table_csv, found.rows))
    components.grid_download("Grid as PNG", "kseg-comparison.png", found.grid)
    widgets.download(
        "Report as HTML",
        "kseg-comparison.html",
        partial(report.report_html, found.grid, found.rows, found.settings, sentences, printed),
    )

scores, rounds, centers, differences, luck = tabs = controls.tabs(choices.COMPARE_TAB)
if scores.open:
    with scores:
        table = report.score_table(found.rows)
        widgets.data_table(table)
        widgets.note(
            "RMSE and PSNR score colour fidelity, the very thing k-means minimises, so they "
            "favour it."
            + " Add ground truth in the sidebar to score agreement with people."
            * (not found.has("covering"))
            + " Seconds are for the fit alone, without the network." * found.has_things
        )
        groups = [group for group, own in charts.SCORE_GROUPS.items() if found.has(own[0])]
        group = controls.choice(choices.CHARTS, st.pills, options=groups, required=True, wrap=True)
        shown = charts.SCORE_GROUPS[group]
        for score, slot in zip(shown, widgets.slots(len(shown), 2), strict=True):
            with slot:
                widgets.chart(charts.score_bars(found.rows, score), score, charts.SCORES[score])
else:
    with next(tab for tab in tabs if tab.open):
        name = one_of(list(found.grid), "Picture", "looked-at", width=320)
        item, results = store.pictures[keys[name]], found.results[name]
        if luck.open:
            settings = found.settings[name]
            if settings.features == "things" and not weights.are_here():
                settings = settings.but(features="color")
            study = comparison.luck(item, settings)
            st.markdown(study.verdict)
            if by_grouping:
                title = FEATURES[settings.features]
                widgets.note(f"These runs group by {title.lower()}.")
            figure = charts.luck(study.by_seed, study.repeatable)
            widgets.chart(figure, "luck", "The error from each of 100 random starts")
            for tile, slot in zip(study.extremes, st.columns(2), strict=True):
                with slot:
                    widgets.tile(*tile)
        elif len(results) < 1 + bool(differences.open):
            st.info("Pick more clustering methods to see this.")
        elif rounds.open:
            figure = charts.error_lines(comparison.errors_by_round(item, results))
            widgets.chart(figure, "rounds", "Each method's error by iteration")
            widgets.note(
                "Only k-means on colour aims at this error. The others aim elsewhere, so theirs "
                "can rise."
            )
        elif centers.open:
            components.methods_cube(
                item,
                {method: result.model for method, result in results.items()},
            )
        else:
            left, right = st.columns([1, 2])
            with left:
                pick = partial(controls.choice, widget=st.selectbox, filter_mode=None)
                first = pick(choices.METHOD, options=list(results))
                second = pick(choices.RIVAL, options=[one for one in results if one != first])
            image, share = comparison.disagreement(
                item, results[first].model, results[second].model
            )
            with right:
                widgets.tile(
                    image,
                    f"They disagree on {share:.1%} of the pixels",
                    "marked in purple, after pairing the clusters that overlap most",
                )
