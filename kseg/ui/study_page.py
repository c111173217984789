"""Compare with many pictures, seeds or values of k: statistics, in place of a tile for each run."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from kseg.lesson import code
from kseg.reading.decoding import pixel_count
from kseg.studies import comparing, study_charts, study_report
from kseg.studies.comparing import Case, Design, Outcome, Study
from kseg.studies.report import HEADINGS
from kseg.studies.summary import summarize
from kseg.ui import cache, choices, code_button, comparison, controls, widgets
from kseg.ui.hosting import host
from kseg.ui.workspace import FEW, Workspace

_OPENED = "opened picture"
_has_processes = threading.Lock()


def is_wanted(space: Workspace) -> bool:
    """Whether there are too many runs to show each."""
    return (
        len(space.in_comparison) > FEW or space[choices.SEEDS] > 1 or bool(space[choices.MORE_KS])
    )


def cases_of(space: Workspace, methods: Sequence[str]) -> list[Case]:
    """The compared pictures, in the order of their names."""
    pictures, truths, cases = space.store.pictures, space.store.truths, []
    for key in sorted(space.in_comparison, key=lambda key: pictures[key].name):
        settings = space.settings_of(key).uncleaned
        settings = settings.but(init=space.shared.init)
        ks = tuple(dict.fromkeys([settings.k, *space[choices.MORE_KS]]))
        design, truth = Design(settings, tuple(methods), ks, space[choices.SEEDS]), truths.get(key)
        cases.append(
            Case(pictures[key], design, truth.file if truth else None, truth.name if truth else "")
        )
    return cases


@contextmanager
def _processes_for(cases: Sequence[Case]) -> Iterator[int]:
    """How many there is memory for. One study at a time has them, and any other uses threads."""
    largest = max((pixel_count(case.item.file) for case in cases), default=0)
    if not _has_processes.acquire(blocking=False):
        yield 0
        return
    try:
        yield host().processes_for(largest)
    finally:
        _has_processes.release()


def _study(space: Workspace, cases: Sequence[Case]) -> Study:
    """Each picture's outcome is kept, so a run that a click cuts short goes on where it stopped."""
    keys = [
        (
            space.store.owner,
            Outcome,
            item.cache_key,
            design,
            None if truth is None else space.store.truths[item.key].key,
        )
        for item, design, truth, _ in cases
    ]
    done = [cache.STORE.peek(key) for key in keys]
    missing = [number for number, outcome in enumerate(done) if outcome is None]
    with widgets.progress(f"Comparing the methods on {len(cases):,} pictures…") as report:
        waiting = [cases[number] for number in missing]
        with _processes_for(waiting) as most:
            for count, outcome in enumerate(comparing.outcomes(waiting, most_processes=most)):
                cache.STORE.put(keys[missing[count]], outcome)
                done[missing[count]] = outcome
                report(1 - (len(missing) - count - 1) / len(cases))
    return Study.of(cases, done)


def _chart(space: Workspace, figure: Any, key: str, alt: str, names: Sequence[str]) -> None:
    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            if (number := point.get("customdata")) in range(len(names)):
                space.local_state[_OPENED] = names[number]

    widgets.chart(figure, key, alt, on_select=clicked, selection_mode="points")


def _side_by_side(
    space: Workspace, cases: Sequence[Case], k: int | str, view: str
) -> comparison.Comparison:
    shown = comparison.Comparison()
    for item, design, _, _ in cases:
        shown.add(
            item, design.settings.but(k=k), design.methods, view, space.store.truths.get(item.key)
        )
    comparison.show_grid(shown, may_wrap=False)
    return shown


def code_of(cases: Sequence[Case], against: str) -> code.Code:
    """That makes the scores and the summary."""
    files = [code_button.as_file(case.item).name for case in cases]
    return code.studying(files, [case.truth_name for case in cases], cases[0].design, against)


def show(space: Workspace, methods: Sequence[str], view: str) -> None:
    """The verdict, the table, the charts, and the pictures that matter most."""
    cases = cases_of(space, methods)
    by_name, designs = {case.item.name: case for case in cases}, [case.design for case in cases]
    with st.container(key="progress"):
        study = _study(space, cases)
        if study.trouble:
            st.warning(widgets.plain(study.trouble))
    with st.container(horizontal=True):
        pick = partial(controls.choice, widget=st.selectbox, filter_mode=None, width=240)
        against = pick(choices.AGAINST, options=list(methods))
        offered = [name for name in choices.SCORE.options if name in study.scores]
        score = pick(choices.SCORE, options=offered, format_func=HEADINGS.get)
        k, *more_ks = designs[0].ks
        if more_ks:
            k = controls.local_control(
                st.segmented_control, "Show k =", "shown k", k, options=designs[0].ks, required=True
            )
    table = summarize(study.scores, against)
    scores: pd.DataFrame = study.scores[study.scores["k"] == k]
    of_k, names = table[table["k"] == k], list(scores["picture"].unique())
    st.markdown(
        "\n".join(
            f"- {widgets.plain(line)}" for line in study_report.sentences(scores, of_k, designs)
        )
    )
    widgets.data_table(study_report.for_reading(of_k, score))
    widgets.note(
        f"{study_report.METHOD} Below, the bar under the points is their mean and interval."
    )
    buttons = st.container(horizontal=True)

    charts = {"differences": study_charts.differences(scores, of_k, score)} if methods[1:] else {}
    if "covering" in scores:
        charts["agreement"] = study_charts.error_against_agreement(scores)
    for (key, figure), slot in zip(
        charts.items(), widgets.slots(len(charts), max(1, len(charts))), strict=True
    ):
        with slot:
            _chart(space, figure, key, "A point for each picture", names)
    opened = controls.local_control(
        st.selectbox,
        "Click a point, or choose a picture, to see it side by side",
        _OPENED,
        None,
        options=names,
        index=None,
        width=420,
    )
    with st.container(key="thumbnails-opened"):
        if opened:
            _side_by_side(space, [by_name[opened]], k, view)
    st.subheader("Where the methods differ most", anchor=False)
    widgets.note(f"At k = {k}, and with seed {designs[0].settings.seed} where a method uses one.")
    with st.container(key="thumbnails"):
        shown = _side_by_side(
            space, [by_name[name] for name in study_charts.most_different(scores)], k, view
        )
    with buttons:
        widgets.download(
            "Scores as CSV", study_report.SCORES_NAME, partial(study_report.scores_csv, study)
        )
        widgets.download(
            "Summary as CSV",
            study_report.SUMMARY_NAME,
            partial(study_report.summary_csv, table, designs[0]),
        )
        report = partial(study_report.report_html, study, table, designs, shown.grid)
        widgets.download("Report as HTML", study_report.REPORT_NAME, report)
        code_button.show(partial(code_of, cases, against), [case.item for case in cases])
