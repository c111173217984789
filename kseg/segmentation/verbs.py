"""Segmenting a picture, fitting one model on many, and applying it to others."""

from collections.abc import Iterable
from typing import Unpack

from kseg.picture.shared_range import SharedRange
from kseg.reading.sources import PictureLike, as_picture, as_sequence
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.fitting import fit_scene, fit_table
from kseg.segmentation.result import AnyModel, Result, label
from kseg.segmentation.scene import pooled, prepare
from kseg.segmentation.settings import Settings
from kseg.segmentation.settings.signatures import Keywords, combined, shows_settings


@shows_settings(Keywords)
def segment(
    picture: PictureLike,
    k: int | str | Settings | None = None,
    *,
    settings: Settings | None = None,
    **keywords: Unpack[Keywords],
) -> Result[ClusteredModel]:
    """Split a picture into k clusters: 3 by default, up to 64, or "auto".

    The picture is a path, a Pillow image, an H x W or H x W x 3 or 4 array, or what `load` gives.
    The result has H x W `labels`, k x 3 `centers` in sRGB levels (0 to 255), and their `shares`.
    Keywords change single values of `settings`.

    >>> result = kseg.segment("photo.jpg", k=4, init="random", seed=1)
    >>> result.centers.shape, round(float(result.shares.sum()))
    ((4, 3), 1)
    """
    chosen = combined(settings, k, **keywords)
    scene = prepare(as_picture(picture), chosen)
    return label(fit_scene(scene, chosen), scene)


@shows_settings(Keywords)
def fit(
    pictures: Iterable[PictureLike] | PictureLike,
    k: int | str | Settings | None = None,
    *,
    settings: Settings | None = None,
    **keywords: Unpack[Keywords],
) -> ClusteredModel:
    """Find k clusters among all the pixels of many pictures, for `apply` or `measure`.

    Paths, or a generator, keep one picture in memory at a time. The model's k x 3 `centers` are in
    sRGB levels, dark to light.

    >>> kseg.fit(["leaves/a.jpg", "leaves/b.jpg"], k=3, space="lab").centers.shape
    (3, 3)
    """
    chosen = combined(settings, k, **keywords)
    in_one_range = SharedRange(map(as_picture, as_sequence(pictures)))
    table = pooled((prepare(picture, chosen).table for picture in in_one_range), chosen)
    return fit_table(table, chosen, in_one_range.levels)


def apply(model: AnyModel, picture: PictureLike) -> Result[AnyModel]:
    """Label a picture with a model from `fit`, `teach` or `load_model`, under its own settings.

    The result has H x W `labels`, and `class_shares` as fractions of the pixels that count.

    >>> model = kseg.fit("leaves/a.jpg", k=2).described(["leaf", "paper"])
    >>> list(kseg.apply(model, "leaves/b.jpg").class_shares)
    ['leaf', 'paper']
    """
    return label(model, prepare(as_picture(picture).at(model.levels), model.scene_settings))
