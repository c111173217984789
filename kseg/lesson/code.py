"""The Python, and the command where there is one, that make what a page shows."""

import shlex
from collections.abc import Mapping, Sequence
from textwrap import fill, indent
from typing import Any, NamedTuple

import numpy as np

from kseg.lesson.limits import NEIGHBOURS, SEEDS
from kseg.measuring.items import Item
from kseg.segmentation.outlining import Prompt
from kseg.segmentation.settings import Settings
from kseg.studies import compression
from kseg.studies.comparing import Design
from kseg.studies.experiments import GROUPINGS, SIX

_WIDTH = 72


class Code(NamedTuple):
    """A program that runs in the folder of the files that it names."""

    python: str
    command: str = ""


def _call(function: str, *arguments: str, **keywords: Any) -> str:
    inside = [*arguments, *(f"{name}={value!r}" for name, value in keywords.items())]
    if len(line := f"{function}({', '.join(inside)})") <= _WIDTH - 10:
        return line
    return f"{function}(\n{indent(''.join(f'{part},{chr(10)}' for part in inside), '    ')})"


def _settings(settings: Settings) -> str:
    values = {name: getattr(settings, name) for name in ("k", *settings.changed())}
    return f"settings = {_call('kseg.Settings', **values)}"


def _reading(item: Item) -> dict[str, Any]:
    how = {"bands": item.bands, "plane": item.plane if item.plane > 1 else None}
    return {name: value for name, value in how.items() if value}


def loading(item: Item) -> str:
    """An expression for the picture in the file of that name."""
    return _call("kseg.load", repr(item.name), **_reading(item))


def of_points(source: str) -> str:
    """An expression for points, from the arguments of `kseg.plane`. A drawing is a long list."""
    is_list = source.startswith("[")
    return f"kseg.plane({fill(source, _WIDTH, subsequent_indent='    ') if is_list else source})"


def _program(picture: str, settings: Settings, *lines: str, imports: Sequence[str] = ()) -> str:
    head = [*imports, "import kseg", "", f"picture = {picture}", _settings(settings)]
    return "\n".join([*head, *lines])


def _command(verb: str, item: Item, options: Mapping[str, str]) -> str:
    reading = {
        name: str(value).strip("(,)").replace(" ", "") for name, value in _reading(item).items()
    }
    words = [
        f"--{name.replace('_', '-')}={value}" for name, value in (reading | dict(options)).items()
    ]
    return shlex.join(
        ["kseg", verb, f"./{item.name}" if item.name[:1] == "-" else item.name, *words]
    )


def segmenting(item: Item, settings: Settings, inks: Sequence[str] = ()) -> Code:
    """One result, painted in `inks` if there are any."""
    lines = ["result = kseg.segment(picture, settings=settings)"]
    options = settings.changed() | {"out": "results"}
    if inks:
        lines.append(f"result = {_call('result.with_inks', repr(list(inks)))}")
        options["inks"] = ",".join(ink[1:] for ink in inks)
    lines += [
        "print(result.centers.round(), result.shares, result.rmse)",
        "result.save('result.png')",
    ]
    return Code(_program(loading(item), settings, *lines), _command("segment", item, options))


def regions(item: Item, settings: Settings) -> Code:
    """The connected regions."""
    lines = [
        "labels = kseg.regions(picture, settings.features)",
        "print(labels.max() + 1, 'regions')",
    ]
    if settings.crop or settings.background:
        lines[:0] = [
            "included = kseg.segment(picture, settings=settings).labels >= 0",
            "picture = kseg.Picture(picture.pixels, included)",
        ]
    return Code(_program(loading(item), settings, *lines))


def outlining(item: Item, prompt: Prompt) -> Code:
    """The clicked thing's mask."""
    clicks = {"on": list(prompt.on), "off": list(prompt.off), "box": prompt.box}
    call = _call("kseg.outline", "picture", **{name: at for name, at in clicks.items() if at})
    lines = [
        "import kseg",
        "",
        f"picture = {loading(item)}",
        f"mask = {call}",
        "print(mask.sum(), 'pixels')",
    ]
    if prompt.reading:
        lines.insert(3, "# This is the thing as first found, before “Part or whole”.")
    return Code("\n".join(lines))


def trying(picture: str, settings: Settings, changes: Sequence[Mapping[str, Any]] | str) -> Code:
    """The RMSE under each of some changes to the settings, or of an expression that lists them."""
    if not isinstance(changes, str):
        changes = "[\n" + "".join(f"    {dict(change)!r},\n" for change in changes) + "]"
    lines = [
        f"changes = {changes}",
        "for change in changes:",
        "    result = kseg.segment(picture, settings=settings, **change)",
        "    print(change, f'{result.k} clusters, RMSE {result.rmse:.2f}')",
    ]
    return Code(_program(picture, settings, *lines))


