"""The batch, for programs: `kseg.measure` and what it gives."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from kseg.counting.rules import Rules
from kseg.measuring import tables
from kseg.measuring.batch import Batch
from kseg.measuring.items import items_of
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.output.export import columns_of, csv_bytes
from kseg.output.records import Row
from kseg.picture.scale import Scale
from kseg.reading.sources import PictureLike
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.foreground import ForegroundModel
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.segmentation.settings.signatures import Keywords, combined, shows_settings
from kseg.support.files import write_whole
from kseg.support.lazy import cached_property
from kseg.support.words import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """What `measure` gives: the spreadsheet's tables, and the `model` that the pictures shared.

    Shares are in per cent. Sizes are in pixels, and with a scale also in its unit.

    >>> done = kseg.measure("leaves", objects=True)
    >>> len(done.pictures), list(done.objects.columns[:2])
    (2, ['file', 'id'])
    """

    measurements: Sequence[Measurement]
    model: Model | None

    @cached_property
    def _picture_rows(self) -> list[Row]:
        return list(map(tables.picture_row, self.measurements))

    @cached_property
    def _object_rows(self) -> list[Row]:
        return [row for picture in self.measurements for row in tables.object_rows(picture)]

    @cached_property
    def _spot_rows(self) -> list[Row]:
        return [row for picture in self.measurements for row in tables.spot_rows(picture)]

    @cached_property
    def pictures(self) -> "pd.DataFrame":
        """A row for each picture. One that could not be measured has the reason in `problem`."""
        import pandas as pd

        return pd.DataFrame(self._picture_rows, columns=columns_of(self._picture_rows))

    @cached_property
    def objects(self) -> "pd.DataFrame":
        """A row for each object of each picture; no rows if objects were not measured."""
        import pandas as pd

        columns = columns_of(self._object_rows) or ["file", *tables.OBJECT_COLUMNS]
        return pd.DataFrame(self._object_rows, columns=columns)

    @cached_property
    def spots(self) -> "pd.DataFrame":
        """A row for each spot on those objects, where their rules name `spots`."""
        import pandas as pd

        columns = columns_of(self._spot_rows) or ["file", *tables.OBJECT_COLUMNS]
        return pd.DataFrame(self._spot_rows, columns=columns)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all the tables as .xlsx, or the pictures' as .csv."""
        ending = Path(path).suffix.lower()
        if ending == ".xlsx":
            sheets = {
                "pictures": self._picture_rows,
                "objects": self._object_rows,
                "spots": self._spot_rows,
            }
            write_whole(path, tables.spreadsheet(sheets, self.model))
        elif ending == ".csv":
            write_whole(path, csv_bytes(self._picture_rows))
        else:
            raise ValueError(f"measurements are saved as .xlsx or .csv, not as {Path(path).name}")

    def __repr__(self) -> str:
        parts = [counted(len(self.measurements), "picture")]
        if failed := sum(bool(picture.problem) for picture in self.measurements):
            parts.append(f"{failed} with a problem")
        if any(picture.objects is not None for picture in self.measurements):
            parts.append(counted(len(self._object_rows), "object"))
        return f"<kseg.Measurements: {', '.join(parts)}; see .pictures and .objects>"

    def _repr_html_(self) -> str:
        return str(self.pictures._repr_html_())


@shows_settings(Keywords)
def measure(
    files: Iterable[PictureLike] | PictureLike,
    model: Model | None = None,
    *,
    k: int | str | None = None,
    settings: Settings | None = None,
    shared: bool = False,
    objects: Rules | bool = False,
    scale: Scale | None = None,
    unit: str | None = None,
    pieces: bool = False,
    bands: Sequence[int] | None = None,
    plane: int = 1,
    **keywords: Unpack[Keywords],
) -> Measurements:
    """Measure many pictures alike, on every core, as `kseg segment` and the Measure page do.

    `files` are paths, folders, arrays or images. With no `model`, each picture is fitted on its own
    by the settings, or all together if `shared`. `objects` adds a row for each object, by the
    given `Rules` or the usual ones; a model's own are used unasked. `scale` and `unit` give real
    sizes, and `pieces` counts each class's connected pieces. A bad file costs only its own row.

    >>> model = kseg.fit("leaves/a.jpg", k=2).described(["leaf", "paper"])
    >>> done = kseg.measure(["leaves/a.jpg", "leaves/b.jpg"], model=model)
    >>> list(done.pictures.columns[:2])
    ['file', 'leaf: share (%)']
    >>> done.save("measurements.xlsx")
    """
    if model and (k is not None or settings or keywords or bands):
        raise ValueError("a model brings its own settings and bands; leave the others out")
    chosen = combined(settings, k, **keywords)
    if isinstance(objects, Rules) and objects.examples:
        if not (model or shared or objects.spots or objects.of_class) and chosen == DEFAULTS:
            model = ForegroundModel.of(chosen, is_by_example=True)  # No classes were asked for.
    elif objects and chosen.background is None:
        chosen = chosen.but(background="auto")  # so that the classes are the objects' own
    spec = MeasureSpec(
        model or chosen, with_pieces=pieces, bands=tuple(bands) if bands else None, plane=plane
    )
    batch = Batch(items_of(files, warnings.warn))
    if shared and not model:
        spec = replace(spec, classes=batch.fit(spec))
    legend = spec.legend.with_scale(scale) if scale else spec.legend
    if objects:
        legend = legend.with_rules(
            objects if isinstance(objects, Rules) else legend.objects or Rules()
        )
    spec = spec.with_legend(replace(legend, unit=unit or legend.unit))
    return Measurements(list(batch.measure(spec)), spec.model)
