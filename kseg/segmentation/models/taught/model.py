"""A model whose labels are the user's own classes."""

import base64
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from kseg.features.dinov2 import WIDTH
from kseg.picture.picture import resample
from kseg.picture.selection import cropped, uncropped
from kseg.picture.table import LEFT_OUT, ColorTable
from kseg.segmentation.models.base import UNLIKE, Document, Marked, Model, numbers
from kseg.segmentation.models.taught.detail import DETAIL_FEATURES, detail_planes
from kseg.segmentation.models.taught.example import MAX_EXAMPLES, Example, Packed
from kseg.segmentation.models.taught.head import Head, most_likely
from kseg.segmentation.models.taught.novelty import (
    ANY_CLASS,
    MOST_COLORS,
    MOST_PATCHES,
    NoveltyReference,
)
from kseg.segmentation.models.taught.pixel_features import (
    COLOR_FEATURES,
    PATCH_FEATURES,
    SIDE,
    PixelFeatures,
    anchor_of,
    early_and_late_patches,
    lab_planes,
)
from kseg.segmentation.scene import Scene
from kseg.segmentation.settings import Settings
from kseg.shapes.snapping import enlarged
from kseg.shapes.thin import draw_lines
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array, without_blas_threads
from kseg.support.lazy import cached_property

COARSE_SIDE = 128  # pixels; the side at which a picture's anchor and novelty are found
SHARPENING = 0.4  # the most that a head has
_SURE = 2.0  # a pixel is in doubt unless its logit leads the next by this much
_LEAST_MAIN_SHARE = 0.02  # with less of its main class, a picture gives no reliable anchor


class Anchor(NamedTuple):
    """How to find a picture's main class, against whose colour the others are judged."""

    coarse_head: Head  # a first guess, from features that need no anchor
    label: int
    usual: Array  # the taught pictures' anchor, for a picture with little of that class

    def in_picture(self, features: PixelFeatures) -> Array:
        """This picture's anchor, as from `anchor_of`."""
        thumbnail = features._replace(details=None).thinned(COARSE_SIDE)
        is_main = most_likely(self.coarse_head.logits(thumbnail, self.usual)) == self.label
        if is_main.mean() <= _LEAST_MAIN_SHARE:
            return self.usual
        return anchor_of(thumbnail.lab[:, is_main])


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TaughtModel(Model):
    """Labels pixels with a head that was fitted to painted pictures, which it also keeps."""

    kind = "taught"

    head: Head
    anchor: Anchor
    thin_labels: tuple[int, ...]  # classes of lines, which are drawn again at full size
    novelty_reference: NoveltyReference
    packed: tuple[Packed, ...] = ()

    @property
    def examples(self) -> list[Example]:
        """The painted pictures, to pass to `teach` with new ones."""
        return [packed.unpacked(self.k) for packed in self.packed]

    def first_example(self) -> tuple[Array, Array] | None:
        """The pixels and marks of its first painted picture, if it keeps any."""
        example = self.packed[0].unpacked(self.k) if self.packed else None
        return (example.pixels, example.marks) if example else None

    @cached_property
    def digest(self) -> str:
        """The painted pictures that it keeps change no label, so they are not in it."""
        return replace(self, packed=()).digest if self.packed else super().digest

    @property
    def cache_key(self) -> Hashable:
        return super().cache_key, len(self.packed)

    @property
    def needs_whole(self) -> bool:
        """True: it labels each pixel from its surroundings, so a colour table is not enough."""
        return True

    @property
    def scene_settings(self) -> Settings:
        """Its settings, but for a scene of colours: it runs the network itself."""
        return self.settings.but(features="color")

    @without_blas_threads()
    def logits(self, features: PixelFeatures) -> Array:
        """k x H x W logits."""
        return self.head.sharp_logits(features, self.anchor.in_picture(features))

    def labels_of(self, example: Example) -> Array:
        """At its working size, with nothing left out."""
        features = example.features(self.needs_weights, self.head.needs_details)
        return most_likely(self.logits(features))

    def mark(self, scene: Scene, kept: Array) -> Marked:
        """The picture's labels, each mapped through `kept`, with any warning and the doubt."""
        part = cropped(scene.picture, self.settings.crop)
        # A plain background is left out afterwards: the model was taught with it in view.
        pixels = part.pixels if self.settings.background == "auto" else shown_pixels(part)
        small = shrunk(pixels, SIDE)
        lab = lab_planes(small)
        features = PixelFeatures(
            lab,
            early_and_late_patches(small) if self.needs_weights else None,
            detail_planes(lab[0]) if self.head.needs_details else None,
        )
        logits = self.logits(features)
        classes = most_likely(logits)
        small_labels = kept.astype(np.int16)[classes]
        labels = enlarged(small_labels, small, pixels)
        for label in kept[list(self.thin_labels)]:
            if label != LEFT_OUT:
                draw_lines(labels, label, small_labels, small, pixels)
        labels = uncropped(labels, scene.picture, self.settings.crop)
        if isinstance(self.settings.background, tuple) and isinstance(scene.table, ColorTable):
            zeros = np.zeros(len(scene.table), np.int8)
            labels[scene.table.paint(scene.picture.pixels, zeros) < 0] = LEFT_OUT
        thumbnail = features._replace(details=None).thinned(COARSE_SIDE)
        seen = resample(classes, *thumbnail.lab.shape[1:])
        is_unlike = self.novelty_reference.finds_unlike(thumbnail, seen, kept[seen] >= 0)
        return Marked(labels, None, (UNLIKE,) if is_unlike else (), _doubt(logits, small_labels))

    def saved(self) -> tuple[list[Document], Document]:
        """For the model file: an entry for each class, and the heads, references and examples."""

        def arrays(group: Head | NoveltyReference) -> Document:
            return {name: _as_text(array) for name, array in group._asdict().items()}

        return [{"color": center.tolist()} for center in self.centers], {
            "head": arrays(self.head),
            "anchor": {
                "scout": arrays(self.anchor.coarse_head),
                "label": self.anchor.label,
                "usual": self.anchor.usual.tolist(),
            },
            "thin": self.thin_labels,
            "seen": arrays(self.novelty_reference),
            "examples": [
                {"name": name, "picture": _base64(picture), "marks": _base64(marks)}
                for name, picture, marks in self.packed
            ],
        }

    @classmethod
    def restored(cls, settings: Settings, entries: list[Document], document: Document) -> Self:
        """The inverse of `saved`. A KeyError or ValueError says which part is damaged."""
        if (count := len(document["examples"])) > MAX_EXAMPLES:
            raise ValueError(f"it has {count:,} painted pictures; the most is {MAX_EXAMPLES}")
        k, anchor = len(entries), document["anchor"]
        head, coarse_head = _head(document["head"], k), _head(anchor["scout"], k)
        seen = document["seen"]
        colors, patches = _from_text(seen, "colors", -1, 3), _from_text(seen, "patches", -1, WIDTH)
        if len(colors) > MOST_COLORS or len(patches) > MOST_PATCHES:
            raise KeyError("seen")
        novelty_reference = NoveltyReference(
            colors, _from_text(seen, "classes", len(colors)), patches
        )
        if not all(label in range(k) for label in document["thin"]):
            raise KeyError("thin")
        has_patches = {
            bool(array.size)
            for array in (head.from_patch, coarse_head.from_patch, novelty_reference.patches)
        }
        if (
            k < 2
            or anchor["label"] not in range(k)
            or len(has_patches) > 1
            or not colors.size
            or coarse_head.needs_details
        ):
            raise KeyError("head")
        if (usual := numbers("usual", anchor["usual"], (2, 4)))[1].min() < 1e-3:
            raise KeyError("usual")
        if settings.features != ("things" if head.from_patch.size else "color"):
            raise KeyError("features")
        return cls(
            settings=settings,
            centers=numbers("color", [entry["color"] for entry in entries], (k, 3)).clip(0, 255),
            head=head,
            anchor=Anchor(coarse_head, int(anchor["label"]), usual),
            thin_labels=tuple(sorted(set(map(int, document["thin"])))),
            novelty_reference=novelty_reference,
            packed=tuple(
                Packed(
                    str(example["name"]), _bytes(example, "picture"), _bytes(example, "marks")
                ).checked()
                for example in document["examples"]
            ),
        )