def comparing(pictures: Sequence[tuple[Item, Settings, str]], methods: Sequence[str]) -> Code:
    """The table for each picture, with its settings and the name of any ground truth."""
    lines, commands = ["import kseg", "", f"methods = {list(methods)!r}", "tables = []"], []
    for item, settings, truth in pictures:
        given = f", truth=kseg.load_truth({truth!r})" if truth else ""
        lines += ["", f"picture = {loading(item)}", _settings(settings)]
        lines.append(
            f"tables.append(kseg.compare(picture, methods=methods, settings=settings{given}))"
        )
        options = settings.but(init=Settings().init, refine=Settings().refine).changed()
        commands.append(_command("compare", item, options | ({"truth": truth} if truth else {})))
    lines += ["", "print(*tables, sep='\\n')"]
    return Code("\n".join(lines), "\n".join(commands) if tuple(methods) == SIX else "")


def studying(files: Sequence[str], truths: Sequence[str], design: Design, against: str) -> Code:
    """Many pictures' scores and their summary. `truths` has a name or "" for each."""
    pairs = [f"    {name!r}: {truth or None!r}," for name, truth in zip(files, truths, strict=True)]
    keywords: dict[str, Any] = {
        "k": list(design.ks),
        "methods": list(design.methods),
        "seeds": design.seeds,
    }
    lines = [
        "import kseg",
        "",
        _settings(design.settings),
        "scores = "
        f"{_call('kseg.compare', 'list(truths)', 'truth=truths', 'settings=settings', **keywords)}",
        f"print(kseg.summarize(scores, against={against!r}).to_string())",
    ]
    lines[2:2] = ["truths = {  # each picture's ground truth", *pairs, "}"]
    options = design.settings.but(init=Settings().init, refine=Settings().refine).changed()
    options |= {name: ",".join(map(str, np.ravel(value))) for name, value in keywords.items()}
    options |= {"against": against, "out": "study"} | (
        {"truth": "TRUTH_FOLDER"} if any(truths) else {}
    )
    command = _command("compare", Item("FOLDER", b"", ""), options)
    return Code("\n".join(lines), "" if design.methods[0] in GROUPINGS else command)


def compressing(item: Item, settings: Settings, side: int) -> Code:
    """The sizes of the picture in k colours, at that longer side."""
    lines = [
        f"pixels = picture.reduced({side}).pixels",
        f"for k in {compression.ks_with(int(settings.k))}:",
        "    result = kseg.segment(pixels, k, settings=settings)",
        "    image = Image.fromarray(result.labels.astype('uint8'))",
        "    image.putpalette(result.centers.round().astype('uint8').tobytes())",
        "    image.save(file := io.BytesIO(), 'PNG', compress_level=9)",
        "    print(k, f'{file.tell() / 1000:.1f} kB, PSNR {result.psnr:.1f} dB')",
        f"for quality in {compression.QUALITIES}:",
        "    Image.fromarray(pixels).save(file := io.BytesIO(), 'JPEG', quality=quality)",
        "    print('JPEG', quality, f'{file.tell() / 1000:.1f} kB')",
    ]
    imports = "import io", "", "from PIL import Image", ""
    return Code(_program(loading(item), settings, *lines, imports=imports))


def stepping(picture: str, settings: Settings, starts: Sequence[str], is_plane: bool) -> Code:
    """The centres after each round, from the settings' own start or from each of `starts`."""
    dimensions, scale = (2, " * 3**0.5") if is_plane else (3, "")
    run = [
        f"result = kseg.segment(picture, settings=settings{', init=init' if starts else ''})",
        "for number, state in enumerate(result.trace.states):",
        f"    print('Round', number, state.centers[:, :{dimensions}].round(1).tolist())",
        *["# RMSE is a mean over three channels. This is the distance."] * is_plane,
        f"print(f'The final error is {{result.rmse{scale}:.2f}}')",
    ]
    lines = [f"for init in {tuple(starts)}:", *(f"    {line}" for line in run)] if starts else run
    return Code(_program(picture, settings, *lines))


def following_neighbours(picture: str, settings: Settings) -> Code:
    """K-means at its luckiest, beside spectral clustering."""
    lines = [
        "runs = [",
        "    kseg.segment(picture, settings=settings, init='random', seed=seed)",
        f"    for seed in range({SEEDS})",
        "]",
        "print(f'The least error is {min(run.rmse for run in runs) * 3**0.5:.1f}')",
        "",
        "points = picture.pixels[0, :, :2].astype(float)",
        "method = SpectralClustering(",
        f"    settings.k, affinity='nearest_neighbors', n_neighbors={NEIGHBOURS}, random_state=0",
        ")",
        "labels = method.fit_predict(points)",
        "print('Spectral clustering gives', labels)",
    ]
    imports = "from sklearn.cluster import SpectralClustering", ""
    return Code(_program(picture, settings.but(refine="kmeans"), *lines, imports=imports))
