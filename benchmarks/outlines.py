"""The IoU of kseg.outline with people's subjects on Berkeley pictures, by the number of clicks.

A subject is the largest segment that is over 5% of its picture and clear of the rim, by the first
person who drew at most six. The first click is at its deepest point, and each next one at the
deepest point of the largest mistake.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import distance_transform_edt, label

import kseg
from berkeley import parser, pictures
from kseg.picture.picture import rim_of
from kseg.segmentation.outlining import Outliner, Prompt
from kseg.support.arrays import Array


def subjects(people: list[Array]) -> Iterator[Array]:
    for segments in people:
        numbers, sizes = np.unique(segments, return_counts=True)
        is_subject = (sizes > 0.05 * segments.size) & ~np.isin(numbers, rim_of(segments))
        if len(numbers) <= 6 and is_subject.any():
            yield segments == numbers[(sizes * is_subject).argmax()]


def deepest(mask: Array) -> tuple[float, float]:
    depths = distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depths.argmax(), mask.shape)
    return (x + 0.5) / mask.shape[1], (y + 0.5) / mask.shape[0]


def largest_piece(mask: Array) -> Array:
    pieces = label(mask)[0]
    return pieces == 1 + np.bincount(pieces.ravel(), minlength=2)[1:].argmax()


def overlaps(picture: kseg.Picture, subject: Array) -> Iterator[float]:
    outliner, prompt = Outliner(picture), Prompt((deepest(subject),))
    for _ in range(3):
        mask = outliner.mask(prompt)  # At this size, it is what kseg.outline gives.
        yield (mask & subject).sum() / (mask | subject).sum()
        missed, extra = largest_piece(subject & ~mask), largest_piece(mask & ~subject)
        if missed.sum() >= extra.sum():
            prompt = prompt._replace(on=(*prompt.on, deepest(missed)))
        else:
            prompt = prompt._replace(off=(*prompt.off, deepest(extra)))


def main() -> None:
    scores = [
        list(overlaps(picture, subject))
        for picture, people in pictures(parser(__doc__).parse_args())
        if (subject := next(subjects(people), None)) is not None
    ]
    print(f"{len(scores)} subjects")
    for clicks, column in enumerate(np.transpose(scores), start=1):
        print(
            f"{clicks} clicks: mean {column.mean():.3f}, the worst {np.sort(column)[:3].round(2)}"
        )


if __name__ == "__main__":
    main()
