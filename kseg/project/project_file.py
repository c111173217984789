"""A project as one zip file. No name that a user gave is ever the name of an entry."""

import io
import re
import zipfile
import zlib
from dataclasses import fields, replace
from pathlib import Path

import msgspec

from kseg.counting.edits import checked_edits
from kseg.picture.scale import Scale
from kseg.project.classes import MOST_CLASSES
from kseg.project.project import MOST_BYTES, MOST_FILES, File, Method, Project, Work
from kseg.project.strokes import Stroke
from kseg.reading.decoding import Source, opened
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.model_file import load_model, model_json
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.settings.kinds import MAX_K
from kseg.support.checks import MAX_NAME, checked_point
from kseg.support.errors import ProjectError

FORMAT = "kseg-project"
VERSION = 1
_DOCUMENT = "project.json"
_MOST_DOCUMENT_BYTES = 30_000_000
_MOST_MODEL_BYTES = 300_000_000  # for all the models together
_MOST_NAMED = 100
_MOST_ENTRIES = 3 * MOST_FILES + 2 * _MOST_NAMED
_MOST_NAME = 1000
_ENTRY_SIGNATURE = b"PK\x01\x02"


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class _Document(_Header, kw_only=True):
    work: Work
    opened: bool
    earlier: bool
    # For the models that were named and the one in use, their notes, which a model's file lacks.
    named: tuple[tuple[str, ...], ...]
    in_use: tuple[str, ...] | None


def project_bytes(project: Project, model: Model | None, with_pictures: bool) -> bytes:
    """The project's file. It keeps the `model` in use, so that it opens on the same numbers."""
    named = [kept for kept in project.pinned.values() if not isinstance(kept, TaughtModel)]
    named = named[-_MOST_NAMED:]
    if project.method not in (Method.PAINT, Method.SHARED):
        model = None
    elif isinstance(model, TaughtModel):
        model = replace(model, packed=())  # Its copies of photos would defeat saving without them.
    document = _Document(
        FORMAT,
        VERSION,
        work=Work(**{field.name: getattr(project, field.name) for field in fields(Work)}),
        opened=bool(project.opened),
        earlier=bool(project.earlier),
        named=tuple(tuple(map(str, kept.notes)) for kept in named),
        in_use=tuple(map(str, model.notes)) if model else None,
    )
    models = {"opened": project.opened, "earlier": project.earlier, "in-use": model}
    models |= {f"named-{number}": kept for number, kept in enumerate(named)}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(_DOCUMENT, msgspec.json.encode(document), zipfile.ZIP_DEFLATED)
        for key, kept in models.items():
            if kept:
                archive.writestr(f"models/{key}.json", model_json(kept))
        for key, source in project.contents.items() if with_pictures else ():
            data = source.read_bytes() if isinstance(source, Path) else source
            archive.writestr(f"files/{key}", data)
    return buffer.getvalue()


def load_project(source: Source) -> Project:
    """Read a saved project. Raises ProjectError, which names the cause."""
    with opened(source, ProjectError) as file:
        if file.read(2) != b"PK":
            raise ProjectError("This is not a kseg project.")
        if file.seek(0, io.SEEK_END) > MOST_BYTES + _MOST_MODEL_BYTES + _MOST_DOCUMENT_BYTES:
            raise _too_large()
        file.seek(0)
        data = file.read()
    if data.count(_ENTRY_SIGNATURE) > _MOST_ENTRIES:  # Even listing millions would be slow.
        raise _too_large()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _project(archive)
    except ProjectError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
        raise ProjectError("The project is damaged, or was not copied to its end.") from None
    except KeyError:
        raise ProjectError("The project is damaged: one of its models is missing.") from None
    except (ValueError, OverflowError, msgspec.DecodeError) as problem:
        raise ProjectError(f"The project is damaged: {str(problem).rstrip('.'):.200}.") from None


def _too_large() -> ProjectError:
    return ProjectError(
        f"The project is too large: it may hold {MOST_FILES:,} pictures and {MOST_BYTES // 10**9} "
        f"GB, {_MOST_MODEL_BYTES // 10**6} MB of models and {_MOST_DOCUMENT_BYTES // 10**6} MB of "
        "strokes and corrections."
    )


