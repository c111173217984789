"""The rotation tag of EXIF and TIFF."""

from kseg.picture.picture import copied
from kseg.support.arrays import Array

TURNED = "Turned upright, as its rotation tag asks."


def turns(tag: object) -> bool:
    """Whether this value of the tag asks for a rotation or a flip."""
    return tag in range(2, 9)


def upright(array: Array, tag: object) -> Array:
    """An H x W or H x W x bands array, rotated and flipped as the tag asks."""
    if not turns(tag):
        return array
    array = array.swapaxes(0, 1) if tag in (5, 6, 7, 8) else array
    array = array[:: -1 if tag in (3, 4, 7, 8) else 1, :: -1 if tag in (2, 3, 6, 7) else 1]
    if array.ndim == 3 and array.strides[2] == array.itemsize:
        # Moving whole pixels is several times faster than moving their channels one by one.
        whole = array.view(f"V{array.shape[2] * array.itemsize}")
        return copied(whole).view(array.dtype)
    return copied(array)
