"""From results to files, all built in memory."""

import codecs
import csv
import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from kseg.color.spaces import to_bytes
from kseg.output import render, swatches
from kseg.output.records import Row, class_labels, palette_rows
from kseg.output.svg import svg
from kseg.segmentation.result import Result
from kseg.support.files import write_whole

_MOST_INDEXED = 255
_MASK = "mask-{}.png"
# Not among EXPORTS, because it is made from objects and not from a result alone.
OVERLAY, OVERLAY_ENDING = "objects", "objects.png"


def safe_name(text: str) -> str:
    """Users' text as part of a file name: no folders, nothing that a system forbids."""
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]', "_", text)
    name = name.encode()[:100].decode(errors="ignore")  # Systems limit bytes, not characters.
    name = name.strip(". ") or "unnamed"
    # Windows reserves the names of devices, with any ending.
    return f"_{name}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name) else name


def stem(file_name: str) -> str:
    """How the names of a picture's exports begin."""
    return safe_name(re.split(r"[/\\]", file_name)[-1].rsplit(".", 1)[0])


def unique(names: Iterable[str], pattern: str = "{} ({})") -> list[str]:
    """The names, with a number added to repeats. Case is ignored, as on most disks."""
    taken: dict[str, int] = {}
    result = []
    for name in names:
        candidate = name
        while candidate.casefold() in taken:
            taken[name.casefold()] += 1
            candidate = pattern.format(name, taken[name.casefold()])
        taken[candidate.casefold()] = 1
        result.append(candidate)
    return result


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
    return f"'{value}" if is_formula else value


def columns_of(rows: Sequence[Row]) -> list[str]:
    """Every column that any row has, in the order of the fullest row."""
    return list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))


def csv_line(cells: Iterable[Any]) -> bytes:
    """One row of CSV in UTF-8, in which no text can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, cells))
    return text.getvalue().encode(errors="replace")


def csv_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    """The heading and then each row, after the byte-order mark by which Excel knows UTF-8."""
    yield codecs.BOM_UTF8 + csv_line(columns)
    for row in rows:
        yield csv_line(row.get(name, "") for name in columns)


def csv_bytes(rows: Sequence[Row]) -> bytes:
    """A whole CSV file."""
    return b"".join(csv_lines(columns_of(rows), rows))


def zip_bytes(files: Iterable[tuple[str, bytes]]) -> bytes:
    """An archive of files, each a name and its content."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
    return buffer.getvalue()


def segmented_png(result: Result) -> bytes:
    """Each pixel in its label's colour; transparent where it is left out."""
    if result.k > _MOST_INDEXED:
        opaque = np.column_stack([result.model.colors, np.full(result.k, 255)])
        return render.encode(Image.fromarray(to_bytes(np.vstack([opaque, [0] * 4]))[result.labels]))
    options: dict[str, Any] = {"transparency": 255} if result.left_out else {}
    return render.encode(render.indexed(result.labels, result.model.colors), **options)


def labels_png(result: Result) -> bytes:
    """Pixel values are the labels, and 255 where left out. The palette only makes them visible."""
    if result.k > _MOST_INDEXED:  # Only regions are so many. Left out is then 65535.
        return render.encode(Image.fromarray(result.labels.astype(np.uint16)))
    return render.encode(render.indexed(result.labels, render.distinct_colors(result.k)))


def cutout_png(result: Result) -> bytes:
    """The included pixels. The others are blanked, not just hidden, as a crop may be private."""
    is_included, rgba = result.labels >= 0, np.zeros((*result.labels.shape, 4), np.uint8)
    np.copyto(rgba[..., :3], result.picture.pixels, where=is_included[..., None])
    np.copyto(rgba[..., 3], 255, where=is_included)
    return render.encode(Image.fromarray(rgba))


def mask_endings(classes: Iterable[str]) -> list[str]:
    """How the name of each class's mask ends."""
    return [_MASK.format(name) for name in unique(map(safe_name, classes))]


def masks(result: Result) -> dict[str, bytes]:
    """An 8-bit PNG for each class: 255 where the class is, and 0 elsewhere."""
    labels = class_labels(result)
    return {
        ending: render.encode(Image.fromarray(np.equal(labels, index) * np.uint8(255)))
        for index, ending in enumerate(mask_endings(result.model.classes))
    }


