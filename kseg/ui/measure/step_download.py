"""Step 5: the spreadsheet, the pictures, the project, the model and the methods."""

from functools import partial

import streamlit as st

from kseg.output.export import csv_bytes
from kseg.project import archives
from kseg.project.provenance import scale_sources
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.support.words import counted, in_words
from kseg.ui import choices, widgets
from kseg.ui.measure import accuracy, project_bar
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.evaluation import Evaluation, NotYetError
from kseg.ui.measure.step_check import cautions

# By their tables in a `Report`: what a row is, the button, and the file's name.
_TABLES = {
    "pictures": ("picture", "CSV", "measurements.csv"),
    "objects": ("object", "Objects as CSV", "objects.csv"),
    "spots": ("spot", "Spots as CSV", "spots.csv"),
}


def _csv(context: MeasureContext, table: str) -> bytes:
    return csv_bytes(getattr(context.latest().report, table))


def _numbers(context: MeasureContext) -> None:
    pictures = context.report.measurements
    counts = {
        "pictures": len(pictures),
        "objects": sum(len(picture.objects or ()) for picture in pictures),
        "spots": sum(len(picture.spots or ()) for picture in pictures),
    }
    rows = [counted(count, _TABLES[table][0]) for table, count in counts.items() if count]
    has_scale = any(picture.scale for picture in pictures)
    scale = f"Scale: {scale_sources(pictures)}." if has_scale else "Sizes are in pixels."
    st.markdown("#### The numbers")
    widgets.note(f"A row for each of {in_words(rows)}. {scale}")
    widgets.download(
        "Spreadsheet (Excel)",
        context.file_name("measurements.xlsx"),
        lambda: context.latest().report.workbook(),
        type="primary",
    )
    with st.container(horizontal=True, gap="xsmall"):
        for table, (_, label, name) in _TABLES.items():
            if counts[table]:
                widgets.download(label, context.file_name(name), partial(_csv, context, table))
    st.button(
        "Set a scale",
        on_click=context.go_to,
        args=(choices.CHECK, choices.ONE),
        type="tertiary",
        icon=":material/straighten:",
    )


def _archive(context: MeasureContext, what: str, kinds: tuple[str, ...]) -> None:
    """It can take longer than a browser waits for a download, so it is made first."""
    place, made = st.empty(), context.made_archive(kinds)
    if not made and place.button(f"Make the {what}", icon=":material/build:"):
        place.empty()
        made = context.archive(kinds)
    if made:
        with place:
            widgets.download(
                f"{what.capitalize()} (zip, {len(made) / 1e6:.1f} MB)",
                context.file_name(f"{what.split()[0]}.zip"),
                lambda: context.latest().archive(kinds),
            )


def _pictures(context: MeasureContext) -> None:
    st.markdown("#### The pictures")
    widgets.note("A mask is a black and white PNG of one class in one picture, at full size.")
    _archive(context, "masks", archives.MASKS)
    if context.spec.objects:
        _archive(context, "numbered pictures", archives.NUMBERED)


def _model_file(evaluation: Evaluation) -> bytes:
    spec = evaluation.spec.with_scale(evaluation.project.scaling.shared_scale)
    if not spec.model:
        raise NotYetError("Each picture is now fitted on its own, so there is no model.")
    return model_json(spec.model)


def _for_later(context: MeasureContext) -> None:
    st.markdown("#### The project")
    project_bar.save_buttons(context, "download")
    if not (model := context.spec.model):
        return
    widgets.download(
        "Save the model", context.file_name("model.json"), lambda: _model_file(context.latest())
    )
    text = "The model alone measures other pictures in just the same way."
    if isinstance(model, TaughtModel):
        text += f" It holds small copies of {counted(len(model.packed), 'painted picture')}."
    if model.legend.objects and model.legend.objects.examples:
        text += " Its examples of objects are numbers that describe them, not parts of your photos."
    widgets.note(text)


def show(context: MeasureContext) -> None:
    """Each file is made from the project as it is when the button is pressed."""
    cautions(context)
    groups = _numbers, _pictures, _for_later
    for group, column in zip(groups, st.columns(3, gap="large"), strict=True):
        with column:
            group(context)
    st.markdown("#### The methods")
    st.code(context.report.methods, None, wrap_lines=True)
    if isinstance(context.model, TaughtModel) and len(context.images.readable) > 1:
        st.markdown("#### How far to trust it")
        st.markdown(accuracy.verdict(context, accuracy.held_out_rows(context)))
        widgets.note(
            "That holds only for pictures like those painted, and strokes miss the edges. True "
            "masks for a few pictures give the error of the shares themselves."
        )
        st.button(
            "See the accuracy", on_click=context.go_to, args=(choices.CHECK, choices.ACCURACY)
        )
