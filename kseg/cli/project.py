"""`kseg project`: measure a saved project, as the Measure page does."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kseg.cli import files
from kseg.cli.console import about, progress, warn
from kseg.features import weights
from kseg.measuring.batch import Batch
from kseg.measuring.items import TABLE_NAME, Item, find_pictures
from kseg.measuring.workers import local_workers
from kseg.output.export import csv_bytes
from kseg.support.arrays import available_cores
from kseg.support.errors import ProjectError
from kseg.support.files import file_digest, write_whole

if TYPE_CHECKING:
    from kseg.project.project import Project

_OUTPUTS = files.WORKBOOK_NAME, TABLE_NAME, files.OBJECTS_NAME, "spots.csv", "methods.txt"
_FIGURES, _MASKS = ("figure.svg", "figure.png"), "masks.zip"


def add_options(command: ArgumentParser) -> None:
    """Add them to the command's parser."""
    add = command.add_argument
    add("project", type=Path, metavar="PROJECT", help="a project saved on the Measure page")
    pictures = "its pictures, if it was saved without them, and any new ones; or their folders"
    add("files", nargs="*", type=Path, metavar="FILE", help=pictures)
    add("--out", type=Path, required=True, metavar="DIR", help="write the tables and figure here")
    add("--masks", action="store_true", help=f"also write {_MASKS}")
    add("--overwrite", action="store_true", help="replace earlier outputs")


def _with_pictures(project: "Project", given: list[Item]) -> "Project":
    """Files are known by their content. Those that the project does not know are added."""
    from kseg.project.project import File

    known, contents, new = {file.key for file in project.files}, {}, []
    for item in given:
        if not (key := file_digest(path := Path(item.name))):
            raise ValueError(f"{path}: there is no such file")
        contents[key] = path
        if key not in known:
            new.append(File(path.as_posix(), key))
    return replace(
        project, pictures=(*project.pictures, *new), contents={**contents, **project.contents}
    )


def run_project(options: Namespace) -> int:
    """Run the command, and give its exit status."""
    from kseg.project import archives
    from kseg.project.project import Method
    from kseg.project.project_file import load_project
    from kseg.project.report import Report

    given = find_pictures(options.files, options.out, warn) if options.files else []
    inputs = files.Inputs([options.project, *(item.name for item in given)])
    files.check_folder(options.out)
    for name in (*_OUTPUTS, *_FIGURES, *([_MASKS] if options.masks else [])):
        files.check_output(options.out / name, inputs, options.overwrite)
    with about(options.project):
        project = _with_pictures(load_project(options.project), given)
        if not (items := project.items()):
            raise ProjectError("It has none of its pictures. Name them, or their folder, after it.")
        if not (model := project.given_model) and project.method != Method.OWN:
            raise ProjectError("It has no classes yet. Finish them on Measure, and save it again.")
    if (model or project).settings.features == "things":
        weights.located()  # once, not by every worker at the same time

    with local_workers(len(items), available_cores()) as workers:
        batch, measured = Batch(items, workers=workers), {}
        spec = batch.with_levels(project.spec(model))
        with progress("Measuring", len(items)) as bar:
            for picture in batch.measure(spec):
                measured[picture.name] = picture
                bar.update()
        report = Report(project, spec, measured)
        tables = report.pictures, report.objects, report.spots
        made = report.workbook(), *(csv_bytes(rows) if rows else b"" for rows in tables)
        outputs = dict(zip(_OUTPUTS, (*made, f"{report.methods}\n".encode()), strict=True))
        if options.masks:
            outputs[_MASKS] = archives.archive(batch, spec, archives.MASKS, lambda done: None)
    try:
        outputs |= {name: report.figure(name.split(".")[1]) for name in _FIGURES}
    except ProjectError as problem:
        outputs |= dict.fromkeys(_FIGURES, b"")
        warn(f"there is no figure. {problem}")
    options.out.mkdir(parents=True, exist_ok=True)
    for name, data in outputs.items():
        if data:
            write_whole(options.out / name, data)
        else:  # One from an earlier run would pass for this run's.
            (options.out / name).unlink(missing_ok=True)
    failed = [picture for picture in report.measurements if picture.problem]
    for picture in failed:
        warn(f"{picture.name}: {picture.problem}")
    print(report.methods)
    return int(bool(failed))
