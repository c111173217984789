"""Teaching against people's masks in several fields, beside the ways of pliman and ilastik."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import berkeley
import kseg
from fields import CLASSES, Field
from kseg.features.learned import RECENT
from kseg.picture.picture import resample
from kseg.shapes.working_copy import shrunk
from kseg.support.arrays import Array
from kseg.support.notes import NoteKind, kinds_in
from pictures import sized, timed
from strokes import strokes

DRAWS = 5
PEER_SAMPLES = 10_000
Labeller = Callable[[Array], Array]


def taught(painted: list, **options: str) -> kseg.Model:
    names = list(map(str, range(max(3, *(marks.max() + 1 for _, marks in painted)))))
    return kseg.teach(painted, names, **options)


def with_kseg(painted: list, **options: str) -> Labeller:
    model = taught(painted, **options)
    return lambda pixels: kseg.apply(model, pixels).labels


class Peer:
    """It works `side` pixels wide. To save time it is scored on every `step`th pixel each way."""

    def __init__(self, make: Callable, describe: Callable, side: int = 512, step: int = 3) -> None:
        self.make, self.describe, self.side, self.step = make, describe, side, step
        self.described: dict[int, tuple[Array, Array]] = {}

    def features(self, pixels: Array) -> Array:
        if id(pixels) not in self.described:
            features = self.describe(shrunk(pixels, self.side)).astype(np.float16)
            self.described[id(pixels)] = pixels, features
        return self.described[id(pixels)][1]

    def __call__(self, painted: list) -> Labeller:
        x, y = [], []
        for pixels, marks in painted:
            small = resample(marks, *(features := self.features(pixels)).shape[:2])
            x.append(features[small >= 0])
            y.append(small[small >= 0])
        some = np.random.default_rng(0).permutation(sum(map(len, y)))[:PEER_SAMPLES]
        learner = self.make().fit(np.vstack(x, dtype="f4")[some], np.concatenate(y)[some])

        def label(pixels: Array) -> Array:
            features = self.features(pixels)
            features = resample(features, *(side // self.step for side in features.shape[:2]))
            found = learner.predict(features.reshape(-1, features.shape[2]).astype("f4"))
            return found.reshape(features.shape[:2])

        return label


forest = partial(
    Peer,
    partial(RandomForestClassifier, 100, n_jobs=-1, random_state=0),
    partial(multiscale_basic_features, channel_axis=-1, sigma_min=1, sigma_max=8),
)
TOOLS: dict[str, Callable[[], Callable[[list], Labeller]]] = {
    "kseg": lambda: with_kseg,
    "colour": lambda: partial(with_kseg, features="color"),
    "logistic": partial(Peer, partial(LogisticRegression, C=100, max_iter=500), lambda p: p / 255),
    "forest": forest,
}


def scores(field: Field, label: Labeller) -> tuple[float, float, float]:
    pairs = ((label(pixels), truth) for pixels, truth in map(field.picture, field.val))
    return field.scores((found, resample(truth, *found.shape)) for found, truth in pairs)


def report(title: str, rows: list) -> Array:
    overlap, error, concordance = means = np.mean(rows, axis=0)
    each = ", ".join(f"{row[1]:.2f}" for row in rows)
    print(f"{title}: IoU {overlap:.3f}, {error:.2f} points ({each}), concordance {concordance:.3f}")
    return means


def on_fields(fields: list[Field], tools: list[str]) -> None:
    for name in tools:
        means: dict[str, list[Array]] = {"strokes": [], "masks": []}
        for field in fields:
            tool = TOOLS[name]()
            for way, kept in means.items():
                draws = field.draws(DRAWS, is_whole=way == "masks")
                rows = [scores(field, tool(painted)) for _, painted in draws]
                mean = report(f"{name}, {field.name}, {way}", rows)
                kept += [mean] * (field.name != "leaves")
        for way, kept in means.items():
            report(f"{name}, the five fields, {way}", kept)


def many_masks(leaves: Field) -> None:
    rows = [scores(leaves, with_kseg(painted)) for _, painted in leaves.draws(2, True, 40)]
    report("Leaves, from forty masks", rows)


def wide_brush(cracks: Field) -> None:
    rows = [scores(cracks, with_kseg(painted)) for _, painted in cracks.draws(DRAWS, False, 6, 3)]
    report("Cracks, with the page's brush of 7 pixels", rows)


def worst(fields: list[Field], out: Path) -> None:
    """For each field, the two pictures with most wrong pixels, and how many are flagged unlike."""
    sheet = Image.new("RGB", (6 * 300, len(fields) * 220))
    for row, field in enumerate(fields):
        model, pictures = (
            taught(next(field.draws(1, False))[1]),
            list(map(field.picture, field.val)),
        )
        results = [kseg.apply(model, pixels) for pixels, _ in pictures]
        grays = [kseg.apply(model, Image.fromarray(p).convert("L")) for p, _ in pictures[:8]]
        real, gray = (
            sum(NoteKind.UNLIKE_MODEL in kinds_in(result.notes) for result in each)
            for each in (results, grays)
        )
        print(f"{field.name}: flagged {real} of {len(results)}, and {gray} of 8 grey copies")
        wrong = [
            (r.labels != truth).mean() for r, (_, truth) in zip(results, pictures, strict=True)
        ]
        for place, n in enumerate(np.argsort(wrong)[-2:]):
            pixels, truth = pictures[n]
            for column, shown in enumerate([pixels, 127 * truth, 127 * results[n].labels]):
                corner = 300 * (3 * place + column), 220 * row
                sheet.paste(Image.fromarray(np.uint8(shown)).resize((296, 216)), corner)
    sheet.save(out)


def choosing(leaves: Field) -> None:
    """Paint six of a set, each chosen by kseg or at random, and measure the whole set."""
    small = {path: shrunk(leaves.picture(path)[0], 1024) for path in leaves.val}
    for is_advised in (False, True):
        rows = []
        for generator in map(np.random.default_rng, range(8)):
            left, painted, model = list(generator.permutation(leaves.val)), [], None
            for _ in range(6):
                if model and is_advised:
                    left.sort(key=lambda path, m=model: -kseg.apply(m, small[path]).doubt)
                pixels, truth = leaves.picture(left.pop(0))
                painted.append((pixels, strokes(truth, 4, generator)))
                model = kseg.teach(painted, ["paper", "healthy", "diseased"], [0])
            rows.append(scores(leaves, with_kseg(painted)))
        report("Chosen by kseg" if is_advised else "Chosen at random", rows)


def on_berkeley(folder: Path, tools: list[str]) -> None:
    """Two strokes in each segment of over 3%, of the first person's segmentation."""
    errors, generator = [], np.random.default_rng(0)
    for picture, truths in berkeley.pictures(
        argparse.Namespace(folder=folder, part="val", every=2)
    ):
        is_large = np.bincount(truths[0].ravel()) > 0.03 * truths[0].size
        truth = np.where(is_large, np.cumsum(is_large) - 1, -1)[truths[0]]
        if is_large.sum() > 1:
            painted = [(picture.pixels, strokes(truth, 2, generator, truth.shape[1]))]
            found = [TOOLS[name]()(painted)(picture.pixels) for name in tools]
            pairs = ((labels, resample(truth, *labels.shape)) for labels in found)
            errors.append([(labels != true)[true >= 0].mean() for labels, true in pairs])
    for name, error in zip(tools, np.mean(errors, axis=0), strict=True):
        print(f"Within {len(errors)} Berkeley pictures, {name}: {error:.1%} wrong")


