"""Teaching classes from painted pictures, and judging how far to trust the result."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack

import numpy as np

from kseg.picture.levels import Levels, shared_levels
from kseg.picture.picture import Picture
from kseg.reading.sources import PictureLike, as_picture
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.models.taught.example import MAX_EXAMPLES, UNPAINTED, Example
from kseg.segmentation.models.taught.learning import Learner
from kseg.segmentation.models.taught.merging import merged
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.settings import Settings, checked, names_in
from kseg.segmentation.settings.kinds import MAX_K, Stage
from kseg.segmentation.settings.signatures import PixelKeywords, combined, shows_settings
from kseg.shapes.pieces import label_sums
from kseg.support.arrays import Array, without_blas_threads
from kseg.support.errors import KsegError

# A picture and its marks, perhaps with a name to call it by.
Painted = tuple[PictureLike, Array] | tuple[PictureLike, Array, str]

MOST_FOLDS = 6
TAKEN = names_in(Stage.SELECT, Stage.CLEAN)  # the settings that a taught model has


@shows_settings(PixelKeywords)
def teach(
    painted: Iterable[Painted | Example],
    names: Sequence[str],
    ignored: Iterable[int] = (),
    features: str = "things",
    levels: Levels | None = None,
    *,
    settings: Settings | None = None,
    **keywords: Unpack[PixelKeywords],
) -> TaughtModel:
    """Learn the classes `names` from pictures with their marks, or from a model's `examples`.

    Marks are H x W integers: an index into `names`, or -1 where nothing is painted. `ignored` are
    the indices of backgrounds. With `features="color"` no pretrained network is used. Of the
    settings, the crop, background and cleaning apply. To go on from a model of data that is not a
    photo, pass its `levels`.

    >>> marks = np.full((225, 300), -1)
    >>> marks[2:6, 10:100], marks[110:114, 130:170] = 0, 1
    >>> kseg.teach([("leaves/a.jpg", marks)], ["paper", "leaf"], ignored=[0], features="color")
    <kseg.Model, taught: paper (background), leaf>
    """
    k = 0 if isinstance(names, str) else len(names)
    if not 2 <= k <= MAX_K:
        raise KsegError(f"names must list 2 to {MAX_K} classes.")
    legend = Legend(names=tuple(names), ignored=tuple(ignored)).checked(k)
    if len(legend.ignored) == k:
        raise KsegError("Every class is ignored, so nothing would be measured.")
    if checked("features", features) == "place":
        raise ValueError('features must be "things" or "color" for teaching, not "place"')
    if unknown := keywords.keys() - set(TAKEN):
        raise ValueError(f"teaching takes only {', '.join(TAKEN)}, not {min(unknown)}")
    given = combined(settings, **keywords)
    chosen = Settings.of(k=k, features=features, **{name: getattr(given, name) for name in TAKEN})
    examples, levels = _examples(painted, k, chosen, levels)

    began = time.perf_counter()
    counts = sum(
        np.bincount(example.marks.ravel()[example.marks.ravel() >= 0], minlength=k)
        for example in examples
    )
    if np.count_nonzero(counts) < 2:
        raise KsegError("Paint at least two classes, so that there is something to tell apart.")
    with without_blas_threads():  # Threads only slow down products this small.
        learned = Learner(examples, k, features == "things").learned(legend.ignored)
    missing = [legend.names[index] for index in np.flatnonzero(np.equal(counts, 0))]
    return TaughtModel(
        settings=chosen,
        centers=_painted_colors(examples, k),
        legend=legend,
        levels=levels,
        **learned._asdict(),
        packed=tuple(example.packed.checked() for example in examples),
        notes=tuple(f"Nothing was painted as {name}, so it is never found." for name in missing),
        seconds=time.perf_counter() - began,
    )


def _examples(
    painted: Iterable[Painted | Example],
    k: int,
    settings: Settings,
    levels: Levels | None,
) -> tuple[list[Example], Levels | None]:
    """The examples, and the levels at which they were read.

    Photos are shrunk one at a time. Other data is kept whole until its shared range is known.
    """
    examples: list[Example] = []
    waiting: list[tuple[Picture, Array, str]] = []
    for number, entry in enumerate(painted, start=1):
        if number > MAX_EXAMPLES:
            raise KsegError(f"A model can be taught from at most {MAX_EXAMPLES} pictures.")
        marks = entry.marks if isinstance(entry, Example) else np.asarray(entry[1])
        is_whole = marks.dtype.kind in "biu" and marks.size
        if not is_whole or not UNPAINTED <= marks.min() <= marks.max() < k:
            raise KsegError(
                f"The marks of picture {number} must be whole numbers from 0 to {k - 1}, one for "
                "each name, or -1 where nothing is painted."
            )
        if isinstance(entry, Example):
            examples.append(entry)
            continue
        picture, name = as_picture(entry[0]), entry[2] if len(entry) == 3 else ""
        if picture.data:
            waiting.append((picture, marks.astype(np.int8), name))
        else:
            examples.append(Example.of(picture, marks.astype(np.int8), settings.crop, name))
    levels = levels or shared_levels(
        [picture.data.extent for picture, *_ in waiting if picture.data]
    )
    examples += [
        Example.of(picture.at(levels), marks, settings.crop, name)
        for picture, marks, name in waiting
    ]
    return [example for example in merged(examples) if example.marks.max() >= 0], levels


def _painted_colors(examples: Sequence[Example], k: int) -> Array:
    """k x 3: the mean colour under each class's marks, or grey if it has none."""
    sums = np.sum([label_sums(example.pixels, example.marks, k) for example in examples], axis=0)
    return np.divide(sums[1:4], sums[0], out=np.full((3, k), 128.0), where=sums[0] > 0).T


