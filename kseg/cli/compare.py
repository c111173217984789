"""`kseg compare`: the methods on one picture, or a study of many."""

import os
import sys
from argparse import Namespace

import kseg
from kseg.cli import files
from kseg.cli.arguments import given_settings
from kseg.cli.console import about, progress, say, warn
from kseg.measuring.items import find_items
from kseg.measuring.workers import local_workers
from kseg.segmentation.settings import parse
from kseg.studies import comparing
from kseg.studies.comparing import Design, Study
from kseg.studies.experiments import METHODS, REGIONS, SIX
from kseg.support.arrays import available_cores, use_cores
from kseg.support.files import write_whole


def _method(text: str) -> str:
    known = {title.lower().replace(" ", ""): title for title in (*METHODS, REGIONS)}
    if (method := known.get(text.lower().replace(" ", ""))) is None:
        raise ValueError(f"a method must be one of {', '.join(known.values())}, not {text!r}")
    return method


def _design(options: Namespace) -> Design:
    ks = [parse("k", text) for text in options.ks.split(",")] if options.ks else []
    methods = map(_method, options.methods.split(",")) if options.methods else SIX
    return Design.of(kseg.Settings.of(**given_settings(options)), methods, ks, options.seeds or 1)


def _one(options: Namespace, design: Design) -> int:
    with about(options.truth):
        truth = kseg.load_truth(options.truth) if options.truth else None
    with about(path := options.files[0]):
        picture = kseg.load(path, options.bands, options.plane)
        table = comparing.of_one(picture, design, truth)
    for note in picture.notes:
        warn(f"{path}: {note}")
    if options.json:
        print(table.to_json(orient="records", lines=True), end="")
    else:
        print(table.to_string(index=False, float_format="{:.3f}".format))
    return 0


def _many(options: Namespace, design: Design) -> int:
    against = options.against and _method(options.against)
    if against and against not in design.methods:
        raise ValueError(f"--against {against} is not among the methods")
    items = find_items(options.files, options.out, warn)
    items = [item._replace(bands=options.bands, plane=options.plane) for item in items]
    cases = comparing.matched(items, [options.truth] if options.truth else [], design, warn)
    use_cores(cores := min(options.jobs or available_cores(), available_cores()))
    with local_workers(len(cases), cores) as workers:
        from kseg.studies import study_report  # It loads Plotly, which no worker needs.

        if options.out:
            files.check_folder(options.out)
            inputs = files.Inputs(item.name for item in items)
            for name in study_report.NAMES:
                files.check_output(options.out / name, inputs, options.overwrite)
        with progress("Comparing", len(cases)) as bar:
            done = []
            for outcome in comparing.outcomes(cases, workers):
                done.append(outcome)
                bar.update()
    study = Study.of(cases, done)
    table = kseg.summarize(study.scores, against)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        made = (
            study_report.scores_csv(study),
            study_report.summary_csv(table, design),
            study_report.report_html(study, table, [design], {}),
        )
        for name, data in zip(study_report.NAMES, made, strict=True):
            write_whole(options.out / name, data)
    if options.json:
        print(study.scores.to_json(orient="records", lines=True), end="")
    else:
        for k, scores in study.scores.groupby("k", sort=False):
            of_k = table[table["k"] == k]
            print(
                f"RMSE at k = {k}",
                study_report.for_reading(of_k, "rmse").to_string(index=False),
                sep="\n",
            )
            for sentence in study_report.sentences(scores, of_k, [design]):
                say(sentence, sys.stdout)
    if study.trouble:
        warn(study.trouble)
    return int(any(outcome.problem for outcome in done))


def compare(options: Namespace) -> int:
    """Run the command, and give its exit status."""
    design, (first, *others) = _design(options), options.files
    is_one_file = (
        not others and not os.path.isdir(first) and (first.exists() or "*" not in first.name)
    )
    asks_for_more = options.seeds or options.out or options.against or design.ks[1:]
    if is_one_file and not asks_for_more and not (options.truth and os.path.isdir(options.truth)):
        return _one(options, design)
    return _many(options, design)
