"""Ready sets of inks, to print a result as a poster."""

from collections.abc import Sequence

import numpy as np

from kseg.color.spaces import from_hex, from_oklab, luma, to_hex, to_oklab
from kseg.segmentation.models.base import Model

INKS = {  # dark to light
    "poster": ("#12304a", "#d6312b", "#7fa5ad", "#fbe8b5"),
    "riso": ("#23307d", "#f2478f", "#ffb53d", "#fff6e3"),
    "sunset": ("#2a1344", "#a62f6b", "#f57f45", "#ffe7a3"),
    "forest": ("#14281f", "#35694a", "#a3b765", "#f4efd3"),
    "blueprint": ("#0a2350", "#1f5ca8", "#86b8e3", "#f2f8fc"),
    "sepia": ("#2a1a10", "#75502f", "#c39f6f", "#f7ecd6"),
    "newsprint": ("#141414", "#5e5e5e", "#adadad", "#f7f7f2"),
}


def inks_for(model: Model, inks: str | Sequence[str]) -> list[str]:
    """For `model.described(colors=...)`: a set's name, or colours for dark to light.

    With more labels than inks, those between get blends. Background labels keep their own colour.
    """
    try:
        given = np.array([from_hex(ink) for ink in (INKS[inks] if isinstance(inks, str) else inks)])
        stops = to_oklab(given.T)
    except (KeyError, ValueError):
        raise ValueError(f"inks are colours like #c04010, or one of {', '.join(INKS)}") from None
    order = [i for i in np.argsort(luma(model.centers), kind="stable") if i not in model.ignored]
    places = np.linspace(0, len(given) - 1, len(order))
    if len(order) <= len(given):  # There are inks enough, so none is blended.
        places = places.round()
    blends = from_oklab(np.array([np.interp(places, range(len(given)), row) for row in stops]))
    colors = dict(zip(order, map(to_hex, blends.T), strict=True))
    return [colors.get(index, "") for index in range(model.k)]
