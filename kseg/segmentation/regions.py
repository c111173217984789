"""Connected regions: cut finely, then merge the neighbours that people would not part."""

import numpy as np

from kseg.features.oversegmentation import WORKING_SIDE
from kseg.features.region_merging import merging_of
from kseg.picture.picture import resample
from kseg.picture.table import LEFT_OUT
from kseg.reading.sources import PictureLike, as_picture
from kseg.segmentation.settings import checked
from kseg.shapes.cleaning import absorb_specks
from kseg.shapes.pieces import find_pieces
from kseg.shapes.snapping import enlarged
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array

_DUST = 0.0001  # of the picture; a smaller region joins a neighbour


def regions(picture: PictureLike, features: str = "color") -> Array:
    """Divide a picture into connected regions, much as a person would.

    Gives H x W integers from 0, and -1 where a pixel is transparent. Regions always heed place, so
    only `features="things"` changes them.

    >>> kseg.regions("leaves/a.jpg").shape
    (225, 300)
    """
    picture, learns = as_picture(picture), checked("features", features) == "things"
    pixels = shown_pixels(picture)
    small = shrunk(pixels, WORKING_SIDE)
    visible = None if picture.visible is None else resample(picture.visible, *small.shape[:2])
    merging = merging_of(small, visible, learns)
    labels = merging.rounds[-1].astype(np.int32)[merging.pieces]
    if merging.is_on_paper:
        labels = absorb_specks(labels, _DUST * labels.size)
    labels = enlarged(find_pieces(labels).numbered(), small, pixels)
    if picture.visible is not None:
        labels[~picture.visible] = LEFT_OUT
    elif small is pixels:
        return labels
    # Transparency may cut a region in two, and finer edges may pinch off a few pixels.
    return find_pieces(absorb_specks(labels, _DUST * labels.size)).numbered()
