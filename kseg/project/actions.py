"""What a user can do to a project. Each action gives a new one, and changes nothing."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from kseg.counting.by_example.example import Example, added, kinds_of
from kseg.counting.edits import Edit
from kseg.counting.rules import USUALLY_ALIKE, Reference, Rules
from kseg.project.classes import MOST_CLASSES, PaintedClass, Question, classes_for
from kseg.project.groups import Grouping
from kseg.project.project import MOST_BYTES, MOST_FILES, File, Method, Project
from kseg.project.scaling import Scaling, Way
from kseg.project.sheet import Rows
from kseg.project.strokes import ERASER, Stroke
from kseg.reading.pairing import masks_among
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import TAKEN
from kseg.segmentation.settings import DEFAULTS
from kseg.support.checks import Point
from kseg.support.errors import ProjectError

CARD = "card"  # the name of the class that is added for a painted reference

# Pictures


def without_sample(project: Project) -> Project:
    """The sample's pictures, classes and strokes go. A method or a model that was chosen stays."""
    if not project.is_sample:
        return project
    if project.method == Method.PAINT and not project.earlier:
        return Project(settings=project.settings, is_color_only=project.is_color_only)
    blank = replace(project, is_sample=False, strokes={}, pinned={})
    if project.method != Method.SAVED:
        blank = replace(blank, rules=Rules())
    if not project.earlier:
        blank = replace(blank, classes=classes_for(project.question or Question.COVER, (), ()))
    return without_pictures(blank)


def _natural_order(file: File) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), file.name.casefold())


def with_files(
    project: Project, pictures: Sequence[File], masks: Sequence[File], contents: Mapping[str, bytes]
) -> Project:
    """All or none. They take the sample's place, and `contents` may bring back absent files."""
    if pictures or masks:
        project = without_sample(project)
        pictures = sorted([*project.pictures, *pictures], key=_natural_order)
        early = masks_among(file.name for file in pictures)  # These came before their pictures.
        masks = [*(file for file in pictures if file.name in early), *masks]
        keys = {file.key for file in pictures}
        project = replace(
            project,
            pictures=tuple(file for file in pictures if file.name not in early),
            retired=tuple(file for file in project.retired if file.key not in keys),
        )
    return with_masks(project, masks, contents)


def with_masks(project: Project, masks: Sequence[File], contents: Mapping[str, bytes]) -> Project:
    """A mask replaces one of its name."""
    by_name = {file.name: file for file in (*project.masks, *masks)}
    return with_contents(replace(project, masks=tuple(by_name.values())), contents)


def with_contents(project: Project, contents: Mapping[str, bytes | Path]) -> Project:
    """With those of the contents that its files lack. Raises ProjectError past the limits."""
    project = _without_spare_contents(replace(project, contents={**contents, **project.contents}))
    size = sum(len(data) for data in project.contents.values() if isinstance(data, bytes))
    if max(len(project.pictures), len(project.masks)) > MOST_FILES or size > MOST_BYTES:
        raise ProjectError(
            f"Measure holds up to {MOST_FILES:,} files and {MOST_BYTES // 10**9} GB. Save the "
            "model and measure the rest with it, or use the command line."
        )
    return project


def _without_spare_contents(project: Project) -> Project:
    keys = {file.key for file in project.files}
    return replace(project, contents={k: v for k, v in project.contents.items() if k in keys})


def without_picture(project: Project, file: File) -> Project:
    """Its strokes and corrections return if it is added again."""
    pictures = tuple(other for other in project.pictures if other != file)
    if not pictures:
        return without_pictures(project)
    return _without_spare_contents(replace(project, pictures=pictures))


def without_pictures(project: Project) -> Project:
    """What was taught stays. The crop, a background colour and the scale were those pictures'."""
    background = "auto" if project.settings.background == "auto" else None
    has_model = project.opened and (project.method == Method.SAVED or project.earlier)
    project = replace(
        project,
        pictures=(),
        masks=(),
        retired=tuple(project.painted),
        settings=project.settings.but(crop=None, background=background),
        rules=replace(project.rules, smallest=None, smallest_spot=None, within=None),
        scaling=Scaling.of(project.opened) if project.opened and has_model else Scaling(),
    )
    return _without_spare_contents(project)


