"""`kseg segment`: fit or load the classes, then measure each picture."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any

import kseg
from kseg.cli import counting, files
from kseg.cli.arguments import given_settings
from kseg.cli.console import about, progress, say, warn
from kseg.cli.journal import Entry
from kseg.cli.plan import Request
from kseg.cli.run import Run, open_run
from kseg.features import weights
from kseg.measuring.batch import Batch, Outcome
from kseg.measuring.workers import Cluster, local_workers
from kseg.output import export, records
from kseg.output.inks import inks_for
from kseg.picture.scale import conversion
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.models.model_file import model_json
from kseg.support.arrays import available_cores, use_cores


def _given(options: Namespace) -> kseg.Model | kseg.Settings:
    given = given_settings(options)
    if options.palette:
        for name in ("model", "init", "refine", "features", "space", "lightness"):
            if getattr(options, name):
                raise ValueError(f"--palette picks the colours itself; leave out --{name}")
    if not options.model:
        if counting.is_asked(options) and not options.ignore:
            given.setdefault("background", "auto")  # so that the classes are the objects' own
        return kseg.Settings.of(**given)
    if given or options.bands:
        name = next(iter(given), "bands").replace("_", "-")
        raise ValueError(f"--model brings its own settings; leave out --{name}")
    with about(options.model):
        return kseg.load_model(options.model)


def _fits_together(options: Namespace) -> bool:
    implied = options.save_model or options.names or options.ignore or options.scale is not None
    implied = implied or options.objects_of or options.inks or options.dpi is not None
    return not options.model and bool(options.shared or implied)


def _classes(
    options: Namespace, given: kseg.Model | kseg.Settings, batch: Batch
) -> kseg.Model | kseg.Settings:
    """One model for all the pictures, or else the settings with which each is fitted."""
    if isinstance(given, kseg.Model):
        model = batch.with_levels(given)
    elif _fits_together(options):
        with progress("Fitting", len(batch.items)) as bar:
            try:
                model = batch.fit(given, bar.update, options.palette)
            except kseg.PictureError:
                return given  # Every picture fails again, with its own reason.
    else:
        return given
    names = options.names.split(",") if options.names else None
    scale = options.scale if options.dpi is None else kseg.Scale.of_dpi(options.dpi)
    model = model.described(names, None, scale, None if options.reference else options.unit)
    wanted = options.ignore.split(",") if options.ignore else ()
    model = model.described(
        ignored=[*model.ignored, *(i for text in wanted for i in _clusters_called(text, model))]
    )
    if not options.inks:
        return model
    inks = options.inks.split(",") if "," in options.inks else options.inks.lower()
    return model.described(colors=inks_for(model, inks))


def _clusters_called(text: str, model: kseg.Model) -> list[int]:
    """By name, or else by label."""
    for titles in (model.names, map(str, range(model.k))):
        if found := [
            i for i, title in enumerate(titles) if title.casefold() == text.strip().casefold()
        ]:
            return found
    raise ValueError(f"--ignore: no cluster is {text!r}; from 0, they are {', '.join(model.names)}")


def _summary(result: kseg.Result) -> str:
    def told(name: str, share: float) -> str:
        values = records.center_values(result, result.model.classes[name]).values()
        return f"{name} {share:.1%}" + (f" at {'/'.join(map(str, values))}" if values else "")

    shares = ", ".join(told(name, share) for name, share in result.class_shares.items())
    return " ".join(
        [f"{shares}; RMSE {result.rmse:.2f}, PSNR {result.psnr:.2f} dB.", *result.notes]
    )


def _entry(outcome: Outcome) -> Entry:
    if (result := outcome.result) is None:
        return Entry(outcome.row, [], outcome.row["problem"], None)
    summary, record = _summary(result), records.record(result)
    if (count := outcome.row.get("objects")) is not None:
        summary, record = (
            f"{count} object{'s' * (count != 1)}; {summary}",
            record | {"objects": count},
        )
    return Entry(outcome.row, list(outcome.files), summary, record, outcome.objects)


def _recipe(options: Namespace, given: kseg.Model | kseg.Settings, kinds: list[str]) -> list[Any]:
    """All that decides what a run writes, besides its pictures."""
    told = model_json(given) if isinstance(given, kseg.Model) else given
    names = (
        "names",
        "ignore",
        "scale",
        "unit",
        "pieces",
        "bands",
        "plane",
        "dpi",
        *counting.OPTIONS,
        "palette",
        "inks",
    )
    return [kseg.__version__, told, sorted(set(kinds)), [getattr(options, name) for name in names]]


def _entries(
    batch: Batch, outcomes: Iterator[Outcome], run: Run | None
) -> Iterator[tuple[str, Entry]]:
    """Each picture's, in order, whether it is measured now or was before."""
    for number, item in enumerate(batch.items):
        if run and number in run.done:
            yield item.name, run.earlier(number)
            continue
        entry = _entry(outcome := next(outcomes))
        yield item.name, run.add(number, entry, outcome.files) if run else entry


