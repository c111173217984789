from dataclasses import replace
from functools import partial

import streamlit as st

from kseg.output import export
from kseg.studies import charts, experiments, published, report
from kseg.studies.experiments import METHODS, REGIONS, SIX
from kseg.ui import cache, comparison, components, controls, shell, views, widgets, workspace
from kseg.ui.samples import SAMPLES

shell.begin(__file__)
space = workspace.current()
st.session_state.setdefault("methods", list(SIX))


def add_picture(name: str, data: bytes) -> None:
    if key := space.add(name, data):
        # The first picture of one's own takes the sample's place.
        space.compare(
            [
                *(
                    old
                    for old in space.in_comparison
                    if len(space.in_comparison) > 1 or old not in SAMPLES
                ),
                key,
            ]
        )


def repeat_the_study() -> None:
    space.settings, st.session_state["methods"] = published.SETTINGS, list(SIX)
    space.compare(list(dict.fromkeys([*space.in_comparison, *SAMPLES]))[:3])


def add_truth(key: str, name: str, data: bytes) -> None:
    truth = space.item_for(name, data)
    if problem := comparison.truth_problem(space.pictures[key], truth):
        space.problems.append(problem)
    else:
        space.truths[key] = truth


with st.sidebar:
    keys = {item.name: key for key, item in space.pictures.items()}
    items = [space.pictures[key] for key in space.in_comparison]
    names = [item.name for item in items]
    widgets.bound(
        st.multiselect,
        "Pictures",
        "compared",
        names,
        lambda chosen: space.compare([keys[name] for name in chosen]),
        options=list(keys),
        max_selections=workspace.MOST_COMPARED,
    )
    widgets.uploader("Or add your own", "upload-more", add_picture, accept_multiple_files=True)
    controls.clusters()
    controls.method(choose=False)
    controls.leave_out()
    with st.expander("Ground truth"):
        target = keys[
            st.selectbox("For the picture", names, filter_mode=None) if len(names) > 1 else names[0]
        ]
        help = (
            "People's segmentation of the picture: a Berkeley .mat file, or a PNG with one flat "
            "colour or number for each segment."
        )
        widgets.uploader("Ground-truth file", "truth", partial(add_truth, target), help=help)
        if target in space.truths:
            widgets.note(f"Using {space.truths[target].name}.")
            st.button("Remove it", on_click=space.truths.__delitem__, args=(target,))
    controls.reset()
settings = space.for_experiments

widgets.heading("Compare", "Which method does best here, and where do they differ?")
controls.problems()
everything = [*METHODS, REGIONS]
picked = st.pills(
    "Methods",
    everything,
    selection_mode="multi",
    key="methods",
    label_visibility="collapsed",
    persist_state="session",
    wrap=True,
)
methods = [method for method in everything if method in picked]
with st.container(horizontal=True, horizontal_alignment="distribute"):
    help = "The cluster map gives matching clusters the same colour in every method."
    view = st.segmented_control(
        "View",
        [views.COLORS, views.MAP],
        default=views.COLORS,
        required=True,
        label_visibility="collapsed",
        help=help,
    )
    help = (
        "The six methods at k = 3, ra = 0.5 and rb = 1.2, on your chosen pictures and as many "
        "samples as make three."
    )
    st.button("The published comparison", on_click=repeat_the_study, type="primary", help=help)
if not methods:
    st.info("Pick at least one method.")
    st.stop()

found = comparison.gather(items, methods, settings, view, space.truths)
errors = {(row["picture"], row["method"]): f"RMSE {row['rmse']:.2f}" for row in found.rows}
with st.container(key="thumbnails"):
    for name, tiles in found.grid.items():
        across = len(tiles) if len(items) > 1 or len(tiles) < 4 else 4 + (len(tiles) > 8)
        for (title, image), slot in zip(
            tiles.items(), widgets.slots(len(tiles), max(across, 2)), strict=True
        ):
            with slot:
                widgets.tile(
                    image, name if title == "Original" else title, errors.get((name, title), "")
                )

is_published = comparison.is_published(settings, methods)
sentences = found.sentences(is_published)
printed = published.side_by_side(found.mean_rmse) if is_published else []
if is_published:
    st.subheader("What holds of the published comparison")