def without_masks(project: Project) -> Project:
    """Without the true masks."""
    return _without_spare_contents(replace(project, masks=()))


def without_absent(project: Project) -> Project:
    """Gives up waiting for the files that a saved project came without."""

    def present(files: Sequence[File]) -> tuple[File, ...]:
        return tuple(file for file in files if file.key in project.contents)

    return replace(
        project,
        pictures=present(project.pictures),
        masks=present(project.masks),
        retired=present(project.retired),
    )


# The question and the method


def answered(project: Project, question: Question) -> Project:
    """With the question's classes. Strokes stay, so what was background can come to count."""
    project = without_sample(project)
    if question == project.question:
        return project
    painted = {stroke.label for file in project.painted for stroke in project.strokes[file.key]}
    if not project.earlier:
        classes = classes_for(question, project.classes, painted)
        target = classes[2 if question == Question.AFFECTED else 1].title
        project = replace(project, classes=classes, target=target)
    else:
        project = _with_earlier_backgrounds(project, are_counted=question == Question.COVER)
    method, model = project.method, project.given_model
    if question != Question.COUNT and model and not model.has_classes:
        method = Method.PAINT
    elif question == Question.COUNT and method == Method.PAINT and not (painted or project.earlier):
        method = Method.PLAIN
    if question == Question.COVER and project.scaling.way == Way.REFERENCE:
        project = scaled_by(project, Way.FILE)
    return with_method(replace(project, question=question), method)


def _with_earlier_backgrounds(project: Project, are_counted: bool) -> Project:
    ignored = project.earlier.ignored if project.earlier else ()
    backgrounds = {project.earlier_ids[label] for label in ignored}
    classes = (
        known._replace(is_background=not are_counted)
        if known.id in backgrounds and known.title != project.scaling.card
        else known
        for known in project.classes
    )
    return replace(project, classes=tuple(classes))


def with_method(project: Project, method: Method) -> Project:
    """Unpainted things need a plain background to be told from. Cover is of the whole picture."""
    question = Question.COUNT if method == Method.PLAIN else project.question or Question.COVER
    classes = project.classes or classes_for(question, (), ())
    settings = project.settings
    if not isinstance(settings.background, tuple):
        is_needed = question != Question.COVER and method in (Method.SHARED, Method.OWN)
        settings = settings.but(background="auto" if is_needed else None)
    return replace(project, question=question, method=method, classes=classes, settings=settings)


def with_changes(project: Project, /, **changes: Any) -> Project:
    """For fields on which no other depends."""
    return replace(project, **changes)


def with_settings(project: Project, /, **changes: Any) -> Project:
    """With those settings changed."""
    return replace(project, settings=project.settings.but(**changes))


def with_usual_settings(project: Project) -> Project:
    """As the question and the method have them at first."""
    return with_method(replace(project, settings=DEFAULTS), project.method)


def with_model(project: Project, model: Model, source: str) -> Project:
    """A copy of the model measures from now on, with its own question, rules and scale."""
    rules, question = model.legend.objects, project.question
    if rules and (rules.of_class or len(model.classes) < 2) or not model.has_classes:
        question = Question.COUNT
    elif rules or (project.is_sample or not question) and model.ignored:
        question = Question.AFFECTED if len(model.classes) > 1 else Question.COUNT
    elif project.is_sample:
        question = Question.COVER
    rules = rules or Rules()
    project = replace(
        project,
        question=question,
        opened=model,
        model_name=source,
        target=rules.spots or project.target,
        rules=replace(rules, reference=None, spots=None),
        scaling=Scaling.of(model),
    )
    return with_method(project, Method.SAVED)