def speed(field: Field) -> None:
    painted = next(field.draws(1, False))[1]
    model, large = taught(painted), sized(field.val[0], 12)
    examples = model.examples
    kseg.teach(examples, model.names)  # Their features are known from then on.
    teaching = timed(lambda: kseg.teach(examples, model.names))[0]

    def afresh(pixels: Array) -> None:
        RECENT.discard(lambda key: True)
        kseg.apply(model, pixels)

    applying, pixels = timed(partial(afresh, large))[0], sized(field.val[0], 2)
    peer = forest(side=1024, step=1)(painted)
    ratio = timed(lambda: peer(pixels.copy()), 1)[0] / timed(partial(afresh, pixels))[0]
    print(
        f"{field.name}: a stroke {teaching:.2f} s, 12 MP {applying:.2f} s; at 2 MP the forest, "
        f"also working 1,024 wide, takes {ratio:.1f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fields", type=Path, help="holds blood/, clouds/ and so on")
    parser.add_argument("leaves", type=Path, help="holds train/ and val/")
    parser.add_argument("berkeley", type=Path)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument(
        "--only", nargs="+", help="fields, forty, brush, berkeley, worst, next, speed"
    )
    parser.add_argument("--sheet", type=Path, default="worst.png", help="of the worst pictures")
    options = parser.parse_args()
    fields = {name: Field.of(name, options.fields, options.leaves) for name in CLASSES}
    RECENT.limit = 2_000_000_000  # Every draw sees the same pictures.
    parts = {
        "fields": partial(on_fields, list(fields.values()), options.tools),
        "forty": partial(many_masks, fields["leaves"]),
        "brush": partial(wide_brush, fields["cracks"]),
        "berkeley": partial(on_berkeley, options.berkeley, options.tools),
        "worst": partial(worst, list(fields.values()), options.sheet),
        "next": partial(choosing, fields["leaves"]),
        "speed": lambda: [speed(fields[name]) for name in ("leaves", "cracks")],
    }
    for name in options.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