def segment(options: Namespace) -> int:
    if not options.out and (options.export or options.pieces or options.xlsx):
        raise ValueError("--export, --pieces and --xlsx need --out, a folder to write to")
    if options.unit and not (options.scale or options.reference or options.model):
        conversion("mm", options.unit)
    if sum(one is not None for one in (options.scale, options.dpi, options.reference)) > 1:
        raise ValueError("--scale, --dpi and --reference each give the scale; choose one")
    if options.jobs and options.scheduler:
        raise ValueError("--jobs limits this machine's cores; leave it out with --scheduler")
    given = _given(options)
    items = files.find_pictures(options.files, options.out)
    rules = counting.given_rules(options, given)
    usual = [export.OVERLAY if rules else "image"]
    kinds = (usual if options.export is None else options.export) if options.out else []
    if export.OVERLAY in kinds and not rules:
        raise ValueError("--export objects needs --objects")
    further = [files.OBJECTS_NAME] * bool(rules) + [files.WORKBOOK_NAME] * bool(
        rules or options.xlsx
    )
    inputs = files.Inputs([item.name for item in items] + [options.model] * bool(options.model))
    cores = min(options.jobs or available_cores(), available_cores())
    use_cores(cores)

    with ExitStack() as stack:
        run = None
        if options.out:
            recipe = _recipe(options, given, kinds)
            if _fits_together(options):  # Then every picture has a say in every row.
                recipe.append([(item.name, item.key) for item in items])
            recipe += [items[0].key] * bool(options.reference)
            request = Request(options.out, items, kinds, further, recipe, options.overwrite)
            run = stack.enter_context(open_run(request, inputs))
        if options.save_model:
            files.check_model_path(options.save_model, inputs, options.overwrite, run)
        learns = (
            given.needs_weights if isinstance(given, kseg.Model) else given.features == "things"
        )
        if learns and not options.scheduler:
            weights.located()  # once, not by every worker at the same time
        workers = stack.enter_context(
            Cluster(options.scheduler, warn)
            if options.scheduler
            else local_workers(len(items), cores)
        )
        batch = Batch(items, workers=workers, bands=options.bands, plane=options.plane)
        how = (run and run.model) or _classes(options, given, batch)
        if rules:
            rules = counting.completed(rules, options, items[0], how)
            how = how.described(objects=rules) if isinstance(how, kseg.Model) else how
        model = how if isinstance(how, kseg.Model) else None
        if options.save_model and model:
            files.write_if_changed(options.save_model, model_json(model))
        if run:
            run.begin(model)
            if run.done:
                warn(f"{len(run.done)} of {len(items)} were measured before.")
        legend = Legend(unit=None if options.reference else options.unit)
        outcomes = batch.measure(
            how, kinds, options.pieces, run.done if run else (), rules, options.palette, legend
        )
        stack.enter_context(closing(outcomes))
        bar, failures = stack.enter_context(progress("Measuring", len(items))), 0
        for name, entry in _entries(batch, outcomes, run):
            if entry.record is None:
                failures += 1
                say(f"kseg: {name}: {entry.summary}", sys.stderr, bar)
            elif options.json:
                say(json.dumps({"file": name, **entry.record}), sys.stdout, bar)
            else:
                say(f"{name}: {entry.summary}", sys.stdout, bar)
            bar.update()
    return int(failures > 0)
