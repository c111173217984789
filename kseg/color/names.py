"""Plain colour names, from hue, chroma and lightness in Oklab."""

from collections import Counter

import numpy as np

from kseg.color.spaces import to_oklab
from kseg.support.arrays import Array

# Each key is the upper limit of its name: a lightness for greys, an angle in degrees for hues.
_GREYS = {0.27: "black", 0.5: "dark grey", 0.72: "grey", 0.92: "light grey", 2: "white"}
_HUES = {
    12: "pink",
    38: "red",
    80: "orange",
    114: "yellow",
    168: "green",
    212: "teal",
    288: "blue",
    335: "purple",
    361: "pink",
}


def _name(lightness: float, a: float, b: float) -> str:
    """The everyday name of an Oklab colour, such as "brown" for a dark orange."""
    chroma, angle = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360
    if chroma < 0.025 or lightness < 0.2:
        return next(name for top, name in _GREYS.items() if lightness < top)
    hue = next(name for top, name in _HUES.items() if angle < top)
    if hue in ("orange", "yellow") and chroma < 0.085 and lightness >= 0.66:
        return "cream" if lightness > 0.88 else "beige"
    if hue == "yellow" and lightness < 0.7:
        hue = "olive" if angle > 95 else "brown"
    elif (hue == "orange" and lightness < 0.64) or (hue == "red" and chroma < 0.09):
        hue = "brown"
    if hue in ("red", "brown") and lightness > 0.72:
        hue = "pink"
    if hue == "pink" and lightness < 0.55:
        hue = "red" if angle < 180 else "purple"
    if lightness < 0.42:
        return f"dark {hue}"
    return (
        f"light {hue}" if lightness > 0.78 and hue in ("green", "teal", "blue", "purple") else hue
    )


def color_names(colors: Array) -> tuple[str, ...]:
    """A name for each of k x 3 sRGB colours.

    Repeats are numbered, because clusters with the same name would count as one class.
    """
    uses: Counter[str] = Counter()
    names = []
    for color in to_oklab(colors.T).T:
        uses[name := _name(*color)] += 1
        names.append(name if uses[name] == 1 else f"{name} {uses[name]}")
    return tuple(names)
