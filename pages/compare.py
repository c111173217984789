from functools import partial

import streamlit as st

from kseg.segmentation.settings.groups import FEATURES
from kseg.studies import charts, report
from kseg.studies.experiments import GROUPINGS
from kseg.ui import (
    choices,
    code_button,
    comparison,
    components,
    controls,
    shell,
    study_page,
    weights,
    widgets,
)
from kseg.ui.workspace import FEW

space = shell.begin(__file__)
store, by_grouping = space.store, space[choices.COMPARED] == choices.BY_GROUPING
keys = {item.name: key for key, item in store.pictures.items()}


def one_of(names: list[str], label: str, key: str, **options: object) -> str:
    """The name that is picked from a list. A single name needs no control."""
    if len(names) == 1:
        return names[0]
    return controls.local_control(
        st.selectbox, label, key, names[0], options=names, filter_mode=None, **options
    )


with st.sidebar:
    names = [store.pictures[key].name for key in space.in_comparison]
    with st.container():
        if len(names) <= FEW:
            widgets.bound(
                st.multiselect,
                "Pictures",
                "compared",
                names,
                lambda chosen: space.compare([keys[name] for name in chosen]),
                options=list(keys),
            )
        else:
            with_truth = len(store.truths.keys() & space.in_comparison)
            widgets.note(f"{len(names)} pictures, {with_truth} with a truth file.")
            st.button(
                "Remove them all",
                on_click=space.remove_compared,
                type="tertiary",
                icon=":material/delete:",
            )
    is_folder = space.local_state.get("compare a folder", False)
    widgets.many_uploader(
        "Or add your own",
        "upload-more",
        space.upload_to_compare,
        is_folder,
        help="Up to 500. Any .mat files and masks among them are their ground truth.",
        label_visibility="visible",
    )
    controls.local_control(st.toggle, "Whole folders", "compare a folder", False)
    controls.clusters()
    with st.container():
        if not by_grouping:
            controls.group_by()
    controls.method(choose=by_grouping)
    with st.expander("More runs"):
        controls.choice(choices.SEEDS, st.segmented_control, required=True)
        controls.choice(choices.MORE_KS, st.pills, selection_mode="multi", wrap=True)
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
            is_folder,
            help=help,
            label_visibility="visible",
        )
        for key, name in zip(space.in_comparison, names, strict=True):
            if len(names) <= FEW and (truth := store.truths.get(key)):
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
        "The study that proposed kernel-subtractive k-means: six methods at k = 3, ra = 0.5 and "
        "rb = 1.2, on your chosen pictures and as many samples as make three."
    )
    st.button(
        "The published comparison", on_click=space.repeat_the_study, type="primary", help=help
    )
with st.container():
    if by_grouping:
        has_weights = weights.ready()
        methods = [title for title in GROUPINGS if has_weights or GROUPINGS[title] != "things"]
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
if study_page.is_wanted(space):
    study_page.show(space, methods, view)
    st.stop()

with st.container(key="progress"):
    compared = comparison.gather(space, methods, view)
    for name, problem in compared.problems.items():
        st.warning(widgets.plain(f"{name}: {problem}"))
if not compared.rows:
    st.stop()
with st.container(key="thumbnails"):
    comparison.show_grid(compared)

sentences, printed = compared.sentences, compared.beside_the_published
with st.container():
    if printed:
        st.subheader("What holds of the published comparison")
    bullet = "- " if printed else ""
    st.markdown("\n".join(bullet + widgets.plain(line) for line in sentences))
    if printed:
        widgets.table(list(printed[0]), [list(row.values()) for row in printed])
        widgets.note(
            "Each pair is “RMSE” / PSNR on the study's scale; ours is from the mean over the "
            "pictures. The standard scores are below."
        )
with st.container(horizontal=True):
    widgets.download(
        "Table as CSV", "kseg-comparison.csv", partial(report.table_csv, compared.rows)
    )
    components.grid_download("Grid as PNG", "kseg-comparison.png", lambda: compared.grid)
    widgets.download(
        "Report as HTML",
        "kseg-comparison.html",
        partial(
            report.report_html, compared.grid, compared.rows, compared.settings, sentences, printed
        ),
    )
    code_button.show(
        partial(comparison.code_of, space, methods),
        [store.pictures[key] for key in space.in_comparison],
    )

scores, rounds, centers, differences, luck = tabs = controls.tabs(choices.COMPARE_TAB)
if scores.open:
    with scores:
        table = report.score_table(compared.rows)
        widgets.data_table(table)
        caveats = [
            "RMSE and PSNR score colour fidelity, the very thing k-means minimises, so they "
            "favour it."
        ]
        if not compared.has("covering"):
            caveats.append("Add ground truth in the sidebar to score agreement with people.")
        if compared.has_things:
            caveats.append("Seconds are for the fit alone, without the network.")
        widgets.note(" ".join(caveats))
        groups = [
            group for group, members in charts.SCORE_GROUPS.items() if compared.has(members[0])
        ]
        group = controls.choice(choices.CHARTS, st.pills, options=groups, required=True, wrap=True)
        shown = charts.SCORE_GROUPS[group]
        for score, slot in zip(shown, widgets.slots(len(shown), 2), strict=True):
            with slot:
                widgets.chart(charts.score_bars(compared.rows, score), score, charts.SCORES[score])
else:
    with next(tab for tab in tabs if tab.open):
        name = one_of(list(compared.grid), "Picture", "looked-at", width=320)
        item, results = store.pictures[keys[name]], compared.results[name]
        if luck.open:
            settings = compared.settings[name]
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
        elif len(results) < (2 if differences.open else 1):
            st.info("Pick more clustering methods to see this.")
        elif rounds.open:
            widgets.note(
                "Each chart is what its methods make smaller. FCM weights each squared distance by "
                "membership. IFCM has no aim of its own, so it is shown on FCM's and can rise. "
                "EM's surprise is the negative log-likelihood of a pixel. Early rounds work on "
                "rounded colours, so a curve can waver."
            )
            aims = comparison.aims_by_round(item, results)
            for number, (title, slot) in enumerate(
                zip(aims, widgets.slots(len(aims), 2), strict=True)
            ):
                with slot:
                    figure = charts.error_lines(aims[title], title)
                    widgets.chart(figure, f"rounds-{number + 1}", f"{title}, by iteration")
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
                second = pick(
                    choices.RIVAL, options=[method for method in results if method != first]
                )
            image, share = comparison.disagreement(
                item, results[first].model, results[second].model
            )
            with right:
                widgets.tile(
                    image,
                    f"They disagree on {share:.1%} of the pixels",
                    "marked in purple, after pairing the clusters that overlap most",
                )
