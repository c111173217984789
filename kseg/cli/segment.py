"""`kseg segment`: build the spec from the options, then measure each picture."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import kseg
from kseg.cli import counting, files
from kseg.cli.arguments import given_settings
from kseg.cli.console import about, progress, say, warn
from kseg.cli.journal import Entry
from kseg.cli.plan import Request
from kseg.cli.run import Run, open_run
from kseg.features import weights
from kseg.measuring import tables
from kseg.measuring.batch import Batch
from kseg.measuring.items import Item, find_pictures
from kseg.measuring.measurement import ClassMeasurement, Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.workers import Cluster, local_workers
from kseg.output import export
from kseg.output.inks import inks_for
from kseg.picture.scale import conversion
from kseg.segmentation.models.foreground import ForegroundModel
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.scores import psnr
from kseg.support.arrays import available_cores, use_cores
from kseg.support.words import counted

# Besides the settings and the exports, these options decide what a run writes.
_DECIDING = (
    *("names", "ignore", "scale", "unit", "pieces", "bands", "plane", "dpi"),
    *counting.OPTIONS,
    *("palette", "inks"),
)


def _check(options: Namespace) -> None:
    if not options.out and (options.export or options.pieces or options.xlsx):
        raise ValueError("--export, --pieces and --xlsx need --out, a folder to write to")
    if options.unit and not (options.scale or options.reference or options.model):
        conversion("mm", options.unit)
    if sum(given is not None for given in (options.scale, options.dpi, options.reference)) > 1:
        raise ValueError("--scale, --dpi and --reference each give the scale; choose one")
    if options.jobs and options.scheduler:
        raise ValueError("--jobs limits this machine's cores; leave it out with --scheduler")
    if options.palette:
        for name in ("model", "init", "refine", "features", "space", "lightness"):
            if getattr(options, name):
                raise ValueError(f"--palette picks the colours itself; leave out --{name}")


def _model_or_settings(options: Namespace) -> kseg.Model | kseg.Settings:
    given = given_settings(options)
    if not options.model:
        wants_classes = options.names or options.ignore or options.objects_of or options.shared
        if options.like and not (wants_classes or options.palette or given.keys() - {"crop"}):
            return ForegroundModel.of(kseg.Settings.of(**given), is_by_example=True)
        if counting.is_asked(options) and not (options.ignore or options.like):
            given.setdefault("background", "auto")  # so that the classes are the objects' own
        return kseg.Settings.of(**given)
    if given or options.bands:
        name = next(iter(given), "bands").replace("_", "-")
        raise ValueError(f"--model brings its own settings; leave out --{name}")
    with about(options.model):
        return kseg.load_model(options.model)


def _first_spec(options: Namespace) -> MeasureSpec:
    """The spec as far as the options decide it, before any picture is read."""
    spec = MeasureSpec(
        _model_or_settings(options),
        Legend(unit=None if options.scale or options.reference or options.model else options.unit),
        as_palette=options.palette,
        with_pieces=options.pieces,
        bands=options.bands,
        plane=options.plane,
    )
    rules = counting.given_rules(options, spec.objects)
    kinds = options.export
    if kinds is None:
        kinds = [export.OVERLAY if rules else "image"]
    if export.OVERLAY in kinds and not rules:
        raise ValueError("--export objects needs --objects")
    spec = replace(spec, exports=tuple(kinds) if options.out else ())
    return spec.with_legend(spec.legend.with_rules(rules)) if rules else spec


def _fits_together(options: Namespace) -> bool:
    """Whether the options need one model fitted on all the pictures."""
    implied = options.save_model or options.names or options.ignore or options.scale is not None
    implied = implied or options.objects_of or options.inks or options.dpi is not None
    return not options.model and bool(options.shared or implied)


def _with_classes(options: Namespace, spec: MeasureSpec, batch: Batch) -> MeasureSpec:
    """With one model for all the pictures, named and scaled, if the options ask for one."""
    if _fits_together(options) and not spec.model:
        with progress("Fitting", len(batch.items)) as bar:
            try:
                spec = replace(spec, classes=batch.fit(spec, bar.update).with_legend(spec.legend))
            except kseg.PictureError:
                return spec  # Every picture fails again, with its own reason.
    spec = batch.with_levels(spec)
    if not (model := spec.model):
        return spec
    names = options.names.split(",") if options.names else None
    scale = options.scale if options.dpi is None else kseg.Scale.of_dpi(options.dpi)
    model = model.described(names, None, scale, None if options.reference else options.unit)
    wanted = options.ignore.split(",") if options.ignore else ()
    ignored = [label for text in wanted for label in _labels_called(text, model)]
    model = model.described(ignored=[*model.ignored, *ignored])
    if options.inks:
        inks = options.inks.split(",") if "," in options.inks else options.inks.lower()
        model = model.described(colors=inks_for(model, inks))
    return replace(spec, classes=model)


def _labels_called(text: str, model: kseg.Model) -> list[int]:
    """The labels with that name, or else with that number."""
    wanted = text.strip().casefold()
    for titles in (model.names, map(str, range(model.k))):
        if labels := [label for label, title in enumerate(titles) if title.casefold() == wanted]:
            return labels
    raise ValueError(f"--ignore: no cluster is {text!r}; from 0, they are {', '.join(model.names)}")


def _summary(measurement: Measurement) -> str:
    def describe(measured: ClassMeasurement) -> str:
        text = f"{measured.name} {measurement.shares[measured.name]:.1f}%"
        return (
            f"{text} at {'/'.join(map(str, measured.center.values()))}" if measured.center else text
        )

    parts, rmse = [], measurement.rmse
    if measurement.objects is not None:
        parts.append(counted(len(measurement.objects), "object"))
        kinds = [measured.kind for measured in measurement.objects]
        if counts := [f"{kind} {kinds.count(kind):,}" for kind in measurement.kinds]:
            parts.append(", ".join(counts))
    if measurement.classes:
        parts.append(", ".join(map(describe, measurement.classes)))
        parts.append(f"RMSE {rmse:.2f}, PSNR {psnr(rmse):.2f} dB")
    return " ".join([f"{'; '.join(parts)}.", *measurement.notes])


def _entry(measurement: Measurement) -> Entry:
    row, record = tables.picture_row(measurement), measurement.record
    if record is None:
        return Entry(row, [], measurement.problem, None)
    if measurement.objects is not None:
        record = record | {"objects": len(measurement.objects)}
    objects = tables.object_rows(measurement)
    return Entry(row, list(measurement.files), _summary(measurement), record, objects)


def _request(options: Namespace, spec: MeasureSpec, items: list[Item]) -> Request:
    recipe: list[Any] = [kseg.__version__, model_json(spec.model) if spec.model else spec.settings]
    recipe += [sorted(set(spec.exports)), [getattr(options, name) for name in _DECIDING]]
    if _fits_together(options) and not spec.model:  # Then every row depends on every picture.
        recipe.append([(item.name, item.key) for item in items])
    if counting.points_at_first(options):
        recipe.append(items[0].key)
    final_tables = [files.OBJECTS_NAME] if spec.objects else []
    if spec.objects or options.xlsx:
        final_tables.append(files.WORKBOOK_NAME)
    return Request(options.out, items, spec.exports, final_tables, recipe, options.overwrite)


def _entries(
    batch: Batch, measurements: Iterator[Measurement], run: Run | None
) -> Iterator[tuple[str, Entry]]:
    """Each picture's name and entry, in order, whether it is measured now or was before."""
    for number, item in enumerate(batch.items):
        if run and number in run.done:
            yield item.name, run.earlier(number)
            continue
        entry = _entry(measurement := next(measurements))
        yield item.name, run.add(number, entry, measurement.files) if run else entry