def relabelled(
    project: Project, model: Model, label: int, change: Callable[[PaintedClass], PaintedClass]
) -> Project:
    """Names a label of the model on show, or ticks it as background.

    From then on the model is kept, so that adding a picture cannot move its colours.
    """
    model = project.given_model or model
    names, ignored = list(model.legend.names or [""] * model.k), set(model.ignored) - {label}
    said = change(PaintedClass(label, names[label], label in model.ignored))
    names[label] = said.name
    if said.is_background and len(ignored) < model.k - 1:
        ignored.add(label)
    described = model.described(names, ignored)
    if model.legend.card and model.legend.card.label not in ignored:
        described = model.described(names)
    project = _following_rename(project, model.names[label], described.names[label])
    if project.method == Method.SAVED:
        return replace(project, opened=described)
    return replace(project, pinned={**project.pinned, project.model_key: described})


def unpinned(project: Project) -> Project:
    """The colours are found again, in the pictures as they now are."""
    others = {key: model for key, model in project.pinned.items() if key != project.model_key}
    return replace(project, pinned=others)


# Painting


def painted(project: Project, key: str, strokes: Sequence[Stroke]) -> Project:
    """Strokes of a class that another tab has removed are passed over."""
    labels = {ERASER, *(known.id for known in project.classes)}
    if not (strokes := [stroke for stroke in strokes if stroke.label in labels]):
        return project
    return replace(
        project, strokes={**project.strokes, key: (*project.strokes.get(key, ()), *strokes)}
    )


def _new_id(project: Project) -> int:
    return 1 + max([2, *(known.id for known in project.classes), *project.earlier_ids])


def with_new_class(project: Project, name: str = "", is_background: bool = False) -> Project:
    """Unless there are too many."""
    if len(project.classes) >= MOST_CLASSES:
        return project
    added = PaintedClass(_new_id(project), name, is_background)
    return replace(project, classes=(*project.classes, added))


def _following_rename(project: Project, old: str, new: str) -> Project:
    def now(name: Any) -> Any:
        return new if name == old else name

    return replace(
        project,
        target=now(project.target),
        rules=replace(project.rules, of_class=now(project.rules.of_class)),
        scaling=replace(project.scaling, card=now(project.scaling.card)),
    )


def _with_classes(project: Project, classes: Sequence[PaintedClass]) -> Project:
    can_be_taught = len(classes) > 1 and not all(known.is_background for known in classes)
    return replace(project, classes=tuple(classes)) if can_be_taught else project


def with_class(
    project: Project, id: int, change: Callable[[PaintedClass], PaintedClass]
) -> Project:
    """Renames a class, or ticks it as background."""
    classes = [change(known) if known.id == id else known for known in project.classes]
    for old, new in zip(project.classes, classes, strict=True):
        project = _following_rename(project, old.title, new.title)
    return _with_classes(project, classes)


def without_class(project: Project, id: int) -> Project:
    """With its strokes."""
    fewer = _with_classes(project, [known for known in project.classes if known.id != id])
    if fewer.classes == project.classes:
        return project
    strokes = {
        key: tuple(stroke for stroke in strokes if stroke.label != id)
        for key, strokes in project.strokes.items()
    }
    return replace(fewer, strokes=strokes)


def going_on(project: Project) -> Project:
    """Paint on from the opened model. Strokes made already stay, under the class of their name."""
    if not isinstance(model := project.opened, TaughtModel):
        return project
    if project.is_sample:
        project = replace(project, strokes={})
    known, first_id = {known.title.casefold(): known for known in project.classes}, _new_id(project)
    taught = []
    for label, name in enumerate(model.names):
        same = known.pop(name.casefold(), None)
        taught.append(
            PaintedClass(same.id if same else first_id + label, name, label in model.ignored)
        )
    in_use = {stroke.label for strokes in project.strokes.values() for stroke in strokes}
    in_use -= {added.id for added in taught}
    project = replace(
        project,
        method=Method.PAINT,
        classes=(*taught, *(other for other in project.classes if other.id in in_use)),
        earlier=model,
        earlier_ids=tuple(added.id for added in taught),
        is_color_only=not model.needs_weights,
        settings=project.settings.but(**{name: getattr(model.settings, name) for name in TAKEN}),
        pinned={key: kept for key, kept in project.pinned.items() if kept.kind != model.kind},
    )
    if project.painted:
        return project
    # Teaching it again, from its compressed copies, would move the numbers before any stroke.
    return replace(project, pinned={**project.pinned, project.model_key: model})


