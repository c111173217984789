"""`kseg teach`: pictures and their masks in, a model out."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

import kseg
from kseg.cli import files
from kseg.cli.arguments import given_settings
from kseg.cli.console import about, progress, say, warn
from kseg.measuring.items import find_items
from kseg.reading.mask_classes import Key, MaskClasses, UnknownValueError, parse_key
from kseg.reading.masks import load_mask
from kseg.reading.pairing import masks_among, paired
from kseg.segmentation.models.taught.example import Example
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import TAKEN, Painted
from kseg.segmentation.scores import check_truth_size
from kseg.support.words import counted

_NAMING_ADVICE = "Give each class its own, as in --names paper=black,leaf=00b000 or paper=0,leaf=1."


def _pairs(options: Namespace) -> dict[str, str]:
    """Each picture's mask: from --masks, or else from among the files given."""
    names = [item.name for item in find_items(options.files, None, warn)]
    given_masks = (
        [item.name for item in find_items(options.masks, None, warn)] if options.masks else []
    )
    masks_beside = masks_among(names)
    pictures = [name for name in names if name not in masks_beside and name not in given_masks]
    pairs = paired(pictures, given_masks or sorted(masks_beside))
    if not pairs:
        raise ValueError("no picture has a mask; name it like leaf_mask.png, or give --masks")
    if unpaired := [name for name in pictures if name not in pairs]:
        warn(f"passed over {len(unpaired)} with no mask, such as {unpaired[0]}")
    return pairs


def _classes(text: str) -> tuple[list[str], list[Key]]:
    names, keys = [], []
    for index, entry in enumerate(text.split(",")):
        name, _, key = entry.partition("=")
        try:
            keys.append(parse_key(key) if key else index)
        except ValueError:
            raise ValueError(f"--names: {key!r} is neither a number nor a colour") from None
        names.append(name.strip())
    if len(set(keys)) < len(keys):
        raise ValueError("--names gives two classes the same number or colour")
    return names, keys


def _earlier(options: Namespace, names: list[str]) -> TaughtModel | None:
    if not options.model:
        return None
    with about(options.model):
        model = kseg.load_model(options.model)
    if not isinstance(model, TaughtModel):
        raise ValueError(f"{options.model} holds clusters; only a taught model can be taught more")
    if list(model.names) != names[: model.k]:
        raise ValueError(f"--names must begin as the model's do: {', '.join(model.names)}")
    return model


def _padded(earlier: TaughtModel, k: int) -> tuple[str, ...]:
    """The earlier model's colours for k classes, with blanks for the classes that are new."""
    colors = earlier.legend.colors
    return colors + ("",) * (k - earlier.k) if colors else ()


def teach(options: Namespace) -> int:
    """Teach a model from pictures and their masks, or teach one more, and save it."""
    (names, keys), settings = _classes(options.names), given_settings(options)
    wanted = [text.strip() for text in options.ignore.split(",")] if options.ignore else []
    if unknown := set(wanted) - set(names):
        raise ValueError(f"--ignore: no class is {min(unknown)!r}; they are {', '.join(names)}")
    pairs, earlier = _pairs(options), _earlier(options, names)
    inputs = files.Inputs([*pairs, *pairs.values()])
    files.check_model_path(options.save_model, inputs, options.overwrite, None)
    ignored = [index for index, name in enumerate(names) if name in wanted]
    if earlier:
        kept = {name: getattr(earlier.settings, name) for name in TAKEN}
        settings = kept | {"features": earlier.settings.features} | settings
        ignored = ignored or list(earlier.ignored)

    def painted() -> Iterator[Painted]:
        classes = MaskClasses(keys)
        with progress("Reading", len(pairs)) as bar:
            for name, mask_name in pairs.items():
                with about(name):
                    picture = kseg.load(name, bands=options.bands, plane=options.plane)
                try:
                    marks = classes.of_pixels(load_mask(mask_name), mask_name)
                    check_truth_size(marks, picture.size)
                except UnknownValueError as problem:
                    raise ValueError(f"{mask_name}: {problem} {_NAMING_ADVICE}") from None
                except kseg.PictureError as problem:
                    raise ValueError(f"{mask_name}: {problem}") from None
                yield picture, marks, Path(name).name
                bar.update()

    given = chain[Painted | Example](earlier.examples if earlier else (), painted())
    model = kseg.teach(
        given, names, ignored, levels=earlier.levels if earlier else None, **settings
    )
    if earlier:
        kept_legend = replace(earlier.legend, names=model.legend.names, ignored=model.ignored)
        model = model.with_legend(replace(kept_legend, colors=_padded(earlier, model.k)))
    kseg.save_model(model, options.save_model)
    say(f"Taught {', '.join(names)} from {counted(len(model.packed), 'picture')}.", sys.stdout)
    for note in model.notes:
        say(note, sys.stdout)
    if options.check and (rows := kseg.held_out(model)):
        confusion = sum(row.confusion for row in rows) + np.zeros((model.k, model.k))
        for name, row, hit in zip(names, confusion, confusion.diagonal(), strict=True):
            if row.any():
                say(f"{name}: {hit / row.sum():.1%} found in pictures held out", sys.stdout)
    return 0