def segment(options: Namespace) -> int:
    """Run the command, and give its exit status."""
    _check(options)
    spec, items = _first_spec(options), find_pictures(options.files, options.out, warn)
    inputs = files.Inputs(filter(None, [*(item.name for item in items), options.model]))
    cores = min(options.jobs or available_cores(), available_cores())
    use_cores(cores)

    with ExitStack() as stack:
        run = None
        if options.out:
            run = stack.enter_context(open_run(_request(options, spec, items), inputs))
        if options.save_model:
            files.check_model_path(options.save_model, inputs, options.overwrite, run)
        if (spec.model or spec).settings.features == "things" and not options.scheduler:
            weights.located()  # once, not by every worker at the same time
        if spec.objects and spec.objects.examples and not options.scheduler:
            weights.located(weights.SAM)
        workers = stack.enter_context(
            Cluster(options.scheduler, warn)
            if options.scheduler
            else local_workers(len(items), cores)
        )
        batch = Batch(items, workers=workers)
        if run and run.model:
            spec = replace(spec, classes=run.model)
        else:
            spec = _with_classes(options, spec, batch)
        spec = counting.completed(spec, options, items[0])
        if options.save_model and spec.model:
            files.write_if_changed(options.save_model, model_json(spec.model))
        if run:
            run.begin(spec.model)
            if run.done:
                warn(f"{len(run.done)} of {len(items)} were measured before.")
        measurements = stack.enter_context(closing(batch.measure(spec, run.done if run else ())))
        bar, failures = stack.enter_context(progress("Measuring", len(items))), 0
        for name, entry in _entries(batch, measurements, run):
            if entry.record is None:
                failures += 1
                say(f"kseg: {name}: {entry.summary}", sys.stderr, bar)
            elif options.json:
                say(json.dumps({"file": name, **entry.record}), sys.stdout, bar)
            else:
                say(f"{name}: {entry.summary}", sys.stdout, bar)
            bar.update()
    return int(failures > 0)
