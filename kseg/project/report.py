"""A project's measurements as the tables, the workbook and the figure that its user takes away."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from kseg.measuring import tables
from kseg.measuring.measurement import Measurement, ObjectMeasurement
from kseg.measuring.spec import MeasureSpec
from kseg.output import export
from kseg.output.records import Row
from kseg.project import provenance
from kseg.project.archives import prefixes
from kseg.project.classes import Question
from kseg.project.dates import When
from kseg.project.figure import figure_bytes
from kseg.project.groups import Groups, Summary, groups_of, summaries
from kseg.project.project import Project
from kseg.support.lazy import cached_property

CORRECTED = "corrected by hand"
_IN_PIXELS = "area", "area without holes", "length", "width", "perimeter", "x", "y"
# A picture's columns that say how it was measured, and are no result to plot.
_NO_RESULTS = "width", "height", "rmse", "left out (%)", "pixels counted", "specks ignored"


def _cell(when: When | None) -> str | float | None:
    return when.isoformat() if isinstance(when, date) else when


def with_units(row: Row) -> Row:
    """An object's row, in which the columns in pixels say so."""
    return {tables.size_title(n, None) if n in _IN_PIXELS else n: v for n, v in row.items()}


@dataclass(frozen=True, eq=False)
class Report:
    """`measured` is by title. `lost` names files whose upload did not finish."""

    project: Project
    spec: MeasureSpec
    measured: Mapping[str, Measurement]
    lost: Sequence[str] = ()

    @cached_property
    def measurements(self) -> list[Measurement]:
        """For every picture of the project, without shares that its question makes idle."""
        absent = "It was saved without its file. Add the file again."
        pictures = [self.measured.get(t) or Measurement(t, absent) for t in self.project.titled]
        return list(map(self._as_asked, pictures))

    def _as_asked(self, picture: Measurement) -> Measurement:
        if self.project.question != Question.COUNT or len(picture.classes) != 1:
            return picture
        objects = tuple(measured._replace(shares={}) for measured in picture.objects or ())
        return replace(picture, classes=(), objects=objects)

    @cached_property
    def groups(self) -> Groups:
        """The pictures' treatments and dates."""
        return groups_of([file.name for file in self.project.pictures], self.project.grouping)

    def _lead(self, index: int) -> Row:
        """The columns with which each of a picture's rows begins."""
        groups = self.groups
        cells: Row = {"file": self.measurements[index].name}
        if groups.treatments:
            cells["treatment"] = groups.treatments[index]
        if groups.date_field:
            as_written = groups.fields[groups.date_field][index]
            cells["date"] = _cell(groups.dates[index]) if groups.dates else as_written
        return cells

    @cached_property
    def _results(self) -> list[Row]:
        return list(map(tables.picture_row, self.measurements))

    @cached_property
    def pictures(self) -> list[Row]:
        """A row for each picture, with the names of its masks."""
        rows, begins = [], prefixes(list(self.measured))
        for index, (picture, file) in enumerate(
            zip(self.measurements, self.project.pictures, strict=True)
        ):
            rows.append(row := self._lead(index) | self._results[index])
            if picture.objects is not None:
                row[CORRECTED] = provenance.corrections(self.project.edits_in_force(file.key))
            names = list(picture.shares)
            for number, ending in enumerate(export.mask_endings(names)):
                column = names[number] if picture.are_classes_shared else f"cluster {number + 1}"
                row[f"{column}: mask file"] = f"{begins[picture.name]}-{ending}"
        return rows + [
            {"file": name, "problem": "Its upload did not finish."} for name in self.lost
        ]

    def _object_rows(
        self,
        objects_of: Callable[[Measurement], Sequence[ObjectMeasurement] | None],
        rows_of: Callable[[Measurement], list[Row]],
    ) -> list[Row]:
        return [
            lead | with_units(row) | {CORRECTED: measured.is_corrected}
            for index, picture in enumerate(self.measurements)
            for lead in [self._lead(index)]
            for measured, row in zip(objects_of(picture) or (), rows_of(picture), strict=True)
        ]

    @cached_property
    def objects(self) -> list[Row]:
        """A row for each thing."""
        return self._object_rows(lambda picture: picture.objects, tables.object_rows)

    @cached_property
    def spots(self) -> list[Row]:
        """A row for each spot on a thing."""
        return self._object_rows(lambda picture: picture.spots, tables.spot_rows)

    @cached_property
    def quantities(self) -> list[str]:
        """The pictures' columns that can be set against their groups."""
        numeric = {n for row in self._results for n, v in row.items() if type(v) in (int, float)}
        columns = export.columns_of(self._results)
        return [name for name in columns if name in numeric and name not in _NO_RESULTS]

    @property
    def quantity(self) -> str:
        """The one in the figure: as chosen, or else the answer to the question."""
        target = self.project.target_of(self.spec.model)
        answer = "objects"
        if target and self.project.question != Question.COUNT:
            answer = tables.share_title(target)
        wanted = self.project.grouping.quantity, answer, *self.quantities
        return next((name for name in wanted if name in self.quantities), "")

    def summaries(self, quantity: str) -> list[Summary]:
        """With the picture as the replicate. None while the groups are in doubt."""
        if self.groups.problem:
            return []
        return summaries(self.groups, [row.get(quantity) for row in self._results])

    @property
    def left_out_of_figure(self) -> list[str]:
        """The titles of the pictures that lack a group or a value."""
        quantity = self.quantity
        return [
            row["file"]
            for index, row in enumerate(self._results)
            if row.get(quantity) is None or not self.groups.of(index)
        ]

    def group_rows(self, quantities: Sequence[str]) -> list[Row]:
        """For each of these, a row for each treatment and date."""
        rows = []
        for quantity in quantities:
            for group in self.summaries(quantity):
                row: Row = {"quantity": quantity, "treatment": group.treatment}
                if group.when is not None:
                    row["date"] = _cell(group.when)
                low, high = group.interval or (None, None)
                row |= {"n (pictures)": len(group.values), "mean": group.mean, "sd": group.sd}
                rows.append(row | {"95% interval, from": low, "95% interval, to": high})
        return rows

    def figure(self, kind: str) -> bytes:
        """As "svg" or "png". Raises ProjectError if there can be none."""
        if self.groups.problem:
            raise self.groups.problem
        return figure_bytes(self.summaries(self.quantity), self.quantity, kind)

    @property
    def methods(self) -> str:
        """A paragraph for a report."""
        return provenance.methods(self.project, self.spec, self.measurements, self.groups)

    def workbook(self) -> bytes:
        """All the tables, and how they came about."""
        about = provenance.facts(self.project, self.spec, self.measurements, self.groups)
        sheets = {
            "pictures": self.pictures,
            "objects": self.objects,
            "spots": self.spots,
            "groups": self.group_rows(self.quantities),
            "about": [{"item": item, "value": value} for item, value in about.items()],
        }
        return tables.spreadsheet(sheets, self.spec.model)
