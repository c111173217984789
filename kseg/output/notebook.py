"""How results, objects and models show themselves in a notebook."""

from collections.abc import Sequence
from html import escape

from PIL import Image

from kseg.color.spaces import to_hex
from kseg.output import render
from kseg.segmentation.models.base import Model
from kseg.segmentation.result import Result

SIDE = 420  # pixels
_MOST_SWATCHES = 64


def _row(parts: Sequence[str]) -> str:
    return f'<div style="display:flex;flex-wrap:wrap;gap:8px;margin:6px 0">{"".join(parts)}</div>'


def pictures_html(caption: object, images: dict[str, Image.Image], below: str = "") -> str:
    """Images side by side, by their descriptions, between a caption and some more HTML."""
    tags = [
        f'<img alt="{alt}" style="max-width:{SIDE}px;width:48%;object-fit:contain" '
        f'src="{render.data_url(render.for_screen(image))}">'
        for alt, image in images.items()
    ]
    return f"<div><code>{escape(str(caption))}</code>{_row(tags)}{below}</div>"


def palette_html(model: Model, details: Sequence[str] | None = None) -> str:
    """A swatch for each label, with its name and a detail: by default, its hex code."""
    swatches = []
    for label, color in enumerate(map(to_hex, model.colors[:_MOST_SWATCHES])):
        detail = details[label] if details else color
        if label in model.ignored:
            detail = "background"
        swatches.append(
            f'<div style="min-width:5em"><div style="height:2em;background:{color};'
            f'border:1px solid #8888"></div>{escape(model.names[label])}<br>{detail}</div>'
        )
    return _row(swatches)


def result_html(result: Result) -> str:
    """The picture beside its segmentation, over the palette with its shares."""
    small = result.reduced(SIDE)
    images = {
        "The picture": render.original(small.picture.as_taken),
        "Its segmentation": render.painted(small.labels, result.model.colors),
    }
    shares = [f"{share:.1%}" for share in result.shares]
    notes = f"<p>{escape(' '.join(result.notes))}</p>" if result.notes else ""
    return pictures_html(result, images, palette_html(result.model, shares) + notes)


def model_html(model: Model) -> str:
    """A model's palette, under the first picture that it was taught on, if it keeps any."""
    images = {}
    if example := model.first_example():
        pixels, marks = example
        images["A painted picture"] = Image.fromarray(pixels)
        images["Its marks"] = render.painted(marks, model.colors)
    return pictures_html(model, images, palette_html(model))