st.markdown("\n".join(f"{'- ' * is_published}{sentence}" for sentence in sentences))
if is_published:
    widgets.table(list(printed[0]), [list(row.values()) for row in printed])
    widgets.note(
        "Each pair is “RMSE” / PSNR on the study's scale; ours is from the mean over the "
        "pictures. The standard scores are below."
    )
with st.container(horizontal=True):
    widgets.download(
        "Table as CSV",
        "kseg-comparison.csv",
        lambda: export.csv_bytes(
            report.score_table(found.rows).round(4).fillna("").to_dict("records")
        ),
    )
    widgets.download("Grid as PNG", "kseg-comparison.png", partial(report.grid_png, found.grid))
    widgets.download(
        "Report as HTML",
        "kseg-comparison.html",
        partial(report.report_html, found.grid, found.rows, settings, sentences, printed),
    )

titles = ["Scores", "Error by iteration", "Centres", "Disagreement", "Luck of random starts"]
scores, rounds, centers, differences, luck = tabs = st.tabs(
    titles, key="compare-tab", on_change="rerun"
)
if scores.open:
    with scores:
        table = report.score_table(found.rows)
        widgets.data_table(table)
        widgets.note(
            "RMSE and PSNR score colour fidelity, the very thing k-means minimises, so they "
            "favour it. Add ground truth in the sidebar to score agreement with people."
        )
        groups = {
            "RMSE and PSNR": ["rmse", "psnr"],
            "Iterations and time": ["iterations", "seconds"],
        }
        if "PRI" in table:
            groups["Agreement with people"] = ["pri", "vi", "covering"]
        shown = groups[
            st.pills("Charts", list(groups), default=next(iter(groups)), required=True, wrap=True)
        ]
        for score, slot in zip(shown, widgets.slots(len(shown), 2), strict=True):
            with slot:
                widgets.chart(charts.score_bars(found.rows, score), score, charts.SCORES[score])
else:
    with next(tab for tab in tabs if tab.open):
        item = (
            space.pictures[keys[st.selectbox("Picture", names, filter_mode=None, width=320)]]
            if len(items) > 1
            else items[0]
        )
        results = found.results[item.name]
        if luck.open:
            base = replace(settings, init="random", refine="kmeans", seed=0)
            by_seed = comparison.seed_errors(item, base)
            marks = {
                method: cache.rmse(item, experiments.settings_for(method, settings))
                for method in experiments.REPEATABLE
            }
            st.markdown(experiments.luck_verdict(by_seed, marks[experiments.REPEATABLE[0]]))
            widgets.chart(
                charts.luck(by_seed, marks), "luck", "The error from each of 100 random starts"
            )
            for title, error, slot in zip(
                ("Luckiest", "Unluckiest"), (min(by_seed), max(by_seed)), st.columns(2), strict=True
            ):
                with slot:
                    seed = by_seed.index(error)
                    widgets.tile(
                        views.drawn(cache.segmented(item, replace(base, seed=seed))),
                        title,
                        f"seed {seed}, RMSE {error:.2f}",
                    )
        elif len(results) < 1 + bool(differences.open):
            st.info("Pick more clustering methods to see this.")
        elif rounds.open:
            by_round = {
                method: comparison.error_by_round(item, results[method])
                for method in widgets.each(list(results), "Scoring each round…")
            }
            widgets.chart(
                charts.error_lines(by_round), "rounds", "Each method's error by iteration"
            )
            widgets.note(
                "Only k-means aims at this error. The others aim elsewhere, so theirs can rise."
            )
        elif centers.open:
            components.methods_cube(
                cache.table(item, settings),
                {method: result.model for method, result in results.items()},
            )
        else:
            choices, (left, right) = list(results), st.columns([1, 2])
            first = left.selectbox("This method", choices, len(choices) - 1, filter_mode=None)
            others = [method for method in choices if method != first]
            second = left.selectbox(
                "Against this one",
                others,
                others.index("EM") if "EM" in others else 0,
                filter_mode=None,
            )
            image, share = comparison.disagreement(
                item, *(cache.result(item, results[method].model) for method in (first, second))
            )
            with right:
                widgets.tile(
                    image,
                    f"They disagree on {share:.1%} of the pixels",
                    "marked in purple, after matching their clusters",
                )