def _check_entries(archive: zipfile.ZipFile) -> None:
    if _DOCUMENT not in archive.namelist():
        raise ProjectError("This is not a kseg project.")
    limits = {_DOCUMENT: _MOST_DOCUMENT_BYTES, "models/": _MOST_MODEL_BYTES, "files/": MOST_BYTES}
    for prefix, limit in limits.items():
        entries = [entry for entry in archive.infolist() if entry.filename.startswith(prefix)]
        if sum(entry.file_size for entry in entries) > limit:
            raise _too_large()
        if any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in entries):
            raise ValueError("it was packed again with an unusual kind of compression")


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as entry:  # Given a length, it inflates no more than was declared.
        return entry.read(archive.getinfo(name).file_size + 1)


def _project(archive: zipfile.ZipFile) -> Project:
    _check_entries(archive)
    text = _read(archive, _DOCUMENT)
    header = msgspec.json.decode(text, type=_Header)
    if header.format != FORMAT or header.version < 1:
        raise ProjectError("This is not a kseg project.")
    if header.version > VERSION:
        raise ProjectError(
            f"The project has format version {header.version}, from a newer kseg. Update kseg to "
            "open it."
        )
    document = msgspec.json.decode(text, type=_Document)
    work = _checked(document.work)
    if len(document.named) > _MOST_NAMED:
        raise _too_large()

    def model(key: str) -> Model:
        return load_model(_read(archive, f"models/{key}.json"))

    earlier = model("earlier") if document.earlier else None
    if not isinstance(earlier, TaughtModel | None) or len(work.earlier_ids) != (
        earlier.k if earlier else 0
    ):
        raise ValueError("its classes do not fit the model that it goes on from")
    names, contents = set(archive.namelist()), {}
    for key in {file.key for file in (*work.pictures, *work.masks, *work.retired)}:
        if (name := f"files/{key}") in names:
            contents[key] = _read(archive, name)
            if File.of("", contents[key]).key != key:
                raise ValueError("a picture in it has been changed")
    project = Project(
        **{field.name: getattr(work, field.name) for field in fields(Work)},
        contents=contents,
        opened=model("opened") if document.opened else None,
        earlier=earlier,
    )
    # The keys are worked out afresh, so that the file does not depend on how they are made.
    pinned = {}
    for number, notes in enumerate(document.named):
        named = replace(model(f"named-{number}"), notes=notes)
        pinned[Project(method=Method.SHARED, settings=named.settings).model_key] = named
    if document.in_use is not None:
        pinned[project.model_key] = replace(model("in-use"), notes=document.in_use)
    return replace(project, pinned=pinned)


def _checked(work: Work) -> Work:
    """Within the limits that the page keeps to. The decoder has checked the types."""
    if max(len(work.pictures), len(work.masks), len(work.retired)) > MOST_FILES:
        raise _too_large()
    for name, key in (*work.pictures, *work.masks, *work.retired):
        if not re.fullmatch("[0-9a-f]{64}", key) or not 0 < len(name) <= _MOST_NAME:
            raise ValueError("a picture has no valid name or digest")
    ids = {known.id for known in work.classes}
    if len(ids) != len(work.classes) or len(ids) > MAX_K + MOST_CLASSES or min(ids, default=0) < 0:
        raise ValueError("its classes are not valid")
    if any(len(known.name) > MAX_NAME for known in work.classes):
        raise ValueError(f"a class's name is over {MAX_NAME} characters")
    if not all(stroke.points for strokes in work.strokes.values() for stroke in strokes):
        raise ValueError("a stroke has no points")
    for start, end, size, _ in work.scaling.rulers.values():
        Scale.between(checked_point(start), checked_point(end), size, 1, work.scaling.unit)
    Scale(1, work.scaling.unit).in_unit(work.scaling.shown_unit)
    return replace(
        work,
        strokes={
            key: tuple(Stroke.of(*stroke) for stroke in strokes)
            for key, strokes in work.strokes.items()
        },
        edits={key: checked_edits(edits) for key, edits in work.edits.items()},
    )
