"""Step 4: each picture's treatment and date, and the figure."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from kseg.project import actions
from kseg.project.dates import AmbiguousDateError
from kseg.project.figure import figure_bytes
from kseg.project.groups import Groups, Summary
from kseg.project.report import Report
from kseg.reading.sheets import MOST_BYTES
from kseg.support.errors import ProjectError
from kseg.support.words import listed
from kseg.ui import cache, choices, widgets
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.step_check import cautions
from kseg.ui.widgets import bound

_ORDERS = {True: "Day first", False: "Month first"}


def _adopt(context: MeasureContext, name: str, value: Any) -> None:
    context.do("Change the groups", actions.with_grouping, **{name: value})


def _field_chooser(context: MeasureContext, groups: Groups, name: str, field: str) -> None:
    titles = {"": "None"} | {
        field: f"{field} ({listed(list(dict.fromkeys(filter(None, texts))), 3):.60})"
        for field, texts in groups.fields.items()
    }
    bound(
        st.selectbox,
        f"{name.capitalize()} from",
        f"{name}-field",
        field,
        partial(_adopt, context, name),
        options=list(titles),
        format_func=titles.get,
        filter_mode=None,
    )


def _controls(context: MeasureContext, report: Report) -> None:
    groups, grouping = report.groups, context.project.grouping
    _field_chooser(context, groups, "treatment", groups.treatment_field)
    _field_chooser(context, groups, "date", groups.date_field)
    with st.container():
        if grouping.is_day_first is not None or isinstance(groups.problem, AmbiguousDateError):
            bound(
                st.segmented_control,
                "The dates have the",
                "date-order",
                grouping.is_day_first,
                partial(_adopt, context, "is_day_first"),
                options=list(_ORDERS),
                format_func=_ORDERS.get,
            )
    if report.quantity:
        adopt = partial(_adopt, context, "quantity")
        options = report.quantities
        bound(st.selectbox, "Show", "quantity", report.quantity, adopt, options=options)
    help = "CSV or Excel, with the pictures' names in one column and a treatment or date in others."
    widgets.uploader(
        "Or add a sheet of groups",
        "sheet-file",
        context.space.open_sheet,
        help=help,
        max_upload_size=MOST_BYTES // 10**6,
    )
    if grouping.sheet:
        widgets.note(f"Using {grouping.sheet_name}.")
        forget = partial(actions.with_sheet, sheet=(), name="")
        context.button("Remove the sheet", forget, type="tertiary", icon=":material/delete:")


@cache.STORE.cached
def _svg(owner: str, groups: tuple[Summary, ...], quantity: str) -> str:
    return figure_bytes(groups, quantity, "svg").decode()


def figure_downloads(context: MeasureContext) -> None:
    """As SVG and as PNG."""
    with st.container(horizontal=True, gap="xsmall"):
        for kind in "svg", "png":
            widgets.download(
                f"Figure as {kind.upper()}",
                context.file_name(f"figure.{kind}"),
                partial(lambda kind: context.latest().report.figure(kind), kind),
            )


def _cell(value: str | float | None) -> str:
    """To four significant digits."""
    if isinstance(value, float):
        return np.format_float_positional(value, 4, fractional=False, trim="-")
    return widgets.number(value or "")


def _figure(context: MeasureContext, report: Report) -> None:
    groups, summaries = report.groups, report.summaries(report.quantity)
    if groups.problem:
        raise groups.problem
    if not summaries:
        raise ProjectError("No picture has both a measurement and a group.")
    with st.container(key="figure"):
        svg = _svg(context.owner, tuple(summaries), report.quantity)
        st.image(svg, width="stretch", alt="Each group's pictures, mean and interval")
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        figure_downloads(context)
        context.next_button(choices.DOWNLOAD)
    if names := report.left_out_of_figure:
        st.warning(f"Not shown, for want of a group or a value: {widgets.plain(listed(names))}.")
    rows = report.group_rows([report.quantity])
    columns = list(rows[0])[1:]
    cells = [[_cell(row[n]) for n in columns] for row in rows]
    widgets.table(columns, cells)
    widgets.note(
        "Each picture counts once, however many things it shows. Pictures of one plant or dish are "
        "not independent, and would make the intervals too narrow."
    )


def show(context: MeasureContext) -> None:
    """The figure, with the choice of groups beside it."""
    report = context.report
    cautions(context)
    left, right = st.columns([68, 32], gap="medium")
    with right:
        _controls(context, report)
    with left:
        try:
            _figure(context, report)
        except ProjectError as problem:
            st.warning(widgets.plain(str(problem)))