class HeldOut(NamedTuple):
    """How one painted picture fares under a model that was taught without it."""

    name: str
    confusion: Array  # k x k pixels: painted as the row, predicted as the column

    @property
    def agreement(self) -> float:
        """The mean recall over its painted classes, so that a large easy class hides nothing."""
        totals = self.confusion.sum(axis=1)
        return float(np.mean(self.confusion.diagonal()[totals > 0] / totals[totals > 0]))


def held_out(
    model: TaughtModel,
    examples: Sequence[Example] | None = None,
    report: Callable[[float], object] = lambda fraction: None,
) -> list[HeldOut]:
    """Test a taught model on each of its pictures, when it is taught again without that one.

    Each row has a k x k `confusion` in pixels, and an `agreement` from 0 to 1. A class that no
    other picture has cannot be tested, and is left out. One picture alone gives no row.

    >>> marks = np.full((225, 300), -1)
    >>> marks[2:6, 10:100], marks[110:114, 130:170] = 0, 1
    >>> painted = [("leaves/a.jpg", marks), ("leaves/b.jpg", marks)]
    >>> model = kseg.teach(painted, ["paper", "leaf"], features="color")
    >>> [row.confusion.shape for row in kseg.held_out(model)]
    [(2, 2), (2, 2)]
    """
    examples, k = model.examples if examples is None else examples, model.k
    folds, rows = min(len(examples), MOST_FOLDS), {}
    if folds < 2:
        return []
    for fold in range(folds):
        rest = [example for index, example in enumerate(examples) if index % folds != fold]
        classes = {label for example in rest for label in np.unique(example.marks)} - {UNPAINTED}
        if len(classes) > 1:
            learned = Learner(rest, k, model.needs_weights).learned(model.ignored)
            fold_model = replace(model, **learned._asdict())
            for index in range(fold, len(examples), folds):
                example, is_painted = examples[index], np.isin(examples[index].marks, list(classes))
                if not is_painted.any():
                    continue
                predicted = fold_model.labels_of(example)[is_painted]
                pairs = np.bincount(
                    example.marks[is_painted].astype(int) * k + predicted, minlength=k * k
                )
                rows[index] = HeldOut(example.name, pairs.reshape(k, k))
        report((fold + 1) / folds)
    return [rows[index] for index in sorted(rows)]
