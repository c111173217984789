"""How a project's numbers came about, as facts for the workbook and as a methods paragraph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from kseg.counting.edits import Edit
from kseg.counting.rules import Rules
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.project.classes import QUESTION_TITLES, Question
from kseg.project.groups import Groups
from kseg.project.project import Method, Project
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import TAKEN
from kseg.segmentation.settings import DESCRIPTIONS, Settings
from kseg.support.version import __version__
from kseg.support.words import counted, in_words

_METHODS = {
    Method.PAINT: "Painted examples",
    Method.SHARED: "Colours that the pictures share",
    Method.OWN: "Each picture's own colours",
    Method.PLAIN: "None: objects alone",
    Method.SAVED: "A saved model",
}


def corrections(edits: Sequence[Edit]) -> str:
    """As in "drop spots (2), cut things (1)"; empty if there are none."""
    counts = Counter(f"{edit.kind} {edit.level}".strip() for edit in edits)
    return ", ".join(f"{what} ({count})" for what, count in counts.items())


def selection_in_words(settings: Settings) -> list[str]:
    """The crop, background rule and cleaning, where there are any."""
    parts = []
    if settings.crop:
        left, top, right, bottom = settings.crop
        parts.append(f"a crop ({left:.0%} to {right:.0%} across, {top:.0%} to {bottom:.0%} down)")
    if settings.background == "auto":
        parts.append("leaving out the plain background")
    elif settings.background:
        color = DESCRIPTIONS["background"].as_text(settings.background)
        parts.append(f"leaving out the colour #{color} (reach {settings.reach:g})")
    if settings.cleans:
        parts.append(
            f"cleaning (smooth {settings.smooth:g}, smallest piece {settings.min_piece:g}, "
            f"merge {settings.merge:g})"
        )
    return parts


def share_basis(spec: MeasureSpec) -> str:
    """What a share is a share of."""
    if spec.legend.ignored or spec.settings.background:
        return "all that is not background"
    return "the cropped picture" if spec.settings.crop else "the whole picture"


def scale_sources(pictures: Sequence[Measurement]) -> str:
    """Where the scales came from, with how many pictures have each."""
    measured = [picture for picture in pictures if not picture.problem]
    counts = Counter(picture.scale.source if picture.scale else "none" for picture in measured)
    return "; ".join(f"{source} ({counted(n, 'picture')})" for source, n in counts.most_common())


def _corrected(project: Project) -> list[str]:
    return [title for title, file in project.titled.items() if project.edits_in_force(file.key)]


def facts(
    project: Project, spec: MeasureSpec, pictures: Sequence[Measurement], groups: Groups
) -> dict[str, Any]:
    """By their names on the workbook's last sheet."""
    model = spec.model
    settings = model.settings if model else spec.settings
    about: dict[str, Any] = {"kseg version": __version__}
    if project.is_sample:
        about["pictures"] = "kseg's sample leaves"
    about |= {
        "question": QUESTION_TITLES[project.question or Question.COVER],
        "classes from": _METHODS[project.method],
        "model": project.model_name if project.method == Method.SAVED else "",
        "model digest (SHA-256)": model.digest if model else "",
        "shares are of": share_basis(spec) if spec.has_classes else "",
        "scale from": scale_sources(pictures),
        "pictures corrected by hand": ", ".join(_corrected(project)) or "none",
        "treatment from": groups.treatment_field,
        "date from": groups.date_field,
    }
    is_clustered = not model or model.kind == "clustered"
    for name in filter(settings.uses, DESCRIPTIONS if is_clustered else ("features", *TAKEN)):
        value = getattr(settings, name)
        about[f"setting: {name}"] = "none" if value is None else DESCRIPTIONS[name].as_text(value)
    for name, value in spec.objects.saved().items() if spec.objects else ():
        if name not in ("reference", "examples", "alike", "within", "split"):  # as in the methods
            about[f"rule: {name}"] = value
    about["methods"] = methods(project, spec, pictures, groups)
    return {item: value for item, value in about.items() if value not in ("", None)}


