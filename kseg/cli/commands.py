"""What each command does."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import kseg
from kseg.cli import files
from kseg.cli.arguments import given_settings
from kseg.measuring.batch import Batch, Outcome
from kseg.output import export, records
from kseg.segmentation.model_file import model_json
from kseg.ui.samples import APP_FOLDER


def dashboard(options: Namespace) -> int:
    from streamlit.web.cli import main as streamlit

    flags = [f"--server.address={options.host}", "--server.fileWatcherType=none"]
    flags += [f"--server.port={options.port}"] if options.port else []
    flags += ["--server.headless=true"] if options.no_browser else []
    if options.host in ("0.0.0.0", "::"):
        # Streamlit's own greeting would ask a public service for this machine's address.
        flags.append("--logger.hideWelcomeMessage=true")
        print(f"kseg is starting on every network of this machine, port {options.port or 8501}.")
    streamlit(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="kseg")
    return 0


@contextmanager
def _about(path: object) -> Iterator[None]:
    try:
        yield
    except kseg.KsegError as problem:
        raise ValueError(f"{path}: {problem}") from None


def compare(options: Namespace) -> int:
    with _about(options.truth):
        truth = kseg.load_truth(options.truth) if options.truth else None
    with _about(options.file):
        table = kseg.compare(kseg.load(options.file), truth=truth, **given_settings(options))
    if options.json:
        print(table.to_json(orient="records", lines=True), end="")
    else:
        print(table.to_string(index=False, float_format="{:.3f}".format))
    return 0


def _progress(title: str, total: int) -> Any:
    from tqdm import tqdm

    return tqdm(desc=title, total=total, unit="picture", leave=False, disable=None)


def _classes(options: Namespace, batch: Batch) -> kseg.Model | kseg.Settings:
    """One model for all the pictures, or else the settings with which each is fitted."""
    given = given_settings(options)
    if options.model:
        if given:
            raise ValueError(
                "--model brings its own settings; leave out "
                f"--{next(iter(given)).replace('_', '-')}"
            )
        with _about(options.model):
            model = kseg.load_model(options.model)
    elif (
        options.shared
        or options.save_model
        or options.names
        or options.ignore
        or options.scale is not None
    ):
        with _progress("Fitting", len(batch.items)) as bar:
            try:
                model = batch.fit(kseg.Settings.of(**given), bar.update)
            except kseg.PictureError:
                return kseg.Settings.of(**given)  # Every picture fails again, with its own reason.
    else:
        return kseg.Settings.of(**given)
    names = options.names.split(",") if options.names else None
    model = model.described(names, None, options.scale, options.unit)
    wanted = options.ignore.split(",") if options.ignore else ()
    return model.described(
        ignored=[*model.ignored, *(i for text in wanted for i in _clusters_called(text, model))]
    )


def _clusters_called(text: str, model: kseg.Model) -> list[int]:
    """By name, or else by label."""
    for titles in (model.names, map(str, range(model.k))):
        if found := [
            i for i, title in enumerate(titles) if title.casefold() == text.strip().casefold()
        ]:
            return found
    raise ValueError(f"--ignore: no cluster is {text!r}; from 0, they are {', '.join(model.names)}")


def _line(file: str, outcome: Outcome, as_json: bool) -> str:
    result = outcome.result
    if result is None:
        return _printable(f"kseg: {file}: {outcome.row['problem']}")
    if as_json:
        return json.dumps({"file": file, **records.record(result)})
    shares = ", ".join(f"{name} {share:.1%}" for name, share in result.class_shares.items())
    scores = f"RMSE {result.rmse:.2f}, PSNR {result.psnr:.2f} dB."
    return _printable(" ".join([f"{file}: {shares};", scores, *result.notes]))


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return (
        "".join(c if c.isprintable() else "?" for c in text)
        .encode(encoding, "replace")
        .decode(encoding)
    )


def segment(options: Namespace) -> int:
    if not options.out and (options.export or options.pieces):
        raise ValueError("--export and --pieces need --out, a folder to write to")
    if options.unit and not (options.scale or options.model):
        raise ValueError("--unit needs --scale, the number of pixels in one unit")
    batch = Batch(files.find_items(options.files, options.out))
    kinds = (["image"] if options.export is None else options.export) if options.out else []
    outputs = files.planned_outputs(options.out, batch.prefixes(), kinds) if options.out else []
    inputs = [item.name for item in batch.items] + ([options.model] if options.model else [])
    files.check_outputs(
        outputs + ([options.save_model] if options.save_model else []), inputs, options.overwrite
    )

    how = _classes(options, batch)
    if options.save_model and isinstance(how, kseg.Model):
        files.write(options.save_model, model_json(how), options.overwrite)
    rows = []
    with _progress("Measuring", len(batch.items)) as bar:
        for item, outcome in zip(
            batch.items, batch.measure(how, kinds, options.pieces), strict=True
        ):
            for name, data in outcome.files.items():
                files.write(options.out / name, data, options.overwrite)
            rows.append(outcome.row)
            bar.write(
                _line(item.name, outcome, options.json),
                sys.stdout if outcome.result else sys.stderr,
            )
            bar.update()
    if options.out:
        files.write(options.out / files.TABLE_NAME, export.csv_bytes(rows), options.overwrite)
    return int(any(row["problem"] for row in rows))