def _doubt(logits: Array, labels: Array) -> float:
    """The share of the counted pixels whose class has no clear lead."""
    second, first = np.sort(logits[:, ::3, ::3][:, labels[::3, ::3] >= 0], axis=0)[-2:]
    return float((first - second < _SURE).mean()) if len(first) else 1.0


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _bytes(group: Document, name: str) -> bytes:
    try:
        return base64.b64decode(group[name], validate=True)
    except ValueError:
        raise KeyError(name) from None


def _as_text(array: Array) -> Document:
    return {"shape": array.shape, "float32": _base64(array.astype("<f4").tobytes())}


def _from_text(group: Document, name: str, *shape: int) -> Array:
    try:
        array = np.frombuffer(_bytes(group[name], "float32"), "<f4").reshape(group[name]["shape"])
    except ValueError:
        raise KeyError(name) from None
    return numbers(name, array, shape, may_be_empty=True).astype(np.float32)


def with_details_and_classes(document: Document) -> Document:
    """A file from before heads saw detail and colours had classes. It gives the same labels."""

    def head(group: Document) -> Document:
        units = len(_from_text(group, "bias", -1))
        added = {"from_detail": np.empty((units, 0)), "sharpening": np.array([SHARPENING])}
        return group | {name: _as_text(array) for name, array in added.items()}

    anchor, seen = document["anchor"], document["seen"]
    classes = np.full(len(_from_text(seen, "colors", -1, 3)), ANY_CLASS)
    return document | {
        "head": head(document["head"]),
        "anchor": anchor | {"scout": head(anchor["scout"])},
        "thin": [],
        "seen": seen | {"classes": _as_text(classes)},
    }


def _head(group: Document, k: int) -> Head:
    units = len(bias := _from_text(group, "bias", -1))
    head = Head(
        _from_text(group, "from_color", units, COLOR_FEATURES),
        _from_text(group, "from_detail", units, -1),
        _from_text(group, "from_patch", units, -1),
        bias,
        _from_text(group, "output", -1, -1),
        _from_text(group, "sharpening", 1),
    )
    fits = head.output.shape == (k, units + 1) if len(head.output) else units == k
    fits &= head.from_detail.shape[1] in (0, DETAIL_FEATURES)
    if not fits or units > 256 or head.from_patch.shape[1] not in (0, PATCH_FEATURES):
        raise KeyError("head")
    return head