def _palette_css(result: Result) -> bytes:
    rows = palette_rows(result)
    names = unique(
        (re.sub(r"\W+", "-", row["name"].lower()).strip("-") or "colour" for row in rows), "{}-{}"
    )
    lines = [f"  --{name}: {row['hex']};" for name, row in zip(names, rows, strict=True)]
    return "\n".join([":root {", *lines, "}\n"]).encode()


def _palette_gpl(result: Result) -> bytes:
    lines = ["{red:3} {green:3} {blue:3}\t{name}".format(**row) for row in palette_rows(result)]
    return "\n".join(["GIMP Palette", "Name: kseg", "#", *lines, ""]).encode()


def _palette_json(result: Result) -> bytes:
    document = {"format": "kseg-palette", "version": 1, "colors": palette_rows(result)}
    return json.dumps(document, indent=2, ensure_ascii=False).encode()


def _palette_ase(result: Result) -> bytes:
    return swatches.ase(swatches.used_colors(result), [row["name"] for row in palette_rows(result)])


def _swatches_png(result: Result) -> bytes:
    return render.encode(swatches.swatch_picture(swatches.used_colors(result)))


def _card_png(result: Result) -> bytes:
    return render.encode(swatches.card(result), compress_level=4)


class Export(NamedTuple):
    """One kind of file that a result can be saved as."""

    title: str
    ending: str
    make: Callable[[Result], bytes]
    needs_pixels: bool


EXPORTS = {
    "image": Export("Result", "segmented.png", segmented_png, True),
    "labels": Export("Label map", "labels.png", labels_png, True),
    "csv": Export("Palette", "palette.csv", lambda result: csv_bytes(palette_rows(result)), False),
    "masks": Export(
        "A mask per class", "masks.zip", lambda result: zip_bytes(masks(result).items()), True
    ),
    "cutout": Export("Cut-out", "cutout.png", cutout_png, True),
    "json": Export("Palette as JSON", "palette.json", _palette_json, False),
    "css": Export("Palette as CSS", "palette.css", _palette_css, False),
    "gpl": Export("Palette for GIMP", "palette.gpl", _palette_gpl, False),
    "ase": Export("Palette for Adobe", "palette.ase", _palette_ase, False),
    "swatches": Export("Palette as a picture", "swatches.png", _swatches_png, False),
    "svg": Export("Vector shapes", "shapes.svg", svg, True),
    "card": Export("Card to share", "card.png", _card_png, True),
}


def kind_of(ending: str) -> str | None:
    """The export whose file names end so, after the picture's name and a hyphen."""
    if fnmatchcase(ending, _MASK.format("?*")):
        return "masks"
    if ending == OVERLAY_ENDING:
        return OVERLAY
    if ending == EXPORTS["masks"].ending:  # A folder gets loose masks, so this file is not ours.
        return None
    return next((kind for kind, how in EXPORTS.items() if how.ending == ending), None)


def readings(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a file's name as a picture's name and a kind of export, longest first."""
    for hyphen in reversed(list(re.finditer("-", name))):
        if kind := kind_of(name[hyphen.end() :]):
            yield name[: hyphen.start()], kind


def files(result: Result, kinds: Iterable[str]) -> dict[str, bytes]:
    """Those exports by the endings of their names, with the masks loose."""
    by_ending: dict[str, bytes] = {}
    for kind in kinds:
        if kind == "masks":
            by_ending |= masks(result)
        else:
            by_ending[EXPORTS[kind].ending] = EXPORTS[kind].make(result)
    return by_ending


def save(result: Result, path: str | os.PathLike[str], kind: str | None = None) -> None:
    """Write one export. Unless its kind is given, the file's name tells."""
    name = os.path.basename(path).lower()
    if kind is None:
        by_name = (kind for kind, how in EXPORTS.items() if re.search(rf"\b{how.ending}$", name))
        by_ending = (kind for kind, how in EXPORTS.items() if _ending(how.ending) == _ending(name))
        kind = next(by_name, None) or next(by_ending, None)
        if kind is None:
            endings = ", ".join(dict.fromkeys(_ending(how.ending) for how in EXPORTS.values()))
            raise ValueError(f"cannot save a result as {name}; the endings are {endings}")
    if kind not in EXPORTS:
        raise ValueError(f"export must be one of {', '.join(EXPORTS)}, not {kind!r:.40}")
    write_whole(path, EXPORTS[kind].make(result))


def _ending(name: str) -> str:
    return os.path.splitext(name)[1]
