"""Many pictures on one scale of values, in one pass over them."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile

from kseg.picture.levels import Levels, shared_levels
from kseg.picture.picture import Picture

_HELD_IN_MEMORY = 200_000_000


class SharedRange:
    """Gives the pictures at their shared `levels`, which are known once all have been given.

    Plain 8-bit pictures come first. The others wait for the range, on disk if they are many.
    """

    levels: Levels | None = None

    def __init__(self, pictures: Iterable[Picture]) -> None:
        self._pictures = pictures

    def __iter__(self) -> Iterator[Picture]:
        extents = []
        with SpooledTemporaryFile(_HELD_IN_MEMORY) as waiting:
            for picture in self._pictures:
                if picture.data:
                    extents.append(picture.data.extent)
                    pickle.dump(replace(picture), waiting, pickle.HIGHEST_PROTOCOL)
                else:
                    yield picture
            self.levels = shared_levels(extents)
            waiting.seek(0)
            for _ in extents:
                yield pickle.load(waiting).at(self.levels)