def _classifying(project: Project, spec: MeasureSpec) -> str:
    model, settings = spec.model, spec.settings
    if model and not model.has_classes:
        if spec.objects and spec.objects.examples:
            return ""
        return "Objects were told from each picture's plain background by their colour."
    classes = in_words(list(dict.fromkeys(model.names))) if model else "clusters"
    if isinstance(model, TaughtModel):
        taught_on = counted(len(model.packed), "picture")
        if project.method == Method.PAINT:
            taught_on = counted(len(project.painted), "picture")
            if project.earlier:
                taught_on += f" and the {len(project.earlier.packed)} of an earlier model"
        features = "colour"
        if model.needs_weights:
            features += " and DINOv2 features (Oquab et al., 2024)"
        return (
            f"Pixels were classified as {classes} by a classifier on {features}, trained on "
            f"examples marked in {taught_on}."
        )
    start = DESCRIPTIONS["init"].choices.get(str(settings.init), "given")
    refinement = DESCRIPTIONS["refine"].choices[settings.refine]
    features = DESCRIPTIONS["features"].choices[settings.features].lower()
    scope = f"one set of clusters for all pictures, named {classes}"
    return (
        f"Pixels were clustered by {features} (k = {model.k if model else settings.k}; start: "
        f"{start}; refinement: {refinement}), with "
        f"{scope if model else 'each picture clustered on its own'}."
    )


def _by_example(rules: Rules) -> str:
    wanted = sum(example.kind is not None for example in rules.examples)
    kinds = f" of {in_words(list(rules.kinds))}" if rules.kinds else ""
    others = len(rules.examples) - wanted
    unwanted = f", and {others} of what not to count" if others else ""
    return (
        f"Objects were outlined with SAM 2.1 (Ravi et al., 2025), and counted at a likeness of at "
        f"least {rules.alike:g} to {counted(wanted, 'example')}{kinds}{unwanted}."
    )


def _sentences(
    project: Project, spec: MeasureSpec, pictures: Sequence[Measurement], groups: Groups
) -> Iterator[str]:
    measured = [picture for picture in pictures if not picture.problem]
    what = counted(len(measured), "sample picture" if project.is_sample else "picture")
    yield f"We analysed {what} with kseg {__version__}."
    if failed := len(pictures) - len(measured):
        yield f"Another {failed:,} could not be measured."
    yield from filter(None, [_classifying(project, spec)])
    if selection := selection_in_words(spec.settings):
        yield f"The analysis included {in_words(selection)}."
    if any(picture.classes for picture in measured):
        yield f"A class's share is its percentage of {share_basis(spec)}."
    if rules := spec.objects:
        things = f"pieces of the class {rules.of_class}" if rules.of_class else "objects"
        touching = "split at the notches between them" if rules.split else "counted as one"
        if rules.examples:
            yield _by_example(rules)
        if rules.of_class or not rules.examples:
            yield f"Touching {things} were {touching}."
        if rules.within:
            yield "Only those with their centres in one marked area of each picture were counted."
        if rules.smallest:
            yield f"Those under {rules.smallest:g} pixels were ignored."
        if rules.drop_edge:
            yield "Those cut by the picture's edge were left out."
        if rules.spots:
            least = f" of at least {rules.smallest_spot:g} pixels" if rules.smallest_spot else ""
            yield f"Spots are the pieces{least} of the class {rules.spots} on each object."
        if corrected := _corrected(project):
            yield f"Objects were corrected by hand in {counted(len(corrected), 'picture')}."
    if any(picture.scale for picture in measured):
        yield f"The scale's source was: {scale_sources(pictures)}."
    if groups.treatments or groups.dates:
        yield (
            "Groups are summarised by their mean and its 95% confidence interval (Student's t), "
            "with the picture as the replicate."
        )


def methods(
    project: Project, spec: MeasureSpec, pictures: Sequence[Measurement], groups: Groups
) -> str:
    """A paragraph that says only what was really done."""
    return " ".join(_sentences(project, spec, pictures, groups))