def taught_afresh(project: Project) -> Project:
    """Forgets the saved model's examples and the removed pictures. Strokes on these stay."""
    return _without_spare_contents(replace(project, earlier=None, earlier_ids=(), retired=()))


# Objects and the scale


def with_rules(project: Project, /, **changes: Any) -> Project:
    """With those rules for objects changed."""
    return replace(project, rules=replace(project.rules, **changes))


def _unused_kind(examples: Sequence[Example], number: int) -> str:
    names = (f"kind {each}" for each in count(number))
    return next(name for name in names if name not in kinds_of(examples))


def kind_at(project: Project, index: int) -> str:
    """The name of that kind, or one for a further kind. The very first needs none."""
    if index < len(kinds := kinds_of(project.rules.examples)):
        return kinds[index]
    return _unused_kind(project.rules.examples, len(kinds) + 1) if kinds else ""


def with_example(project: Project, example: Example) -> Project:
    """With a second kind, an unnamed first one gets a name."""
    if example.kind and "" in kinds_of(project.rules.examples):
        project = with_kind_named(project, "", _unused_kind([example], 1))
    return with_rules(project, examples=added(project.rules.examples, example))


def with_kind_named(project: Project, old: str, name: str) -> Project:
    """An empty name changes nothing. Two kinds of one name become one."""
    if not (name := " ".join(name.split())) or not name.isprintable():
        return project
    examples = project.rules.examples
    renamed = (replace(each, kind=name) if each.kind == old else each for each in examples)
    return with_rules(project, examples=tuple(renamed))


def without_examples(project: Project) -> Project:
    """Things are told from a plain background again."""
    return with_rules(project, examples=(), alike=USUALLY_ALIKE)


def edited(project: Project, key: str, edit: Edit) -> Project:
    """With one more correction to that picture."""
    return replace(project, edits={**project.edits, key: (*project.edits.get(key, ()), edit)})


def with_scaling(project: Project, change: Callable[[Scaling], Scaling]) -> Project:
    """With something typed or clicked for the scale."""
    return replace(project, scaling=change(project.scaling))


def _without_pointing(project: Project) -> Project:
    edits = {
        key: kept
        for key, edits in project.edits.items()
        if (kept := tuple(edit for edit in edits if edit.kind != "reference"))
    }
    return replace(project, edits=edits)


def scaled_by(project: Project, way: Way) -> Project:
    """For a painted card, there is then a class to paint it with."""
    scaling = project.scaling.by(way)
    if way == Way.CARD and project.method == Method.PAINT:
        scaling = replace(scaling, card=CARD)
        if all(known.title != CARD for known in project.classes):
            project = with_new_class(project, CARD, is_background=True)
    return _without_pointing(replace(project, scaling=scaling))


def pointed_out(
    project: Project, key: str, point: Point, reference: Reference, is_another: bool
) -> Project:
    """The reference in one picture. If it `is_another`, it is looked for afresh in them all."""
    if is_another:
        scaling = replace(project.scaling, reference=reference)
        project = _without_pointing(replace(project, scaling=scaling))
    return edited(project, key, Edit("reference", (point,)))


# Groups


def with_sheet(project: Project, sheet: Rows, name: str) -> Project:
    """Its columns become the first choice for the treatment and the date."""
    grouping = Grouping(sheet=sheet, sheet_name=name, quantity=project.grouping.quantity)
    return replace(project, grouping=grouping)


def with_grouping(project: Project, /, **changes: Any) -> Project:
    """With those parts of the grouping changed."""
    return replace(project, grouping=replace(project.grouping, **changes))
