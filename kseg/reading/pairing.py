"""Which picture each mask or ground truth belongs to, by their names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from kseg.support.errors import PictureError

_ENDING = re.compile(r"[-_ .](masks?|labels?|truth|gt)$")
_FLAT_FORMATS = ".png", ".tif", ".tiff", ".bmp", ".gif", ".mat"


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/").casefold())


def _subject(mask: str) -> str:
    return _ENDING.sub("", _path(mask).stem)


def is_mask(name: str) -> bool:
    """Whether it is named like leaf_mask.png. A JPEG of a wine_label is a photo."""
    ending = _ENDING.search(_path(name).stem)
    return bool(ending and (_path(name).suffix in _FLAT_FORMATS or "label" not in ending[1]))


def masks_among(names: Iterable[str]) -> set[str]:
    """The names that are those of a mask for another of the names."""
    names = list(names)
    stems = {_path(name).stem for name in names if not is_mask(name)}
    return {name for name in names if is_mask(name) and _subject(name) in stems}


def truths_among(names: Iterable[str]) -> set[str]:
    """Berkeley's files, and masks. Once some have their pictures, a stray one is a mask too."""
    names = list(names)
    has_masks = bool(masks_among(names))
    return {name for name in names if _path(name).suffix == ".mat" or has_masks and is_mask(name)}


def paired(pictures: Iterable[str], masks: Iterable[str]) -> dict[str, str]:
    """For each picture that has one, its mask: of the same name, bar an ending such as _mask.

    Where names repeat, folders decide. Raises PictureError if they cannot.
    """
    pictures = list(pictures)
    by_stem, by_subject = defaultdict(list), defaultdict(list)
    for picture in pictures:
        by_stem[_path(picture).stem].append(picture)
    for mask in masks:
        stem = _path(mask).stem
        by_subject[stem if stem in by_stem else _subject(mask)].append(mask)
    picture_folders = {_path(picture).parent for picture in pictures} - {PurePosixPath()}
    pairs: dict[str, str] = {}
    for subject, candidates in by_subject.items():
        for mask in candidates:
            rivals = by_stem.get(subject, [])
            if (folder := _path(mask).parent) in picture_folders:  # It belongs to that folder.
                rivals = [picture for picture in rivals if _path(picture).parent == folder]
            owners = _nearest(mask, rivals)
            if len(owners) > 1:
                raise PictureError(
                    f"{mask} could be the mask of {owners[0]} or of {owners[1]}. Put each mask in "
                    "a folder named like its picture's, or rename the pictures."
                )
            for picture in owners:
                best = _nearest(picture, candidates)
                if len(best) > 1:
                    raise PictureError(f"{picture} has several masks: {best[0]} and {best[1]}.")
                if best == [mask]:
                    pairs[picture] = mask
    return {picture: pairs[picture] for picture in pictures if picture in pairs}


def _nearest(name: str, candidates: list[str]) -> list[str]:
    """The candidates whose folders have most in common with those of `name`."""
    folders = _path(name).parent

    def closeness(candidate: str) -> tuple[bool, int]:
        candidate_folders = _path(candidate).parent
        return candidate_folders == folders, len(set(candidate_folders.parts) & set(folders.parts))

    best = max(map(closeness, candidates), default=None)
    return [candidate for candidate in candidates if closeness(candidate) == best]
